"""Stored rows as arrays."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..analysis.modes import Mode
from ..analysis.series import Series
from .store import Row


def pack_tracks(found: Mapping[int, Mode]) -> bytes:
    return np.array([(key, m.frequency_hz, m.frequency_std_hz) for key, m in found.items()], "<f8").tobytes()


def to_series(rows: Sequence[Row], followed: Sequence[int]) -> Series:
    """A column for each followed track. Ignored records are left empty."""
    blobs = [b"" if row.use == "ignored" else row.tracks for row in rows]
    entries = np.frombuffer(b"".join(blobs), "<f8").reshape(-1, 3)
    row_of = np.repeat(np.arange(len(rows)), [len(blob) // 24 for blob in blobs])
    table = np.full((2, len(rows), len(followed)), np.nan)
    entry, column = np.nonzero(entries[:, :1] == np.array(followed))
    table[:, row_of[entry], column] = entries[entry, 1:].T
    conditions = np.array([(row.temperature_c, row.load_n, row.time) for row in rows], float).reshape(-1, 3)
    return Series(*table, *conditions.T)
