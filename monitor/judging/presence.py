"""How regularly a mode shows, and when it has been away too long."""

import math
from dataclasses import dataclass

from ...analysis.detection.series import MIN_BASELINE

LEAST_ABSENCE, LEAST_ABSENCE_LEARNING = 12, 24
_DEPENDABLE = 0.8  # of the records
_CHANCE = 1e-6  # that a mode with its habits stays away so long


@dataclass
class Presence:
    """`longest` is its longest ordinary absence. An `excused` one is not missed until its habits are known."""

    frequency_hz: float = math.nan
    hits: int = 0
    records: int = 0
    missing: int = 0
    longest: int = 0
    excused: bool = False

    @property
    def dependable(self) -> bool:
        return self.hits >= _DEPENDABLE * self.records

    def note(self, frequency_hz: float, learning: bool) -> None:
        if math.isnan(frequency_hz):
            self.missing += 1
            return
        if learning or not self.overdue(False):  # an absence that was alarmed is no habit
            self.hits, self.records = self.hits + 1, self.records + self.missing + 1
            self.longest = max(self.longest, self.missing)
        self.frequency_hz, self.missing, self.excused = frequency_hz, 0, self.excused and self.records < MIN_BASELINE

    def overdue(self, learning: bool) -> bool:
        """Whether it has been away longer than its habits explain."""
        if self.missing < LEAST_ABSENCE or self.excused:
            return False
        by_chance = math.log(_CHANCE) / math.log(1 - (self.hits + 1) / (self.records + 2))
        return self.missing >= max(
            LEAST_ABSENCE_LEARNING * (learning or self.records < MIN_BASELINE), 2 * self.longest, by_chance
        )
