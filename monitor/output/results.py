"""Reading a run, or a judged table, as one set of results."""

import csv
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from ...analysis.detection.series import Series
from ...daq.files.times import iso
from ..judging.alarms import Alarm, State
from ..store.rows import to_series
from ..store.store import Row, Store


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


def skipped_json(skipped: Sequence[tuple[str, float, str]]) -> list[dict[str, Any]]:
    return [{"file": name, "time": iso(time), "cause": cause} for name, time, cause in skipped]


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
        from ...analysis.detection.scores import score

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


def columns_of(store: Store, structure: str) -> list[int]:
    """The tracks to show: those followed, and then those that an earlier baseline followed."""
    memory = store.get(f"memory {structure}")
    return list(dict.fromkeys(memory["tracker"]["followed"] + memory["retired"])) if memory else []


def results_of(rows: Sequence[Row], columns: Sequence[int], alarms: list[Alarm], **extras: Any) -> Results:
    scores, thresholds = np.array([(row.score, row.threshold) for row in rows], float).reshape(-1, 2).T
    uses = np.array([row.use for row in rows], str)
    return Results(to_series(rows, columns), [row.state for row in rows], scores, thresholds, uses, alarms, extras)


def read_results(folder: Path | str, structure: str | None = None) -> Results:
    with Store(folder) as store, store.transaction():
        name = store.structure(structure)
        gaps = [{"start": iso(start), "duration_s": end - start, "cause": cause} for start, end, cause in store.gaps()]
        events = [
            {key: each[key] for key in ("kind", "record", "outcome")}
            | {"time": iso(each["when"]), "text": each.get("text", "")}
            for each in store.events(name)
        ]
        return results_of(
            store.rows(name),
            columns_of(store, name),
            store.alarms(name),
            structure=name,
            gaps=gaps,
            events=events,
            skipped=skipped_json(store.skipped()),
        )
