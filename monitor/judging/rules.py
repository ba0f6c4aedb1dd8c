"""From a detector's scores to states and alarms. Runs and tables share it."""

import math
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ...analysis.detection.learned import Learned
from ...analysis.detection.series import Assessment
from .alarms import Alarms, State

_LEAST_ABSENCE, _LEAST_ABSENCE_LEARNING = 12, 24
_CHANCE = 1e-6
_HEALTHY = "The frequencies are like the baseline's again."


@dataclass
class Attendance:
    """How regularly a mode shows. `longest` is its longest absence while learning."""

    frequency_hz: float = math.nan
    hits: int = 0
    records: int = 0
    missing: int = 0
    longest: int = 0

    def note(self, frequency_hz: float, learning: bool) -> None:
        if math.isnan(frequency_hz):
            self.missing += 1
            return
        if learning or not self.hits:
            self.hits, self.records = self.hits + 1, self.records + self.missing + 1
            self.longest = max(self.longest, self.missing)
        self.frequency_hz, self.missing = frequency_hz, 0

    def overdue(self, learning: bool) -> bool:
        """Whether it has been away longer than its habits explain."""
        by_chance = math.log(_CHANCE) / math.log(1 - (self.hits + 1) / (self.records + 2))
        return self.missing >= max(_LEAST_ABSENCE_LEARNING if learning else _LEAST_ABSENCE, 2 * self.longest, by_chance)


@dataclass
class Referee:
    alarms: Alarms = field(default_factory=Alarms)
    attendance: dict[int, Attendance] = field(default_factory=dict)
    blank: int = 0

    def roll_call(self, at: tuple[int, float], frequencies_hz: dict[int, float], learning: bool) -> None:
        """Raises `mode-lost` for a followed mode that stays missing (NaN), or if there is none to follow."""
        for number, (key, frequency_hz) in enumerate(frequencies_hz.items(), 1):
            mode = self.attendance.setdefault(key, Attendance())
            mode.note(frequency_hz, learning)
            lost = True if mode.overdue(learning) else None if mode.missing > 2 else False
            self.alarms.observe(
                "mode-lost", str(key), lost, at, (1, 6), partial(_lost, number, mode), f"Mode {number} is back."
            )
        self.blank = 0 if frequencies_hz else self.blank + 1
        nothing = (
            "No steady mode has been found. Check the sensors, the band, and that something excites the structure."
        )
        self.alarms.observe(
            "mode-lost",
            "any",
            self.blank >= _LEAST_ABSENCE_LEARNING,
            at,
            (1, 6),
            lambda: nothing,
            "Steady modes have been found.",
        )
        for alarm in self.alarms.of("mode-lost"):
            if alarm.subject not in ("any", *map(str, frequencies_hz)):
                self.alarms.clear(alarm, "That mode is no longer followed.")

    def judge(self, at: tuple[int, float], verdict: Assessment, row: int, learned: Learned) -> State:
        score, unfamiliar = verdict.score[row], bool(verdict.unfamiliar[row])
        if not math.isnan(score):
            # Strange conditions are no proof of health, so they do not count towards clearing an alarm.
            doubtful = (
                unfamiliar or bool(self.alarms.of("mode-lost")) or score > learned.clearing_share * verdict.threshold
            )
            present = True if score > verdict.threshold else None if doubtful else False
            self.alarms.observe(
                "damage", "", present, at, learned.patience, lambda: _moved(verdict, row, learned), _HEALTHY
            )
        if self.alarms.of("damage") or math.isnan(score):
            return self.unjudged()
        return "unfamiliar" if unfamiliar or self.alarms.of("mode-lost") else "normal"

    def replacement(self, at: tuple[int, float], keys: list[int], come_hz: list[float]) -> None:
        """Modes that give way to others far off are damage, though there is nothing left to score."""
        gone_hz = sorted(self.attendance[key].frequency_hz for key in keys)
        gone, come = (", ".join(f"{hz:.4g}" for hz in each) for each in (gone_hz, come_hz))
        message = f"Likely damage: the modes at {gone} Hz have gone, and new ones stand at {come} Hz."
        if gone_hz and not self.alarms.of("damage"):
            self.alarms.observe("damage", "", True, at, (1, 1), message.__str__, _HEALTHY)

    def unjudged(self) -> State:
        return "damage" if self.alarms.of("damage") else "no-data"


def _lost(number: int, mode: Attendance) -> str:
    where = "" if math.isnan(mode.frequency_hz) else f" (last at {mode.frequency_hz:.4g} Hz)"
    return (
        f"Mode {number}{where} has been missing for {mode.missing} records. "
        "It may have moved far, or a sensor or the excitation may have changed."
    )


def _moved(verdict: Assessment, row: int, learned: Learned) -> str:
    shifts, load_n = np.nan_to_num(verdict.shift_hz[row]), verdict.load_shift_n[row]
    sizes = np.abs(shifts) / np.where(learned.reference_hz > 0, learned.reference_hz, np.inf)
    clarity = np.nan_to_num(np.abs(shifts) / learned.smallest_change_hz()) if learned.smallest_change_hz() else sizes
    parts = [f"the axial load is {-load_n:,.0f} N lower than expected"] if load_n < 0 else []
    for i in sorted(np.argsort(-clarity)[:4]):
        if clarity[i] > 0.4 * clarity.max():
            size = f"{abs(shifts[i]) * 1e3:.3g} mHz" if abs(shifts[i]) < 0.1 else f"{abs(shifts[i]):.3g} Hz"
            side = "lower" if shifts[i] < 0 else "higher"
            parts.append(
                f"mode {i + 1} ({learned.reference_hz[i]:.4g} Hz) is {size} "
                f"({sizes[i] * 100:.2g} %) {side} than expected"
            )
    return "Likely damage: " + ("; ".join(parts) or "the frequencies are unlike the baseline's") + "."
