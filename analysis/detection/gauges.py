"""Not believing a thermometer or a load cell that has failed."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..arrays import Floats

_POSSIBLE = {"temperature_c": (-60.0, 80.0), "load_n": (-np.inf, np.inf)}
_LONGEST_REPEAT = 24


def _repeats(values: Floats) -> tuple[Floats, Floats]:
    """For each row, how many rows have held its value, and the size of the jump with which they began."""
    steps = np.abs(np.diff(values, prepend=values[:1]))
    began = np.maximum.accumulate(np.where(steps != 0, np.arange(len(values)), 0))
    return np.arange(len(values)) - began + 1.0, np.nan_to_num(steps[began])


@dataclass(frozen=True)
class Gauge:
    """How a sound instrument behaved in the baseline."""

    possible: tuple[float, float]
    repeats: float
    jump: float

    @classmethod
    def fit(cls, name: str, values: Floats) -> Self:
        repeats, jumps = _repeats(cls(_POSSIBLE[name], np.inf, np.inf).believed(values))
        return cls(
            _POSSIBLE[name],
            min(2 * float(np.quantile(repeats, 0.9)) + 1, _LONGEST_REPEAT),
            4 * float(np.quantile(jumps, 0.98)),
        )

    def believed(self, values: Floats) -> Floats:
        """NaN for readings that are impossible, stuck for unusually long, or stuck after a jump."""
        repeats, jumps = _repeats(values)
        failed = (repeats > self.repeats) | (repeats > 1) & (jumps > self.jump)
        return np.where(failed | (values < self.possible[0]) | (values > self.possible[1]), np.nan, values)
