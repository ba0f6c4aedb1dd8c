"""The run folder's database. One process writes, a transaction a record; any number may read."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from ..daq.files.times import spoken
from .alarms import Alarm, State

FORMAT = 1
DATABASE, LOCK = "run.sqlite", "writer.lock"
_SCHEMA = f"""
BEGIN;
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT);
CREATE TABLE records (
    structure TEXT, number INTEGER, time REAL, state TEXT, score REAL, threshold REAL,
    temperature_c REAL, load_n REAL, use TEXT, tracks BLOB, PRIMARY KEY (structure, number)
) WITHOUT ROWID;
CREATE TABLE details (structure TEXT, number INTEGER, found TEXT, density BLOB, PRIMARY KEY (structure, number));
CREATE TABLE alarms (structure TEXT, number INTEGER, alarm TEXT, PRIMARY KEY (structure, number));
CREATE TABLE gaps (start REAL PRIMARY KEY, end REAL, cause TEXT);
CREATE TABLE events (id TEXT PRIMARY KEY, event TEXT);
CREATE TABLE outbox (id INTEGER PRIMARY KEY AUTOINCREMENT, target TEXT, title TEXT, body TEXT);
CREATE TABLE live (id INTEGER PRIMARY KEY, about TEXT, samples BLOB);
CREATE TABLE files (name TEXT PRIMARY KEY, start REAL, end REAL);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


@dataclass(frozen=True)
class Row:
    """One record's result. `tracks` is little-endian doubles: a track's id, frequency and its deviation, repeated.

    `use` is `baseline` if the record is learned from, `ignored` if it is neither learned nor judged, or empty.
    """

    number: int
    time: float
    state: State
    score: float | None
    threshold: float | None
    temperature_c: float | None
    load_n: float | None
    use: str
    tracks: bytes


def has_writer(folder: Path) -> bool | None:
    """None if this user may not find out."""
    try:
        with FileLock(folder / LOCK, timeout=0):
            return False
    except Timeout:
        return True
    except OSError:
        return None


