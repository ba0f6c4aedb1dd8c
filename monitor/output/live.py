"""The latest samples, passed through the run's database, and only while a window is looking."""

import json
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np

from ...daq import Block, Channel
from ..store.store import Store

VIEWER = "viewer"
MOST_VALUES = 2**17
_ROWS_KEPT, _VIEWER_S = 16, 5.0


class Publisher:
    def __init__(self, store: Store) -> None:
        self._store, self._blocks = store, []

    def add(self, block: Block) -> None:
        if self._blocks and block.first_sample != self._blocks[-1].first_sample + len(self._blocks[-1].samples):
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
        about = {
            "rate_hz": last.rate_hz,
            "start": last.end - len(samples) / last.rate_hz,
            "first_sample": last.first_sample + len(last.samples) - len(samples),
            "channels": list(map(asdict, last.channels)),
            "slow": dict(last.slow),
        }
        with self._store.transaction():
            self._store.insert("live", None, json.dumps(about), samples.tobytes())
            self._store.query("DELETE FROM live WHERE id <= (SELECT max(id) FROM live) - ?", _ROWS_KEPT)


def look(folder: Path) -> None:
    """Tells the writer that a window is open. Call it every second or so."""
    with suppress(OSError):
        (folder / VIEWER).touch()


def latest(store: Store, after: int) -> tuple[int, list[Block]]:
    """The blocks published since the one numbered `after`, and the last one's number."""
    rows, blocks = store.query("SELECT * FROM live WHERE id > ? ORDER BY id", after), []
    for _, text, data in rows:
        about = json.loads(text)
        channels = tuple(Channel(**each) for each in about.pop("channels"))
        blocks.append(Block(np.frombuffer(data, "<f4").reshape(-1, len(channels)), channels=channels, **about))
    return rows[-1][0] if rows else after, blocks
