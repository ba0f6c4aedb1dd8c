"""Files and folders as a source."""

import glob
import logging
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from pydantic import Field

from .block import Block, Gap, Item
from .files.data import DataFile, Reading
from .files.errors import FileError
from .files.formats import SUFFIXES, read
from .files.times import spoken, time_in_name
from .source import Source

log = logging.getLogger(__name__)


class Files(Reading):
    """Which files to replay: files, folders or patterns. `temperature` names a table of times and degrees."""

    paths: tuple[Path, ...] = Field(min_length=1)
    temperature: Path | None = None


@dataclass(frozen=True)
class Played:
    """Where a file was put in time."""

    start: float
    end: float


def _natural(path: Path) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", str(path).casefold())]


def find_files(files: Files) -> list[Path]:
    """In the order given; within a folder or a pattern, by name, with numbers in their natural order."""
    found = []
    for given in files.paths:
        matches = [given] if given.exists() else [Path(each) for each in glob.glob(str(given), recursive=True)]
        if not matches:
            raise ValueError(f"{given} does not exist and matches no file. Check the name and the folder.")
        for path in sorted(matches, key=_natural):
            inside = (p for p in path.rglob("*") if p.suffix.lower() in SUFFIXES and p.is_file() and not _aside(p))
            found += sorted(inside, key=_natural) if path.is_dir() else [path]
    table = files.temperature and files.temperature.resolve()
    return [path for path in dict.fromkeys(path.resolve() for path in found) if path != table]


def _aside(path: Path) -> bool:
    """Hidden files, and those that stand beside the data."""
    return path.name.startswith((".", "~")) or path.stem.lower() in ("truth", "readme", "license")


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
        on_play: Callable[[str, Played], None] = lambda name, played: None,
        on_skip: Callable[[str], None] = log.warning,
    ) -> None:
        self._files, self._after, self._join = files, after, join
        self._played, self._on_play, self._on_skip = dict(played or {}), on_play, on_skip
        self._like: tuple[float, int] | None = None
        self._end, self._next = after, 0
        self.progress = 0.0

    def __iter__(self) -> Iterator[Item]:
        paths = find_files(self._files)
        if not paths:
            raise ValueError(f"There are no data files in {', '.join(map(str, self._files.paths))}.")
        due = self._in_order(
            [p for p in paths if str(p) not in self._played or self._played[str(p)].end > self._after + 1e-4]
        )
        errors = []
        for done, path in enumerate(due):
            try:
                with read(path, self._files) as data:
                    for item in self._play(data):
                        yield item
                        self.progress = (
                            done + 1 - (self._played[str(path)].end - item.end) * data.require_rate() / data.span
                        ) / len(due)
            except FileError as error:
                errors.append(error)
                if len(errors) == len(paths):
                    raise errors[0] from None
                self._on_skip(f"Skipped {error}")

    def _in_order(self, paths: list[Path]) -> list[Path]:
        """By the times in their names, or else in the files. Files with no time keep their order, and go last."""
        times = [time_in_name(path.name, self._files.timezone) for path in paths]
        if None in times or len(set(times)) < len(times):
            times = [self._start_of(path) for path in paths]
        return [path for _, path in sorted(zip(times, paths, strict=True), key=lambda pair: pair[0] or np.inf)]

    def _start_of(self, path: Path) -> float | None:
        try:
            with read(path, self._files) as data:
                return data.start
        except FileError:
            return None

    def _play(self, data: DataFile) -> Iterator[Block | Gap]:
        name, rate_hz = str(data.path), data.require_rate()
        self._like = self._like or (rate_hz, len(data.channels))
        if len(data.channels) != self._like[1] or abs(rate_hz / self._like[0] - 1) > 0.01:
            raise FileError(
                f"{name}: It has {len(data.channels)} channels at {rate_hz:g} Hz, unlike the {self._like[1]} "
                f"at {self._like[0]:g} Hz before it. Replay it in a run of its own, or choose --channels."
            )
        start = self._played[name].start if name in self._played else data.start
        start = max(self._end, 0.0) if start is None else start
        end = start + data.span / rate_hz
        if name not in self._played and start + min(1.0, (end - start) / 2) < self._end:
            raise FileError(f"{name}: It starts at {spoken(start)}, before the end of what was already played.")
        skip = round(max(0.0, self._after - start) * rate_hz) if name in self._played else 0
        joined = (
            self._join
            and data.start is not None
            and abs(start - self._end) < 0.5 / rate_hz
            and rate_hz == self._like[0]
        )
        offset = (self._next if joined else 0) - skip
        self._played[name], self._end, self._next = Played(start, end), end, offset + data.span
        self._on_play(name, self._played[name])
        for item in data.blocks(start, skip):
            yield replace(item, first_sample=item.first_sample + offset) if isinstance(item, Block) else item
