"""Stored rows as arrays."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...analysis.detection.series import Series
from ...analysis.modal.modes import Mode
from .store import Row, Store


def pack_tracks(found: Mapping[int, Mode]) -> bytes:
    return np.array([(key, m.frequency_hz, m.frequency_std_hz) for key, m in found.items()], "<f8").tobytes()


def _entries(rows: Sequence[Row]) -> tuple[np.ndarray, np.ndarray]:
    """Every (track, frequency, deviation) in the rows, and the row that each is from."""
    blobs = [b"" if row.use == "ignored" else row.tracks for row in rows]
    row_of = np.repeat(np.arange(len(rows)), [len(blob) // 24 for blob in blobs])
    return np.frombuffer(b"".join(blobs), "<f8").reshape(-1, 3), row_of


def rejected(rows: Sequence[Row], followed: Sequence[int]) -> np.ndarray:
    """(time, frequency) of each mode that was found but not taken for a followed one."""
    entries, row_of = _entries(rows)
    other = ~np.isin(entries[:, 0], followed)
    return np.column_stack([np.array([row.time for row in rows])[row_of[other]], entries[other, 1]])


def to_series(rows: Sequence[Row], followed: Sequence[int]) -> Series:
    """A column for each followed track. Ignored records are left empty."""
    entries, row_of = _entries(rows)
    table = np.full((2, len(rows), len(followed)), np.nan)
    entry, column = np.nonzero(entries[:, :1] == np.array(followed))
    table[:, row_of[entry], column] = entries[entry, 1:].T
    conditions = np.array([(row.temperature_c, row.load_n, row.time) for row in rows], float).reshape(-1, 3)
    return Series(*table, *conditions.T)


@dataclass(frozen=True, eq=False)
class Details:
    """What one record showed. `found` has its modes, tones, stable poles, channels and their levels."""

    found: dict[str, Any]
    frequency_hz: np.ndarray
    decibels: np.ndarray

    @property
    def modes(self) -> list[tuple[Mode, int | None]]:
        """Each mode, and its track."""
        return [
            (
                Mode(m["frequency_hz"], m["frequency_std_hz"], m["damping_ratio"], np.array(m["shape"]), m["rms"]),
                m["track"],
            )
            for m in self.found["modes"]
        ]


def read_details(store: Store, structure: str, number: int) -> Details:
    [(text, density)] = store.query(
        "SELECT found, density FROM details WHERE structure = ? AND number = ?", structure, number
    )
    found, decibels = json.loads(text), np.frombuffer(density, "<f2").astype(float)
    return Details(found, np.linspace(0, found["rate_hz"] / 2, len(decibels)), decibels)


def baseline_spectrum(store: Store, structure: str) -> tuple[np.ndarray, np.ndarray] | None:
    """Frequencies and decibels: the median over some records spread through the baseline."""
    numbers = store.query("SELECT number FROM records WHERE structure = ? AND use = 'baseline'", structure)
    some = [read_details(store, structure, number) for (number,) in numbers[:: 1 + len(numbers) // 40]]
    if not some:
        return None
    frequency_hz = some[0].frequency_hz[1:]
    return frequency_hz, np.median([np.interp(frequency_hz, each.frequency_hz, each.decibels) for each in some], axis=0)


def stretches(marked: np.ndarray) -> list[tuple[int, int]]:
    """The first and last index of each run of True."""
    edges = np.flatnonzero(np.diff(marked, prepend=False, append=False)).tolist()
    return [(first, last - 1) for first, last in zip(edges[::2], edges[1::2], strict=True)]
