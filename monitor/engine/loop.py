"""The loop that live runs, replays and the demo all share."""

import threading
import time
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from ...daq import Block, Cutter, Gap, Idle, Impaired, Levels, Paced, Played, Record, Skipped, Source
from ...daq.model import DAY_S
from ...daq.recording import Recorder, Recording
from ...daq.source import TICK_S, Threaded
from ..control.folder import claim
from ..control.requests import Desk
from ..judging.alarms import DISK, OVERDUE, SOURCE
from ..output.live import Publisher
from ..output.notices import Courier
from ..output.status import statuses
from ..settings.model import Settings, to_toml
from ..store.store import Store
from .controls import Controls
from .pipeline import Pipeline, Update
from .retention import prune
from .sources import earlier_events, make_source
from .watchdog import Watchdog
from .workers import Workers, workers

RECORDING = "recording"
_PULSE_S = 5.0


class Monitor:
    """Monitors the source in `settings`, or the one given, into `folder`. A folder begun earlier is resumed."""

    def __init__(
        self,
        settings: Settings,
        folder: Path | str,
        jobs: int = 1,
        source: Source | None = None,
        scheduler: str | None = None,
    ) -> None:
        self.settings, self.folder, self.jobs, self.source, self.scheduler = (
            settings,
            Path(folder),
            jobs,
            source,
            scheduler,
        )
        self.stopping = threading.Event()

    def stop(self) -> None:
        """Asks `run` to finish what it has read, and return. Any thread may call it."""
        self.stopping.set()

    def run(self, on_update: Callable[[Update], None] = lambda update: None) -> None:
        with (
            claim(self.folder, self.settings) as store,
            closing(Courier(self.settings.notices, store)) as courier,
            workers(self.jobs, self.scheduler) as pool,
        ):
            store.put("ended", None)
            store.reserve_room()
            _Session(self, store, courier, pool, on_update).run()
            if store.get("until") is None and not self.stopping.is_set():
                raise ValueError("The source ended before half a record was read. Use shorter records, or more data.")
            store.put("ended", "stopped" if self.stopping.is_set() else "finished")


