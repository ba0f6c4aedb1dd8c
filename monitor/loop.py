"""The loop that live runs, replays and the demo all share."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from ..daq import Block, Cutter, Gap, Idle, Impaired, Levels, Paced, Record, Source
from ..daq.source import TICK_S
from .alarms import Alarm
from .folder import claim
from .requests import Desk
from .settings import Settings
from .sources import make_source, read_temperatures
from .store import Row, Store
from .summary import Summary, summarize
from .watch import Watch
from .workers import Workers, workers

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Update:
    """What just happened to a structure. `done` is the share of the source that is read, if it has an end."""

    structure: str
    row: Row | None
    alarms: list[Alarm]
    done: float | None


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
        self.settings, self.folder, self.jobs, self.source = settings, Path(folder), jobs, source
        self.scheduler = scheduler
        self._stopping = threading.Event()

    def stop(self) -> None:
        """Asks `run` to finish what it has read, and return. Any thread may call it."""
        self._stopping.set()

    def run(self, on_update: Callable[[Update], None] = lambda update: None) -> None:
        with (
            claim(self.folder, self.settings) as store,
            workers(self.jobs, self.scheduler) as pool,
        ):
            after = store.get("until", -np.inf)
            source = self.source or make_source(self.settings, store, after)
            pipeline = _Pipeline(self.settings, store, pool, lambda: getattr(source, "progress", None), on_update)
            levels = store.get("levels")
            impaired = Impaired(
                Paced(source, 0 if source.live else self.settings.speed),
                self.settings.impairments,
                levels and Levels(**levels),
                lambda measured: store.put("levels", asdict(measured)),
            )
            cutter = Cutter(self.settings.schedule)
            with impaired:
                for item in impaired:
                    if isinstance(item, Block) and item.end > after + 0.5 / item.rate_hz:
                        for record in cutter.feed(item.part(round(max(after - item.start, 0) * item.rate_hz), 2**62)):
                            pipeline.add(record)
                    elif isinstance(item, Gap) and item.end > after:
                        pipeline.add(item)
                    elif isinstance(item, Idle) and item.take_ended:
                        for record in cutter.flush():
                            pipeline.add(record)
                    pipeline.drain(2 * pool.slots)
                    pipeline.attend()
                    if self._stopping.is_set():
                        source.stop()
                        if not source.live:
                            break
                if not self._stopping.is_set():
                    for record in cutter.flush():
                        pipeline.add(record)
            pipeline.drain(0)
            if store.get("until") is None and not self._stopping.is_set():
                raise ValueError("The source ended before half a record was read. Use shorter records, or more data.")


class _Pipeline:
    """Summarizes records on the executor, in any order, and judges them here, in time order."""

    def __init__(
        self,
        settings: Settings,
        store: Store,
        pool: Workers,
        done: Callable[[], float | None],
        on_update: Callable[[Update], None],
    ) -> None:
        self._settings, self._store, self._pool = settings, store, pool
        self._done, self._on_update = done, on_update
        self.watches = [Watch(each, store) for each in settings.structure]
        self._pending: deque[Gap | tuple[float, Future[list[Summary]]]] = deque()
        self._desk, self._attended = Desk(store, self.watches), -np.inf
        self.attend()
        files = settings.files
        self._temperature = (
            read_temperatures(files.temperature, files.timezone) if files and files.temperature else None
        )

    def add(self, item: Record | Gap) -> None:
        if isinstance(item, Gap):
            self._pending.append(item)
            return
        if self._temperature:
            degrees = self._temperature(item.start + len(item.samples) / item.rate_hz / 2)
            if np.isnan(degrees):
                log.warning(
                    "The temperature table has no row within three hours of some records. "
                    "Check its dates and --timezone."
                )
            item = replace(item, slow={**item.slow, "temperature": degrees})
        self._pending.append((item.until, self._pool.submit(summarize, item, self._settings.structure)))
        self.drain(2 * self._pool.slots)

    def attend(self) -> None:
        if time.monotonic() > self._attended + TICK_S:
            self._desk.attend()
            self._attended = time.monotonic()

    def drain(self, leave: int) -> None:
        """Judges what is ready, and waits until no more than `leave` are pending."""
        while self._pending and (
            len(self._pending) > leave or isinstance(first := self._pending[0], Gap) or first[1].done()
        ):
            self._commit(self._pending.popleft())

    def _commit(self, item: Gap | tuple[float, Future[list[Summary]]]) -> None:
        summaries = [] if isinstance(item, Gap) else item[1].result()
        updates = []
        with self._store.transaction():
            for index, watch in enumerate(self.watches):
                alarms = watch.memory.referee.alarms
                before = alarms.count
                row = watch.lose(item) if isinstance(item, Gap) else watch.step(summaries[index])
                changed = [*alarms.cleared, *(alarm for alarm in alarms.up if alarm.number > before)]
                updates.append(Update(watch.name, row, changed, self._done()))
                watch.save()
            if isinstance(item, Gap):
                self._store.add_gap(item.start, item.end, item.cause)
            else:
                self._store.put("until", item[0])
        for update in updates:
            self._on_update(update)
