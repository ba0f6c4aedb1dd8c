"""A structure's records as a table, and what a detector makes of them."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..arrays import Floats

MIN_BASELINE = 30


@dataclass(frozen=True, eq=False)
class Series:
    """A row for each record, in time order, with NaN for whatever is missing."""

    frequencies_hz: Floats
    std_hz: Floats
    temperature_c: Floats
    load_n: Floats
    time: Floats

    @classmethod
    def of(
        cls,
        frequencies_hz: ArrayLike,
        std_hz: ArrayLike | None = None,
        temperature_c: ArrayLike | None = None,
        load_n: ArrayLike | None = None,
        time: ArrayLike | None = None,
    ) -> Self:
        """`frequencies_hz` is records × modes. `time` is in seconds; rows without it count as hourly."""
        frequencies = np.asarray(frequencies_hz, float)

        def given(values: ArrayLike | None, shape: tuple[int, ...]) -> Floats:
            return np.broadcast_to(np.asarray(np.nan if values is None else values, float), shape)

        rows = (len(frequencies),)
        time = 3600.0 * np.arange(*rows) if time is None else time
        conditions = (given(each, rows) for each in (temperature_c, load_n, time))
        return cls(frequencies, given(std_hz, frequencies.shape), *conditions)

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))


@dataclass(frozen=True, eq=False)
class Assessment:
    """A row for each record. `score` is a damage index, NaN where there was nothing to judge.

    `shift_hz` (records × modes) and `load_shift_n` are how far things stand from what was expected.
    """

    score: Floats
    threshold: float
    unfamiliar: NDArray[np.bool_]
    shift_hz: Floats
    load_shift_n: Floats

    @classmethod
    def plain(cls, score: Floats, threshold: float, shift_hz: Floats) -> Self:
        """From a detector that knows nothing of conditions."""
        return cls(score, threshold, np.zeros(len(score), bool), shift_hz, np.full(len(score), np.nan))


def trailing_sum(values: NDArray[np.floating], window: int) -> Floats:
    """Each row summed with the rows before it, `window` in all."""
    sums = np.cumsum(values, axis=0, dtype=float)
    sums[window:] -= sums[:-window].copy()
    return sums


def trailing_mean(values: Floats, window: int) -> Floats:
    """The mean of the values that exist among each row and those before it."""
    counts = trailing_sum(np.isfinite(values).astype(float), window)
    return trailing_sum(np.nan_to_num(values), window) / np.where(counts > 0, counts, np.nan)


def scaled_mad(values: Floats) -> Floats:
    """Each column's median absolute deviation, scaled to be a Gaussian's standard deviation."""
    return 1.4826 * np.nanmedian(np.abs(values - np.nanmedian(values, axis=0)), axis=0)
