"""What a person can do to a structure, and its effect. Times are the samples' times."""

import math
from dataclasses import dataclass
from typing import Literal

from ...analysis.tracking.tracker import Track
from ..judging.judge import Watch
from ..judging.rules import Attendance

Kind = Literal["ack", "note", "baseline-add", "baseline-remove", "baseline-restart", "maintenance", "maintenance-end"]


@dataclass(frozen=True)
class Action:
    """It concerns the records that start from `first` to `last`. With no `first` that is the one now being read."""

    kind: Kind
    structure: str
    text: str = ""
    alarm: int | None = None
    first: float | None = None
    last: float | None = None


def apply(action: Action, watch: Watch, now: float) -> str:
    """Does it, and says what was done. `now` is when the next record starts."""
    span = now if action.first is None else action.first, math.inf if action.last is None else action.last
    match action.kind:
        case "ack":
            return _acknowledge(watch, action.alarm)
        case "note":
            return "Noted."
        case "baseline-add":
            return f"Added {_mark(watch, span, 'baseline', '')} records to the baseline."
        case "baseline-remove":
            return f"Took {_mark(watch, span, '', 'baseline')} records out of the baseline."
        case "baseline-restart":
            return _restart(watch)
        case "maintenance":
            return _maintain(watch, span)
        case "maintenance-end":
            open_ = [each for each in watch.memory.maintenance if each[1] > now]
            if not open_:
                raise ValueError("No maintenance is under way.")
            for each in open_:
                each[1] = now
            return "Maintenance ends with the record now being read."


def _acknowledge(watch: Watch, number: int | None) -> str:
    listed = {alarm.number: alarm for alarm in [*watch.store.alarms(watch.name), *watch.memory.referee.alarms.up]}
    if number is not None and number not in listed:
        raise ValueError(f"There is no alarm {number}. `modewatch status` lists them.")
    meant = [alarm for alarm in listed.values() if number in (None, alarm.number) and not alarm.acknowledged]
    for alarm in meant:
        alarm.acknowledged = True
    watch.store.save_alarms(watch.name, meant)
    return (
        f"Acknowledged alarm {', '.join(str(alarm.number) for alarm in meant)}."
        if meant
        else "There was nothing to acknowledge."
    )


def _mark(watch: Watch, span: tuple[float, float], use: str, *was: str, required: bool = True) -> int:
    """Changes the use of the records in a span, and learns again."""
    where = f"structure = ? AND time BETWEEN ? AND ? AND use IN ({', '.join('?' * len(was))})"
    values = watch.name, span[0] - 1e-3, span[1] + 1e-3, *was
    [(count,)] = watch.store.query(f"SELECT count(*) FROM records WHERE {where}", *values)
    if required and not count:
        raise ValueError(
            "No record in that stretch would change. `modewatch export` shows the records and their times."
        )
    watch.store.query(f"UPDATE records SET use = ? WHERE {where}", use, *values)
    if watch.memory.learning:
        watch.memory.learned_from = len(watch.store.rows(watch.name, use="baseline"))
    elif count:
        watch.relearn()
    return count


def _restart(watch: Watch) -> str:
    memory = watch.memory
    watch.store.query("UPDATE records SET use = '' WHERE structure = ? AND use = 'baseline'", watch.name)
    memory.retired += [key for key in memory.tracker.followed if key not in memory.retired]
    memory.tracker.tracks = [
        Track(t.id, t.place, t.lean, 0.03) for t in memory.tracker.tracks if t.id in memory.tracker.followed
    ]
    memory.learning, memory.learning_since, memory.learned_from, memory.progress = True, None, 0, 0.0
    memory.verdicts = Attendance()
    memory.smallest_change_hz, memory.sensors, memory.referee.attendance, watch.learned = [], [], {}, None
    for alarm in [*memory.referee.alarms.of("damage"), *memory.referee.alarms.of("mode-lost")]:
        memory.referee.alarms.clear(alarm, "The baseline was restarted.")
    return "A new baseline starts with the next record. Earlier records and alarms are kept."


def _maintain(watch: Watch, span: tuple[float, float]) -> str:
    watch.memory.maintenance.append(list(span))
    past = _mark(watch, span, "ignored", "", "baseline", required=False)
    alarms = watch.memory.referee.alarms
    for alarm in [each for each in alarms.up if span[0] <= each.time <= span[1] and each.kind != "acquisition"]:
        alarms.clear(alarm, "Its time was marked as maintenance.")
    until = " until you end it" if math.isinf(span[1]) else ""
    return f"Marked as maintenance{until}" + (f", with {past} records already read." if past else ".")
