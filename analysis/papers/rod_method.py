"""The tie-rod paper's way to identify and track modes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..method import Band, Method, Sizes
from ..modal.modes import Mode, Poles
from ..modal.peaks import Candidate
from ..spectra.fourier import Fourier, welch
from ..spectra.prepare import Signal
from ..spectra.tones import Tone
from ..tracking.tracker import Tracker
from .rod_fit import LEAST_R_SQUARED, fit_single_mode, half_bands_hz

_MOST_BANDS = 6


class RodPaper(Method):
    family = "the tie-rod paper"
    fits_decays = False
    tone_margin_bins = 3

    def _find(
        self, signal: Signal, fourier: Fourier, peaks: list[Candidate], tones: list[Tone], band: Band, sizes: Sizes
    ) -> tuple[list[Mode], Poles]:
        """The paper has a person point out the peaks. Here the default fit does, and the paper's measures them."""
        modes, poles = super()._find(signal, fourier, peaks, tones, band, sizes)
        modes = [mode for mode in modes if not mode.weak]
        frequency_hz, density = welch(signal.samples.T, signal.rate_hz)
        density = density @ (signal.restore**2).T
        bands = half_bands_hz([mode.frequency_hz for mode in modes])
        fits = [
            (fit_single_mode(frequency_hz, density[:, mode.shape.argmax()], mode.frequency_hz, half), mode.shape)
            for mode, half in zip(modes, bands, strict=True)
        ]
        return [fit.mode(shape) for fit, shape in fits if fit.r_squared >= LEAST_R_SQUARED], poles

    def spectrum(self, samples: Floats, rate_hz: float, usual: Floats) -> Floats:
        return welch(samples, rate_hz)[1]

    def track(
        self,
        tracker: Tracker,
        modes: Sequence[Mode],
        spectrum: tuple[Floats, Floats],
        learning: bool,
        trusted: NDArray[np.bool_],
    ) -> dict[int, Mode]:
        """Each band is centred on its last accepted fit, and one poor fit drops the record.

        Unless modes were named, the bands start on the strongest of the first record's `modes`.
        """
        if not tracker.followed:
            tracker.name([mode.frequency_hz for mode in sorted(modes, key=lambda mode: -mode.rms)[:_MOST_BANDS]])
        centres, found = [float(np.exp(track.log_frequency)) for track in tracker.followed_tracks], {}
        for track, centre, band in zip(tracker.followed_tracks, centres, half_bands_hz(centres), strict=True):
            fit = fit_single_mode(*spectrum, centre, band)
            if fit.r_squared >= LEAST_R_SQUARED and fit.frequency_hz > 0:
                track.log_frequency, found[track.id] = float(np.log(fit.frequency_hz)), fit.mode(np.ones(1))
        return found if len(found) == len(centres) else {}
