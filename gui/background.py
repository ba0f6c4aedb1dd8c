"""All slow work, kept off the window's thread."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from ..monitor.control.requests import leave
from ..monitor.engine.sources import release_hardware
from ..monitor.errors import sentence
from ..monitor.output import live, scope
from ..monitor.output.follow import Follower, View
from ..monitor.settings.model import Settings, stored_settings
from ..monitor.store.store import Store

_LIVE_S, _VIEWS_S = 0.1, 0.4


class Errands(QObject):
    """Runs calls in order on one thread, and reports back on the window's."""

    failed = Signal(str)
    _done = Signal(object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._thread = ThreadPoolExecutor(1)
        self._done.connect(self._report)

    def run(self, call: Callable[[], Any], then: Callable[[Any], object]) -> None:
        def work() -> None:
            try:
                self._done.emit(then, call())
            except Exception as error:
                self.failed.emit(sentence(error))

        self._thread.submit(work)

    def _report(self, then: Callable[[Any], object], result: Any) -> None:
        then(result)

    def finish(self) -> None:
        self._thread.shutdown()


class Command(QObject):
    """A modewatch command in a process of its own, which can outlive the window.

    `ended` gives its error, or an empty text. `said` gives its latest line of progress.
    """

    ended = Signal(str)
    said = Signal(str)

    def __init__(self, parent: QObject, *words: object) -> None:
        super().__init__(parent)
        handle, name = tempfile.mkstemp(prefix="modewatch-", suffix=".log")
        self._log, self._line = Path(name), ""
        # On Windows: no console, and a process group of its own.
        apart: dict[str, Any] = (
            {"creationflags": 0x08000200} if sys.platform == "win32" else {"start_new_session": True}
        )
        with os.fdopen(handle, "wb") as log:
            command = [sys.executable, "-X", "utf8", "-P", "-m", "modewatch.cli", *map(str, words)]
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=log, **apart
            )
        self._timer = QTimer(self, interval=150)
        self._timer.timeout.connect(self._check)
        self._timer.start()

    @property
    def running(self) -> bool:
        return self._timer.isActive()

    def _check(self) -> None:
        status = self.process.poll()
        line = "".join(self._log.read_text(encoding="utf-8", errors="replace")[-4000:].splitlines()[-1:])
        if status is not None:
            self.abandon()
            self.ended.emit(
                ""
                if status == 0
                else line.removeprefix("Error: ")
                if status == 2
                else f"It ended unexpectedly: {line} Start it again."
            )
        elif line != self._line:
            self._line = line
            self.said.emit(line)

    def abandon(self) -> None:
        """Stops listening to it."""
        self._timer.stop()
        if self.process.poll() is not None:
            with suppress(OSError):  # on Windows, a worker may still have it open
                self._log.unlink()

    def stop(self, folder: Path, patience_s: float) -> None:
        """Asks the monitor of a folder to stop, and ends it if it does not. A run survives either."""
        with suppress(OSError, subprocess.TimeoutExpired):
            if patience_s and self.process.poll() is None:
                leave(folder, {"kind": "stop"})
                self.process.wait(patience_s)
        if self.process.poll() is None:
            self.process.kill()
            self.process.wait()
            release_hardware(folder)
        self.abandon()


class Feed:
    """Reads a run on its own thread. The window takes the newest `views` and `trace` whenever it draws."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.structure = folder, ""
        self.settings: Settings | None = None
        self.views: dict[str, View] = {}
        self.trace: scope.Trace | None = None
        self.speed, self.error = 0.0, ""
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._read, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _read(self) -> None:
        while not self._closing.is_set():
            try:
                with Store(self.folder) as store:
                    self._follow(store)
            except Exception as error:  # a run that is only starting cannot be opened yet
                self.error = sentence(error)
                self._closing.wait(2 * _LIVE_S)

    def _follow(self, store: Store) -> None:
        self.settings = settings = stored_settings(store)
        follower, seen, held, polled, traced = Follower(store), 0, None, 0.0, None
        while not self._closing.is_set():
            if time.monotonic() > polled + _VIEWS_S:
                live.look(self.folder)
                follower.poll()
                self.views, self.speed, self.error, polled = (
                    follower.views,
                    store.get("pulse", {}).get("speed", 0),
                    "",
                    time.monotonic(),
                )
            seen, blocks = live.latest(store, seen)
            for block in blocks:
                held = scope.extend(held, block)
            watched = next((each for each in settings.structure if each.name == self.structure), settings.structure[0])
            if held and (blocks or traced is not watched):
                self.trace, traced = scope.trace(held, watched.channels) or self.trace, watched
            self._closing.wait(_LIVE_S)
