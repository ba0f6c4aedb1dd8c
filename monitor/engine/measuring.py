"""The costly stage: from one record's samples to its measurements. It depends on no other record."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...analysis.method import check_band
from ...analysis.modal.modes import Identification, Poles
from ...analysis.registry import make_method
from ...analysis.spectra.faults import without_sentinels
from ...analysis.spectra.fourier import welch
from ...analysis.spectra.health import channel_health
from ...analysis.spectra.prepare import MIN_SAMPLES
from ...daq import Record
from ...daq.impair import chosen_or_all, present
from ..judging.measurement import Measurement
from ..settings.model import Watched
from ..settings.wiring import Wiring

SPECTRUM_BINS = 2048
_MOST_SEGMENTS = 40


@dataclass(frozen=True)
class Plan:
    """How to measure one structure. Until its settings have `worked`, a record that does not fit them is an error."""

    watched: Watched
    wiring: Wiring
    worked: bool


def measure(record: Record, plans: Sequence[Plan | None]) -> list[Measurement | None]:
    return [plan and _measure(record, plan) for plan in plans]


def _measure(record: Record, plan: Plan) -> Measurement:
    watched, wiring, rate_hz = plan.watched, plan.wiring, record.rate_hz
    columns = (present if plan.worked else chosen_or_all)(wiring.channels, record.channels)
    if not plan.worked:
        check_band(watched.band_hz, rate_hz)
    samples = record.samples[:, columns] if wiring.channels else record.samples
    if len(samples) < MIN_SAMPLES or not columns:
        samples = np.full((MIN_SAMPLES, max(1, len(columns))), np.nan)
    samples = without_sentinels(samples)
    method, size = make_method(watched.method, len(columns)), min(2 * SPECTRUM_BINS, len(samples) // 4)
    density = welch(samples, rate_hz, size / rate_hz, _MOST_SEGMENTS)[1]
    averages = min(_MOST_SEGMENTS, 1.8 * len(samples) / size)
    health = [channel_health(samples[:, i], density[:, i], averages) for i in range(len(columns))]
    broken = [each.stuck or each.clipped for each in health]
    found = Identification((), (), Poles.join([]))
    if not all(broken) and (watched.band_hz or [0])[0] < rate_hz / 2:
        found = method.identify(np.where(broken, 0, samples) if any(broken) else samples, rate_hz, watched.band_hz)
    return Measurement(
        record.start,
        record.end,
        rate_hz,
        tuple(record.channels[i] for i in columns),
        [str(each) for each in wiring.channels if not present((each,), record.channels)],
        found,
        health,
        method.spectrum(samples, rate_hz, density).mean(axis=1),
        wiring.conditions(record.slow),
        {name: channel for name, channel in wiring.named.items() if name in wiring.promised},
        list(record.slow),
    )
