"""What an identification finds."""

from dataclasses import dataclass, fields
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats

Excitation = Literal["steady", "decays", "transient"]
MOST_DAMPING = 0.1
SAME_SHAPE = 0.8  # the least MAC of two shapes that count as alike


@dataclass(frozen=True, eq=False)
class Mode:
    """`shape` has a real entry a channel, the largest being 1. `rms` is the motion at that channel.

    `confidence` runs from 0 to 1, and is under a half for a weak mode.
    """

    frequency_hz: float
    frequency_std_hz: float
    damping_ratio: float
    shape: Floats
    rms: float = np.nan
    damping_std: float = np.nan
    confidence: float = 1.0

    @property
    def weak(self) -> bool:
        return self.confidence < 0.5

    def density(self, frequency_hz: Floats) -> Floats:
        """The fitted resonance's spectral density, averaged over the channels."""
        width = self.damping_ratio * self.frequency_hz
        bell = 1 / (1 + ((frequency_hz**2 - self.frequency_hz**2) / (2 * width * frequency_hz)) ** 2)
        return self.rms**2 / (np.pi * width) * np.mean(np.square(self.shape)) * bell


@dataclass(frozen=True, eq=False)
class Poles:
    """An entry for each pole of each model order. `stable` ones recur from order to order."""

    order: NDArray[np.int64]
    frequency_hz: Floats
    damping_ratio: Floats
    stable: NDArray[np.bool_]

    @classmethod
    def join(cls, many: list[Self]) -> Self:
        empty = cls(np.zeros(0, np.int64), np.zeros(0), np.zeros(0), np.zeros(0, bool))
        return cls(*(np.concatenate([getattr(each, f.name) for each in [empty, *many]]) for f in fields(cls)))


@dataclass(frozen=True, eq=False)
class Identification:
    """Modes by rising frequency, machine tones apart from them, and the poles (if any) they came from.

    `weak_modes` may be chance. `decays_s` are the times at which free decays begin, and `notes` name faulty samples.
    """

    modes: tuple[Mode, ...]
    harmonics_hz: tuple[float, ...]
    poles: Poles
    weak_modes: tuple[Mode, ...] = ()
    excitation: Excitation = "steady"
    decays_s: tuple[float, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def possible_modes(self) -> list[Mode]:
        """The weak ones that are worth a person's look."""
        return [mode for mode in self.weak_modes if mode.confidence >= 0.1]

    @property
    def all_modes(self) -> list[Mode]:
        """With the weak ones, which a tracker may confirm."""
        return sorted(self.modes + self.weak_modes, key=lambda mode: mode.frequency_hz)


def confidence(evidence: float, needed: float) -> float:
    """A half where the evidence is just what a mode needs, and 0.94 at twice that."""
    return float(1 - 1 / (1 + (max(evidence, 0) / needed) ** 4))


def real_shape(shape: NDArray[np.number]) -> Floats:
    """The nearest real shape, scaled so that its largest entry is 1."""
    real = (shape * np.exp(-0.5j * np.angle(np.sum(shape**2)))).real.astype(float)
    return real / (real[np.abs(real).argmax()] or 1.0)


def mac(first: NDArray[np.number], second: NDArray[np.number]) -> Floats:
    """The modal assurance criterion between each row of `first` and each row of `second`."""
    norms = np.outer((np.abs(first) ** 2).sum(axis=1), (np.abs(second) ** 2).sum(axis=1))
    return np.abs(first.conj() @ second.T) ** 2 / np.maximum(norms, np.finfo(float).tiny)


def are_alike(first: NDArray[np.number], second: NDArray[np.number]) -> bool:
    """Whether two shapes' MAC is over `SAME_SHAPE`."""
    return bool(abs(np.vdot(first, second)) ** 2 > SAME_SHAPE * abs(np.vdot(first, first) * np.vdot(second, second)))
