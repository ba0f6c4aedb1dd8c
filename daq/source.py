"""The one seam between where samples come from and everything else."""

import queue
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Self

from .block import Block, Idle, Item

TICK_S = 0.1
_READ_AHEAD, _CLOSING_S = 4, 20.0


class Source(ABC):
    """Constructing touches nothing, entering opens, iterating yields items in time order, leaving closes."""

    live = False  # its samples cannot be had again
    numbered = False  # its sample 0 starts a record, even if that sample is not delivered
    progress: float | None = None  # the share delivered, if it has an end
    pace_s = 0.0  # the longest wait between deliveries that is usual for it, if they come in batches
    trouble: str | None = None  # what is wrong with it now, and the remedy

    def stop(self) -> None:
        """Asks a live source to end, once it has delivered what it has read."""
        return

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc: object) -> None:
        return None

    @abstractmethod
    def __iter__(self) -> Iterator[Item]: ...


class Wrapper(Source):
    """A source that changes what another delivers."""

    def __init__(self, source: Source) -> None:
        self.source, self.live, self.numbered = source, source.live, self.numbered or source.numbered

    def __enter__(self) -> Self:
        self.source.__enter__()
        return self

    def __exit__(self, *exc: object) -> None:
        self.source.__exit__(*exc)


class Threaded(Wrapper):
    """Opens, reads and closes a source on a thread of its own, and yields `Idle` while that gives nothing.

    A source that hangs then cannot keep its reader from saying so.
    """

    def __enter__(self) -> Self:
        self._items: queue.Queue[Item | Exception | None] = queue.Queue(_READ_AHEAD)
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._read, name="source", daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *exc: object) -> None:
        self._closing.set()
        if self._thread.is_alive():
            self.source.stop()
        self._thread.join(_CLOSING_S)

    def __iter__(self) -> Iterator[Item]:
        while True:
            try:
                item = self._items.get(timeout=TICK_S)
            except queue.Empty:
                item = Idle()
            if item is None:
                return
            if isinstance(item, Exception):
                raise item
            yield item

    def _read(self) -> None:
        try:
            with self.source:
                for item in self.source:
                    if not self._hand_over(item):
                        return
            self._hand_over(None)
        except Exception as error:
            self._hand_over(error)

    def _hand_over(self, item: Item | Exception | None) -> bool:
        while not self._closing.is_set():
            with suppress(queue.Full):
                self._items.put(item, timeout=TICK_S)
                return True
        return False


class Paced(Wrapper):
    """Delivers at `speed` times real time, or as fast as possible at 0. `speed` may change at any moment."""

    def __init__(
        self,
        source: Source,
        speed: float,
        clock: Callable[[], float] = time.monotonic,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        super().__init__(source)
        self.speed = speed
        self._clock, self._sleep = clock, sleep

    def __iter__(self) -> Iterator[Item]:
        played, wall = None, self._clock()
        for item in self.source:
            if not isinstance(item, Block) or not self.speed:
                played = played if self.speed else None
                yield item
                continue
            if played is None:
                played, wall = item.start, self._clock()
            for part in item.split(max(1, round(TICK_S * self.speed * item.rate_hz))):
                while self.speed:
                    now = self._clock()
                    played, wall = played + (now - wall) * self.speed, now
                    wait_s = (part.end - played) / self.speed
                    if wait_s < 1e-4:
                        break
                    self._sleep(min(wait_s, TICK_S))
                    if wait_s > 2 * TICK_S:
                        yield Idle()
                # A reader that paused may catch up one second, not race through all it missed.
                played = min(played, part.end + self.speed)
                yield part
