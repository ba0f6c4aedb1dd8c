"""Telling a wrong fit from the start of a change."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Floats

AGREEING = 5  # a far value counts once it is the median of so many
WILD = 4.0  # deviations


class Departures:
    """How far each value stands from the median of its column's last few. It carries on from call to call.

    Values that are `drifting` may be measured from the one before, if that is nearer.
    """

    def __init__(self, width: int, drifting: bool = False) -> None:
        self._recent, self._drifting = [np.zeros(0)] * width, drifting

    def __call__(self, values: Floats) -> Floats:
        departures = np.zeros(values.shape)
        for place, column in enumerate(values.T):
            if len(known := np.flatnonzero(np.isfinite(column))):
                held = self._recent[place] if len(self._recent[place]) else np.full(AGREEING - 1, column[known[0]])
                recent = sliding_window_view(np.concatenate([held, column[known]]), AGREEING)
                self._recent[place], now = recent[-1, 1:].copy(), recent[:, -1]
                median = np.sort(recent, axis=1)[:, AGREEING // 2]
                nearer = self._drifting & (np.abs(now - recent[:, -2]) < np.abs(now - median))
                departures[known, place] = now - np.where(nearer, recent[:, -2], median)
        return departures
