"""A three-span road bridge with first modes near those of the Z-24."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np
from pydantic import Field, PositiveFloat

from ..daq.model import HOUR_S, Fraction
from .beam import RIGID, Beam, Floats, overlap
from .structure import Damping, Structure, Suffered
from .weather import Weather

ELEMENTS = 58
_MASS_KG_M = 13_000.0
# For each plane: rigidity (N m²), an abutment's spring (N/m), and a pier's spring (N/m) and rotary spring (N m).
_PLANES = ((3.0e10, RIGID, 8.7e8, 5e8), (2.9e11, 1.6e9, 3.6e8, 0.0))
_CRACKED_SPAN = 0.3
_SOFTENING_PER_M = (4.5, 1.6)
_DECK_LAGS_H = (1, 3, 6, 11)


class Bridge(Structure):
    """The deck stiffens as its asphalt cools, and steeply in frost. A settling pier cracks the deck above it."""

    suffers: ClassVar = ("settlement",)
    climate: ClassVar = Weather(mean_c=10, seasonal_k=10, spells_k=3, daily_k=3.5)
    has_traffic: ClassVar = True

    spans_m: tuple[PositiveFloat, PositiveFloat, PositiveFloat] = (14.0, 30.0, 14.0)
    vertical_sensors_at: tuple[Fraction, ...] = Field(default=(0.12, 0.36, 0.5, 0.62, 0.88), max_length=128)
    lateral_sensors_at: tuple[Fraction, ...] = Field(default=(0.2, 0.45, 0.72), max_length=128)
    frost_stiffening: Fraction = 0.2
    highest_hz: PositiveFloat = 20.0
    damping: tuple[Damping, Damping] = (0.008, 0.02)
    signal_rms: PositiveFloat = 0.002

    def beams(self, damage: Suffered = ()) -> tuple[Beam, Beam]:
        return self._beam(damage, 0), self._beam(damage, 1)

    def _beam(self, damage: Suffered, plane: int) -> Beam:
        rigidity, abutment, pier, rotary = _PLANES[plane]
        length_m, flexibility = sum(self.spans_m), np.ones(ELEMENTS)
        piers = np.round(np.cumsum(self.spans_m[:2]) / length_m * ELEMENTS).astype(int).tolist()
        supports = {0: (abutment, 0.0), ELEMENTS: (abutment, 0.0)} | dict.fromkeys(piers, (pier, rotary))
        for each, metres in damage:
            node, softening = piers[each.at > 0.5], _SOFTENING_PER_M[plane] * metres
            flexibility += 2 * softening * overlap(ELEMENTS, node / ELEMENTS, _CRACKED_SPAN)
            supports[node] = (supports[node][0] / (1 + softening), rotary)
        return Beam.build(length_m, rigidity / flexibility, np.full(ELEMENTS, _MASS_KG_M), 0.0, supports)

    def pickup(self) -> tuple[Floats, Floats]:
        """The deck is skewed, so each sensor sees a little of the other plane."""
        positions = (*self.vertical_sensors_at, *self.lateral_sensors_at)
        upright = np.arange(len(positions)) < len(self.vertical_sensors_at)
        vertical, lateral = (beam.shapes(positions) for beam in self.beams())
        return vertical * np.where(upright, 1, 0.05), lateral * np.where(upright, 0.15, 0.6)

    def respond(self, air_c: Callable[[float], Floats], wander: Floats) -> tuple[Floats, Floats]:
        deck_c = np.mean([air_c(hours * HOUR_S) for hours in _DECK_LAGS_H], axis=0)
        frost = self.frost_stiffening * np.tanh(np.maximum(-deck_c, 0) / 3)
        return np.zeros(len(deck_c)), 1 - 0.0016 * (deck_c - 20) + frost + 0.003 * wander