class _Session:
    """A run, from one start to one stop."""

    def __init__(
        self, monitor: Monitor, store: Store, courier: Courier, pool: Workers, on_update: Callable[[Update], None]
    ) -> None:
        self._settings = settings = monitor.settings
        self._store, self._courier, self._stopping = store, courier, monitor.stopping
        self._source, feed, self._after = self._open(monitor.source)
        self._recorder = feed if isinstance(feed, Recorder) else None
        self._watchdog = Watchdog(self._source, settings.schedule)
        self._cutter = Cutter(settings.schedule, 0 if feed.numbered else None)
        self._paced, levels = Paced(feed, 0 if feed.live else settings.speed), store.get("levels")
        self._items = Impaired(
            self._paced, settings.impairments, levels and Levels(**levels), lambda new: store.put("levels", asdict(new))
        )
        self._controls = Controls(self._source, self._paced, self._items, monitor.stop)
        self._pipeline = Pipeline(
            settings,
            store,
            pool,
            lambda u: on_update(replace(u, done=self._source.progress)),
            self._replay_events,
            self._keep_watch,
        )
        self._desk, self._publisher = Desk(store, self._pipeline.watches, self._controls), Publisher(store)
        earlier = earlier_events(settings)
        self._events = [event for event in earlier if event.get("structure") in store.get("structures")]
        for event in [*earlier, *store.events()]:
            if event["kind"] == "impair" or event["kind"] == "simulate" and settings.simulation:
                self._controls(event)
        self._controls.reached = max(self._after, 0.0)
        self._ticked = self._pulsed = -np.inf
        self._troubled: dict[str, bool] = {}

    def _open(self, given: Source | None) -> tuple[Source, Source, float]:
        """The source, the same as it is to be read, and the time to analyse from."""
        settings, store, folder = self._settings, self._store, self._store.folder / RECORDING
        until = store.get("until", -np.inf)
        # A recording's times may have been steered, so it is played from a little early. The stub is no record.
        early = until - min(2.0, (settings.schedule.duration or 0) / 4)
        after = Recording(folder).last()[0] if settings.keeps_samples else until
        source = given or make_source(settings, store, after, early)
        may_hang = given or not settings.ni and (settings.plugin or settings.files and settings.files.watch)
        feed = Threaded(source) if may_hang else source
        if settings.keeps_samples:
            return source, Recorder(feed, folder, to_toml(settings), early), early
        return source, feed, early if source.numbered else until

    def run(self) -> None:
        self._attend()
        with self._items:
            for item in self._items:
                if isinstance(item, Block) and item.end > self._after + 0.5 / item.rate_hz:
                    self._add(self._cutter.feed(item.part(round(max(self._after - item.start, 0) * item.rate_hz))))
                    self._publisher.add(item)
                    self._controls.reached = item.end
                elif isinstance(item, Gap | Played | Skipped):
                    self._pipeline.note(item)
                elif isinstance(item, Idle) and item.take_ended:
                    self._add(self._cutter.flush())
                self._attend()
                while self._controls.paused and not self._stopping.wait(TICK_S):
                    self._watchdog.excuse()
                    self._attend()
                if self._stopping.is_set():
                    self._source.stop()
                    if not self._source.live:
                        break
            # A record that a stop cuts short is finished when the run resumes, if its samples can be had again.
            if not self._stopping.is_set() or self._source.live and not self._recorder:
                self._add(self._cutter.flush())
        self._pipeline.drain(everything=True)
        self._replay_events()
        self._desk.attend()
        self._keep_watch()

    def _add(self, records: Iterable[Record]) -> None:
        for record in records:
            self._pipeline.add(record, self._controls.spoiled(record))

    def _replay_events(self) -> None:
        """Does again, at the same point, what people did to the run that made the recording being replayed."""
        while self._events and self._events[0]["time"] <= self._store.get("until", 0.0) + 1e-3:
            event = self._events.pop(0)
            self._desk.handle(event["id"], event)

    def _attend(self) -> None:
        """All that is not samples, a few times a second."""
        self._pipeline.drain()
        if (now := time.monotonic()) < self._ticked + TICK_S:
            return
        self._ticked = now
        if self._desk.attend():
            self._pulsed = -np.inf
        if not self._store.trouble:
            self._publisher.publish()
        self._keep_watch()

    def _keep_watch(self) -> None:
        """Raises the alarms that no record will come to raise, sends notices, and shows a sign of life."""
        full = self._store.trouble or self._recorder and self._recorder.trouble
        self._note(
            DISK, full and f"Data is not being saved: {full}. Monitoring goes on; make room, and saving resumes."
        )
        if self._source.trouble or self._pipeline.has_judged:
            self._note(SOURCE, self._source.trouble)
        if complaint := self._watchdog.complaint(self._store.get("judged_at"), self._paced.speed):
            self._note(OVERDUE, complaint)
        else:
            self._troubled[OVERDUE] = False  # the next record clears its alarm
        self._courier.attend()
        if (now := time.monotonic()) > self._pulsed + _PULSE_S:
            self._pulsed = now
            self._pulse()

    def _note(self, subject: str, fault: str | None) -> None:
        if self._troubled.get(subject) != bool(fault):
            self._troubled[subject] = bool(fault)
            when = time.time() if subject == OVERDUE or not self._controls.reached else self._controls.reached
            self._pipeline.change(lambda index, watch: watch.acquire(subject, fault, when))

    def _pulse(self) -> None:
        store, settings, now = self._store, self._settings, time.time()
        store.return_to_disk()
        store.put(
            "pulse", {"at": now, "paused": self._controls.paused, "speed": self._paced.speed, "live": self._source.live}
        )
        if settings.notices.daily and abs(now - store.get("signed_at", 0)) > DAY_S:
            store.post("modewatch is running", "\n".join(each.sentence for each in statuses(store)))
            store.put("signed_at", now)
        keep_s, until = settings.recording.keep, store.get("until", 0)
        if keep_s and until > store.get("pruned_until", 0) + min(keep_s, DAY_S):
            prune(store, Recording(store.folder / RECORDING), keep_s, settings.schedule.duration or 0)
            store.put("pruned_until", until)