class Store:
    """When the disk is full, a writer goes on with a copy in memory until `return_to_disk` succeeds."""

    def __init__(self, folder: Path | str, write: bool = False) -> None:
        self.folder = Path(folder)
        path = self.folder / DATABASE
        if not write and not path.is_file():
            raise ValueError(f"{folder} is not a run folder. Give the folder that `run`, `replay` or `demo` wrote.")
        self._db = self._disk = sqlite3.connect(path, timeout=30, isolation_level=None)
        self._writes, self._statements = write, []
        self.trouble: str | None = None
        try:
            self._open(write)
        except BaseException:
            self._db.close()
            raise

    def _open(self, write: bool) -> None:
        found = self._db.execute("PRAGMA user_version").fetchone()[0]
        if found > FORMAT:
            raise ValueError(f"{self.folder} was written by a newer modewatch (format {found}). Upgrade to open it.")
        if write:
            self._db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;" + _SCHEMA * (not found))
            self.put("written_by", version("modewatch"))
        elif not found or self.get("structures") is None:
            raise ValueError(f"The run in {self.folder} has not begun. Start it again with the same command.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc: object) -> None:
        self.return_to_disk()
        if self._writes:  # a database at rest is then one file, which opens on a read-only disk too
            with suppress(sqlite3.Error):
                self._disk.executescript("PRAGMA busy_timeout = 0; DELETE FROM live; PRAGMA journal_mode = DELETE;")
        self._db.close()
        self._disk.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing for a writer, and one moment's view for a reader."""
        self.query("BEGIN")
        try:
            yield
            self.query("COMMIT")
        finally:
            self._db.rollback()
            self._statements.clear()

    def query(self, sql: str, *values: Any) -> list[Any]:
        try:
            rows = self._db.execute(sql, values).fetchall()
        except sqlite3.OperationalError as error:
            if (
                not self._writes
                or self.trouble
                or not error.sqlite_errorname.startswith(("SQLITE_FULL", "SQLITE_IOERR"))
            ):
                raise
            self._disk.rollback()
            self._db, self.trouble = sqlite3.connect(":memory:", isolation_level=None), "the disk is full or failing"
            self._disk.backup(self._db)
            for statement in self._statements:
                self._db.execute(*statement)
            rows = self._db.execute(sql, values).fetchall()
        if self._writes and self._db.in_transaction:
            self._statements.append((sql, values))
        return rows

    def return_to_disk(self) -> None:
        if self.trouble:
            with suppress(sqlite3.OperationalError):
                self._db.backup(self._disk)
                self._db.close()
                self._db, self.trouble = self._disk, None

    def post(self, title: str, body: str) -> None:
        """Queues a notice for each target."""
        for target in self.get("targets", []):
            self.insert("outbox", None, target, title, body)

    def insert(self, table: str, *values: Any) -> None:
        self.query(f"INSERT OR REPLACE INTO {table} VALUES ({', '.join('?' * len(values))})", *values)

    def get(self, key: str, default: Any = None) -> Any:
        rows = self.query("SELECT value FROM meta WHERE key = ?", key)
        return json.loads(rows[0][0]) if rows else default

    def put(self, key: str, value: Any) -> None:
        self.insert("meta", key, json.dumps(value))

    def add_row(self, structure: str, row: Row) -> None:
        self.insert("records", structure, *vars(row).values())

    def rows(self, structure: str, first: int = 0, use: str | None = None, most: int = -1) -> list[Row]:
        sql = (
            "SELECT * FROM records WHERE structure = ? AND number >= ? AND "
            "use = coalesce(?, use) ORDER BY number LIMIT ?"
        )
        return [Row(*values[1:]) for values in self.query(sql, structure, first, use, most)]

    def save_alarms(self, structure: str, alarms: Sequence[Alarm]) -> list[Alarm]:
        """Returns those that are newly raised or cleared, and queues a notice of each."""
        news = []
        for alarm in alarms:
            before = self.query("SELECT alarm FROM alarms WHERE structure = ? AND number = ?", structure, alarm.number)
            self.insert("alarms", structure, alarm.number, json.dumps(asdict(alarm)))
            if not before or json.loads(before[0][0])["active"] != alarm.active:
                news.append(alarm)
                title = f"{structure}: {alarm.kind} alarm {'raised' if alarm.active else 'cleared'}"
                self.post(
                    title,
                    f"Alarm {alarm.number} of run {self.folder.name}, raised at {spoken(alarm.time)}.\n{alarm.message}",
                )
        return news

    def alarms(self, structure: str) -> list[Alarm]:
        rows = self.query("SELECT alarm FROM alarms WHERE structure = ? ORDER BY number", structure)
        return [Alarm(**json.loads(text)) for (text,) in rows]

    def gaps(self) -> list[tuple[float, float, str]]:
        return self.query("SELECT * FROM gaps ORDER BY start")

    def events(self, structure: str | None = None) -> list[dict[str, Any]]:
        """All that people did to the run, or to one structure, in order. `when` is the time that it concerns."""
        logged = (json.loads(text) | {"id": name} for name, text in self.query("SELECT * FROM events ORDER BY id"))
        meant = (
            each for each in logged if not each["refused"] and structure in (None, each.get("structure", structure))
        )
        return [each | {"when": each.get("first") or each.get("at") or each["time"]} for each in meant]

    def add_gap(self, start: float, end: float, cause: str) -> None:
        """A gap that continues the last one lengthens it."""
        for last_start, last_end, last_cause in self.query("SELECT * FROM gaps ORDER BY start DESC LIMIT 1"):
            if last_start <= start <= last_end + 1e-5:
                start, end, cause = last_start, max(end, last_end), last_cause
        self.insert("gaps", start, end, cause)

    def structure(self, name: str | None) -> str:
        """The structure that a user means."""
        names = self.get("structures")
        meant = [each for each in names if name is None or each.casefold() == name.casefold()]
        if len(meant) != 1:
            raise ValueError(f"This run has the structures {', '.join(map(repr, names))}. Pick one with --structure.")
        return meant[0]
