"""Giving live samples their times."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from .block import Block, Channel, Gap

_MOST_SLEW = 2e-4  # four times the error that a module's clock may have
_LEEWAY_S = 1.0


class Timeline:
    """Counts samples, and steers their times gently towards the computer's clock.

    Time never runs backwards or jumps, whatever that clock does, and every moment is in a block or in a gap.
    """

    def __init__(self, rate_hz: float, clock: Callable[[], float], after: float) -> None:
        self._rate_hz, self._clock = rate_hz, clock
        self._end, self._count = after, 0

    def skip_to(self, time: float, cause: str, at_least_s: float = 0.0) -> Iterator[Gap]:
        """The gap, of whole samples, up to `time`."""
        if not np.isfinite(self._end):
            self._end = time
        elif (count := round(max(time - self._end, at_least_s) * self._rate_hz)) > 0:
            gap = Gap(self._end, count / self._rate_hz, cause)
            self._end, self._count = gap.end, self._count + count
            yield gap

    def block(self, samples: NDArray[np.floating], channels: tuple[Channel, ...], slow: Mapping[str, float]) -> Block:
        block = Block(samples, self._rate_hz, self._end, self._count, channels, slow)
        behind_s = self._clock() - block.end
        slew_s = np.sign(behind_s) * _MOST_SLEW * len(samples) / self._rate_hz if abs(behind_s) > _LEEWAY_S else 0
        self._end, self._count = block.end + float(slew_s), self._count + len(samples)
        return block
