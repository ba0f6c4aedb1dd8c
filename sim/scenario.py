"""A structure's life, and the truth about it at any time."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from typing import Annotated, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, NonNegativeFloat, NonNegativeInt, model_validator

from ..daq.model import DAY_S, HOUR_S, Duration, Fraction, Model, Moment
from .beam import Beam, Floats
from .bridge import Bridge
from .rod import Rod
from .structure import Damage, Structure
from .weather import Weather, wander


@dataclass(frozen=True, eq=False)
class Truth:
    """A row for each time asked about. The main plane's modes come first."""

    frequencies_hz: Floats
    main_modes: int
    temperature_c: Floats
    load_n: Floats
    damage: Floats


class Excitation(Model):
    """`unexcited_share` is each mode's share of silent hours; `machine_share` that of hours with a tone.

    `machine_wander` is the tone's swing, as a share of its frequency. A tap sets each mode ringing at `tap_strength`
    times its usual level.
    """

    variation: Fraction = 0.4
    unexcited_share: Fraction = 1 / 25
    machine_share: Fraction = 1 / 7
    machine_offset_hz: NonNegativeFloat = 1.3
    machine_wander: Fraction = 0.0
    noise_ratio: NonNegativeFloat = 0.25
    tap_every: Annotated[Duration, Field(ge=1)] | None = None
    tap_strength: NonNegativeFloat = 100.0


@lru_cache(maxsize=2048)
def _beams(structure: Structure, damage: tuple[tuple[Damage, float], ...]) -> tuple[Beam, Beam]:
    return structure.beams(damage)


class Scenario(Model):
    """A simulation's settings. A `bridge` takes the place of the rod. With no `duration` it never ends."""

    rod: Rod = Rod()
    bridge: Bridge | None = None
    weather: Weather | None = None
    excitation: Excitation = Excitation()
    damage: tuple[Damage, ...] = ()
    start: Moment = datetime(2026, 3, 1, tzinfo=UTC)
    duration: Duration | None = None
    rate_hz: float = Field(default=512.0, ge=1, le=51200)
    seed: NonNegativeInt = 0

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.bridge and self.rod != Rod():
            raise ValueError("A simulation has one structure. Keep either [simulation.rod] or [simulation.bridge].")
        if self.bridge and not self.bridge.vertical_sensors_at + self.bridge.lateral_sensors_at:
            raise ValueError("The bridge has no sensors. Give it at least one position.")
        for each in self.damage:
            if each.kind not in self.structure.suffers:
                kinds = ", ".join(self.structure.suffers)
                raise ValueError(f"This structure cannot suffer {each.kind}. Choose from: {kinds}.")
        return self

    @property
    def structure(self) -> Structure:
        return self.bridge or self.rod

    def mode_counts(self) -> list[int]:
        """How many modes of each plane are simulated."""
        highest_hz = min(self.structure.highest_hz, 0.42 * self.rate_hz)
        load_n = getattr(self.structure, "load_n", 0.0)
        every = [beam.frequencies_hz(load_n) for beam in _beams(self.structure, ())]
        if every[0][0] > highest_hz:
            raise ValueError(
                f"The first mode, at {every[0][0]:.4g} Hz, is out of reach. "
                f"Raise rate_hz to at least {2.56 * every[0][0]:.4g}, and highest_hz above the mode."
            )
        return [int((frequencies[:12] < highest_hz).sum()) for frequencies in every]

    def truth(self, elapsed_s: ArrayLike) -> Truth:
        """The true state so many seconds after the start. Damage advances by the hour."""
        elapsed_s = np.atleast_1d(np.asarray(elapsed_s, float))
        time = self.start.timestamp() + elapsed_s
        weather = self.weather or self.structure.climate
        load_n, modulus = self.structure.respond(
            lambda ago_s: weather.air_c(time - ago_s, self.seed), wander(time, self.seed, 3, DAY_S)
        )
        damage = np.zeros((len(time), len(self.damage)))
        for column, each in zip(damage.T, self.damage, strict=True):
            hour = elapsed_s - (elapsed_s - each.start) % HOUR_S
            column[:] = each.amount_at(hour if each.over else elapsed_s)
            load_n = load_n * (1 - column * (each.kind == "slip"))
        counts = self.mode_counts()
        frequencies = np.empty((len(time), sum(counts)))
        states, state_of = np.unique(damage, axis=0, return_inverse=True)
        for index, amounts in enumerate(states):
            rows = state_of.ravel() == index
            pairs = zip(self.damage, amounts.tolist(), strict=True)
            beams = _beams(self.structure, tuple((d, a) for d, a in pairs if a and d.kind != "slip"))
            planes = [beam.frequencies_hz(load_n[rows], modulus[rows]) for beam in beams]
            frequencies[rows] = np.hstack([plane[:, :n] for plane, n in zip(planes, counts, strict=True)])
        return Truth(frequencies, counts[0], weather.air_c(time, self.seed), load_n, damage)
