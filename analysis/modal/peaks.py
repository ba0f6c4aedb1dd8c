"""Places in a spectrum where a mode may be."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..arrays import Complexes, Floats
from ..spectra.fourier import Fourier

LOWEST_BIN = 12
_WIDTHS = (0.0005, 0.0015, 0.0045, 0.0135, 0.04)
_STANDARD_ERRORS = 3.8  # or fewer in a short record, where chance has fewer tries
_MANY, _MOST_PEAKS = 14, 120


@dataclass(frozen=True, eq=False)
class Candidate:
    """A possible mode: its centre and half-power half-width in bins, and its shape where that is known."""

    centre: float
    width: float
    shape: Complexes | None = None


def find_peaks(fourier: Fourier) -> list[Candidate]:
    """Bumps of any width that stand above both their shoulders, the clearest first.

    Where one sensor's axes show very many, as on a cable, one plane's may hide the other's, so each axis is searched.
    """
    peaks = _bumps(fourier)
    for axis in fourier.values if len(peaks) > _MANY and 1 < len(fourier.values) <= 3 else ():
        own = _bumps(Fourier(axis[None], fourier.bin_hz, fourier.restore))
        peaks += [each for each in own if all(abs(each.centre - p.centre) > each.width + p.width for p in peaks)]
    return peaks


def _bumps(fourier: Fourier) -> list[Candidate]:
    means, (_, parts, bins) = fourier.means, fourier.values.shape
    found: list[tuple[float, Candidate]] = []
    for share in _WIDTHS:
        centres, widths, firsts, lasts = _windows(bins, share)
        top, *shoulders = means(firsts, lasts)
        # A close neighbour raises the whole shoulder, but leaves a dip just beside the peak.
        sides = np.minimum(shoulders[:2], shoulders[2:] * np.exp(1.5 / np.sqrt(widths * parts)))
        rises = np.log(top / sides) / np.sqrt((1 / (2 * widths + 1) + 0.1 / widths) / parts)
        clarity = np.minimum(rises.mean(axis=0), 1.5 * rises.min(axis=0))
        narrower = np.array([each.centre for clear, each in found if clear > _STANDARD_ERRORS])
        highest = (top >= np.roll(top, 1)) & (top > np.roll(top, -1)) & (centres + 4 * widths < bins)
        for i in np.flatnonzero(highest & (clarity > min(_STANDARD_ERRORS, 0.4 * np.log(bins)))):
            if not np.any(np.abs(narrower - centres[i]) <= 2 * widths[i]):
                found.append((clarity[i], Candidate(centres[i], widths[i])))
    return [each for _, each in sorted(found, key=lambda pair: -pair[0])[:_MOST_PEAKS]]


@lru_cache(maxsize=4 * len(_WIDTHS))
def _windows(bins: int, share: float) -> tuple[Floats, Floats, Floats, Floats]:
    """Centres and half-widths, and the first and last bins of each one's top, two shoulders and two near sides."""
    centres = np.unique(np.exp(np.arange(np.log(max(LOWEST_BIN, 0.3 / share)), np.log(bins), share)).round())
    widths, ends = np.ceil(centres * share), np.array([(-1, 1), (-7, -2), (2, 7), (-3, -1), (1, 3)]).T[..., None]
    firsts, lasts = centres + ends * widths + (ends > 0)
    return centres, widths, firsts, lasts
