"""Shapes that change while frequencies do not: the sensors' doing, and not the structure's."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from .assignment import mismatch
from .track import Track

LEAST_CHANGE, _UNUSUAL = 0.1, 6  # of 1 − MAC, and times a track's own
_EXPLAINED = 0.25  # of the mismatch may be left by an explanation


def are_reshaped(tracks: Sequence[Track], mismatches: Floats) -> bool:
    """Whether a good many of these tracks' modes have unusual shapes. A sensor at a mode's node cannot change it."""
    changed = mismatches > np.maximum(LEAST_CHANGE, [_UNUSUAL * track.shape_scatter for track in tracks])
    return bool(changed.sum() >= max(min(2, len(tracks)), len(tracks) / 3, 1))


def culprits(tracks: Sequence[Track], shapes: Floats, trusted: NDArray[np.bool_]) -> list[int]:
    """The channel that was turned over, or the two that were swapped, if that explains the shapes."""
    left = [(mismatch(tracks, undone, trusted).trace(), blamed) for blamed, undone in _undoings(shapes, trusted)]
    least, blamed = min(left)
    return blamed if least < _EXPLAINED * mismatch(tracks, shapes, trusted).trace() else []


def _undoings(shapes: Floats, trusted: NDArray[np.bool_]) -> Iterator[tuple[list[int], Floats]]:
    channels, places = np.flatnonzero(trusted).tolist(), np.arange(len(trusted))
    for channel in channels:
        yield [channel], np.where(places == channel, -shapes, shapes)
    for first, second in combinations(channels, 2):
        yield [first, second], shapes[:, np.where(places == first, second, np.where(places == second, first, places))]
