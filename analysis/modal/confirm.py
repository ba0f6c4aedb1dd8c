"""Testing candidate modes against the spectrum, and measuring those that pass.

The channels are combined into the one signal that shows a candidate best. A resonance is fitted to it, next
to the modes already confirmed, and kept only if the spectrum is far less likely without it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..arrays import Complexes, Floats
from ..spectra.fourier import Fourier, power
from ..spectra.tones import LEAST_DAMPING, holds_level
from . import whittle
from .modes import Mode, real_shape
from .peaks import LOWEST_BIN, Candidate
from .whittle import CENTRE, DRIFT, EACH, LOG_HEIGHT, LOG_WIDTH

MOST_DAMPING = 0.1
_REACH = 18
_SKEW = 0.005
_NEIGHBOURS = 4
_SAME_SHAPE = 0.8
_WINDOW_WIDTH = 0.1


@dataclass(frozen=True, eq=False)
class _Peak:
    """A fitted resonance, in bins. `evidence` is twice the log of its likelihood ratio."""

    centre: float
    width: float
    shape: Complexes
    drift: float = 0.0
    height: float = 0.0
    std: float = np.nan
    evidence: float = 0.0
    tone: bool = False


def confirm(fourier: Fourier, candidates: list[Candidate]) -> tuple[list[Mode], list[float]]:
    """The modes among `candidates`, which come likeliest first, and the tones that proved to be among them."""
    peaks: list[_Peak] = []
    for each in candidates:
        if each.shape is None and any(abs(each.centre - p.centre) < p.width + each.width for p in peaks):
            continue
        shape = _shape(fourier, each) if each.shape is None else each.shape
        # A mode that drifts smears into a plateau, which the first fit must take in whole.
        least = 0.5 if fourier.values.shape[1] == 1 else 0.002 * each.centre
        start = _Peak(each.centre, max(each.width, least), shape / np.linalg.norm(shape))
        if peak := _test(fourier, start, peaks):
            peaks.append(peak)
    for peak in sorted(peaks, key=lambda peak: peak.evidence):
        if not peak.tone:
            peaks.remove(peak)
            peaks += filter(None, [_test(fourier, peak, peaks)])
    peaks.sort(key=lambda peak: peak.centre)
    tones = [peak.centre * fourier.bin_hz for peak in peaks if peak.tone]
    return [_mode(fourier, peak) for peak in peaks if not peak.tone], tones


def _mode(fourier: Fourier, peak: _Peak) -> Mode:
    shape = fourier.restore @ peak.shape
    rms = np.abs(shape).max() * np.sqrt(np.pi * peak.height * peak.width * fourier.bin_hz)
    damping = max(peak.width - _WINDOW_WIDTH, peak.width / 2) / peak.centre
    return Mode(peak.centre * fourier.bin_hz, peak.std * fourier.bin_hz, damping, real_shape(shape), float(rms))


def _shape(fourier: Fourier, at: Candidate) -> Complexes:
    """The first singular vector of the spectral matrix around a peak, as in frequency-domain decomposition."""
    band = fourier.values[..., int(at.centre - at.width) : int(at.centre + at.width) + 1]
    band = band.reshape(len(band), -1).astype(complex)
    return np.linalg.eigh(band @ band.conj().T)[1][:, -1]


def _test(fourier: Fourier, peak: _Peak, others: list[_Peak], refits: int = 2) -> _Peak | None:
    channels, _, bins = fourier.values.shape
    reach = max(min(_REACH * peak.width, max(0.25 * peak.centre, 5 * peak.width)), min(40, 0.7 * peak.centre))
    reach += abs(peak.drift) / 2
    first, last = int(max(peak.centre - reach, LOWEST_BIN / 3)), int(min(peak.centre + reach, bins - 1))
    near = [p for p in others if not p.tone and abs(p.centre - peak.centre) < 1.5 * reach + 3 * p.width]
    near = sorted(near, key=lambda p: abs(p.centre - peak.centre) / (p.width + peak.width))[:_NEIGHBOURS]
    alike = [bool(abs(np.vdot(p.shape, peak.shape)) ** 2 > _SAME_SHAPE) for p in near]
    weights = _weights(peak, [p for p, same in zip(near, alike, strict=True) if not same])
    band = np.einsum("c,cpk->pk", weights.conj().astype(np.complex64), fourier.values[..., first:last])
    data = _pool(power(band), first, min(p.width for p in [peak, *near]), peak.width, [p for p in others if p.tone])
    if len(data[0]) < 8:
        return None

    start, prior, spread = _priors(peak, near, alike, *data[:3])
    theta, deviance, information, model = whittle.fit(start, prior, spread, *data)
    own = theta[-EACH:]
    centre, width, height = float(own[CENTRE]), float(np.exp(own[LOG_WIDTH])), float(np.exp(own[LOG_HEIGHT]))
    if not first + width < centre < last - width or width > MOST_DAMPING * centre:
        return None
    if refits and not 0.5 < max(width, 0.5) / peak.width < 2:
        return _test(fourier, _Peak(centre, max(width, 0.5), peak.shape, own[DRIFT]), others, refits - 1)

    observed, counts = data[2:]
    misfit = 2 * counts * (observed / model - np.log(observed / model) - 1)
    dispersion = max(1.0, float(np.minimum(misfit, 12 * np.median(misfit)).mean()) - 0.1)
    needed = 24 + 4.5 * (channels - 1)
    without = start[:-EACH].copy()
    without[0] = np.log(observed.mean()) if not near else without[0]
    evidence = (whittle.fit(without, prior[:-EACH], spread[:-EACH], *data)[1] - deviance) / dispersion
    # Bursts throw up chance peaks a few bins wide, and split true ones.
    splits = any(same and abs(p.centre - centre) < 3 * (p.width + width) for p, same in zip(near, alike, strict=True))
    dispersion, bursts = max(dispersion, fourier.burstiness), max(1.0, fourier.burstiness / dispersion)
    evidence /= bursts if splits or width < 2 else 1
    if not evidence > needed or not _stands_out(
        (data[0] - own[DRIFT] * data[1][:, None]).ravel(), observed, centre, width, near
    ):
        return None
    std = float(np.sqrt(np.linalg.inv(information)[-EACH + CENTRE, -EACH + CENTRE] * dispersion))
    half = max(8, 4 * width + abs(own[DRIFT]))
    core = band[:, max(0, int(centre - half) - first) : int(centre + half) - first]
    tone = centre > 1000 and width - _WINDOW_WIDTH < LEAST_DAMPING * centre or holds_level(core, width)
    return _Peak(centre, width, peak.shape, float(own[DRIFT]), height, std, evidence, tone)


def _weights(peak: _Peak, unlike: list[_Peak]) -> Complexes:
    """Channel weights that pass this shape whole and mute neighbours of other shapes."""
    if not unlike:
        return peak.shape
    muted = np.array([p.shape for p in unlike]).T
    weights = np.linalg.solve(np.eye(len(muted)) + 20 * muted @ muted.conj().T, peak.shape)
    return weights / np.vdot(peak.shape, weights)


def _pool(
    powers: NDArray[np.floating], first: int, finest: float, width: float, tones: list[_Peak]
) -> tuple[Floats, Floats, Floats, Floats]:
    """Averages bins and parts as far as the peaks allow, leaving tones out: bins, times, powers, counts."""
    parts = len(powers)
    size = max(1, int(max(finest / 2, width / 6) if finest < width else width / 3))
    groups = parts if width < 10 else max(n for n in (1, 2, 3, 4) if parts % n == 0)
    count = powers.shape[1] // size
    pooled = powers[:, : count * size].reshape(groups, -1, count * size).mean(axis=1, dtype=float)
    pooled = pooled.reshape(groups, count, size).mean(axis=2)
    bins = first + (size - 1) / 2 + size * np.arange(count)
    for tone in tones:
        clear = np.abs(bins - tone.centre) > 5 * tone.width + abs(tone.drift) + size + 2
        bins, pooled = bins[clear], pooled[:, clear]
    times = (np.arange(groups) + 0.5) / groups - 0.5
    return bins, times, pooled.ravel() + 1e-12, np.full(pooled.size, float(size * parts / groups))


def _priors(
    peak: _Peak, near: list[_Peak], alike: list[bool], bins: Floats, times: Floats, observed: Floats
) -> tuple[Floats, Floats, Floats]:
    """Starting values, prior means and prior spreads, with the tested peak last."""
    levels = observed.reshape(len(times), -1).mean(axis=0)
    floor = np.log(np.partition(levels, len(levels) // 4)[len(levels) // 4])
    rows = [(floor, floor, 5.0), (0.0, 0.0, 3.0)]
    for each, free in zip([*near, peak], [*alike, True], strict=True):
        offsets = np.abs(bins - each.centre)
        inside = offsets.min() < each.width + 1
        top = levels[offsets <= offsets.min() + each.width].mean() * (1 + (offsets.min() / each.width) ** 2)
        height = np.log(top) - (0 if free and inside else 1)
        slack = 1.0 if free and inside else 0.02
        crowding = sum(
            np.sqrt(each.width * p.width) / (abs(each.centre - p.centre) + each.width + p.width)
            for p, same in zip([*near, peak], [*alike, free], strict=True)
            if same and p is not each
        )
        rows += [
            (each.centre, each.centre, 2 * slack * (each.width + 0.5)),
            (np.log(each.width), np.log(each.width), slack),
            (height, height, 3.0),
            (0.0, 0.0, _SKEW + each.width / each.centre + 0.5 * crowding),
            (each.drift, each.drift * (slack < 1), 0.01 * slack * each.centre),
        ]
    start, prior, spread = np.array(rows).T.copy()
    return start, prior, spread


def _stands_out(bins: Floats, levels: Floats, centre: float, width: float, near: list[_Peak]) -> bool:
    """Whether the spectrum falls away on each side that has no neighbour, as it does not at a filter's knee."""
    offsets = (bins - centre) / max(width, 1)
    top = levels[np.abs(offsets) <= np.abs(offsets).min() + 1].mean()
    top *= np.exp(2.5 / np.sqrt(max(width, 1)))  # a narrow peak has few bins, which may all be low by chance
    for sign in (-1, 1):
        side = (sign * offsets > 2) & (sign * offsets < 6)
        crowded = any(0 < sign * (p.centre - centre) < 6 * (width + p.width) and 5 * p.width > width for p in near)
        if not crowded and (not side.any() or np.median(levels[side]) > 0.7 * top):
            return False
    return True
