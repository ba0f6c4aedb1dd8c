"""The single-mode fit of Lucà et al. (Sensors 22, 1370): least squares on a Welch spectrum, by simplex."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from ..arrays import Floats
from ..modal.modes import Mode

LEAST_R_SQUARED = 0.9
HALF_BAND_HZ = 2.0


@dataclass(frozen=True)
class SingleModeFit:
    frequency_hz: float
    frequency_std_hz: float
    damping_ratio: float
    height: float
    r_squared: float

    def mode(self, shape: Floats) -> Mode:
        rms = np.sqrt(np.pi * self.height * self.damping_ratio * self.frequency_hz)
        return Mode(self.frequency_hz, self.frequency_std_hz, self.damping_ratio, shape, float(rms))


def half_bands_hz(centres_hz: Sequence[float]) -> list[float]:
    """Bands around rising frequencies that reach no more than halfway to a neighbour."""
    gaps = np.diff([0, *centres_hz, np.inf])
    return np.minimum(np.minimum(gaps[1:], gaps[:-1]) / 2, HALF_BAND_HZ).tolist()


def fit_single_mode(
    frequency_hz: Floats, density: Floats, centre_hz: float, half_band_hz: float = HALF_BAND_HZ
) -> SingleModeFit:
    """Fits |A / (ω0² − ω² + 2jζω0ω)|² + B to one channel's spectrum, within a band around `centre_hz`.

    The paper gives no uncertainty; the one here is the Cramér-Rao bound for the spectrum's own scatter.
    """
    inside = np.abs(frequency_hz - centre_hz) <= half_band_hz
    if inside.sum() < 6 or not density[inside].any():
        return SingleModeFit(centre_hz, np.nan, np.nan, np.nan, 0.0)
    f, top = frequency_hz[inside], density[inside].max()
    observed, step = density[inside] / top, f[1] - f[0]
    peak_hz, width_hz = max(f[observed.argmax()], step), step * (observed > 0.5).sum() / 2

    def model(p: Floats) -> Floats:
        centre, width = peak_hz + (p[0] - 1) * 10 * width_hz, p[1] * width_hz
        return p[2] * (2 * width * centre) ** 2 / ((centre**2 - f**2) ** 2 + (2 * width * f) ** 2) + p[3] - 1

    best = minimize(lambda p: np.sum((model(p) - observed) ** 2), np.ones(4), method="Nelder-Mead")
    centre, width = peak_hz + (best.x[0] - 1) * 10 * width_hz, abs(best.x[1]) * width_hz
    scatter = np.median(np.abs(np.diff(np.log(observed + 1e-300), 2))) / 1.2
    return SingleModeFit(
        float(centre),
        float(scatter * np.sqrt(width * step / np.pi)),
        float(width / centre),
        float(abs(best.x[2]) * top),
        float(1 - best.fun / max(np.sum((observed - observed.mean()) ** 2), 1e-300)),
    )
