"""Telling people, through Apprise. Notices wait in the run's database until each target has taken them."""

import hashlib
import logging
import os
import queue
import re
import threading
import time
from typing import Annotated, Any
from urllib.parse import quote

from pydantic import AfterValidator, BeforeValidator

from ..daq.model import Model
from .store import Store

log = logging.getLogger(__name__)
FIRST_RETRY_S, LONGEST_RETRY_S, LAST_WAIT_S = 2.0, 300.0, 10.0
_VARIABLE = re.compile(r"\$\{(\w+)\}")


def _no_password(url: str) -> str:
    if re.search(r"://[^/?]*:(?!\$\{\w+\}@)[^/?]+@|[?&](pass|password|token)=(?!\$\{)", url):
        raise ValueError("This URL holds a password. Put that in an environment variable, and write ${ITS_NAME} here.")
    return url


class Notices(Model):
    """Apprise URLs, in which `${NAME}` stands for an environment variable. `daily` adds a sign of life."""

    urls: Annotated[
        tuple[Annotated[str, AfterValidator(_no_password)], ...],
        BeforeValidator(lambda v: [v] if isinstance(v, str) else v),
    ] = ()
    daily: bool = False


class Target:
    """One URL. It is known only by its number and a hash, so that no secret in it is ever stored or shown."""

    def __init__(self, number: int, url: str) -> None:
        import apprise

        logging.getLogger("apprise").disabled = True
        self.name, self.key = f"Notice target {number}", hashlib.sha256(url.encode()).hexdigest()[:8]
        if missing := [name for name in _VARIABLE.findall(url) if not os.environ.get(name)]:
            raise ValueError(f"{self.name} needs the environment variable {missing[0]}. Set it before starting.")
        filled = _VARIABLE.sub(
            lambda found: os.environ[found[1]] if found[0] == url else quote(os.environ[found[1]], safe=""), url
        )
        self._apprise: Any = apprise.Apprise(
            asset=apprise.AppriseAsset(app_id="modewatch", app_desc="modewatch", async_mode=False)
        )
        if not self._apprise.add(filled):
            raise ValueError(
                f"{self.name} is not a URL that Apprise knows. Write it like mailtos://... or json://host/path."
            )

    def send(self, title: str, body: str) -> bool:
        try:
            return bool(self._apprise.notify(body, title, body_format="text"))
        except Exception:  # the text of a plug-in's error may quote the URL
            return False


def targets(notices: Notices) -> list[Target]:
    return [Target(number, url) for number, url in enumerate(dict.fromkeys(notices.urls), 1)]


class Courier:
    """Sends on a thread for each target, in order, so that no server can hold up the monitor or another target."""

    def __init__(self, notices: Notices, store: Store) -> None:
        self._store, self._handed, self._closing = store, 0, threading.Event()
        self._delivered: queue.SimpleQueue[int] = queue.SimpleQueue()
        self._queues: dict[str, queue.SimpleQueue[Any]] = {}
        for target in targets(notices):
            self._queues[target.key] = waiting = queue.SimpleQueue()
            threading.Thread(target=self._deliver, args=(target, waiting), daemon=True).start()
        store.put("targets", list(self._queues))
        # What waits for a URL that has since been corrected goes to today's targets.
        orphans = f"FROM outbox WHERE target NOT IN ({', '.join('?' * len(self._queues))})"
        if self._queues:
            with store.transaction():
                for title, body in dict.fromkeys(
                    store.query(f"SELECT title, body {orphans} ORDER BY id", *self._queues)
                ):
                    store.post(title, body)
                store.query(f"DELETE {orphans}", *self._queues)

    def attend(self) -> int:
        """Hands over what is new, forgets what was delivered, and says how many still wait."""
        if not self._queues:
            return 0
        while not self._delivered.empty():
            self._store.query("DELETE FROM outbox WHERE id = ?", self._delivered.get())
        for row in self._store.query("SELECT * FROM outbox WHERE id > ? ORDER BY id", self._handed):
            self._handed = row[0]
            self._queues[row[1]].put(row)
        return self._store.query("SELECT count(*) FROM outbox")[0][0]

    def close(self) -> None:
        deadline = time.monotonic() + LAST_WAIT_S
        while (waiting := self.attend()) and time.monotonic() < deadline:
            time.sleep(0.05)
        if waiting:
            log.warning("%d notices are not yet delivered. They will be sent when this run is started again.", waiting)
        self._closing.set()
        for each in self._queues.values():
            each.put(None)

    def _deliver(self, target: Target, waiting: queue.SimpleQueue[Any]) -> None:
        for number, _, title, body in iter(waiting.get, None):
            pause_s = FIRST_RETRY_S
            while not target.send(title, body):
                log.warning("%s did not take a notice. It will be tried again until it does.", target.name)
                if self._closing.wait(pause_s):
                    return
                pause_s = min(2 * pause_s, LONGEST_RETRY_S)
            self._delivered.put(number)
