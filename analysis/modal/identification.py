"""From one record to its modes."""

import numpy as np
from numpy.typing import ArrayLike

from ..spectra.fourier import Fourier, welch
from ..spectra.prepare import Signal, prepare
from ..spectra.tones import remove_tones
from .confirm import confirm
from .modes import Identification, Mode, Poles
from .peaks import find_peaks
from .ssi import ssi_candidates

METHODS = ("ssi", "fit", "fdd", "paper-ssi", "paper-fit")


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

    `ssi` takes candidates from subspace models and from the spectrum's peaks. `fit` takes them from the peaks
    alone, with shapes by frequency-domain decomposition, so `fdd` is another name for it. Both keep what a
    likelihood fit confirms. `paper-ssi` and `paper-fit` are the bridge paper's and the tie-rod paper's methods.
    """
    method, signal = check_method(method), prepare(samples, rate_hz)
    low, high = check_band(band_hz, rate_hz)
    fourier, tones = remove_tones(Fourier.of(signal))
    if method == "paper-ssi":
        from ..papers.bridge_ssi import BAND_HZ, paper_ssi

        low, high = check_band(band_hz or BAND_HZ, rate_hz)
        modes, poles = paper_ssi(signal, (low, high), block_rows, max_order)
    else:
        peaks = [peak for peak in find_peaks(fourier) if 0.8 * low < peak.centre * fourier.bin_hz < 1.2 * high]
        candidates, poles = [], Poles.join([])
        if method == "ssi":
            candidates, poles = ssi_candidates(fourier, peaks, block_rows, max_order, 1.1 * high / fourier.bin_hz)
        modes, unsteady = confirm(fourier, candidates + peaks)
        tones += [tone for tone in unsteady if not np.any(np.abs(np.array(tones) - tone) < 4 * fourier.bin_hz)]
    if method == "paper-fit":
        modes = _refit(signal, modes)
    margin = 3 * fourier.bin_hz if method.startswith("paper") else 0
    return Identification(
        tuple(
            m for m in modes if low <= m.frequency_hz <= high and all(abs(m.frequency_hz - t) >= margin for t in tones)
        ),
        tuple(sorted(tone for tone in tones if low <= tone <= high)),
        poles,
    )


def _refit(signal: Signal, modes: list[Mode]) -> list[Mode]:
    """The tie-rod paper has a person point out the peaks. Here the default fit does, and the paper's measures them."""
    from ..papers.rod_fit import LEAST_R_SQUARED, fit_single_mode, half_bands_hz

    frequency_hz, density = welch(signal.samples.T, signal.rate_hz)
    density = density @ (signal.restore**2).T
    bands = half_bands_hz([mode.frequency_hz for mode in modes])
    fits = [
        (fit_single_mode(frequency_hz, density[:, mode.shape.argmax()], mode.frequency_hz, band), mode.shape)
        for mode, band in zip(modes, bands, strict=True)
    ]
    return [fit.mode(shape) for fit, shape in fits if fit.r_squared >= LEAST_R_SQUARED]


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
