"""Building the source that settings name."""

import hashlib
import logging
import pkgutil
import socket
import sqlite3
import tomllib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ...daq import Played, Replay, Schedule, Source
from ...daq.files.errors import about
from ...daq.model import HOUR_S
from ...daq.recording import Recording
from ...sim import Simulation
from ..errors import sentence
from ..settings.model import Settings, stored_settings
from ..store.store import DATABASE, Store, has_writer

log = logging.getLogger(__name__)
_NEAREST_S = 3 * HOUR_S


def recording_in(settings: Settings) -> Path | None:
    """The recording that the settings replay, if they do."""
    return Recording.find(settings.files.paths[0]) if settings.files and len(settings.files.paths) == 1 else None


def earlier_run(recording: Path) -> tuple[Settings | None, list[dict[str, Any]]]:
    """The settings that a recording was made with, and what people did to its run, as far as they can be read."""
    if (recording.parent / DATABASE).exists():
        try:
            with Store(recording.parent) as store:
                return stored_settings(store), store.events()
        except (sqlite3.Error, ValueError) as error:
            log.warning("What was logged in %s is left out. %s", recording.parent, sentence(error))
    with suppress(ValueError):
        return Settings.model_validate(tomllib.loads(Recording(recording).settings() or "")), []
    return None, []


def earlier_events(settings: Settings) -> list[dict[str, Any]]:
    """What people did to the run whose recording is to be replayed."""
    return earlier_run(folder)[1] if (folder := recording_in(settings)) else []


def _task_name(folder: Path) -> str:
    return hashlib.sha256(f"{socket.gethostname()} {folder.resolve()}".encode()).hexdigest()[:16]


def release_hardware(folder: Path) -> None:
    """Frees the modules of a remote chassis that a run's killed monitor may have left reserved."""
    with suppress(ValueError, sqlite3.Error), Store(folder) as store:
        if (ni := stored_settings(store).ni) and ni.server and not has_writer(folder):
            from ...daq.ni.source import release

            release(ni.server, _task_name(folder))


def make_source(settings: Settings, store: Store, after: float, early: float = -np.inf) -> Source:
    """A run's source, ready to go on from the time `after`, or if it is a recording, from `early`."""
    if settings.ni:
        from ...daq.ni.source import NISource

        play = make_whole(settings, Schedule()) if settings.ni.output else None
        return NISource(
            settings.ni, play, after if np.isfinite(after) else store.get("until", after), _task_name(store.folder)
        )
    if settings.simulation:
        return Simulation(settings.simulation, settings.schedule, after=after)
    if folder := recording_in(settings):
        return Recording(folder, early)
    if not settings.files:
        return make_whole(settings, settings.schedule)
    played, record_s = [Played(*row) for row in store.query("SELECT * FROM files")], settings.schedule.duration or 0
    return Replay(settings.files, after, played, bool(record_s), store.get("files are like"), record_s / 2)


def make_whole(settings: Settings, schedule: Schedule) -> Source:
    """The simulation, files or plug-in, from the start."""
    if settings.simulation:
        return Simulation(settings.simulation, schedule)
    if settings.files:
        return (
            Recording(folder)
            if (folder := recording_in(settings))
            else Replay(settings.files, join=bool(schedule.duration))
        )
    assert settings.plugin
    try:
        kind = pkgutil.resolve_name(settings.plugin.source)
        if isinstance(kind, type) and issubclass(kind, Source):
            return kind(**settings.plugin.options)
    except (ImportError, AttributeError, TypeError) as error:
        raise ValueError(f"The source {settings.plugin.source!r} cannot be made: {error}. Check [plugin].") from error
    raise ValueError(f"{settings.plugin.source!r} is no source. Name a subclass of modewatch.daq.Source in [plugin].")


def read_temperatures(path: Path, timezone: str) -> Callable[[float], float]:
    """Temperature at any time within three hours of a table's rows, and NaN elsewhere."""
    from ...daq.files.table import Table

    table = Table.read(path, timezone)
    with about(path):
        times, columns = table.times(), table.having("temperature") or table.having("signal")
        if times is None or len(columns) != 1:
            raise ValueError("A temperature table needs one column of dates and times, and one of temperatures.")
        degrees = table.values(columns[0])
        known = np.flatnonzero(np.isfinite(times + degrees))
        if not len(known):
            raise ValueError("No row has both a time and a temperature.")
    known = known[np.argsort(times[known])]
    times, degrees = times[known], degrees[known]

    def at(time: float) -> float:
        nearest = times[max(0, np.searchsorted(times, time) - 1) :][:2]
        return float(np.interp(time, times, degrees)) if np.abs(nearest - time).min() <= _NEAREST_S else np.nan

    return at
