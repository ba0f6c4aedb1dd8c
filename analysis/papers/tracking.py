"""The two papers' ways of following modes. Both keep their state in a `Tracker`."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats
from ..modal.modes import Mode
from ..tracking.tracker import Tracker
from .rod_fit import LEAST_R_SQUARED, fit_single_mode, half_bands_hz

_MOST_BANDS = 6
_FIRST_RECORDS = 10
_KERNEL, _WINDOW_SPREADS, _LEAST_SPREAD, _MEMORY = 0.01, 4.0, 0.005, 0.1


def follow_bands(tracker: Tracker, modes: Sequence[Mode], frequency_hz: Floats, density: Floats) -> dict[int, Mode]:
    """The tie-rod paper: each band is centred on its last accepted fit, and one poor fit drops the record.

    Unless modes were named, the bands start on the strongest of the first record's `modes`.
    """
    if not tracker.followed:
        tracker.name([mode.frequency_hz for mode in sorted(modes, key=lambda mode: -mode.rms)[:_MOST_BANDS]])
    centres, found = [float(np.exp(track.place)) for track in tracker.tracks], {}
    for track, centre, band in zip(tracker.tracks, centres, half_bands_hz(centres), strict=True):
        fit = fit_single_mode(frequency_hz, density, centre, band)
        if fit.r_squared >= LEAST_R_SQUARED and fit.frequency_hz > 0:
            track.place, found[track.id] = float(np.log(fit.frequency_hz)), fit.mode(np.ones(1))
    return found if len(found) == len(centres) else {}


def follow_density(tracker: Tracker, modes: Sequence[Mode]) -> dict[int, Mode]:
    """The bridge paper: modes are peaks of frequency density over the first records, then each is followed
    within a window set by its recent spread.
    """
    places, found = np.log([mode.frequency_hz for mode in modes]), {}
    if not tracker.followed:
        tracker.first_records.append(places.tolist())
        if len(tracker.first_records) >= _FIRST_RECORDS:
            tracker.name(np.exp(_density_peaks(tracker.first_records)).tolist())
            tracker.first_records.clear()
    for track in tracker.tracks if modes else ():
        nearest = int(np.abs(places - track.place).argmin())
        miss = float(places[nearest] - track.place)
        if abs(miss) < _WINDOW_SPREADS * max(track.scatter, _LEAST_SPREAD) and modes[nearest] not in found.values():
            track.place, found[track.id] = track.place + 0.5 * miss, modes[nearest]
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
