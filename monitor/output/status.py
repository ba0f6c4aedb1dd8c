"""A run's state now."""

import shutil
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from ...daq.files.times import iso
from ..judging.alarms import LOST, OVERDUE, SKIPPED, UNJUDGED, Alarm, State
from ..store.rows import to_series
from ..store.store import Store, has_writer
from .results import alarm_json, plain

OK, WARNING, CRITICAL, UNKNOWN = 0, 1, 2, 3
STALE_S = 300.0
Activity = Literal["running", "paused", "finished", "stopped", "stale"]
WORDS: dict[State, str] = {
    "baseline": "still learning what is healthy",
    "normal": "like its baseline",
    "damage": "likely damaged",
    "unfamiliar": "outside the conditions of its baseline, or not fully in view",
    "no-data": "not giving usable frequencies",
}
_BLIND = {
    "stopped": "The monitor has stopped.",
    "stale": "The monitor is stale: nothing new has come from it for too long.",
}


@dataclass(frozen=True)
class Status:
    """One structure. `alarms` are those that are up, or have cleared and are not yet acknowledged.

    It is `starved` while it gets no data to judge. `skipped` files and `undelivered` notices are the whole run's.
    """

    structure: str
    state: State
    monitor: Activity
    records: int
    time: float | None
    baseline_progress: float
    frequencies_hz: list[float]
    smallest_change_hz: list[float]
    alarms: list[Alarm]
    maintenance: bool
    starved: bool = False
    skipped: list[tuple[str, float, str]] = field(default_factory=list)
    undelivered: dict[str, int] = field(default_factory=dict)

    @property
    def sentence(self) -> str:
        words = WORDS[self.state] + (f" ({self.baseline_progress:.0%} done)" if self.state == "baseline" else "")
        if self.starved:
            words = f"{words}, and " * (self.state == "damage") + "not being judged, for want of usable data"
        if self.maintenance and self.state != "damage":
            words = "under maintenance, and not being judged"
        if self.monitor in _BLIND:
            return f"{_BLIND[self.monitor]} When last seen, {self.structure} was {words}."
        return f"{self.structure} is {words}."

    @property
    def severity(self) -> int:
        """As Nagios has it."""
        if self.state == "damage":
            return CRITICAL
        if self.monitor in _BLIND:
            return UNKNOWN
        doubtful = self.state in ("unfamiliar", "no-data") or self.monitor == "paused"
        return WARNING if self.alarms or self.maintenance or self.undelivered or doubtful else OK

    def to_json(self) -> dict[str, Any]:
        own = {key: value for key, value in vars(self).items() if key not in ("starved", "skipped", "undelivered")}
        return plain(own | {"time": iso(self.time), "alarms": list(map(alarm_json, self.alarms))})


def read_status(folder: Path | str, structure: str | None = None) -> list[Status]:
    with Store(folder) as store, store.transaction():
        return [each for each in statuses(store) if structure is None or each.structure == store.structure(structure)]


def statuses(store: Store) -> list[Status]:
    activity = _activity(store)
    shared = {"skipped": store.skipped(), "undelivered": store.undelivered(activity in ("running", "paused"))}
    return [replace(_status(store, name, activity), **shared) for name in store.get("structures")]


def _activity(store: Store) -> Activity:
    pulse, now = store.get("pulse", {}), time.time()
    if ended := store.get("ended"):
        return ended
    if has_writer(store.folder) is False:
        return "stopped"
    if now - pulse.get("at", now) > STALE_S or shutil.disk_usage(store.folder).free < 2**16:  # it cannot write
        return "stale"
    return "paused" if pulse.get("paused") else "running"


def _status(store: Store, name: str, activity: Activity) -> Status:
    memory = store.get(f"memory {name}")
    alarms = [alarm for alarm in store.alarms(name) if alarm.active or not alarm.acknowledged]
    serviced = bool(memory) and any(first <= store.get("until", 0) < last for first, last in memory["maintenance"])
    streaks = memory["referee"]["alarms"]["streaks"] if memory else {}
    starved = any(streaks.get(f"acquisition {subject}", 0) > 0 for subject in (LOST, SKIPPED, OVERDUE, UNJUDGED))
    if not memory or not memory["records"]:
        return Status(
            name, "no-data" if starved else "baseline", activity, 0, None, 0.0, [], [], alarms, serviced, starved
        )
    [last] = rows = store.rows(name, memory["records"] - 1)
    if any(alarm.active and alarm.kind == "damage" for alarm in alarms):
        state = "damage"
    elif memory["learning"] and not starved:
        state = "baseline"
    else:
        state = "no-data" if starved or last.state in ("damage", "baseline") else last.state
    frequencies = to_series(rows, memory["tracker"]["followed"]).frequencies_hz[0].tolist()
    return Status(
        name,
        state,
        activity,
        memory["records"],
        last.time,
        memory["progress"],
        frequencies,
        memory["smallest_change_hz"],
        alarms,
        serviced,
        starved,
    )
