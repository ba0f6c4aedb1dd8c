"""What excited a record, and when.

Linear prediction foresees a free decay and steady vibration alike. It cannot foresee a tap, so its error has a spike.
"""

from dataclasses import replace

import numpy as np
from scipy import fft

from ..arrays import Floats
from ..spectra.faults import whitening_filter
from ..spectra.fourier import power
from ..spectra.prepare import MIN_SAMPLES, Signal

_BLOCKS = 32
_MOST_ORDER = 256  # must span a cable's period, within which its pulse returns
_SPIKE = 12  # times the usual squared error, which chance does not reach in four samples running
_SOFTEST = 0.01  # of the hardest tap's energy: a softer one counts as ambient force
_FEW = 6
_LEAST_SPAN = 64
_MOST_SPANS = 24


def channel_levels(signal: Signal) -> Floats:
    """The energy in each of some equal blocks of time, as channels × blocks."""
    blocks = signal.samples[:, : signal.samples.shape[1] // _BLOCKS * _BLOCKS].reshape(len(signal.samples), _BLOCKS, -1)
    energy = np.einsum("cbn,cbn->cb", blocks, blocks) - np.square(blocks.sum(axis=2)) / blocks.shape[2]
    return energy.astype(float).clip(1e-12)


def is_transient(energy: Floats) -> bool:
    """Whether it has one episode, as an earthquake does: 5 to 95 % of its energy come in under half of it."""
    first, last = np.searchsorted(np.cumsum(energy) / energy.sum(), [0.05, 0.95])
    return bool(last - first < len(energy) / 2)


def quiet_part(signal: Signal, energy: Floats) -> Signal:
    """The longest stretch of blocks that are not far louder than most."""
    loud = np.r_[-1, np.flatnonzero(energy > 4 * np.median(energy)), _BLOCKS]
    at, size = np.diff(loud).argmax(), signal.samples.shape[1] // _BLOCKS
    span = np.s_[:, (loud[at] + 1) * size : max(loud[at + 1] * size, (loud[at] + 1) * size + MIN_SAMPLES)]
    return replace(signal, samples=signal.samples[span], lost=signal.lost[span], clipped=signal.clipped[span])


def may_decay(energy: Floats) -> bool:
    """A quick test, which most steady records fail: the level falls throughout, falls far, or stands out once."""
    falls = np.maximum.accumulate(energy) / np.maximum(energy, np.r_[energy[1:], energy[-1]])
    low, usual = np.quantile(energy, [0.1, 0.5])
    trend = np.corrcoef(np.log(energy) + 1e-9 * np.arange(_BLOCKS), range(_BLOCKS))[0, 1]
    return bool(falls.max() > 3 or trend < -0.8 or energy.max() - usual > 8 * (usual - low))


def free_spans(signal: Signal) -> list[slice]:
    """From the end of each tap, and of its clipping, to the start of the next. A record may begin in a decay."""
    from scipy.ndimage import maximum_filter1d, uniform_filter1d

    errors, order, step = _prediction_errors(signal)
    level = uniform_filter1d(errors, 4)
    quiet = max(2 * np.quantile(level, 0.25), 1e-5 * level.max())
    peaks = np.flatnonzero(level == maximum_filter1d(level, 2 * order + 1))
    peaks = peaks[level[peaks] > max(_SPIKE * quiet, _SOFTEST * level.max())]
    if len(peaks) > _FEW and np.median(level[peaks]) < level.max() / 8:
        return []  # knocks of all sizes are traffic, and more of them lie under the threshold
    starts, ends = [], []
    for peak in peaks:
        lead = max(0, peak - order)
        usual = max(np.median(level[peak : peak + 2 * order]), np.median(level[lead:peak]) if lead else 0)
        if peak + order < len(level) and level[peak] > _SPIKE * usual:
            before = max(_SPIKE * quiet, 4 * level[max(0, lead - order) : lead].max(initial=0))
            ends.append(lead + np.argmax(level[lead : peak + 1] >= min(before, level[peak])) - 2)
            starts.append(
                peak + np.flatnonzero(level[peak : peak + order] > max(level[peak] / 10, _SPIKE * usual))[-1] + 1
            )
    spans, clipped = [], np.flatnonzero(signal.clipped.any(axis=0))
    for start, end in zip(np.multiply(starts, step), np.multiply([*ends[1:], len(level)], step), strict=False):
        start = clipped[clipped < end].max(initial=int(start) - 1) + 1
        end = min(int(end), signal.samples.shape[1])
        if end - start >= _LEAST_SPAN and np.median(level[int(start / step) : int(end / step) + 1]) < _SPIKE * quiet:
            spans.append(slice(int(start), int(start) + fft.prev_fast_len(end - start, real=True)))
    if not spans or not _stand_clear(
        level.max(), [errors[int(s.start / step) : int(s.stop / step) + 1] for s in spans]
    ):
        return []
    return sorted(sorted(spans, key=lambda span: -np.square(signal.samples[:, span]).sum())[:_MOST_SPANS])


def _stand_clear(tap: float, between: list[Floats]) -> bool:
    """The less even the errors between taps, as under traffic, the further a tap must stand above them."""
    from scipy.ndimage import uniform_filter1d

    low, high, highest = np.quantile(uniform_filter1d(np.concatenate(between), 16), [0.25, 0.75, 0.9]).clip(1e-30)
    return bool(tap > highest * min(10 * _SPIKE, (high / low) ** 5))


def fade(signal: Signal, spans: list[slice]) -> bool:
    """Whether the spans hold a fair part of the motion, start at about their loudest, and end quieter."""
    pieces = [np.array_split(signal.samples[:, span], 4, axis=1) for span in spans]
    energy = np.sum([[each.var(axis=1).mean() * each.size for each in quarters] for quarters in pieces], axis=0)
    falls = energy[0] > 0.8 * energy.max() and energy[:2].sum() > 1.05 * energy[2:].sum()
    return bool(falls and energy.sum() > 0.15 * signal.samples.size)


def _prediction_errors(signal: Signal) -> tuple[Floats, int, float]:
    """Squared, for the band that has the motion. Also the predictor's order, and the record's samples to each error."""
    samples, count = signal.samples, signal.samples.shape[1]
    if len(samples) > 3:
        samples = np.linalg.eigh(samples @ samples.T)[1][:, -3:].T @ samples
    size = 2 * fft.next_fast_len(int(0.53 * count), real=True)
    spectra = fft.rfft(samples, size)
    total = power(spectra).sum(axis=0)
    excess = np.cumsum(total - np.median(total) / np.log(2), dtype=float)
    top = min(size // 2, fft.next_fast_len(max(2 * int(np.argmax(excess >= 0.999 * excess.max())), 512), real=True))
    length = int(count * 2 * top / size)
    order, errors = min(_MOST_ORDER, length // 10), np.zeros(length)
    taper = np.sin(np.pi / 2 * np.linspace(5, 0, length).clip(max=1)) ** 2  # or the record's end would count as a tap
    for spectrum in spectra[:, : top + 1]:
        whitener = whitening_filter(fft.rfft(fft.irfft(spectrum)[:length] * taper, 2 * top), order)
        error = fft.irfft(spectrum * fft.rfft(whitener, 2 * top))[:length] ** 2
        errors += error / max(np.median(error), 1e-7 * error.max(), 1e-300)
    return errors, order, size / 2 / top
