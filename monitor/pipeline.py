"""From records to stored results: summarized on any worker, in any order, and judged here in time order."""

import logging
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace

import numpy as np

from ..daq import Gap, Record
from .alarms import Alarm
from .settings import Settings
from .sources import read_temperatures
from .store import Row, Store
from .summary import Summary, summarize
from .watch import Watch
from .workers import Workers

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Update:
    """What just happened to a structure: a record, if any, and the alarms raised or cleared.

    `done` is the share of the source that is read, if it has an end.
    """

    structure: str
    row: Row | None
    alarms: list[Alarm]
    done: float | None = None


@dataclass(frozen=True)
class _Job:
    summaries: Future[list[Summary]]
    until: float
    ignore: bool


class Pipeline:
    """`before` is called before each record is judged, and `on_update` after each change is stored."""

    def __init__(
        self,
        settings: Settings,
        store: Store,
        pool: Workers,
        on_update: Callable[[Update], None],
        before: Callable[[], None],
    ) -> None:
        self._settings, self._store, self._pool, self._on_update, self._before = (
            settings,
            store,
            pool,
            on_update,
            before,
        )
        self.watches = [Watch(each, store) for each in settings.structure]
        self._pending: deque[Gap | _Job] = deque()
        self._gaps_until = store.query("SELECT coalesce(max(end), -1) FROM gaps")[0][0]
        files = settings.files
        self._temperature = (
            read_temperatures(files.temperature, files.timezone) if files and files.temperature else None
        )

    def add_gap(self, gap: Gap) -> None:
        if gap.end > self._gaps_until + 1e-6:
            self._pending.append(gap)

    def add(self, record: Record, ignore: bool) -> None:
        if self._temperature:
            if np.isnan(degrees := self._temperature((record.start + record.end) / 2)):
                log.warning(
                    "The temperature table has no row within three hours of some records. "
                    "Check its dates and --timezone."
                )
            record = replace(record, slow={**record.slow, "temperature": degrees})
        self._pending.append(_Job(self._pool.submit(summarize, record, self._settings.structure), record.until, ignore))
        self.drain()

    def drain(self, everything: bool = False) -> None:
        """Judges what is ready. It waits only if the workers have more than enough to do."""
        while self._pending:
            first = self._pending[0]
            if isinstance(first, Gap):
                self._lose(first)
            elif everything or first.summaries.done() or len(self._pending) > 3 * self._pool.slots:
                self._judge(first)
            else:
                return
            self._pending.popleft()

    def _lose(self, gap: Gap) -> None:
        self.change(lambda index, watch: watch.lose(gap), lambda: self._store.add_gap(gap.start, gap.end, gap.cause))

    def _judge(self, job: _Job) -> None:
        def mark() -> None:
            self._store.put("until", job.until)
            self._store.put("judged_at", time.time())

        summaries = job.summaries.result()
        self._before()
        self.change(lambda index, watch: watch.step(summaries[index], job.ignore), mark)

    def change(self, each: Callable[[int, Watch], Row | None], also: Callable[[], None] = lambda: None) -> None:
        """Changes every structure, and stores it all or nothing."""
        updates = []
        with self._store.transaction():
            for index, watch in enumerate(self.watches):
                row = each(index, watch)
                updates.append(Update(watch.name, row, watch.save()))
            also()
        for update in updates:
            if update.row or update.alarms:
                self._on_update(update)
