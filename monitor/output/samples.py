"""The latest samples, passed through the run's database, and only while a window is looking."""

import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...daq import Block
from ..store.store import Store

VIEWER = "viewer"
MOST_VALUES = 2**17
_VIEWER_S = 5.0


class Publisher:
    def __init__(self, store: Store) -> None:
        self._store, self._blocks = store, []

    def add(self, block: Block) -> None:
        if self._blocks and not block.follows(self._blocks[-1]):
            self._blocks.clear()
        self._blocks.append(block)
        while sum(each.samples.size for each in self._blocks[1:]) > MOST_VALUES:
            del self._blocks[0]

    def publish(self) -> None:
        blocks, self._blocks, viewer = self._blocks, [], self._store.folder / VIEWER
        if not blocks or not viewer.exists() or abs(time.time() - viewer.stat().st_mtime) > _VIEWER_S:
            return
        last, most = blocks[-1], MOST_VALUES // len(blocks[-1].channels)
        samples = np.concatenate([block.samples[-most:] for block in blocks])[-most:].astype("<f4")
        first = len(last.samples) - len(samples)
        start = last.start + first / last.rate_hz
        self._store.publish(replace(last, samples=samples, start=start, first_sample=last.first_sample + first))


def look(folder: Path) -> None:
    """Tells the writer that a window is open. Call it every second or so."""
    with suppress(OSError):
        (folder / VIEWER).touch()
