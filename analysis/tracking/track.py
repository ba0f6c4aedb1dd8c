"""One mode's filter. Its log frequency is a random walk, plus its sensitivity times the shift that all modes share."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ..modal.modes import Mode

NEW_SCATTER, UNSEEN_SCATTER = 0.012, 0.03  # of a track that was just seen, and of one that was only named
RECENT = 48  # records
_LEAST_SCATTER = 0.001
_MEMORY = 0.1  # the weight of the latest record in a track's habits
_LEAST_GAIN = 0.3  # of the frequency's filter, however unsure the fit
_SENSITIVITY_MEMORY = 0.99
_SENSITIVITY_PRIOR = 100  # records of mere scatter that weigh as much as the sensitivity so far


@dataclass
class Track:
    """`scatter` is that of `log_frequency` about the common shift, `level_scatter` that of `log_rms`, and
    `shape_scatter` the usual 1 − MAC.

    `shape` and `log_rms` are NaN where unknown. It was seen `hits` times in `age` records, in `spells` unbroken runs.
    `recent` has a bit for each late record, the last lowest, and `doubt` is the usual 1 − confidence.
    """

    id: int
    log_frequency: float
    sensitivity: float
    scatter: float = NEW_SCATTER
    shape: list[float] = field(default_factory=list)
    shape_scatter: float = 0.05
    log_damping: float = 0.0
    log_rms: float = 0.0
    level_scatter: float = 1.5
    sensitivity_weight: float = 1e-4
    doubt: float = 0.0
    hits: int = 0
    spells: int = 1
    age: int = 0
    missing: int = 0
    recent: int = 0

    @property
    def presence(self) -> float:
        """The share of records that showed it, up to its last sighting."""
        return self.hits / max(1, self.age - self.missing)

    @property
    def rewired(self) -> bool:
        """Whether it was last seen by other sensors, so that its level is unknown and its shape only a hint."""
        return bool(np.isnan(self.log_rms))

    def predict(self, move: float) -> None:
        self.log_frequency, self.age, self.missing = self.log_frequency + move, self.age + 1, self.missing + 1
        self.recent = (self.recent << 1) % 2**RECENT

    def learn_motion(self, mode: Mode, shift: float) -> None:
        """From how far the prediction missed: the sensitivity by recursive least squares, and the scatter."""
        miss = float(np.log(mode.frequency_hz)) - self.log_frequency
        self.sensitivity_weight = _SENSITIVITY_MEMORY * self.sensitivity_weight + shift**2
        self.sensitivity += shift * miss / (self.sensitivity_weight + _SENSITIVITY_PRIOR * self.scatter**2)
        self.scatter = max(_LEAST_SCATTER, _blend(self.scatter, miss, self._pace))

    def correct(self, mode: Mode, trusted: NDArray[np.bool_], afresh: bool = False) -> None:
        """Takes in a sighting, with the `trusted` part of its shape. If `afresh`, the old frequency is no guide."""
        # Kalman's gain, as the scatter is that of the innovations, the fit's own error included.
        gain = 1 - (mode.frequency_std_hz / mode.frequency_hz / self.scatter) ** 2
        gain = 1.0 if afresh or not self.hits else max(_LEAST_GAIN, gain)
        self.log_frequency += gain * (float(np.log(mode.frequency_hz)) - self.log_frequency)
        self._correct_shape(mode, trusted)
        self.log_damping += self._pace * (float(np.log(mode.damping_ratio)) - self.log_damping)
        log_rms = float(np.log(mode.rms))
        if self.hits and not self.rewired:
            self.level_scatter = _blend(self.level_scatter, log_rms - self.log_rms, _MEMORY)
        self.log_rms = log_rms if self.rewired else self.log_rms + self._pace * (log_rms - self.log_rms)
        self.doubt, self.recent = self.doubt + self._pace * (1 - mode.confidence - self.doubt), self.recent | 1
        self.hits, self.spells, self.missing = self.hits + 1, self.spells + (self.missing > 1 and self.hits > 0), 0

    @property
    def _pace(self) -> float:
        return max(_MEMORY, 1 / (self.hits + 1))

    def _correct_shape(self, mode: Mode, trusted: NDArray[np.bool_]) -> None:
        old = np.array(self.shape) if self.shape and not self.rewired else np.full(len(mode.shape), np.nan)
        both, seen = trusted & np.isfinite(old), mode.shape
        if (norms := np.linalg.norm(old[both]) * np.linalg.norm(seen[both])) > 0:
            cosine = float(old[both] @ seen[both] / norms)
            self.shape_scatter += _MEMORY * (1 - cosine**2 - self.shape_scatter)
            seen = seen * np.copysign(norms / (seen[both] @ seen[both]), cosine)
        self.shape = np.where(both, old + self._pace * (seen - old), np.where(trusted, seen, old)).tolist()


def _blend(scatter: float, miss: float, weight: float) -> float:
    return (scatter**2 + weight * (miss**2 - scatter**2)) ** 0.5
