"""Noticing that no record has been judged for too long."""

import time

from ...daq import Schedule, Source
from ...daq.files.times import spoken_span
from ...daq.model import HOUR_S
from ...daq.pace import OVERDUE

GRACE_S = 60.0  # for starting up, compiling and analysing


class Watchdog:
    """It goes by the computer's clock, as the samples' time stands still when none come."""

    def __init__(self, source: Source, schedule: Schedule) -> None:
        self._source, self._step_s = source, schedule.every or schedule.duration or 0.0
        self.excuse()

    def excuse(self) -> None:
        """Counts from now, as after a start or a pause."""
        self._since = time.time()

    def complaint(self, judged_at: float | None, speed: float) -> str | None:
        """What to tell people, if a judgement is overdue."""
        usual_s = (max(self._source.pace_s, self._step_s) or HOUR_S) / min(speed or 1, 1)
        allowed_s, now = OVERDUE * usual_s + GRACE_S, time.time()
        # Files that came while the monitor was down are there at once, but a stream must first fill a record.
        if abs(now - self._since) < (GRACE_S if self._source.pace_s else allowed_s):
            return None
        if (silent_s := abs(now - (judged_at or self._since))) < allowed_s:
            return None
        return (
            f"No record has been judged for {spoken_span(silent_s)}, though one usually comes within "
            f"{spoken_span(usual_s)}. Check that the logger or the sensors still deliver."
        )
