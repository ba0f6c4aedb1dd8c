"""Claiming a run folder for writing."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..settings.model import Settings, stored_settings, to_toml
from ..store.store import DATABASE, LOCK, Store


def refuse_occupied(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(each.name != LOCK for each in folder.iterdir())):
        raise ValueError(f"{folder} already holds other things, and nothing is ever overwritten. Choose a new folder.")


@contextmanager
def claim(folder: Path, settings: Settings) -> Iterator[Store]:
    """Opens a run for this process alone: a new one, or one begun with comparable settings."""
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
            _adopt(store, settings)
            try:
                yield store
            finally:
                begun = _has_data(store)
    except ValueError:
        if new and not begun:  # a start that was refused leaves nothing behind
            shutil.rmtree(folder, ignore_errors=True)
        raise


def _stored(settings: Settings) -> dict[str, Any]:
    return settings.model_dump(mode="json", exclude={"notices"}, exclude_unset=True)


def _has_data(store: Store) -> bool:
    return store.get("until") is not None or any(store.folder.glob("recording/*/*"))


def _forget(store: Store) -> None:
    """Drops what a start that judged nothing has left."""
    store.query("DELETE FROM meta WHERE key LIKE 'memory %' OR key IN ('levels', 'files are like')")
    for table in ("files", "skipped", "alarms"):
        store.query(f"DELETE FROM {table}")


def _adopt(store: Store, settings: Settings) -> None:
    folder = store.folder
    if store.get("settings") is None or not _has_data(store):
        if store.get("settings") != _stored(settings):
            _forget(store)
    elif changed := difference(stored_settings(store).identity(), settings.identity()):
        raise ValueError(
            f"{changed}, so new results would not compare with those in {folder}. "
            "Put the setting back, or choose a new folder with --out."
        )
    store.put("settings", _stored(settings))
    store.put("structures", [each.name for each in settings.structure])
    with suppress(OSError):  # only a copy for people, which a full disk must not make fatal
        (folder / "settings.toml").write_text(to_toml(settings), encoding="utf-8")


def difference(old: Any, new: Any, where: str = "") -> str | None:
    """The first way in which two sets of settings differ, in words."""
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        old, new = dict(enumerate(old, 1)), dict(enumerate(new, 1))
    if isinstance(old, dict) and isinstance(new, dict):
        differences = (difference(old.get(key), new.get(key), f"{where}.{key}") for key in old | new)
        return next(filter(None, differences), None)
    if old == new:
        return None
    simple = not any(isinstance(each, dict | list) for each in (old, new))
    return f"The setting {where[1:]} has changed" + (f" from {old} to {new}" if simple else "")
