"""One structure's part of a run: its tracks, sensors, baseline and alarms, a record at a time."""

import json
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from pydantic import ConfigDict, TypeAdapter

from ...analysis.detection.learned import Learned, make_detector
from ...analysis.detection.series import MIN_BASELINE
from ...analysis.modal.modes import Mode
from ...analysis.papers.tracking import follow_bands, follow_density
from ...analysis.spectra.health import Sensor
from ...analysis.tracking.tracker import Tracker
from ...daq import Gap, Skipped
from ...daq.model import seconds
from ..engine.measuring import Summary
from ..settings.model import Watched
from ..store.rows import pack_tracks, to_series
from ..store.store import Row, Store
from .alarms import DISK, LOST, OVERDUE, SKIPPED, SOURCE, UNJUDGED, Alarm
from .rules import Attendance, Referee

_SENSOR_PATIENCE = (4, 6)
_ACQUISITION_PATIENCE = (1, 3)
_LONGEST_LEARNING = 2  # times the baseline that was asked for
_RECOVERIES = {
    LOST: "Samples are arriving again.",
    SKIPPED: "Files are being judged again. `modewatch status` lists those that were skipped.",
    OVERDUE: "Records are being judged again.",
    UNJUDGED: "Records are being judged again.",
    SOURCE: "The source and the clock are in order again.",
    DISK: "Data is being saved again.",
}


@dataclass
class Memory:
    """All that carries over from one record to the next, saved with each."""

    __pydantic_config__ = ConfigDict(ser_json_inf_nan="constants")

    tracker: Tracker = field(default_factory=Tracker)
    referee: Referee = field(default_factory=Referee)
    sensors: list[Sensor] = field(default_factory=list)
    records: int = 0
    learning: bool = True
    learning_since: float | None = None
    learned_from: int = 0
    progress: float = 0.0
    smallest_change_hz: list[float] = field(default_factory=list)
    maintenance: list[list[float]] = field(default_factory=list)
    retired: list[int] = field(default_factory=list)  # tracks that an earlier baseline followed
    gauges: list[str] = field(default_factory=list)  # the slow channels that have given a reading
    verdicts: Attendance = field(default_factory=Attendance)  # how regularly a record can be judged


MEMORY = TypeAdapter(Memory)


