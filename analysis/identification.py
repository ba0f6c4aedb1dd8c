"""From one record to its modes."""

import numpy as np
from numpy.typing import ArrayLike

from .confirm import confirm
from .modes import Identification, Poles
from .peaks import find_peaks
from .prepare import prepare
from .spectra import Fourier
from .ssi import ssi_candidates
from .tones import remove_tones

METHODS = ("ssi", "fit")


def identify(
    samples: ArrayLike,
    rate_hz: float,
    *,
    method: str = "ssi",
    band_hz: tuple[float, float] | None = None,
    block_rows: int | None = None,
    max_order: int | None = None,
) -> Identification:
    """The modes in a record of ambient vibration, samples × channels, in any unit. NaN marks lost samples.

    `ssi` takes its candidates from subspace models and from the spectrum's peaks, `fit` from the peaks alone.
    Both keep those that a likelihood fit confirms.
    """
    method = check_method(method)
    signal = prepare(samples, rate_hz)
    low, high = check_band(band_hz, rate_hz)
    fourier, tones = remove_tones(Fourier.of(signal))
    peaks = [peak for peak in find_peaks(fourier) if 0.8 * low < peak.centre * fourier.bin_hz < 1.2 * high]
    candidates, poles = [], Poles.join([])
    if method == "ssi":
        candidates, poles = ssi_candidates(fourier, peaks, block_rows, max_order, 1.1 * high / fourier.bin_hz)
    modes, unsteady = confirm(fourier, candidates + peaks)
    tones += [tone for tone in unsteady if not np.any(np.abs(np.array(tones) - tone) < 4 * fourier.bin_hz)]
    return Identification(
        tuple(mode for mode in modes if low <= mode.frequency_hz <= high),
        tuple(sorted(tone for tone in tones if low <= tone <= high)),
        poles,
    )


def check_method(name: str) -> str:
    if name.lower() not in METHODS:
        raise ValueError(f"There is no method {name!r}. Choose from: {', '.join(METHODS)}.")
    return name.lower()


def check_band(band_hz: tuple[float, float] | None, rate_hz: float) -> tuple[float, float]:
    low, high = band_hz or (0.0, rate_hz / 2)
    if not 0 <= low < min(high, rate_hz / 2):
        raise ValueError(
            f"The band {low:g} to {high:g} Hz is empty at a rate of {rate_hz:g} Hz. "
            f"Give a low and then a high frequency, starting under {rate_hz / 2:g} Hz."
        )
    return low, min(high, rate_hz / 2)
