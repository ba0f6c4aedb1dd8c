"""A run's state now."""

import shutil
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ..daq.files.times import iso
from .alarms import Alarm, State
from .history import to_series
from .results import alarm_json, plain
from .store import Store, has_writer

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
    """One structure. `alarms` are those that are up, or have cleared and are not yet acknowledged."""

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

    @property
    def sentence(self) -> str:
        words = WORDS[self.state] + (f" ({self.baseline_progress:.0%} done)" if self.state == "baseline" else "")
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
        return WARNING if self.alarms or self.maintenance or doubtful else OK

    def to_json(self) -> dict[str, Any]:
        return plain(vars(self) | {"time": iso(self.time), "alarms": list(map(alarm_json, self.alarms))})


def read_status(folder: Path | str, structure: str | None = None) -> list[Status]:
    with Store(folder) as store, store.transaction():
        return [each for each in statuses(store) if structure is None or each.structure == store.structure(structure)]


def statuses(store: Store) -> list[Status]:
    activity = _activity(store)
    return [_status(store, name, activity) for name in store.get("structures")]


def _activity(store: Store) -> Activity:
    pulse, now = store.get("pulse", {}), time.time()
    if ended := store.get("ended"):
        return ended
    if has_writer(store.folder) is False:
        return "stopped"
    if now - pulse.get("at", now) > STALE_S or shutil.disk_usage(store.folder).free < 2**16:  # it cannot write
        return "stale"
    if pulse.get("paused"):
        return "paused"
    # A followed folder has gone stale when its files stop coming at their usual pace.
    if (store.get("settings").get("files") or {}).get("watch"):
        times = [
            row[0]
            for row in store.query(
                "SELECT time FROM records WHERE structure = ? ORDER BY number DESC LIMIT 50", store.get("structures")[0]
            )
        ]
        usual_s = max((a - b for a, b in zip(times, times[1:], strict=False)), default=86400)
        if now - store.get("judged_at", now) > 2 * usual_s + 3 * STALE_S:
            return "stale"
    return "running"


def _status(store: Store, name: str, activity: Activity) -> Status:
    memory = store.get(f"memory {name}")
    alarms = [alarm for alarm in store.alarms(name) if alarm.active or not alarm.acknowledged]
    serviced = bool(memory) and any(first <= store.get("until", 0) < last for first, last in memory["maintenance"])
    if not memory or not memory["records"]:
        return Status(name, "baseline", activity, 0, None, 0.0, [], [], alarms, serviced)
    [last] = rows = store.rows(name, memory["records"] - 1)
    damaged = any(alarm.active and alarm.kind == "damage" for alarm in alarms)
    blind = memory["referee"]["alarms"]["streaks"].get("acquisition ", 0) > 0 or last.state in ("damage", "baseline")
    state = "damage" if damaged else "baseline" if memory["learning"] else "no-data" if blind else last.state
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
    )
