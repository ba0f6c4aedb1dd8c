"""The run folder's database. One process writes, a transaction a record; any number may read."""

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from ...daq.files.times import spoken
from ..judging.alarms import Alarm, State
from .database import Database

FORMAT = 2
DATABASE, LOCK = "run.sqlite", "writer.lock"
_FORMAT_1 = """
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
"""
_SKIPPED = "TABLE skipped (name TEXT PRIMARY KEY, time REAL, cause TEXT)"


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


class Store(Database):
    def __init__(self, folder: Path | str, write: bool = False) -> None:
        self.folder = Path(folder)
        path = self.folder / DATABASE
        if not write and not path.is_file():
            raise ValueError(f"{folder} is not a run folder. Give the folder that `run`, `replay` or `demo` wrote.")
        super().__init__(path, write)
        try:
            self._open(write)
        except BaseException:
            with suppress(OSError):
                self.close()
            raise

    def _open(self, write: bool) -> None:
        [(found,)] = self.query("SELECT * FROM pragma_user_version")
        if found > FORMAT:
            raise ValueError(f"{self.folder} was written by a newer modewatch (format {found}). Upgrade to open it.")
        if write:
            self.begin_writing()
            with self.transaction():
                for statement in _FORMAT_1.split(";")[:-1] * (found < 1) + [
                    f"CREATE {_SKIPPED}",
                    "ALTER TABLE outbox ADD refused INTEGER DEFAULT 0",
                ] * (found < 2):
                    self.query(statement)
                self.query(f"PRAGMA user_version = {FORMAT}")
                self.put("written_by", version("modewatch"))
        elif not found or self.get("structures") is None:
            raise ValueError(f"The run in {self.folder} has not begun. Start it again with the same command.")
        elif found < 2:
            self.query(f"CREATE TEMP {_SKIPPED}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc: object) -> None:
        if self._writes:
            self.query("DELETE FROM live")
        names = self.get("structures", []) if self.trouble else []
        up = [
            f" {name} has a {each.kind} alarm: {each.message}"
            for name in names
            for each in self.alarms(name)
            if each.active and each.kind == "damage"
        ]
        try:
            place = self.close()
        except OSError:
            raise ValueError(
                f"The disk of {self.folder} is full, and so are the others: its latest results are lost.{''.join(up)} "
                "Make room, and start again."
            ) from None
        if place:
            raise ValueError(
                f"The disk of {self.folder} is full, so its results were saved as {place}.{''.join(up)} "
                "Make room, and start again: they are then moved back."
            )

    def post(self, title: str, body: str) -> None:
        """Queues a notice for each target."""
        for target in self.get("targets", []):
            self.insert("outbox", None, target, title, body, 0)

    def readdress(self, targets: dict[str, str]) -> None:
        """Sets today's targets, as keys and names. What waits for one that was corrected goes to those that are new."""
        before = self.get("targets", [])
        self.put("targets", targets)
        if targets:
            orphans = f"FROM outbox WHERE target NOT IN ({', '.join('?' * len(targets))})"
            for title, body in dict.fromkeys(self.query(f"SELECT title, body {orphans} ORDER BY id", *targets)):
                for key in targets.keys() - before:
                    self.insert("outbox", None, key, title, body, 0)
            self.query(f"DELETE {orphans}", *targets)

    def undelivered(self, refused_only: bool) -> dict[str, int]:
        """How many notices wait for each target, by its name."""
        names, counts = self.get("targets", {}), Counter()
        for _, key, _, _, *refused in self.query("SELECT * FROM outbox"):
            if any(refused) or not refused_only:
                counts[names[key] if isinstance(names, dict) and key in names else "An earlier notice target"] += 1
        return dict(counts)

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
                about = f"Alarm {alarm.number} of run {self.folder.name}, raised at {spoken(alarm.time)}"
                self.post(
                    title, f"{about}.\n{alarm.message}" if alarm.active else f"{about}, is over.\n{alarm.outcome}"
                )
        return news

    def alarms(self, structure: str) -> list[Alarm]:
        rows = self.query("SELECT alarm FROM alarms WHERE structure = ? ORDER BY number", structure)
        return [Alarm(**json.loads(text)) for (text,) in rows]

    def skipped(self) -> list[tuple[str, float, str]]:
        """Each file's name, the run's time when it was skipped, and why."""
        return self.query("SELECT * FROM skipped ORDER BY rowid")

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
