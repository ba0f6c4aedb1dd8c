"""SSI as in "The impact of sensing parameters on data management and anomaly detection in structural health
monitoring". Where the paper is silent, each pole is compared with its nearest at the next lower order, and
K is the most poles that any one order keeps.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import fft, signal

from ..arrays import Complexes, Floats
from ..modal.modes import Mode, Poles, mac, real_shape
from ..modal.subspace import Realization, check_size, correlations, realize
from ..spectra.prepare import Signal

BAND_HZ = (2.5, 20.0)
BLOCK_ROWS, MAX_ORDER, FILTER_ORDER = 60, 160, 30
LEAST_MAC, MOST_DISTANCE, MOST_PHASE_DEVIATION, MOST_DAMPING = 0.9, 0.1, 0.75, 0.2
_LEAST_SHARE = 0.3  # of the orders, for a cluster to be a mode


def paper_ssi(
    record: Signal, band_hz: tuple[float, float], block_rows: int | None, max_order: int | None
) -> tuple[list[Mode], Poles]:
    factor = max(1, int(record.rate_hz / (2.5 * band_hz[1])))
    rate_hz, samples = record.rate_hz / factor, record.samples * np.abs(record.restore).max(axis=0)[:, None]
    scale = np.abs(samples).max()
    samples = signal.resample_poly(samples / scale, 1, factor, axis=1)
    edges = np.clip(band_hz, 1e-3 * rate_hz, 0.499 * rate_hz)
    samples = signal.oaconvolve(
        samples, signal.firwin(FILTER_ORDER + 1, edges, pass_zero=False, fs=rate_hz)[None], "same", 1
    )
    rows, count = block_rows or BLOCK_ROWS, samples.shape[1]
    order = max_order or min(MAX_ORDER, rows * len(samples))
    check_size(rows, len(samples), order, count)
    transforms = fft.rfft(samples[:, None].astype(np.float32), 2 * fft.next_fast_len(count // 2 + rows + 1, real=True))
    lagged = correlations(transforms, 2 * rows) / (count - np.arange(1, 2 * rows + 1))[:, None, None]
    found = realize(lagged, rate_hz, order)
    stable = _select(found) & (found.frequency_hz >= band_hz[0]) & (found.frequency_hz <= band_hz[1])
    restore = record.restore / np.abs(record.restore).max(axis=0)
    spectrum, modes = np.abs(transforms[:, 0]) ** 2, []
    for members in _k_means(found, stable):
        frequencies, damping = found.frequency_hz[members], float(np.median(found.damping_ratio[members]))
        middle = members[np.argsort(frequencies)[len(members) // 2]]
        near = np.abs(np.linspace(0, rate_hz / 2, spectrum.shape[1]) / found.frequency_hz[middle] - 1) < 0.02
        rms = scale * np.sqrt(spectrum[:, near].sum(axis=1).max() / count / spectrum.shape[1] + 1e-30)
        shape = real_shape(restore @ found.shapes[middle])
        modes.append(Mode(float(found.frequency_hz[middle]), float(frequencies.std()), damping, shape, float(rms)))
    return modes, found.poles(stable)


def phase_deviation(shapes: Complexes) -> Floats:
    """Each shape's mean deviation from its mean phase, weighted by size, as a share of a right angle."""
    turned = shapes * np.exp(-0.5j * np.angle(np.sum(shapes**2, axis=1, keepdims=True)))
    angles = np.arctan2(np.abs(turned.imag), np.abs(turned.real))
    return (np.abs(shapes) * angles).sum(axis=1) / np.abs(shapes).sum(axis=1).clip(1e-300) / (np.pi / 2)


def _select(found: Realization) -> NDArray[np.bool_]:
    """The paper's checks. Only complex pairs are in `found`, which is its check on conjugates."""
    damping = found.damping_ratio
    poles = found.frequency_hz * (1j * np.sqrt(1 - damping**2) - damping)
    keep, starts = np.zeros(len(poles), bool), np.flatnonzero(np.diff(found.order, prepend=0, append=0))
    for first, middle, last in zip(starts, starts[1:], starts[2:], strict=False):
        lower, upper = poles[first:middle], poles[middle:last, None]
        macs = mac(found.shapes[middle:last], found.shapes[first:middle])
        distance = np.abs(upper - lower) / np.maximum(np.abs(upper), np.abs(lower)) + 1 - macs
        nearest = np.arange(last - middle), distance.argmin(axis=1)
        keep[middle:last] = (distance[nearest] < MOST_DISTANCE) & (macs[nearest] > LEAST_MAC)
    return keep & (damping > 0) & (damping < MOST_DAMPING) & (phase_deviation(found.shapes) <= MOST_PHASE_DEVIATION)


def _k_means(found: Realization, stable: NDArray[np.bool_]) -> list[NDArray[np.int64]]:
    """Lloyd's iteration on frequency, started from the order that keeps the most poles."""
    index = np.flatnonzero(stable)
    if not len(index):
        return []
    frequencies = found.frequency_hz[index]
    centres = np.sort(frequencies[found.order[index] == np.bincount(found.order[index]).argmax()])
    label = np.zeros(len(index), int)
    for _ in range(30):
        label = np.searchsorted((centres[1:] + centres[:-1]) / 2, frequencies)
        counts = np.bincount(label)
        centres = np.bincount(label, frequencies)[counts > 0] / counts[counts > 0]
    clusters = [index[label == each] for each in np.unique(label)]
    return [each for each in clusters if len(each) >= _LEAST_SHARE * found.order.max() / 2]
