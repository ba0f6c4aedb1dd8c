"""Which files an archive holds, and in what order."""

import glob
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from pydantic import Field

from .files import z24
from .files.dataset import Reading
from .files.errors import FileError
from .files.formats import natural, read, records_in
from .files.times import stamp, times_in_names


class Files(Reading):
    """Files, folders, patterns or zips. `temperature` names a table of times and degrees; `watch` waits for more."""

    paths: tuple[Path, ...] = Field(min_length=1)
    temperature: Path | None = None
    watch: bool = False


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


class Order:
    """`paths` by the times in their names, or else in the files. Files with no time keep their order, and go last.

    `others` are the archive's other files, which may settle how its names write dates.
    """

    def __init__(self, paths: list[Path], others: Iterable[Path], files: Files) -> None:
        everything = list(dict.fromkeys([*paths, *others]))
        self.named = {
            path: stamp(hour, files.timezone) if (hour := z24.hour_in_name(path.stem)) else time
            for path, time in zip(everything, times_in_names(everything, files.timezone), strict=True)
        }
        self._shared = Counter(time for time, _ in {(time, path.name) for path, time in self.named.items()})
        times = [self.named[path] for path in paths]
        if len(paths) > 1 and (None in times or len(set(times)) < len(times)):
            times = [_start_of(path, files) or self.named[path] for path in paths]
        self.paths = [path for _, path in sorted(zip(times, paths, strict=True), key=lambda pair: pair[0] or np.inf)]

    def start(self, path: Path) -> float | None:
        """The time in a file's name, unless others share it, as when names give only the day."""
        return self.named[path] if self._shared[self.named[path]] == 1 else None


def _start_of(path: Path, files: Files) -> float | None:
    try:
        with read(path, files.model_copy(update={"head_only": True})) as data:
            return data.own_start
    except FileError:
        return None
