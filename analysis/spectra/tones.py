"""Telling machine tones from modes. A mode swells and fades at random; a tone holds its level."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from ..arrays import Complexes, Floats
from .fourier import Fourier, power

LEAST_DAMPING = 2e-4
_NEAR, _FAR = 6, 30
_MOST_TONES = 64


def remove_tones(fourier: Fourier) -> tuple[Fourier, list[float]]:
    """Finds steady sinusoids and subtracts them, in place. Returns what is left, and their frequencies."""
    values, mean = fourier.values, fourier.mean_power
    shoulders = np.convolve(mean, (np.abs(np.arange(-12, 13)) >= 4) / 18, "same")
    ratio = (mean / shoulders)[_FAR:-_FAR]
    suspects = _FAR + np.flatnonzero(ratio > max(8, 25 / np.sqrt(values.shape[1])))
    suspects = [k for k in suspects.tolist() if mean[k] == mean[k - 3 : k + 4].max()]
    tones = []
    for peak in sorted(suspects, key=lambda k: -mean[k])[:_MOST_TONES]:
        if tone := _subtract(values, peak):
            tones.append(tone * fourier.bin_hz)
    return (Fourier(values, fourier.bin_hz, fourier.restore) if tones else fourier), tones


def _leakage(bins: NDArray[np.integer], centres: Floats, size: int) -> Complexes:
    """The transform of a sinusoid at each of `centres`, up to a factor: (*centres, bins)."""
    return 0.5 - 0.5j / np.tan(np.pi * (bins - centres[..., None]) / size)


def _subtract(values: NDArray[np.complex64], peak: int) -> float | None:
    """Takes out the line at `peak` and gives its place in bins, unless skirts show it to be a mode."""
    size, around = 2 * (values.shape[2] - 1), np.arange(peak - _FAR, peak + _FAR + 1)
    near = np.abs(around - peak) <= _NEAR
    local = values[..., around].transpose(1, 0, 2)
    centres = np.full(len(local), peak + 1e-5)
    for reach in (1, 1 / 8, 1 / 64, 1 / 512):
        trials = centres[:, None] + np.linspace(-reach, reach, 17)
        kernels = _leakage(around[near], trials, size)
        explained = power(local[..., near] @ kernels.conj().swapaxes(1, 2)).sum(1) / power(kernels).sum(2)
        centres = trials[np.arange(len(trials)), explained.argmax(axis=1)]
    kernel = _leakage(around, centres, size)[:, None]
    amplitudes = (local * kernel.conj())[..., near].sum(2) / power(kernel[..., near]).sum(2)
    energy = power(amplitudes[..., None] * kernel).sum(axis=(1, 2))
    rest = power(local - amplitudes[..., None] * kernel).sum(axis=(0, 1))
    floor = rest[~near].mean()
    pure = energy.sum() > 300 * rest[near].sum()
    if not pure and (peak < 100 or rest[near].mean() > 2.5 * floor or energy.sum() < 8 * floor):
        return None
    reach = _FAR + int(3 * np.sqrt(energy.sum() / max(floor, 1e-12)))
    first, last = max(1, peak - reach), min(values.shape[2], peak + reach)
    values[..., first:last] -= amplitudes.T[..., None] * _leakage(np.arange(first, last), centres, size)
    return float(np.average(centres, weights=energy))


def holds_level(band: NDArray[np.complexfloating], width: float) -> bool:
    """Whether the signal in a band, (parts, bins), is steadier than a mode `width` bins wide could be."""
    level = power(fft.ifft(band))
    swells = width * len(band)
    return bool(level.var() < 0.4 * swells / (swells + 4) * level.mean() ** 2)