class Watch:
    """Callers wrap each change in one of the store's transactions."""

    def __init__(self, watched: Watched, store: Store, promised: Collection[str] = ()) -> None:
        """`promised` are the slow channels, `temperature` or `load`, that the settings say it has."""
        self.watched, self.name, self.store, self._promised = watched, watched.name, store, promised
        self.load()

    def load(self) -> None:
        """Takes up the state that was last saved."""
        saved = self.store.get(f"memory {self.name}")
        self.memory = MEMORY.validate_python(saved) if saved else Memory()
        if not saved:
            self.memory.tracker.name(self.watched.modes_hz)
        self.learned: Learned | None = None
        self.recent: deque[Row] = deque()
        self._unlearnable = ""

    def learn(self) -> None:
        """Fits the detector to the baseline as it now stands."""
        baseline = to_series(self.store.rows(self.name, use="baseline"), self.memory.tracker.followed)
        self.learned = Learned.fit(make_detector(self.watched.detector), baseline)
        self.memory.learning, self.memory.learned_from, self.memory.progress = False, len(baseline), 1.0
        self.memory.smallest_change_hz = self.learned.smallest_change_hz()
        kept = self.learned.memory + 1
        # What came before a restart, or was taken out of the baseline, is no evidence against it.
        rows, since = self.store.rows(self.name, self.memory.records - kept), self.memory.learning_since or 0
        self.recent = deque((row for row in rows if row.time >= since and (row.use or row.state != "baseline")), kept)

    def relearn(self) -> None:
        """After a change to the baseline. A user's own detector is code, which only a monitor may load."""
        if not self.watched.code:
            self.learn()
        elif (count := len(self.store.rows(self.name, use="baseline"))) < MIN_BASELINE:
            raise ValueError(f"The baseline would have {count} records. Give it at least {MIN_BASELINE}.")
        else:
            self.learned = None

    def _try_to_learn(self) -> None:
        try:
            self.learn()
            self._unlearnable = ""
        except ValueError as error:
            self._unlearnable = str(error)

    def step(self, summary: Summary, ignore: bool = False) -> Row:
        """Takes the next record. One that is ignored, as under maintenance, is neither learned nor judged."""
        memory, referee = self.memory, self.memory.referee
        if not memory.learning and not self.learned:  # put off until now, so that a restart reads samples sooner
            self._try_to_learn()
        at = (memory.records, summary.start)
        ignore = ignore or any(
            first <= summary.end - 1e-3 and summary.start <= last + 1e-3 for first, last in memory.maintenance
        )
        found = {} if ignore else self._observe(summary, at)
        for subject in (LOST, SKIPPED):
            self.acquire(subject, None, summary.start, _ACQUISITION_PATIENCE)
        self.acquire(OVERDUE, None, summary.start)
        use = "ignored" if ignore else "baseline" * memory.learning
        state = "baseline" if use == "baseline" else referee.unjudged()
        row = Row(*at, state, None, None, summary.temperature_c, summary.load_n, use, pack_tracks(found))
        if self.learned:
            self.recent.append(row)
        if self.learned and not ignore:
            referee.replacement(at, *memory.tracker.replaced())
            verdict = self.learned.assess(to_series(self.recent, memory.tracker.followed), len(self.recent) - 1)
            row = replace(
                row,
                state=referee.judge(at, verdict, 0, self.learned),
                score=float(verdict.score[0]),
                threshold=verdict.threshold,
            )
        if not ignore:
            self._check_verdicts(row, found)
        referee.alarms.extend(memory.records)
        memory.records, memory.learned_from = memory.records + 1, memory.learned_from + (use == "baseline")
        self.store.add_row(self.name, row)
        self._save_details(row.number, summary, found)
        return row

    def _observe(self, summary: Summary, at: tuple[int, float]) -> dict[int, Mode]:
        """Checks the sensors and follows the modes."""
        self._advance_baseline(summary.start)
        self._check_gauges(summary, at)
        tracker, modes, trusted = self.memory.tracker, summary.found.modes, self._check_sensors(summary, at)
        if not trusted.any():
            return {}
        if summary.method == "paper-fit":
            found = follow_bands(
                tracker, modes, np.linspace(0, summary.rate_hz / 2, len(summary.density)), summary.density
            )
        elif summary.method == "paper-ssi":
            found = follow_density(tracker, modes)
        else:
            found = tracker.update(modes, self.memory.learning, trusted)
        followed = {key: found[key].frequency_hz if key in found else np.nan for key in tracker.followed}
        self.memory.referee.roll_call(at, followed, self.memory.learning)
        return found

    def lose(self, gap: Gap) -> None:
        self.acquire(LOST, f"Samples were lost: {gap.cause}.", gap.start)

    def skip(self, skipped: Skipped, time: float) -> None:
        self.acquire(SKIPPED, f"{Path(skipped.name).name} was skipped. {skipped.cause}", time)

    def acquire(self, subject: str, fault: str | None, time: float, patience: tuple[int, int] = (1, 1)) -> None:
        """Notes whether something keeps data from being judged or kept."""
        at = (self.memory.records, time)
        self.memory.referee.alarms.observe(
            "acquisition", subject, bool(fault), at, patience, lambda: fault or "", _RECOVERIES[subject]
        )

    def _check_verdicts(self, row: Row, found: dict[int, Mode]) -> None:
        """Alarms if records come but give no verdict, and no other alarm says why."""
        memory, alarms = self.memory, self.memory.referee.alarms
        judged = bool(found) if memory.learning else row.score is not None and np.isfinite(row.score)
        memory.verdicts.note(0.0 if judged else np.nan, memory.learning)
        fault, explained = None, alarms.of("mode-lost") or any(each.subject.isdigit() for each in alarms.of("sensor"))
        if self._unlearnable:
            fault = f"Nothing is being judged, as the baseline cannot be learned. {self._unlearnable}"
        elif not memory.learning and memory.verdicts.overdue(True) and not explained:
            fault = (
                f"The last {memory.verdicts.missing} records showed too few modes to be judged. "
                "Check the excitation, or follow steadier modes."
            )
        if fault or judged:
            self.acquire(UNJUDGED, fault, row.time)

    def _check_gauges(self, summary: Summary, at: tuple[int, float]) -> None:
        """Alarms for a slow channel that gives nothing, if the settings name it or it has given something before."""
        for role, value in (("temperature", summary.temperature_c), ("load", summary.load_n)):
            name, gives, known = getattr(self.watched, role), bool(np.isfinite(value)), role in self.memory.gauges
            self.memory.gauges += [role] * (gives and not known)
            if gives or known or role in self._promised:
                fault = (
                    "gives no readings. Check its sensor and cable, or its table's dates."
                    if known
                    else "has given no reading. Check its name and its sensor, or its table's dates and time zone. "
                    f"The source has: {', '.join(summary.slow) or 'none'}."
                )
                message = f"The {role} channel {name!r} {fault}"
                self.memory.referee.alarms.observe(
                    "sensor",
                    role,
                    not gives,
                    at,
                    (_SENSOR_PATIENCE[0] if known else 1, _SENSOR_PATIENCE[1]),
                    message.__str__,
                    f"{name!r} gives readings again.",
                )

    def save(self) -> list[Alarm]:
        """Returns the alarms that were raised or cleared since the last time."""
        alarms = self.memory.referee.alarms
        news = self.store.save_alarms(self.name, [*alarms.cleared, *alarms.up])
        alarms.cleared.clear()
        self.store.insert("meta", f"memory {self.name}", MEMORY.dump_json(self.memory).decode())
        return news

    def _advance_baseline(self, time: float) -> None:
        """Ends the learning once the baseline is as long as was asked, and holds enough to judge from."""
        memory, wanted = self.memory, self.watched.baseline
        if not memory.learning:
            return
        memory.learning_since = time if memory.learning_since is None else memory.learning_since
        done = (
            (time - memory.learning_since + 1e-3) / seconds(wanted)
            if isinstance(wanted, str)
            else memory.learned_from / wanted
        )
        memory.progress = min(done, 0.99)
        if done >= 1 and memory.tracker.followed:
            self._try_to_learn()
            self._unlearnable *= done >= _LONGEST_LEARNING

    def _check_sensors(self, summary: Summary, at: tuple[int, float]) -> np.ndarray:
        """Which channels can be trusted in this record."""
        sensors = self.memory.sensors
        sensors += [Sensor() for _ in summary.vitals[len(sensors) :]]
        trusted = []
        for index, (name, sensor, now) in enumerate(zip(summary.channels, sensors, summary.vitals, strict=True)):
            fault = sensor.fault(now, bool(summary.found.modes) and len(sensors) == 1)
            message = f"Sensor {name} {fault}. Check its cable, mounting and range."
            self.memory.referee.alarms.observe(
                "sensor", str(index), bool(fault), at, _SENSOR_PATIENCE, message.__str__, f"Sensor {name} works again."
            )
            trusted.append(not fault)
        alarmed = [alarm.subject for alarm in self.memory.referee.alarms.of("sensor")]
        return np.array([ok and str(index) not in alarmed for index, ok in enumerate(trusted)])

    def _save_details(self, number: int, summary: Summary, found: dict[int, Mode]) -> None:
        track_of, poles = {id(mode): key for key, mode in found.items()}, summary.found.poles
        details = {
            "rate_hz": summary.rate_hz,
            "channels": summary.channels,
            "rms": [each.rms for each in summary.vitals],
            "harmonics_hz": summary.found.harmonics_hz,
            "modes": [
                vars(mode) | {"shape": mode.shape.round(4).tolist(), "track": track_of.get(id(mode))}
                for mode in summary.found.modes
            ],
            "stable_poles": [poles.frequency_hz[poles.stable].round(3).tolist(), poles.order[poles.stable].tolist()],
        }
        decibels = (10 * np.log10(summary.density + 1e-60)).astype("<f2")
        self.store.insert("details", self.name, number, json.dumps(details), decibels.tobytes())
