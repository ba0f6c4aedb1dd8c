"""The bridge paper's way to identify and track modes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..method import Band, Method, Sizes
from ..modal.modes import Mode, Poles
from ..modal.peaks import Candidate
from ..spectra.fourier import Fourier
from ..spectra.prepare import Signal
from ..spectra.tones import Tone
from ..tracking.tracker import Tracker
from .bridge_ssi import BAND_HZ, paper_ssi

_FIRST_RECORDS = 10
_KERNEL, _WINDOW_SPREADS, _LEAST_SPREAD, _MEMORY = 0.01, 4.0, 0.005, 0.1


class BridgePaper(Method):
    family = "the bridge paper"
    usual_band_hz = BAND_HZ
    fits_decays = False
    tone_margin_bins = 3

    def _find(
        self, signal: Signal, fourier: Fourier, peaks: list[Candidate], tones: list[Tone], band: Band, sizes: Sizes
    ) -> tuple[list[Mode], Poles]:
        return paper_ssi(signal, band, *sizes)

    def track(
        self,
        tracker: Tracker,
        modes: Sequence[Mode],
        spectrum: tuple[Floats, Floats],
        learning: bool,
        trusted: NDArray[np.bool_],
    ) -> dict[int, Mode]:
        """Modes are peaks of frequency density over the first records, then each is followed
        within a window set by its recent spread.
        """
        places, found = np.log([mode.frequency_hz for mode in modes]), {}
        if not tracker.followed:
            tracker.first_records.append(places.tolist())
            if len(tracker.first_records) >= _FIRST_RECORDS:
                tracker.name(np.exp(_density_peaks(tracker.first_records)).tolist())
        for track in tracker.followed_tracks if modes else ():
            nearest = int(np.abs(places - track.log_frequency).argmin())
            miss = float(places[nearest] - track.log_frequency)
            if abs(miss) < _WINDOW_SPREADS * max(track.scatter, _LEAST_SPREAD) and modes[nearest] not in found.values():
                track.log_frequency, found[track.id] = track.log_frequency + 0.5 * miss, modes[nearest]
                track.scatter = float(np.sqrt(track.scatter**2 + _MEMORY * (miss**2 - track.scatter**2)))
            else:
                track.scatter = min(1.2 * track.scatter, 0.03)
        return found


def _density_peaks(records: list[list[float]]) -> list[float]:
    """The places, well apart, that most of the records have a mode near."""
    places, peaks = np.concatenate(records), []
    density = sum(
        np.exp(-0.5 * (np.subtract.outer(places, each) / _KERNEL) ** 2).max(axis=1, initial=0) for each in records
    )
    for index in np.argsort(-np.asarray(density)):
        if np.asarray(density)[index] > 0.6 * len(records) and all(
            abs(places[index] - peak) > 3 * _KERNEL for peak in peaks
        ):
            peaks.append(float(places[index]))
    return peaks
