"""Weather and other slow randomness, as pure functions of time."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike
from pydantic import NonNegativeFloat

from ..daq.model import DAY_S, HOUR_S, Model
from .beam import Floats

YEAR_S = 365.25 * DAY_S
_WAVES = 96


@lru_cache(maxsize=256)
def _waves(seed: int, stream: int, memory_s: float) -> tuple[Floats, Floats]:
    rng = np.random.default_rng([seed, stream])
    quantiles = (np.arange(_WAVES) + rng.random(_WAVES)) / _WAVES
    return np.tan(quantiles * np.arctan(24)) / memory_s, rng.uniform(0, 2 * np.pi, _WAVES)


def wander(time: ArrayLike, seed: int, stream: int, memory_s: float) -> Floats:
    """A random process of unit rms whose correlation fades over `memory_s`."""
    rates, phases = _waves(seed, stream, memory_s)
    return np.sqrt(2 / _WAVES) * np.cos(np.multiply.outer(time, rates) + phases).sum(axis=-1)


class Weather(Model):
    """Air temperature: seasons (coldest in mid-January), spells of some days, and day and night."""

    mean_c: float = 17.5
    seasonal_k: NonNegativeFloat = 6.5
    spells_k: NonNegativeFloat = 1.2
    daily_k: NonNegativeFloat = 2.5

    def air_c(self, time: Floats, seed: int) -> Floats:
        season = -np.cos(2 * np.pi * (time - 15 * DAY_S) / YEAR_S)
        day = np.cos(2 * np.pi * (time - 15 * HOUR_S) / DAY_S)
        sunshine = 1 + 0.45 * np.tanh(wander(time, seed, 1, 3 * DAY_S))
        spell = wander(time, seed, 2, 4 * DAY_S)
        return self.mean_c + self.seasonal_k * season + self.spells_k * spell + self.daily_k * sunshine * day
