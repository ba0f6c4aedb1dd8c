"""Files, folders and zips as a source."""

import glob
import logging
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from pydantic import Field

from .block import Block, Idle, Item
from .files import z24
from .files.data import DataFile
from .files.dataset import Reading
from .files.errors import FileError
from .files.formats import natural, read, records_in
from .files.times import spoken, stamp, times_in_names
from .model import DAY_S
from .source import TICK_S, Source

log = logging.getLogger(__name__)
_LONGEST_LEAP_S = 30 * DAY_S
QUIET_S, LONG_QUIET_S = 3.0, 600.0
_WHOLE_OR_UNREADABLE = (".npy", ".npz", ".zip", ".xlsx")


class Files(Reading):
    """Files, folders, patterns or zips. `temperature` names a table of times and degrees; `watch` waits for more."""

    paths: tuple[Path, ...] = Field(min_length=1)
    temperature: Path | None = None
    watch: bool = False


@dataclass(frozen=True)
class Played:
    """Where a file was put in time."""

    start: float
    end: float


def find_files(files: Files) -> list[Path]:
    """In the order given, and by name within a folder, a pattern or a zip."""
    found = []
    for given in files.paths:
        there = given.exists() or any(parent.is_file() for parent in given.parents)
        matches = [given] if there else [Path(each) for each in glob.glob(str(given), recursive=True)]
        if not matches and not (files.watch and glob.has_magic(str(given))):
            raise ValueError(f"{given} does not exist and matches no file. Check the name and the folder.")
        for path in sorted((each.resolve() for each in matches), key=natural):
            try:
                found += records_in(path) if path.is_dir() or path.suffix.lower() == ".zip" else [path]
            except FileError:
                found.append(path)  # reading it will say what is wrong
    table = files.temperature and files.temperature.resolve()
    return [path for path in dict.fromkeys(found) if path != table]


def _stat(path: Path) -> tuple[int, float]:
    """The size and the last change of what is on disk for a path."""
    parts = (
        [path]
        if path.exists()
        else list(path.parent.glob(f"{glob.escape(path.name)}*"))
        if path.parent.is_dir()
        else []
    )
    stats = [each.stat() for each in parts or [next(parent for parent in path.parents if parent.exists())]]
    return sum(each.st_size for each in stats), max(each.st_mtime for each in stats)


