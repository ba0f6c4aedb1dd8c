"""Telling when the program that fills a folder has done with a file."""

import glob
import time
from collections import deque
from dataclasses import dataclass
from pathlib import Path
from typing import Self

QUIET_S, LONG_QUIET_S = 3.0, 600.0
_CAUTION = 10  # times QUIET_S, where only one sign says that a file is finished
_PAUSES = 3  # times the longest pause that the writer was seen to make within a file
_SAME_SIZE = (0.995, 1.02)
_WHOLE_OR_UNREADABLE = (".npy", ".npz", ".zip", ".xlsx")


@dataclass(frozen=True)
class Stat:
    """What is on disk for a path. `arrived` is later than `modified` for a copy that kept its time."""

    size: int
    modified: float
    arrived: float

    @classmethod
    def of(cls, path: Path) -> Self:
        """A path may also lead into a zip, or stand for the files whose names begin with it."""
        try:
            stats = [path.stat()]
        except OSError:
            parts = list(path.parent.glob(f"{glob.escape(path.name)}*")) if path.parent.is_dir() else []
            stats = [each.stat() for each in parts or [next(each for each in path.parents if each.exists())]]
        modified = max(each.st_mtime for each in stats)
        return cls(sum(each.st_size for each in stats), modified, max(modified, *(each.st_ctime for each in stats)))


@dataclass(frozen=True)
class Sighting:
    """A `finished` file's writer has done with it. A `readable` one may be tried, as it reads only if it is whole."""

    stat: Stat
    still_s: float
    finished: bool
    readable: bool


class Arrivals:
    """A file is finished once it has been still for longer than its writer's pauses explain.

    Two signs shorten that wait: a newer file exists, and it is as large as those before it.
    """

    def __init__(self) -> None:
        self._changed: dict[Path, tuple[Stat, float]] = {}
        self._pauses: deque[float] = deque([0.0], 32)

    def look(self, paths: list[Path]) -> dict[Path, Sighting]:
        now, stats = time.monotonic(), {path: Stat.of(path) for path in paths}
        before, self._changed = self._changed, {}
        for path, stat in stats.items():
            was, since = before.get(path, (stat, now))
            if stat.size > was.size:
                self._pauses.append(now - since)
            self._changed[path] = stat, since if stat == was else now
        least_still_s = max(QUIET_S, _PAUSES * max(self._pauses))
        sightings, sizes = {}, deque([0], 3)
        for count, path in enumerate(sorted(paths, key=lambda path: stats[path].modified), 1):
            stat, still_s = stats[path], now - self._changed[path][1]
            followed, full = count < len(paths), _SAME_SIZE[0] * max(sizes) <= stat.size <= _SAME_SIZE[1] * max(sizes)
            long_still = max(still_s, time.time() - stat.modified) >= LONG_QUIET_S
            signs = followed + (full and stat.size > 0 or long_still)
            finished = signs > 0 and still_s >= max(least_still_s, QUIET_S * (1 if signs == 2 else _CAUTION))
            readable = finished or still_s >= QUIET_S and path.suffix.lower() in _WHOLE_OR_UNREADABLE
            sightings[path] = Sighting(stat, still_s, finished, readable)
            sizes.append(stat.size)
        return sightings
