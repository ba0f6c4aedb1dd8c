"""Checking a record and bringing it to a standard form."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..arrays import Floats

MIN_SAMPLES = 256
MAX_CHANNELS = 512


@dataclass(frozen=True, eq=False)
class Signal:
    """The channels that carry something of their own, (channels, samples), with no offset and unit rms.

    Missing samples are 0. `restore` (all channels × these) turns values back into the record's own.
    """

    samples: NDArray[np.float32]
    rate_hz: float
    restore: Floats


def as_columns(samples: ArrayLike) -> NDArray[np.number]:
    """The record as samples × channels. One that is wider than long is turned."""
    array = np.asarray(samples)
    if array.dtype.kind not in "fiub" or array.ndim not in (1, 2):
        raise ValueError(
            f"A record must be real numbers, samples × channels, not {array.dtype} of shape {array.shape}."
        )
    array = array[:, None] if array.ndim == 1 else array
    array = array.T if array.shape[1] > len(array) > 0 else array
    if len(array) < MIN_SAMPLES:
        raise ValueError(f"{len(array)} samples are too short a record. Give at least {MIN_SAMPLES}.")
    if not 0 < array.shape[1] <= MAX_CHANNELS:
        raise ValueError(f"The record has {array.shape[1]} channels. Choose from 1 to {MAX_CHANNELS}.")
    return array


def prepare(samples: ArrayLike, rate_hz: float) -> Signal:
    if not 0 < rate_hz < np.inf:
        raise ValueError(f"The sample rate must be a positive number of hertz, not {rate_hz}.")
    columns = as_columns(samples).T
    rows, scales = np.zeros(columns.shape, np.float32), np.zeros(len(columns))
    for index, column in enumerate(columns):
        values = column.astype(np.result_type(column.dtype, np.float32), copy=False)
        low, high = values.min(), values.max()
        if not np.isfinite([low, high]).all():
            valid = np.isfinite(values)
            if 2 * valid.sum() < len(values):
                continue
            values = np.where(valid, values, values[valid].mean())
            low, high = values.min(), values.max()
        if high - low > 1e-30:
            if max(-low, high) > 1e30:
                raise ValueError(
                    "The record holds values over 1e30, which no sensor gives. Check the file and its units."
                )
            np.subtract(values, values.mean(), out=rows[index], casting="same_kind")
            rows[index] /= np.float32(high - low)
            rms = np.sqrt(rows[index] @ rows[index] / len(values))
            rows[index] /= rms
            scales[index] = float(rms) * float(high - low)
    if not scales.any():
        raise ValueError("Every channel is constant or mostly missing (NaN). Check the sensors and the file.")
    # A channel that only repeats an earlier one, at any gain, is restored from that one.
    probe = rows[:, :: max(1, len(rows.T) // 4096)].astype(float)
    norms = np.linalg.norm(probe, axis=1).clip(1e-30)
    alike = probe @ probe.T / np.outer(norms, norms)
    original = ((np.abs(alike) > 1 - 1e-10) | np.eye(len(rows), dtype=bool)).argmax(axis=1)
    kept = np.unique(original[scales > 0])
    restore = (original[:, None] == kept) * np.sign(alike[:, kept]) * scales[:, None]
    return Signal(rows if len(kept) == len(rows) else rows[kept], float(rate_hz), restore)
