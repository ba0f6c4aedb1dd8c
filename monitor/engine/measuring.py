"""The costly step: from one record to what tracking and detection need. It depends on no other record."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...analysis.modal.identification import check_band, check_method, identify
from ...analysis.modal.modes import Identification, Poles
from ...analysis.spectra.fourier import welch
from ...analysis.spectra.health import Vitals, vitals
from ...analysis.spectra.prepare import MIN_SAMPLES
from ...daq import Record
from ...daq.impair import chosen_or_all
from ..settings.model import Watched

SPECTRUM_BINS = 2048
_MOST_SEGMENTS = 40


@dataclass(frozen=True, eq=False)
class Summary:
    """`density` is the channels' mean spectrum, evenly from 0 to half the rate."""

    start: float
    end: float
    rate_hz: float
    method: str
    channels: list[str]
    found: Identification
    vitals: list[Vitals]
    density: NDArray[np.float64]
    temperature_c: float
    load_n: float
    slow: list[str]


def method_for(watched: Watched, channels: int) -> str:
    """One channel has no shapes for SSI to tell modes apart by, so the faster fit does as well."""
    return check_method(watched.method or ("fit" if channels == 1 else "ssi"))


def summarize(record: Record, structures: tuple[Watched, ...]) -> list[Summary]:
    return [_summarize(record, each) for each in structures]


def _summarize(record: Record, watched: Watched) -> Summary:
    columns = chosen_or_all(watched.channels, record.channels)
    samples = record.samples[:, columns] if watched.channels else record.samples
    method = method_for(watched, len(columns))
    check_band(watched.band_hz, record.rate_hz)
    if len(samples) < MIN_SAMPLES:
        samples = np.full((MIN_SAMPLES, len(columns)), np.nan)
    size = min(2 * SPECTRUM_BINS, len(samples) // 4)
    density = welch(samples, record.rate_hz, size / record.rate_hz, _MOST_SEGMENTS)[1]
    averages = min(_MOST_SEGMENTS, 1.8 * len(samples) / size)
    health = [vitals(column, each, averages) for column, each in zip(samples.T, density.T, strict=True)]
    if method == "paper-fit":
        density = welch(samples, record.rate_hz)[1]
    broken = [each.stuck or each.clipped for each in health]
    found = Identification((), (), Poles.join([]))
    if not all(broken):
        usable = np.where(broken, 0, samples) if any(broken) else samples
        found = identify(usable, record.rate_hz, method=method, band_hz=watched.band_hz)
    slow = {name.casefold(): value for name, value in record.slow.items()}
    return Summary(
        record.start,
        record.end,
        record.rate_hz,
        method,
        [record.channels[i].name for i in columns],
        found,
        health,
        density.mean(axis=1),
        slow.get(watched.temperature.casefold(), np.nan),
        slow.get(watched.load.casefold(), np.nan),
        list(record.slow),
    )
