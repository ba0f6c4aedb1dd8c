"""Places in a spectrum where a mode may be."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Complexes
from ..spectra.fourier import Fourier, Means

LOWEST_BIN = 12
_WIDTHS = (0.0005, 0.0015, 0.0045, 0.0135, 0.04)
_STANDARD_ERRORS = 3.8
_MOST_PEAKS = 120


@dataclass(frozen=True, eq=False)
class Candidate:
    """A possible mode: its centre and half-power half-width in bins, and its shape where that is known."""

    centre: float
    width: float
    shape: Complexes | None = None


def find_peaks(fourier: Fourier) -> list[Candidate]:
    """Bumps of any width that stand above both their shoulders, the clearest first."""
    means, (_, parts, bins) = Means(fourier.mean_power), fourier.values.shape
    found: list[tuple[float, Candidate]] = []
    for share in _WIDTHS:
        lowest = max(LOWEST_BIN, 0.3 / share)
        centres = np.exp(np.arange(np.log(lowest), np.log(bins), share)).round()
        centres, widths = np.unique(centres), np.ceil(np.unique(centres) * share)
        top = means(centres - widths, centres + widths + 1)
        sides = []
        for sign in (-1, 1):
            # A close neighbour raises the whole shoulder, but leaves a dip just beside the peak.
            whole, beside = (
                np.sort([centres + 0.5 + sign * (k * widths + 0.5) for k in span], axis=0) for span in ((2, 7), (1, 3))
            )
            sides.append(np.minimum(means(*whole), means(*beside) * np.exp(1.5 / np.sqrt(widths * parts))))
        rises = np.log(top / np.array(sides)) / np.sqrt((1 / (2 * widths + 1) + 0.1 / widths) / parts)
        clarity = np.minimum(rises.mean(axis=0), 1.5 * rises.min(axis=0))
        narrower = np.array([each.centre for _, each in found])
        highest = (top >= np.roll(top, 1)) & (top > np.roll(top, -1)) & (centres + 4 * widths < bins)
        for i in np.flatnonzero(highest & (clarity > _STANDARD_ERRORS)):
            if not np.any(np.abs(narrower - centres[i]) <= 2 * widths[i]):
                found.append((clarity[i], Candidate(centres[i], widths[i])))
    return [each for _, each in sorted(found, key=lambda pair: -pair[0])[:_MOST_PEAKS]]
