"""Deleting old samples, where the user has asked for it."""

from contextlib import suppress

from ...daq.model import DAY_S
from ...daq.recording import SEGMENT_S, Recording
from ..store.store import Store

AROUND_ALARMS_S = DAY_S


def prune(store: Store, recording: Recording, keep_s: float, record_s: float) -> None:
    """Segments older than `keep_s` go, unless they hold part of a baseline or lie within a day of an alarm."""
    kept = []
    for name in store.names(retired=True):
        kept += [(time, time + record_s) for time in store.times(name, "baseline").values()]
        for alarm in store.alarms(name):
            ends = [row.time for row in store.rows(name, alarm.last_record, alarm.last_record + 1)]
            kept.append((alarm.time - AROUND_ALARMS_S, max([alarm.time, *ends]) + record_s + AROUND_ALARMS_S))
    segments, oldest = recording.segments(), (store.until or 0.0) - keep_s
    for (start, path), (following, _) in zip(segments, segments[1:], strict=False):
        end = min(following, start + 2 * SEGMENT_S)
        if end < oldest and not any(first < end and start < last for first, last in kept):
            with suppress(OSError):
                path.unlink()
                path.parent.rmdir()
