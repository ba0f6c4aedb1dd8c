"""What a study tries."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field, NonNegativeInt, PositiveFloat

from ..analysis.spectra.prepare import MIN_SAMPLES
from ..daq.model import Fraction, Model

Samples = Annotated[tuple[Annotated[int, Field(ge=MIN_SAMPLES)], ...], Field(max_length=32)]
Bits = Annotated[tuple[Annotated[int, Field(ge=1, le=32)], ...], Field(max_length=32)]


class Plan(Model):
    """The `[study]` table. Samples count at the source's rate; `source_bits` is what its own samples are taken to
    need.
    """

    modes: int = Field(default=2, ge=1, le=16)
    damage_from: NonNegativeInt | None = None
    samples: Samples = (300, 600, 1200, 2400, 4800, 9600)
    bits: Bits = (2, 3, 4, 6, 8, 12)
    snr_db: Annotated[tuple[float, ...], Field(max_length=32)] = (-22, -17, -12, -7, -2, 5, 15)
    grid_samples: Samples = (600, 1200, 2400, 4800)
    grid_bits: Bits = (3, 4, 6, 8)
    detectors: tuple[str, ...] = ("default", "pca", "kpca", "gmm")
    rmse_limit_hz: PositiveFloat = 0.09
    lost_limit: Fraction = 0.15
    source_bits: int = Field(default=16, ge=1, le=64)


@dataclass(frozen=True)
class Cell:
    """One way of sensing: which sensors, and any limit on samples, bits and noise."""

    sensors: tuple[int, ...]
    samples: int | None = None
    bits: int | None = None
    snr_db: float | None = None


def volume_bytes(sensors: int, samples: int, bits: int, records: int = 1) -> float:
    return sensors * samples * bits * records / 8
