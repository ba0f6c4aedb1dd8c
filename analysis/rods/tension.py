"""A tie-rod's axial load and end fixity from its frequencies, by the exact equation of a tensioned beam."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import least_squares

from ..arrays import Floats

_ORDERS = np.arange(1, 21)
_TOLERANCE = 0.01


@dataclass(frozen=True)
class LoadEstimate:
    """`orders` numbers each given frequency's mode, 0 if it fits none. `misfit` is the rest's relative rms."""

    load_n: float
    fixity: float
    orders: list[int]
    misfit: float


def beam_frequencies(tension: ArrayLike, fixity: ArrayLike, orders: ArrayLike) -> Floats:
    """ω L² √(m / EI) under a `tension` of N L² / EI, with a rotary spring of EI / L × f / (1 − f) at each end."""
    tension, fixity, orders = np.broadcast_arrays(tension, fixity, orders)
    wave = orders * np.pi
    for _ in range(25):
        decay = np.sqrt(wave**2 + tension)
        edge = np.tanh(decay / 2) ** np.where(orders % 2, 1, -1)
        wave = orders * np.pi + 2 * np.arctan2(
            fixity * wave, (1 - fixity) * (decay**2 + wave**2) + fixity * decay * edge
        )
    return wave * np.sqrt(wave**2 + tension)


def estimate_load(
    frequencies_hz: Sequence[float],
    *,
    length_m: float,
    width_m: float,
    height_m: float,
    modulus_pa: float,
    density_kg_m3: float,
    orders: Sequence[int] | None = None,
) -> LoadEstimate:
    """For a rectangular rod bending across its height, with ends alike.

    Without `orders` it works out which mode each frequency is, and leaves out those that fit none, such as the
    other plane's. That takes three modes; with `orders`, two are enough.
    """
    if not all(0 < each < np.inf for each in (*frequencies_hz, length_m, width_m, height_m, modulus_pa, density_kg_m3)):
        raise ValueError("Frequencies, dimensions, modulus and density must all be above 0.")
    least = 2 if orders else 3
    if len(frequencies_hz) < least or orders and (len(orders) != len(frequencies_hz) or min(orders) < 1):
        raise ValueError("Give three frequencies or more, or at least two with one mode number (from 1) for each.")
    rigidity = modulus_pa * width_m * height_m**3 / 12
    measured = np.log(
        2 * np.pi * np.array(frequencies_hz) * length_m**2 * np.sqrt(density_kg_m3 * width_m * height_m / rigidity)
    )
    # The load cannot exceed what a string at the lowest frequency would carry.
    tensions, fixities = np.meshgrid(
        np.linspace(0, 1, 200) * np.exp(2 * measured.min()) / np.pi**2, 1 - np.linspace(0, 1, 25) ** 2
    )
    misses = np.log(beam_frequencies(tensions.reshape(-1, 1), fixities.reshape(-1, 1), _ORDERS))[..., None] - measured
    numbers = np.broadcast_to(orders, (len(misses), len(orders))) if orders else np.abs(misses).argmin(axis=1) + 1
    misses = np.take_along_axis(misses, numbers.clip(max=_ORDERS[-1])[:, None] - 1, axis=1)[:, 0]
    fits = np.abs(misses) < (np.inf if orders else _TOLERANCE)
    # Of explanations that fit alike, the one that skips the fewest modes wins.
    skipped = (numbers * fits).max(axis=1) - fits.sum(axis=1)
    best = (np.where(fits, (misses / _TOLERANCE) ** 2, 1).sum(axis=1) + 0.3 * skipped).argmin()
    used, start = fits[best], (tensions.ravel()[best], fixities.ravel()[best])
    if used.sum() < max(least, len(used) / 2):
        raise ValueError(
            "No load explains these frequencies. Check the dimensions (in metres), the material and the modes."
        )
    fit = least_squares(
        lambda p: (np.log(beam_frequencies(p[0], p[1], numbers[best, used])) - measured[used]) * 1e3,
        np.clip(start, 1e-6, [np.inf, 1 - 1e-6]),
        bounds=([0, 0], [np.inf, 1]),
        x_scale="jac",
        loss="soft_l1",
        method="dogbox",
    )
    misfit = float(np.sqrt(np.mean(fit.fun**2))) / 1e3
    return LoadEstimate(
        float(fit.x[0] * rigidity / length_m**2), float(fit.x[1]), (numbers[best] * used).tolist(), misfit
    )