class Replay(Source):
    """Plays files in time order. One that cannot be read is reported to `on_skip`, and the rest go on.

    To resume, give the time to go on from as `after`, and what `on_play` reported before as `played`.
    Files that follow one another exactly are one take, unless `join` is off.
    """

    def __init__(
        self,
        files: Files,
        after: float = -np.inf,
        played: Mapping[str, Played] | None = None,
        join: bool = True,
        like: tuple[float, list[str]] | None = None,
        on_play: Callable[[str, Played], None] = lambda name, played: None,
        on_skip: Callable[[str], None] = log.warning,
    ) -> None:
        self._files, self._after, self._join, self.like = files, after, join, like
        self._played, self._on_play, self._on_skip = dict(played or {}), on_play, on_skip
        self._done = {name for name, each in self._played.items() if each.end <= after + 1e-4}
        self._seen: dict[Path, tuple[tuple[int, float], float]] = {}
        self._named: dict[Path, float | None] = {}
        self._shared: Counter[float | None] = Counter()
        self._failed: dict[Path, tuple[int, float]] = {}
        self._end, self._next, self._last_size = after, 0, np.inf

    def __iter__(self) -> Iterator[Item]:
        while self._files.watch:
            yield from self._play_all(self._finished(self._due()))
            for _ in range(round(1 / TICK_S)):
                time.sleep(TICK_S)
                yield Idle()
        due = self._due()
        if not due and not self._done:
            raise ValueError(f"There are no data files in {', '.join(map(str, self._files.paths))}.")
        yield from self._play_all(due)

    def _due(self) -> list[Path]:
        paths = [path for path in find_files(self._files) if str(path) not in self._done]
        return [path for path in paths if path not in self._failed or self._failed[path] != _stat(path)]

    def _finished(self, paths: list[Path]) -> list[Path]:
        """The files that their writer has done with, up to the first that it may not have.

        A file must have stopped changing. The newest must also be as large as the one before it, or have
        been still for ten minutes, unless its format shows whether it is whole.
        """
        now, stats = time.monotonic(), {path: _stat(path) for path in paths}
        self._seen = {
            p: self._seen[p] if self._seen.get(p, (None,))[0] == stat else (stat, now) for p, stat in stats.items()
        }
        ready = []
        for path in sorted(paths, key=lambda path: stats[path][1]):
            (size, changed), still_s = stats[path], now - self._seen[path][1]
            newest = changed == max(each[1] for each in stats.values())
            doubtful = newest and path.suffix.lower() not in _WHOLE_OR_UNREADABLE and size < 0.995 * self._last_size
            if still_s < QUIET_S or doubtful and max(still_s, time.time() - changed) < LONG_QUIET_S:
                break
            ready.append(path)
            self._last_size = size
        return [path for path in paths if path in ready]

    def _play_all(self, paths: list[Path]) -> Iterator[Item]:
        errors = []
        for count, path in enumerate(self._in_order(paths)):
            try:
                with read(path, self._files, steady=True) as data:
                    for share, item in self._play(str(path), data):
                        self.progress = None if self._files.watch else (count + share) / len(paths)
                        yield item
                self._done.add(str(path))
            except FileError as error:
                self._failed[path] = _stat(path)
                errors.append(error)
                if len(errors) == len(paths) and not self._played and not self._files.watch:
                    raise errors[0] from None
            else:
                yield Idle(take_ended=not self._join)
            # Until one file has worked, the fault may be the settings', which is best said once.
            while errors and (self._played or self._files.watch):
                self._on_skip(f"Skipped {errors.pop(0)}")

    def _in_order(self, paths: list[Path]) -> list[Path]:
        """By the times in their names, or else in the files. Files with no time keep their order, and go last."""
        zone = self._files.timezone
        everything = [*paths, *map(Path, self._played)]
        named = [
            stamp(hour, zone) if (hour := z24.hour_in_name(path.stem)) else time
            for path, time in zip(everything, times_in_names(everything, zone), strict=True)
        ]
        self._named = dict(zip(everything, named, strict=True))
        self._shared = Counter(self._named.values())
        times = named[: len(paths)]
        if len(paths) > 1 and (None in times or len(set(times)) < len(times)):
            times = [self._start_of(path) or self._named[path] for path in paths]
        return [path for _, path in sorted(zip(times, paths, strict=True), key=lambda pair: pair[0] or np.inf)]

    def _start_of(self, path: Path) -> float | None:
        try:
            with read(path, self._files.model_copy(update={"head_only": True})) as data:
                return data.own_start
        except FileError:
            return None

    def _play(self, name: str, data: DataFile) -> Iterator[tuple[float, Item]]:
        """The file's items, each with the share of the file that it completes."""
        rate_hz, names = data.require_rate(), [channel.name for channel in data.channels]
        like_hz, like_names = self.like or (rate_hz, names)
        if len(names) != len(like_names) or abs(rate_hz / like_hz - 1) > 0.01:
            raise FileError(
                f"{name}: It has {len(names)} channels at {rate_hz:g} Hz, unlike the {len(like_names)} "
                f"at {like_hz:g} Hz before it. Replay it in a run of its own, or choose --channels."
            )
        if sorted(names) == sorted(like_names) and len(set(names)) == len(names):
            data.reorder([names.index(each) for each in like_names])
        named = self._named[Path(name)]
        # Files with no time, or whose names give only the day that they share, follow one another.
        known = data.own_start or (named if self._shared[named] == 1 else None)
        start = self._played[name].start if name in self._played else known or max(self._end, named or 0.0)
        end = start + data.span / rate_hz
        if name not in self._played and start + min(1.0, (end - start) / 2) < self._end:
            raise FileError(
                f"{name}: It starts at {spoken(start)}, before the {spoken(self._end)} already reached. "
                "Correct its time, or replay all into a new folder."
            )
        if np.isfinite(self._end) and start > max(time.time() + DAY_S, self._end + _LONGEST_LEAP_S):
            raise FileError(
                f"{name}: It is dated {spoken(start)}, in the future and long after the others. Correct its time."
            )
        skip = round(max(0.0, self._after - start) * rate_hz) if name in self._played else 0
        joined = self._join and known is not None and abs(start - self._end) < 0.5 / rate_hz and rate_hz == like_hz
        offset = (self._next if joined else 0) - skip
        self._played[name], self._end, self._next, self.like = (
            Played(start, end),
            end,
            offset + data.span,
            (like_hz, like_names),
        )
        self._on_play(name, self._played[name])
        for item in data.blocks(start, skip):
            moved = replace(item, first_sample=item.first_sample + offset) if isinstance(item, Block) else item
            yield (item.end - start) / (end - start), moved
