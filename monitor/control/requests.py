"""Requests left in a run folder, which its writer applies and logs."""

import json
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ...daq.files.times import parse_time
from ..judging.judge import Watch
from ..settings.model import stored_settings
from ..store.store import Store, has_writer
from .actions import Action, apply
from .folder import claim

REQUESTS = "requests"
_PATIENCE_S = 20.0
_FOR_ONE_WRITER = ("stop", "pause")
Request = dict[str, Any]


def leave(folder: Path, request: Request) -> str:
    """Leaves a request, and returns its id. Ids sort by when they were made."""
    name = f"{time.time_ns():020}-{uuid.uuid4().hex[:8]}"
    (folder / REQUESTS).mkdir(exist_ok=True)
    draft = folder / REQUESTS / f"{name}.tmp"
    draft.write_text(json.dumps(request | {"made": time.time()}), encoding="utf-8")
    draft.replace(draft.with_suffix(".json"))
    return name


def submit(folder: Path | str, action: Action | Request) -> str:
    """Has the run's writer apply an action, or applies it here if there is none. Says what was done."""
    folder = Path(folder)
    with Store(folder) as store:
        name, deadline = (
            leave(folder, asdict(action) if isinstance(action, Action) else action),
            time.monotonic() + _PATIENCE_S,
        )
        while not (logged := store.query("SELECT event FROM events WHERE id = ?", name)):
            if has_writer(folder) is False:
                settings = stored_settings(store)
                with claim(folder, settings) as writable:
                    Desk(writable, [Watch(each, writable) for each in settings.structure]).attend()
            elif time.monotonic() > deadline:
                return "The monitor is busy. It will do this as soon as it can."
            else:
                time.sleep(0.05)
    event = json.loads(logged[0][0])
    if event["refused"]:
        raise ValueError(event["outcome"])
    return event["outcome"]


def moment(store: Store, structure: str, text: str, timezone: str = "UTC") -> float:
    """The time that a user means by a record's number or by a date."""
    if text.isdigit():
        if rows := store.query(
            "SELECT time FROM records WHERE structure = ? AND number = ?", structure, min(int(text), 2**62)
        ):
            return rows[0][0]
        raise ValueError(f"There is no record {text}. `modewatch export` lists them.")
    return parse_time(text, timezone)


class Desk:
    """The writer's side. `controls` handles the kinds of request that concern the whole run."""

    def __init__(
        self, store: Store, watches: Sequence[Watch], controls: Callable[[Request], str] | None = None
    ) -> None:
        self._store, self._watches, self._controls = store, {watch.name: watch for watch in watches}, controls
        self._since = time.time() - _PATIENCE_S

    def attend(self) -> bool:
        """Handles the requests that wait, and says whether any was new.

        A stop or a pause that was meant for an earlier writer is dropped. A file that another program holds open
        waits for the next time.
        """
        handled = False
        for path in sorted((self._store.folder / REQUESTS).glob("*.json")):
            with suppress(OSError):
                with suppress(json.JSONDecodeError, UnicodeDecodeError):  # a power cut can leave a request empty
                    request = json.loads(path.read_text(encoding="utf-8"))
                    if request["kind"] not in _FOR_ONE_WRITER or request["made"] >= self._since:
                        handled |= self.handle(path.stem, request)
                path.unlink()
        return handled

    def handle(self, name: str, request: Request) -> bool:
        """Applies a request once, wholly or not at all, and says whether it was new."""
        if self._store.query("SELECT 1 FROM events WHERE id = ?", name):
            return False
        watch, now = self._watches.get(request.get("structure", "")), self._store.get("until", 0.0)
        stamp = {"time": now, "record": next(iter(self._watches.values())).memory.records}
        try:
            with self._store.transaction():
                if watch:
                    outcome = apply(Action(**{key: request[key] for key in Action.__annotations__}), watch, now)
                    watch.save()
                elif self._controls:
                    outcome = self._controls(request)
                else:
                    raise ValueError("The run is not being monitored now. Start it first.")
                self._store.insert("events", name, json.dumps(stamp | request | {"outcome": outcome, "refused": False}))
        except ValueError as error:
            if watch:
                watch.load()
            self._store.insert("events", name, json.dumps(stamp | request | {"outcome": str(error), "refused": True}))
        return True
