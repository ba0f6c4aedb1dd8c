"""Claiming a run folder for writing."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ..store.store import DATABASE, LOCK, Store
from .adoption import has_data
from .retiming import finish_retiming


def refuse_occupied(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(each.name != LOCK for each in folder.iterdir())):
        raise ValueError(f"{folder} already holds other things, and nothing is ever overwritten. Choose a new folder.")


@contextmanager
def claim(folder: Path) -> Iterator[Store]:
    """Opens a run, new or begun, for this process alone."""
    if not (folder / DATABASE).exists():
        refuse_occupied(folder)
    new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / LOCK).acquire(timeout=1)
    except Timeout:
        raise ValueError(
            f"Another modewatch is writing to {folder}. Stop it first, or choose another folder."
        ) from None
    begun = True
    try:
        with lock, Store(folder, write=True) as store:
            finish_retiming(store)
            try:
                yield store
            finally:
                begun = has_data(store)
    except ValueError:
        if new and not begun:  # a start that was refused leaves nothing behind
            shutil.rmtree(folder, ignore_errors=True)
        raise


@contextmanager
def drafting(folder: Path) -> Iterator[Path]:
    """A place to write a new run in, which becomes `folder` only when it is whole."""
    refuse_occupied(folder)
    folder.absolute().parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=folder.absolute().parent) as scratch:
        (draft := Path(scratch) / folder.absolute().name).mkdir()
        yield draft
        folder.mkdir(exist_ok=True)
        for each in sorted(draft.iterdir(), key=lambda each: each.name == DATABASE):
            each.replace(folder / each.name)
