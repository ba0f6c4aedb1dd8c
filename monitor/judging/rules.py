"""From what a record showed, and a detector's score, to a state and alarms."""

import math
from collections.abc import Mapping
from functools import partial

import numpy as np

from ...analysis.detection.learned import Learned
from ...analysis.detection.series import Assessment
from .alarms import UNJUDGED, State
from .presence import LEAST_ABSENCE_LEARNING
from .sensors import CHANNEL
from .state import StructureState

At = tuple[int, float]  # a record's number and time
_HEALTHY = "The frequencies are like the baseline's again."
_MODE_LOST = (1, 6)


def check_modes(state: StructureState, at: At, frequencies_hz: Mapping[int, float]) -> None:
    """Raises `mode-lost` for a followed mode that stays missing (NaN), or if there is none to follow."""
    alarms, learning = state.alarms, state.baseline.learning
    for key, frequency_hz in frequencies_hz.items():
        (mode := state.presence[key]).note(frequency_hz, learning)
        if (overdue := mode.overdue(learning)) or alarms.up:
            lost = True if overdue else None if mode.missing > 2 else False
            alarms.observe("mode-lost", str(key), lost, at, _MODE_LOST, partial(_lost, state, key), "The mode is back.")
    state.modeless = 0 if frequencies_hz else state.modeless + 1
    if state.modeless or alarms.up:
        nothing = (
            "No steady mode has been found. Check the sensors, the band, and that something excites the structure."
        )
        none = state.modeless >= LEAST_ABSENCE_LEARNING
        alarms.observe("mode-lost", "any", none, at, _MODE_LOST, lambda: nothing, "Steady modes have been found.")
    for alarm in alarms.of("mode-lost"):
        if alarm.subject not in ("any", *map(str, frequencies_hz)):
            alarms.clear(alarm, "That mode is no longer followed.")


def check_score(state: StructureState, at: At, verdict: Assessment, row: int, learned: Learned) -> State:
    score, unfamiliar, alarms = verdict.score[row], bool(verdict.unfamiliar[row]), state.alarms
    if not math.isnan(score):
        # Strange conditions are no proof of health, so they do not count towards clearing an alarm.
        doubtful = unfamiliar or bool(alarms.of("mode-lost")) or score > learned.clearing_share * verdict.threshold
        present = True if score > verdict.threshold else None if doubtful else False
        alarms.observe(
            "damage", "", present, at, learned.persistence, partial(_moved, state, verdict, row, learned), _HEALTHY
        )
    if alarms.of("damage") or math.isnan(score):
        return unjudged(state)
    return "unfamiliar" if unfamiliar or alarms.of("mode-lost") else "normal"


def check_verdicts(state: StructureState, at: At, judged: bool, unlearnable: str) -> None:
    """Alarms if records come but give no verdict, and no other alarm says why."""
    alarms, learning, fault = state.alarms, state.baseline.learning, None
    state.verdicts.note(0.0 if judged else math.nan, learning)
    if unlearnable:
        fault = f"Nothing is being judged, as the baseline cannot be learned. {unlearnable}"
    elif (
        not learning
        and state.verdicts.overdue(True)
        and not any(each.kind == "mode-lost" or each.subject.startswith(CHANNEL) for each in alarms.up)
    ):
        fault = (
            f"The last {state.verdicts.missing} records showed too few modes to be judged. "
            "Check the excitation, or follow steadier modes."
        )
    if fault or judged and alarms.up:
        alarms.acquisition(UNJUDGED, fault, at)


def replacement(state: StructureState) -> str | None:
    """Modes that give way to others far off are damage, though there is nothing left to score."""
    keys, come_hz = state.tracker.replaced()
    missed = [state.presence[key] for key in keys if key in state.presence and not state.presence[key].excused]
    gone, come = (", ".join(f"{hz:.4g}" for hz in each) for each in (sorted(m.frequency_hz for m in missed), come_hz))
    return f"Likely damage: the modes at {gone} Hz have gone, and new ones stand at {come} Hz." if missed else None


def raise_damage(state: StructureState, at: At, message: str) -> None:
    if not state.alarms.of("damage"):
        state.alarms.observe("damage", "", True, at, (1, 1), message.__str__, _HEALTHY)


def unjudged(state: StructureState) -> State:
    return "damage" if state.alarms.of("damage") else "no-data"


def _lost(state: StructureState, key: int) -> str:
    mode = state.presence[key]
    where = "" if math.isnan(mode.frequency_hz) else f" (last at {mode.frequency_hz:.4g} Hz)"
    return (
        f"Mode {state.number(key)}{where} has been missing for {mode.missing} records. "
        "It may have moved far, or a sensor or the excitation may have changed."
    )


def _moved(state: StructureState, verdict: Assessment, row: int, learned: Learned) -> str:
    shifts, load_n = np.nan_to_num(verdict.shift_hz[row]), verdict.load_shift_n[row]
    sizes = np.abs(shifts) / np.where(learned.reference_hz > 0, learned.reference_hz, np.inf)
    clarity = np.nan_to_num(np.abs(shifts) / learned.smallest_change_hz()) if learned.smallest_change_hz() else sizes
    parts = [f"the axial load is {-load_n:,.0f} N lower than expected"] if load_n < 0 else []
    for i in sorted(np.argsort(-clarity)[:4]):
        if clarity[i] > 0.4 * clarity.max():
            size = f"{abs(shifts[i]) * 1e3:.3g} mHz" if abs(shifts[i]) < 0.1 else f"{abs(shifts[i]):.3g} Hz"
            side = "lower" if shifts[i] < 0 else "higher"
            parts.append(
                f"mode {state.number(state.followed[i])} ({learned.reference_hz[i]:.4g} Hz) is {size} "
                f"({sizes[i] * 100:.2g} %) {side} than expected"
            )
    return "Likely damage: " + ("; ".join(parts) or "the frequencies are unlike the baseline's") + "."
