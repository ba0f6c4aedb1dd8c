"""Building the source that settings name."""

import hashlib
import pkgutil
import socket
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..daq import Replay, Schedule, Source
from ..daq.files.errors import about
from ..daq.model import HOUR_S
from ..daq.recording import Recording
from ..daq.replay import Played
from ..sim import Simulation
from .settings import Settings
from .store import DATABASE, Store

_NEAREST_S = 3 * HOUR_S


def recording_in(settings: Settings) -> Path | None:
    """The recording that the settings replay, if they do."""
    return Recording.find(settings.files.paths[0]) if settings.files and len(settings.files.paths) == 1 else None


def earlier_events(settings: Settings) -> list[dict[str, Any]]:
    """What people did to the run whose recording is to be replayed."""
    if (folder := recording_in(settings)) is None or not (folder.parent / DATABASE).exists():
        return []
    with Store(folder.parent) as store:
        return store.events()


def make_source(settings: Settings, store: Store, after: float, early: float = -np.inf) -> Source:
    """A run's source, ready to go on from the time `after`, or if it is a recording, from `early`."""
    if settings.ni:
        from ..daq.ni.source import NISource

        name = hashlib.sha256(f"{socket.gethostname()} {store.folder.resolve()}".encode()).hexdigest()[:16]
        return NISource(settings.ni, make_whole(settings, Schedule()) if settings.ni.output else None, after, name)
    if settings.simulation:
        return Simulation(settings.simulation, settings.schedule, after=after)
    if folder := recording_in(settings):
        return Recording(folder, early)
    if not settings.files:
        return make_whole(settings, settings.schedule)

    def note(name: str, played: Played) -> None:
        store.insert("files", name, played.start, played.end)
        store.put("files are like", replay.like)

    played = {name: Played(start, end) for name, start, end in store.query("SELECT * FROM files")}
    replay = Replay(settings.files, after, played, bool(settings.schedule.duration), store.get("files are like"), note)
    return replay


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
        return pkgutil.resolve_name(settings.plugin.source)(**settings.plugin.options)
    except (ImportError, AttributeError, TypeError) as error:
        raise ValueError(f"The source {settings.plugin.source!r} cannot be made: {error}. Check [plugin].") from error


def read_temperatures(path: Path, timezone: str) -> Callable[[float], float]:
    """Temperature at any time within three hours of a table's rows, and NaN elsewhere."""
    from ..daq.files.table import Table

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
