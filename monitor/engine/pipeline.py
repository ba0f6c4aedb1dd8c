"""From records to stored results: summarized on any worker, in any order, and judged here in time order."""

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, replace

from ...analysis.detection.learned import make_detector
from ...daq import Gap, Played, Record, Skipped
from ...daq.source import TICK_S
from ..judging.alarms import Alarm
from ..judging.judge import Watch
from ..settings.model import Settings
from ..store.store import Row, Store
from .measuring import Summary, summarize
from .sources import read_temperatures
from .workers import Workers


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
    """`before` is called before each record is judged, `on_update` after each change is stored, and `meanwhile`
    again and again while the workers are waited for.
    """

    def __init__(
        self,
        settings: Settings,
        store: Store,
        pool: Workers,
        on_update: Callable[[Update], None],
        before: Callable[[], None],
        meanwhile: Callable[[], None],
    ) -> None:
        self._settings, self._store, self._pool, self._on_update, self._before = (
            settings,
            store,
            pool,
            on_update,
            before,
        )
        for each in settings.structure:
            if each.detector != "default":  # one that cannot load must fail now, and not when the baseline ends
                make_detector(each.detector)
        self.watches = [Watch(each, store, settings.promised(each)) for each in settings.structure]
        self._meanwhile, self._jobs, self.has_judged = meanwhile, 0, False
        self._pending: deque[Gap | Played | Skipped | _Job] = deque()
        self._gaps_until = store.query("SELECT coalesce(max(end), -1) FROM gaps")[0][0]
        files = settings.files
        self._temperature = (
            read_temperatures(files.temperature, files.timezone) if files and files.temperature else None
        )

    def note(self, news: Gap | Played | Skipped) -> None:
        """Takes its turn among the records."""
        if not isinstance(news, Gap) or news.end > self._gaps_until + 1e-6:
            self._pending.append(news)

    def add(self, record: Record, ignore: bool) -> None:
        if self._temperature:
            degrees = self._temperature((record.start + record.end) / 2)
            record = replace(record, slow={**record.slow, "temperature": degrees})
        self._pending.append(_Job(self._pool.submit(summarize, record, self._settings.structure), record.until, ignore))
        self._jobs += 1
        self.drain()

    def drain(self, everything: bool = False) -> None:
        """Judges what is ready. It waits only if the workers have more than enough to do."""
        while self._pending:
            match first := self._pending[0]:
                case Gap():
                    self._lose(first)
                case Played():
                    self._play(first)
                case Skipped():
                    self._skip(first)
                case _ if everything or first.summaries.done() or self._jobs > 3 * self._pool.slots:
                    self._judge(first)
                case _:
                    return
            self._pending.popleft()

    def _lose(self, gap: Gap) -> None:
        self.change(lambda index, watch: watch.lose(gap), lambda: self._store.add_gap(gap.start, gap.end, gap.cause))

    def _play(self, played: Played) -> None:
        with self._store.transaction():
            self._store.insert("files", played.name, played.start, played.end)
            self._store.put("files are like", played.like)
            self._store.query("DELETE FROM skipped WHERE name = ?", played.name)

    def _skip(self, skipped: Skipped) -> None:
        """One that an earlier start skipped too is not alarmed again."""
        if not self._store.query("SELECT 1 FROM skipped WHERE name = ?", skipped.name):
            now = self._store.get("until") or time.time()
            self.change(
                lambda index, watch: watch.skip(skipped, now),
                lambda: self._store.insert("skipped", skipped.name, now, skipped.cause),
            )
        else:
            self._store.query("UPDATE skipped SET cause = ? WHERE name = ?", skipped.cause, skipped.name)

    def _judge(self, job: _Job) -> None:
        def mark() -> None:
            self._store.put("until", job.until)
            self._store.put("judged_at", time.time())

        while not wait([job.summaries], TICK_S).done:
            self._meanwhile()
        summaries, self._jobs, self.has_judged = job.summaries.result(), self._jobs - 1, True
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
