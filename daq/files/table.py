"""Tables with a row for each record, such as frequencies or temperatures."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..model import suggestion
from .delimited import Layout, as_text, frames, numbers, sniff
from .errors import about
from .labels import Label, Role
from .times import from_numbers, parse_times

MAX_TABLE_BYTES = 200_000_000
Floats = NDArray[np.floating]


@dataclass(frozen=True, eq=False)
class Table:
    layout: Layout
    cells: Any
    timezone: str

    @classmethod
    def read(cls, path: Path, timezone: str = "UTC") -> Self:
        with about(path), ExitStack() as stack:
            if path.stat().st_size > MAX_TABLE_BYTES:
                raise ValueError(f"A table may have {MAX_TABLE_BYTES // 10**6} MB at most. Split it.")
            text = as_text(path, stack)
            layout = sniff(text)
            cells = pd.concat(frames(text, layout, verbatim=True), ignore_index=True)
        # Repeated headings, notes and totals have words where the other rows have a number or a date.
        first = cells[0].fillna("").str.strip()
        wordy = numbers(first, layout.decimal)[1] & ~first.str.contains(r"^\d|\d:\d\d|\d{4}$").to_numpy(bool)
        return cls(layout, cells[~wordy] if wordy.mean() < 0.5 else cells, timezone)

    @staticmethod
    def headings(path: Path) -> Sequence[Label]:
        with about(path), ExitStack() as stack:
            return sniff(as_text(path, stack)).labels

    @cached_property
    def _numbers(self) -> list[tuple[Any, Any]]:
        return [
            numbers(self.cells[column][: 0 if dated else None], self.layout.decimal)
            for column, dated in enumerate(self.layout.dated)
        ]

    def role(self, column: int) -> Role:
        label = self.layout.labels[column]
        if self.layout.dated[column]:
            return "time"
        values, wordy = self._numbers[column]
        known = values[np.isfinite(values)]
        if len(known) < max(1, wordy.sum()):
            return "other"
        counts = len(known) > 2 and (np.diff(known) > 0).all()
        if label.name.casefold() == "t" and not label.unit and not counts:
            return "temperature"
        return "counter" if label.role == "signal" and counts and np.ptp(known) > 0.2 * abs(known[0]) else label.role

    def is_numeric(self, column: int) -> bool:
        values, wordy = self._numbers[column]
        return bool(np.isfinite(values).any() and not wordy.any())

    def having(self, role: Role) -> list[int]:
        return [column for column in range(len(self.layout.labels)) if self.role(column) == role]

    def find(self, name: str) -> int:
        names = [label.name for label in self.layout.labels]
        for column, label in enumerate(self.layout.labels):
            if Label.parse(name).name.casefold() == label.name.casefold():
                return column
        raise ValueError(f"The table has no column {name!r}. {suggestion(name, names)}")

    def values(self, column: int) -> Floats:
        """A column in SI units."""
        label = self.layout.labels[column]
        if self.layout.dated[column]:
            raise ValueError(f"Column {label.name!r} holds dates. Name a column of numbers.")
        values, wordy = self._numbers[column]
        if wordy.any():
            raise ValueError(
                f"Row {wordy.argmax()} of column {label.name!r} holds {self.cells[column].iloc[wordy.argmax()]!r}, "
                "which is not a number. Correct it or leave the cell empty."
            )
        factor, offset, _ = label.to_si()
        return np.where(np.isfinite(values), values * factor + offset, np.nan)

    def names(self, columns: Sequence[int]) -> list[str]:
        return [self.layout.labels[column].name for column in columns]

    def times(self) -> Floats | None:
        """Each row's time in seconds. A date column and a clock column are read together."""
        columns = self.having("time")
        if dated := [self.cells[column] for column in columns if self.layout.dated[column]]:
            split = len(dated) > 1 and not dated[0].str.contains(r"\d:(?!00)|[1-9]:").any()
            return parse_times(
                dated[0].str.replace(r"\s00:00(:00)?$", "", regex=True) + " " + dated[1] if split else dated[0],
                self.timezone,
            )
        if not columns:
            return None
        label, values = self.layout.labels[columns[0]], self.values(columns[0])
        if not label.seconds and 3e4 < np.nanmin(values) < 8e4 and np.nanmedian(np.diff(values)) <= 1:
            return ((values - 25569) * 86400).round()  # a spreadsheet's day number
        times = from_numbers(values, label.seconds)
        return times if label.seconds or np.nanmin(times) > 1e8 else None
