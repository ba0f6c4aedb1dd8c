"""Giving live samples their times."""

import time
from collections.abc import Callable, Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from .block import Block, Channel, Gap
from .files.times import spoken_span

_MOST_SLEW = 2e-4  # four times the error that a module's clock may have
_LEEWAY_S = 1.0
MOST_APART_S = 60.0  # twice what the driver's buffer can hold samples back
_SETTLED_S = 3.0  # of samples, by which a virtual chassis shows that it outruns real time


class Timeline:
    """Counts samples, and steers their times gently towards the computer's clock.

    Time never runs backwards or jumps, whatever that clock does, and every moment is in a block or in a gap.
    `trouble` says when the two are far apart.
    """

    def __init__(self, rate_hz: float, clock: Callable[[], float], after: float) -> None:
        self._rate_hz, self._clock = rate_hz, clock
        self._end, self._count = after, 0
        self._offset_s = clock() - time.monotonic()
        self._resumed = time.monotonic(), 0
        self.trouble: str | None = None

    def now(self) -> float:
        """The computer's time, without any large step that its clock has made."""
        steady = time.monotonic()
        if abs((offset_s := self._clock() - steady) - self._offset_s) < MOST_APART_S:
            self._offset_s = offset_s
        return steady + self._offset_s

    def skip_to(self, until: float, cause: str, at_least_s: float = 0.0) -> Iterator[Gap]:
        """The gap, of whole samples, up to a time."""
        if not np.isfinite(self._end):
            self._end = until
        elif (count := round(max(until - self._end, at_least_s) * self._rate_hz)) > 0:
            gap = Gap(self._end, count / self._rate_hz, cause)
            self._end, self._count = gap.end, self._count + count
            yield gap
        self._resumed = time.monotonic(), self._count

    def block(self, samples: NDArray[np.floating], channels: tuple[Channel, ...], slow: Mapping[str, float]) -> Block:
        block = Block(samples, self._rate_hz, self._end, self._count, channels, slow)
        behind_s = self._clock() - block.end
        slew_s = np.sign(behind_s) * _MOST_SLEW * len(samples) / self._rate_hz if abs(behind_s) > _LEEWAY_S else 0
        self._end, self._count = block.end + float(slew_s), self._count + len(samples)
        if (counted_s := (self._count - self._resumed[1]) / self._rate_hz) > _SETTLED_S:
            outruns = counted_s > 1.01 * (time.monotonic() - self._resumed[0]) + _LEEWAY_S
            self._compare(self._clock() - self.now() if outruns else behind_s)
        return block

    def _compare(self, behind_s: float) -> None:
        if abs(behind_s) < MOST_APART_S / (2 if self.trouble else 1):
            self.trouble = None
        elif not self.trouble:
            side, remedy = (
                ("ahead of", "restart the monitor, which then takes up its time")
                if behind_s > 0
                else ("behind", "stop the monitor, and correct the run with `modewatch retime`")
            )
            self.trouble = (
                f"The computer's clock is {spoken_span(behind_s)} {side} the run's time. "
                f"Monitoring goes on. Correct the clock; if it is right, {remedy}."
            )
