"""What an identification finds."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats


@dataclass(frozen=True, eq=False)
class Mode:
    """`shape` has a real entry a channel, the largest being 1. `rms` is the motion at that channel."""

    frequency_hz: float
    frequency_std_hz: float
    damping_ratio: float
    shape: Floats
    rms: float = np.nan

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
    """Modes by rising frequency, machine tones apart from them, and the poles (if any) they came from."""

    modes: tuple[Mode, ...]
    harmonics_hz: tuple[float, ...]
    poles: Poles


def real_shape(shape: NDArray[np.number]) -> Floats:
    """The nearest real shape, scaled so that its largest entry is 1."""
    real = (shape * np.exp(-0.5j * np.angle(np.sum(shape**2)))).real.astype(float)
    return real / (real[np.abs(real).argmax()] or 1.0)


def mac(first: NDArray[np.number], second: NDArray[np.number]) -> Floats:
    """The modal assurance criterion between each row of `first` and each row of `second`."""
    norms = np.outer((np.abs(first) ** 2).sum(axis=1), (np.abs(second) ** 2).sum(axis=1))
    return np.abs(first.conj() @ second.T) ** 2 / np.maximum(norms, np.finfo(float).tiny)
