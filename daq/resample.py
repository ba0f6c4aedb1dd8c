"""Changing the sample rate of a stream, with no delay."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import signal

from .block import Block

Floats = NDArray[np.floating]
FLAT_SHARE = 0.4  # of the lower rate
STOP_DB = 100


@lru_cache(maxsize=16)
def _taps(up: int, down: int) -> Floats:
    """A low-pass filter whose half-length is a whole number of input samples and of output samples."""
    count, beta = signal.kaiserord(STOP_DB, (1 - 2 * FLAT_SHARE) / max(up, down))
    half = -(-count // (2 * down)) * down
    return up * signal.firwin(2 * half + 1, (FLAT_SHARE + 0.5) / max(up, down), window=("kaiser", beta))


class Resampler:
    """Multiplies the rate by `ratio`. Output k stands exactly at the time of input k / ratio.

    The input counts as zero before its start, so the first outputs, about 35 at the lower rate, are unsettled.
    """

    def __init__(self, ratio: Fraction) -> None:
        self._up, self._down = ratio.numerator, ratio.denominator
        self._held: Floats | None = None
        self._first = self._next = 0

    def __call__(self, samples: Floats) -> Floats:
        """The outputs that these further inputs (samples × channels) complete."""
        up, down = self._up, self._down
        if up == down:
            return samples
        taps = _taps(up, down)
        half = len(taps) // 2
        held = samples if self._held is None else np.concatenate([self._held, samples])
        last = max(self._next, ((self._first + len(held) - 1) * up - half) // down + 1)
        offset = (half - self._first * up) // down
        out = signal.upfirdn(taps, held, up, down, axis=0)[self._next + offset : last + offset]
        first = max(self._first, (last * down - half) // (up * down) * down)
        self._held, self._first, self._next = held[first - self._first :], first, last
        return out


def ratio_of(to_hz: float, from_hz: float, most: int = 2000) -> Fraction:
    return Fraction(to_hz / from_hz).limit_denominator(most)


def at_rate(items: Iterable[object], rate_hz: float) -> Iterator[Floats]:
    """The samples of a source's blocks, one after another, at another rate."""
    resample = None
    for item in items:
        if isinstance(item, Block):
            resample = resample or Resampler(ratio_of(rate_hz, item.rate_hz))
            for part in item.split(max(1, round(item.rate_hz))):
                yield resample(part.samples)


class Tap:
    """Draws exact counts of samples from a stream of arrays."""

    def __init__(self, arrays: Iterator[Floats]) -> None:
        self._arrays, self._held = arrays, []

    def take(self, count: int) -> Floats:
        """Fewer than `count` only at the stream's end."""
        while sum(map(len, self._held)) < count and (more := next(self._arrays, None)) is not None:
            self._held.append(more)
        joined = np.concatenate(self._held) if self._held else np.zeros((0, 1))
        self._held = [joined[count:]] if self._held else []
        return joined[:count]
