"""Samples that are not measurements: lost, clipped, or a logger's stand-in such as -9999."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft, linalg

Samples = NDArray[np.floating]
Mask = NDArray[np.bool_]
_PILE = 4  # samples at one extreme value, which noise does not give
_FAR, _APART = 3.0, 0.25  # times the range of the rest, for a lone value and for one that recurs
_WIDEST = 9  # interquartile ranges, which Gaussian noise stays within
_ORDER, _ROUNDS = 32, 3


def clip_levels(samples: Samples, least_share: float = 0.0) -> list[float]:
    """Noise thins out towards its extremes, however coarse the converter; a clipped signal piles up there."""
    levels = []
    for level in (samples.min(), samples.max()):
        if (piled := np.count_nonzero(samples == level)) > max(least_share * len(samples), _PILE):
            depths = np.abs(samples[samples != level] - level)
            if len(depths) and piled > 2 * np.count_nonzero(depths <= max(1.5 * depths.min(), 0.01 * depths.max())):
                levels.append(float(level))
    return levels


def sentinels(samples: Samples) -> list[float]:
    """Extreme values that stand alone, far outside all the others."""
    values = np.unique(samples)
    for low, high in ((2, 1), (1, 2), (1, 1), (2, 0), (0, 2), (1, 0), (0, 1)):
        rest, outside = values[low : len(values) - high], np.r_[values[:low], values[len(values) - high :]]
        if len(rest) >= 16:
            gaps = np.maximum(rest[0] - outside, outside - rest[-1]) / (rest[-1] - rest[0])
            if all(
                gap > _FAR or gap > _APART and np.count_nonzero(samples == value) > _PILE
                for value, gap in zip(outside, gaps, strict=True)
            ):
                return outside.tolist()
    return []


def without_sentinels(samples: Samples) -> Samples:
    """Samples × channels, with them filled in. Only a channel whose range is far beyond its usual one is searched."""
    for index, column in enumerate(samples.T):
        some = np.sort(column[:: len(column) // 1000 + 1])
        if np.fmax.reduce(column) - np.fmin.reduce(column) > _WIDEST * (some[-len(some) // 4] - some[len(some) // 4]):
            marked, missing = np.isin(column, sentinels(column[np.isfinite(column)])), ~np.isfinite(column)
            if 0 < marked.sum() < len(column) / 2:
                samples = samples.astype(float)
                samples[marked, index] = mend(column, marked | missing, np.zeros_like(marked))[marked]
    return samples


def mend(samples: Samples, lost: Mask, clipped: Mask) -> Samples:
    """Fills in the likeliest values of an autoregression, by Janssen's method. Clipped ones only move outwards."""
    sound, unknown = np.flatnonzero(~lost), np.flatnonzero(lost | clipped)
    offset = samples[sound].mean(dtype=float)
    mended = np.interp(np.arange(len(samples)), sound, samples[sound] - offset)
    limits, size = mended[clipped], fft.next_fast_len(len(samples) + _ORDER, real=True)
    lags = np.full((_ORDER + 1, len(unknown)), _ORDER + 1)
    for row in range(min(_ORDER + 1, len(unknown))):
        lags[row, : len(unknown) - row] = (unknown[row:] - unknown[: len(unknown) - row]).clip(max=_ORDER + 1)
    for _ in range(_ROUNDS):
        spectrum = fft.rfft(mended, size)
        whitener = whitening_filter(spectrum, _ORDER)
        slope = fft.irfft(spectrum * np.abs(fft.rfft(whitener, size)) ** 2, size)[unknown]
        stiffness = np.r_[np.correlate(whitener, whitener, "full")[_ORDER:], 0][lags[: len(unknown)]]
        stiffness[0] *= 1 + 1e-9
        mended[unknown] -= linalg.cho_solve_banded((linalg.cholesky_banded(stiffness, lower=True), True), slope)
        mended[clipped] = np.where(limits > 0, np.maximum(mended[clipped], limits), np.minimum(mended[clipped], limits))
    return mended + offset


def whitening_filter(spectrum: NDArray[np.complexfloating], order: int) -> Samples:
    """The taps that leave only what linear prediction cannot foresee, from a zero-padded signal's transform."""
    correlation = fft.irfft(np.abs(spectrum).astype(float) ** 2)[: order + 1]
    correlation[0] = correlation[0] * (1 + 1e-7) + 1e-300
    return np.r_[1, -linalg.solve_toeplitz(correlation[:-1], correlation[1:])]
