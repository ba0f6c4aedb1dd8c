"""From one record to its modes, and from those to tracks."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .arrays import Floats
from .modal.confirm import confirm
from .modal.modes import Identification, Mode, Poles
from .modal.peaks import Candidate, find_peaks
from .modal.ssi import ssi_candidates
from .registry import make_method
from .spectra.fourier import Fourier
from .spectra.prepare import Signal, prepare
from .spectra.tones import remove_tones
from .tracking.tracker import Tracker

Band = tuple[float, float]
Sizes = tuple[int | None, int | None]  # a subspace model's block rows and highest order, where they are given


def identify(
    samples: ArrayLike,
    rate_hz: float,
    *,
    method: str = "ssi",
    band_hz: Band | None = None,
    block_rows: int | None = None,
    max_order: int | None = None,
) -> Identification:
    """The modes in a record of ambient vibration, samples × channels, in any unit. NaN marks lost samples.

    `ssi` takes candidates from subspace models and from the spectrum's peaks. `fit` takes them from the peaks
    alone, with shapes by frequency-domain decomposition, so `fdd` is another name for it. Both keep what a
    likelihood fit confirms. `paper-ssi` and `paper-fit` are the bridge paper's and the tie-rod paper's methods.
    """
    return make_method(method).identify(samples, rate_hz, band_hz, (block_rows, max_order))


class Method:
    """A way to identify modes and to track them. This one confirms the spectrum's peaks; others replace its steps.

    Results compare between methods of one `family`.
    """

    family = "modewatch"
    usual_band_hz: Band | None = None
    tone_margin_bins = 0  # a mode this near a tone is dropped

    def identify(
        self, samples: ArrayLike, rate_hz: float, band_hz: Band | None = None, sizes: Sizes = (None, None)
    ) -> Identification:
        signal = prepare(samples, rate_hz)
        low, high = check_band(band_hz or self.usual_band_hz, rate_hz)
        fourier, tones = remove_tones(Fourier.of(signal))
        modes, poles, unsteady = self._find(signal, fourier, (low, high), sizes)
        tones += [tone for tone in unsteady if not np.any(np.abs(np.array(tones) - tone) < 4 * fourier.bin_hz)]
        margin = self.tone_margin_bins * fourier.bin_hz
        clear = (m for m in modes if all(abs(m.frequency_hz - tone) >= margin for tone in tones))
        return Identification(
            tuple(m for m in clear if low <= m.frequency_hz <= high),
            tuple(sorted(tone for tone in tones if low <= tone <= high)),
            poles,
        )

    def _find(
        self, signal: Signal, fourier: Fourier, band: Band, sizes: Sizes
    ) -> tuple[list[Mode], Poles, list[float]]:
        """Modes, the poles that they came from, and tones that were too unsteady to be subtracted."""
        peaks = [peak for peak in find_peaks(fourier) if 0.8 * band[0] < peak.centre * fourier.bin_hz < 1.2 * band[1]]
        candidates, poles = self._propose(fourier, peaks, band, sizes)
        modes, unsteady = confirm(fourier, candidates + peaks)
        return modes, poles, unsteady

    def _propose(
        self, fourier: Fourier, peaks: list[Candidate], band: Band, sizes: Sizes
    ) -> tuple[list[Candidate], Poles]:
        return [], Poles.join([])

    def spectrum(self, samples: Floats, rate_hz: float, usual: Floats) -> Floats:
        """Each channel's density that a record keeps for tracking and showing, given the `usual` coarse one."""
        return usual

    def track(
        self,
        tracker: Tracker,
        modes: Sequence[Mode],
        spectrum: tuple[Floats, Floats],
        learning: bool,
        trusted: NDArray[np.bool_],
    ) -> dict[int, Mode]:
        """The modes by their tracks' ids. `spectrum` is frequencies and their density."""
        return tracker.update(modes, learning, trusted)


class SSI(Method):
    def _propose(
        self, fourier: Fourier, peaks: list[Candidate], band: Band, sizes: Sizes
    ) -> tuple[list[Candidate], Poles]:
        return ssi_candidates(fourier, peaks, *sizes, 1.1 * band[1] / fourier.bin_hz)


def check_band(band_hz: Band | None, rate_hz: float) -> Band:
    low, high = band_hz or (0.0, rate_hz / 2)
    if not 0 <= low < min(high, rate_hz / 2):
        raise ValueError(
            f"The band {low:g} to {high:g} Hz is empty at a rate of {rate_hz:g} Hz. "
            f"Give a low and then a high frequency, starting under {rate_hz / 2:g} Hz."
        )
    return low, min(high, rate_hz / 2)
