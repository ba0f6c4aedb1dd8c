"""Tones that come back record after record. One that wanders on to a mode cannot be told from it, and pulls its fit."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..modal.modes import Mode

_SAME = 0.004  # of its frequency: how far a machine moves between records
_REGULAR, _LATELY = 4, 12  # sightings, and among how many records
_REMEMBERED = 120  # records, in which a slowly drifting one may cross a mode
_REACH, _REACH_WIDTHS = 0.012, 3  # of its frequency, and in the mode's half-widths


@dataclass
class Machine:
    """`lately` has a bit for each late record, the last lowest."""

    frequency_hz: float
    lately: int = 0
    missing: int = 0
    regular: bool = False


@dataclass
class Machines:
    known: list[Machine] = field(default_factory=list)

    def note(self, tones_hz: Sequence[float]) -> None:
        for each in self.known:
            each.lately, each.missing = (each.lately << 1) % 2**_LATELY, each.missing + 1
        for hz in tones_hz:
            if not (near := [each for each in self.known if abs(each.frequency_hz / hz - 1) < _SAME]):
                self.known += (near := [Machine(hz)])
            machine = near[0]
            machine.frequency_hz, machine.lately, machine.missing = hz, machine.lately | 1, 0
            machine.regular |= machine.lately.bit_count() >= _REGULAR
        self.known = [each for each in self.known if each.missing < (_REMEMBERED if each.regular else _LATELY)]

    def doubt(self, mode: Mode) -> Mode:
        """If a regular tone near it has gone out of sight, its frequency is no surer than its peak is wide."""
        width = max(mode.damping_ratio, _SAME / 2)
        for each in self.known:
            if (
                each.regular
                and each.missing
                and abs(each.frequency_hz / mode.frequency_hz - 1) < _REACH + _REACH_WIDTHS * width
            ):
                return replace(mode, frequency_std_hz=float(np.hypot(mode.frequency_std_hz, width * mode.frequency_hz)))
        return mode
