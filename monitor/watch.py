"""One structure's part of a run: its tracks, sensors, baseline and alarms, a record at a time."""

import json
import logging
from collections import deque
from dataclasses import dataclass, field, replace

import numpy as np
from pydantic import ConfigDict, TypeAdapter

from ..analysis.detectors import Learned, make_detector
from ..analysis.health import Sensor
from ..analysis.modes import Mode
from ..analysis.paper_tracking import follow_bands, follow_density
from ..analysis.tracking import Tracker
from ..daq import Gap
from ..daq.model import seconds
from .alarms import Alarm
from .history import pack_tracks, to_series
from .referee import Referee
from .settings import Watched
from .store import Row, Store
from .summary import Summary

log = logging.getLogger(__name__)
_SENSOR_PATIENCE = (4, 6)
_ACQUISITION_PATIENCE = (1, 3)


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


MEMORY = TypeAdapter(Memory)


class Watch:
    """Callers wrap each change in one of the store's transactions."""

    def __init__(self, watched: Watched, store: Store) -> None:
        self.watched, self.name, self.store = watched, watched.name, store
        if watched.detector != "default":  # one that cannot load must fail now, and not when the baseline ends
            make_detector(watched.detector)
        self.load()

    def load(self) -> None:
        """Takes up the state that was last saved."""
        saved = self.store.get(f"memory {self.name}")
        self.memory = MEMORY.validate_python(saved) if saved else Memory()
        if not saved:
            self.memory.tracker.name(self.watched.modes_hz)
        self.learned: Learned | None = None
        self.recent: deque[Row] = deque()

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

    def step(self, summary: Summary, ignore: bool = False) -> Row:
        """Takes the next record. One that is ignored, as under maintenance, is neither learned nor judged."""
        memory, referee = self.memory, self.memory.referee
        if not memory.learning and not self.learned:  # put off until now, so that a restart reads samples sooner
            self.learn()
        at = (memory.records, summary.start)
        ignore = ignore or any(
            first <= summary.end - 1e-3 and summary.start <= last + 1e-3 for first, last in memory.maintenance
        )
        found = {} if ignore else self._observe(summary, at)
        referee.alarms.observe("acquisition", "", False, at, _ACQUISITION_PATIENCE, str)
        state, use = (referee.unjudged(), "ignored") if ignore else ("baseline", "baseline" * memory.learning)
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
        referee.alarms.extend(memory.records)
        memory.records, memory.learned_from = memory.records + 1, memory.learned_from + (use == "baseline")
        self.store.add_row(self.name, row)
        self._save_details(row.number, summary, found)
        return row

    def _observe(self, summary: Summary, at: tuple[int, float]) -> dict[int, Mode]:
        """Checks the sensors and follows the modes."""
        self._advance_baseline(summary.start)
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
        message = f"Samples were lost: {gap.cause}."
        at = (self.memory.records, gap.start)
        self.memory.referee.alarms.observe("acquisition", "", True, at, _ACQUISITION_PATIENCE, lambda: message)

    def cannot_write(self, trouble: str | None, time: float) -> None:
        message = f"Data is not being saved: {trouble}. Monitoring goes on; make room, and saving resumes."
        self.memory.referee.alarms.observe(
            "acquisition", "disk", bool(trouble), (self.memory.records, time), (1, 1), message.__str__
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
            try:
                self.learn()
            except ValueError as error:
                log.info("%s goes on learning: %s", self.name, error)

    def _check_sensors(self, summary: Summary, at: tuple[int, float]) -> np.ndarray:
        """Which channels can be trusted in this record."""
        sensors = self.memory.sensors
        sensors += [Sensor() for _ in summary.vitals[len(sensors) :]]
        trusted = []
        for index, (name, sensor, now) in enumerate(zip(summary.channels, sensors, summary.vitals, strict=True)):
            fault = sensor.fault(now, bool(summary.found.modes) and len(sensors) == 1)
            message = f"Sensor {name} {fault}. Check its cable, mounting and range."
            self.memory.referee.alarms.observe("sensor", str(index), bool(fault), at, _SENSOR_PATIENCE, message.__str__)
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
