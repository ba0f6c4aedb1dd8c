"""Reading a run, or a judged table, as one set of results."""

import csv
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from ..analysis.series import Series
from ..daq.files.times import iso
from .alarms import Alarm, State
from .history import to_series
from .store import Store


def plain(value: Any) -> Any:
    """A value as JSON can hold it, with null for what is missing."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def alarm_json(alarm: Alarm) -> dict[str, Any]:
    return {key: value for key, value in asdict(alarm).items() if key != "subject"} | {"time": iso(alarm.time)}


@dataclass(frozen=True, eq=False)
class Results:
    """Every record of one structure. `uses` are as `Row.use`."""

    series: Series
    states: Sequence[State]
    scores: np.ndarray
    thresholds: np.ndarray
    uses: np.ndarray
    alarms: list[Alarm]
    extras: dict[str, Any] = field(default_factory=dict)

    def score(self, damage_from: int) -> dict[str, Any]:
        """How right the states were, if damage began at this record."""
        from ..analysis.scores import score

        judged = (np.array(self.states) != "baseline") & (self.uses != "ignored")
        first = int(judged.argmax()) if judged.any() else len(self.states)
        if not first <= damage_from < len(self.states):
            raise ValueError(
                f"Damage must start after the baseline, from row {first} to {len(self.states) - 1}, not {damage_from}."
            )
        alarmed, damaged = np.array(self.states) == "damage", np.arange(len(self.states)) >= damage_from
        return asdict(score(alarmed[judged], self.scores[judged], damaged[judged]))

    def records(self) -> list[dict[str, Any]]:
        columns = {
            "time": [iso(time) for time in self.series.time.tolist()],
            "state": self.states,
            "score": self.scores,
            "threshold": self.thresholds,
            "temperature_c": self.series.temperature_c,
            "load_n": self.series.load_n,
            "frequencies_hz": self.series.frequencies_hz,
            "frequency_std_hz": self.series.std_hz,
        }
        return [dict(zip(columns, row, strict=True)) for row in zip(*map(plain, columns.values()), strict=True)]

    def to_json(self) -> dict[str, Any]:
        return {"records": self.records(), "alarms": list(map(alarm_json, self.alarms))} | plain(self.extras)

    def write_csv(self, file: TextIO) -> None:
        modes = range(1, self.series.frequencies_hz.shape[1] + 1)
        writer = csv.writer(file, lineterminator="\n")
        heads = ["record", "time", "state", "score", "threshold", "temperature_c", "load_n"]
        writer.writerow([*heads, *(f"f{i}_hz" for i in modes), *(f"f{i}_std_hz" for i in modes)])
        for number, record in enumerate(self.records()):
            *single, frequencies, deviations = record.values()
            writer.writerow([number, *single, *frequencies, *deviations])


def read_results(folder: Path | str, structure: str | None = None) -> Results:
    with Store(folder) as store, store.transaction():
        name = store.structure(structure)
        rows, memory = store.rows(name), store.get(f"memory {name}")
        gaps = [
            {"start": iso(start), "duration_s": end - start, "cause": cause}
            for start, end, cause in store.query("SELECT * FROM gaps ORDER BY start")
        ]
        events = [
            {
                "kind": each["kind"],
                "time": iso(each.get("first") or each["time"]),
                "record": each["record"],
                "text": each.get("text", ""),
                "outcome": each["outcome"],
            }
            for each in store.events()
            if each.get("structure", name) == name
        ]
        return Results(
            to_series(rows, list(dict.fromkeys(memory["tracker"]["followed"] + memory["retired"])) if memory else []),
            [row.state for row in rows],
            np.array([row.score for row in rows], float),
            np.array([row.threshold for row in rows], float),
            np.array([row.use for row in rows], str),
            store.alarms(name),
            {"structure": name, "gaps": gaps, "events": events},
        )
