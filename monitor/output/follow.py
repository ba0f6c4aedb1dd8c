"""Following a run folder as it grows, for anything that shows it. It disturbs no writer."""

from dataclasses import dataclass, fields
from itertools import chain
from typing import Any

import numpy as np

from ...analysis.detection.series import Series
from ..store.rows import Details, baseline_spectrum, read_details, rejected
from ..store.store import Store
from .results import Results, columns_of, results_of
from .status import Status, statuses

_ROWS_AT_ONCE = 2000


@dataclass(frozen=True, eq=False)
class View:
    """One structure, as of one moment. `usual_hz` is each column's median over the baseline."""

    status: Status
    results: Results
    columns: list[int]
    usual_hz: np.ndarray
    rejected: np.ndarray
    gaps: list[tuple[float, float, str]]
    events: list[dict[str, Any]]
    last: Details | None
    baseline: tuple[np.ndarray, np.ndarray] | None


class Follower:
    """Reads only the records that are new, unless the past was changed."""

    def __init__(self, store: Store) -> None:
        self._store, self._version = store, None
        self.views: dict[str, View] = {}

    def poll(self) -> bool:
        """Says whether anything has changed."""
        with self._store.transaction():
            now = statuses(self._store)
            marks = self._store.query("SELECT (SELECT count(*) FROM events), (SELECT max(end) FROM gaps)")
            if (version := repr((now, marks))) == self._version:
                return False
            self.views, self._version = {each.structure: self._view(each) for each in now}, version
        return True

    def _view(self, status: Status) -> View:
        store, name, old = self._store, status.structure, self.views.get(status.structure)
        columns, events = columns_of(store, name), store.events(name)
        if old and (old.columns != columns or _rewrites(old.events) != _rewrites(events)):
            old = None
        parts = [(old.results, old.rejected)] if old else [(results_of([], columns, []), np.zeros((0, 2)))]
        for first in range(len(parts[0][0].states), status.records, _ROWS_AT_ONCE):
            rows = store.rows(name, first, most=_ROWS_AT_ONCE)
            parts.append((results_of(rows, columns, []), rejected(rows, columns)))
        each, others = zip(*parts, strict=True)
        results = Results(
            Series(*(np.concatenate([getattr(part.series, field.name) for part in each]) for field in fields(Series))),
            list(chain.from_iterable(part.states for part in each)),
            *(np.concatenate([getattr(part, key) for part in each]) for key in ("scores", "thresholds", "uses")),
            alarms=store.alarms(name),
        )
        learned = results.series.frequencies_hz[results.uses == "baseline"]
        usual = [
            next((np.nanmedian(values) for values in pair if np.isfinite(values).any()), np.nan)
            for pair in zip(learned.T, results.series.frequencies_hz.T, strict=True)
        ]
        settled = old and old.baseline and old.status.state != "baseline"
        baseline = old.baseline if old and settled else baseline_spectrum(store, name)
        last = read_details(store, name, status.records - 1) if status.records else None
        return View(
            status, results, columns, np.array(usual), np.concatenate(others), store.gaps(), events, last, baseline
        )


def _rewrites(events: list[dict[str, Any]]) -> int:
    return sum(event["kind"].startswith(("baseline", "maintenance")) for event in events)
