"""A run's state now."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..daq.files.times import iso
from .alarms import Alarm, State
from .history import to_series
from .results import alarm_json, plain
from .store import Store

OK, WARNING, CRITICAL = 0, 1, 2
WORDS: dict[State, str] = {
    "baseline": "still learning what is healthy",
    "normal": "like its baseline",
    "damage": "likely damaged",
    "unfamiliar": "outside the conditions of its baseline, or not fully in view",
    "no-data": "not giving usable frequencies",
}


@dataclass(frozen=True)
class Status:
    """One structure. `alarms` are those that are up, or have cleared and are not yet acknowledged."""

    structure: str
    state: State
    records: int
    time: float | None
    baseline_progress: float
    frequencies_hz: list[float]
    smallest_change_hz: list[float]
    alarms: list[Alarm]
    maintenance: bool = False

    @property
    def sentence(self) -> str:
        progress = f" ({self.baseline_progress:.0%} done)" if self.state == "baseline" else ""
        if self.maintenance and self.state != "damage":
            return f"{self.structure} is under maintenance, and is not being judged."
        return f"{self.structure} is {WORDS[self.state]}{progress}."

    @property
    def severity(self) -> int:
        if self.state == "damage":
            return CRITICAL
        return WARNING if self.alarms or self.maintenance or self.state in ("unfamiliar", "no-data") else OK

    def to_json(self) -> dict[str, Any]:
        return plain(vars(self) | {"time": iso(self.time), "alarms": list(map(alarm_json, self.alarms))})


def read_status(folder: Path | str, structure: str | None = None) -> list[Status]:
    with Store(folder) as store, store.transaction():
        return [
            _status(store, name) for name in ([store.structure(structure)] if structure else store.get("structures"))
        ]


def _status(store: Store, name: str) -> Status:
    memory = store.get(f"memory {name}")
    alarms = [alarm for alarm in store.alarms(name) if alarm.active or not alarm.acknowledged]
    if not memory or not memory["records"]:
        return Status(name, "baseline", 0, None, 0.0, [], [], alarms)
    [last] = rows = store.rows(name, memory["records"] - 1)
    damaged = any(alarm.active and alarm.kind == "damage" for alarm in alarms)
    blind = memory["referee"]["alarms"]["streaks"].get("acquisition ", 0) > 0 or last.state in ("damage", "baseline")
    state = "damage" if damaged else "baseline" if memory["learning"] else "no-data" if blind else last.state
    serviced = any(first <= store.get("until") < last for first, last in memory["maintenance"])
    frequencies = to_series(rows, memory["tracker"]["followed"]).frequencies_hz[0].tolist()
    return Status(
        name,
        state,
        memory["records"],
        last.time,
        memory["progress"],
        frequencies,
        memory["smallest_change_hz"],
        alarms,
        serviced,
    )
