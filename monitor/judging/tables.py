"""Judging a table of frequencies."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...analysis.detection.learned import Learned, make_detector
from ...analysis.detection.series import Series, scaled_mad
from ...daq.files.errors import about
from ...daq.files.table import Table
from ...daq.model import seconds
from ..output.results import Results
from .alarms import State
from .rules import Referee

MAX_MODES = 64
_ROWS_AT_ONCE = 20_000


def read_series(
    path: Path, columns: Sequence[str] = (), temperature: str | None = None, timezone: str = "UTC"
) -> tuple[Series, dict[str, list[str]]]:
    """The table, and the names of the columns that were taken. A `temperature` of `none` leaves it out."""
    table = Table.read(path, timezone)
    with about(path):
        air = (
            []
            if (temperature or "").lower() == "none"
            else [table.find(temperature)]
            if temperature
            else table.having("temperature")[:1]
        )
        modes = [table.find(name) for name in columns] or [each for each in table.having("signal") if each not in air]
        named = [each for each in modes if table.layout.labels[each].is_frequency]
        modes = modes if columns else named or [each for each in modes if _is_steady(table.values(each))]
        load = [each for each in table.having("load")[:1] if each not in modes]
        if not 0 < len(modes) <= MAX_MODES:
            raise ValueError(f"It has {len(modes)} columns of frequencies. Name from 1 to {MAX_MODES} with --columns.")
        frequencies = np.column_stack([table.values(each) for each in modes])
        # Programs write 0, -1 or -999 for a mode they missed, but not for most of a column.
        if (odd := (frequencies <= 0).mean(axis=0) > 0.4).any():
            raise ValueError(
                f"Column {table.names(modes)[odd.argmax()]!r} holds no frequencies. Name those that do with --columns."
            )
        if not (np.fmax.reduce(frequencies) > np.fmin.reduce(frequencies)).any():
            raise ValueError("Its frequencies never change, so they cannot be measurements. Check the columns.")
        times = table.times()
        if times is not None:
            known = np.flatnonzero(np.isfinite(times))
            if (back := np.diff(times[known]) < -3600 * (times[known[-1]] > times[known[0]])).any():
                raise ValueError(f"Its times run backwards at row {known[back.argmax() + 1]}. Sort it, oldest first.")
            times = np.interp(np.arange(len(times)), known, times[known])
        degrees, newtons = (table.values(each[0]) if each else None for each in (air, load))
    others = [
        each for each in range(len(table.layout.labels)) if each not in (*modes, *air, *load, *table.having("time"))
    ]
    series = Series.of(np.where(frequencies > 0, frequencies, np.nan), None, degrees, newtons, times)
    return series, {
        "frequencies": table.names(modes),
        "temperature": table.names(air),
        "load": table.names(load),
        "left out": table.names(others),
    }


def _is_steady(values: np.ndarray) -> bool:
    """A natural frequency stays within some per cent, unlike humidity, wind and the like."""
    return bool(scaled_mad(values) < 0.08 * abs(np.nanmedian(values)))


def detect(series: Series, baseline: int | str, detector: str = "default", cleansed: bool = False) -> Results:
    """Learns from the first rows (a count or a duration) and judges the rest, as a run would.

    `cleansed` first drops outliers as the tie-rod paper does, which looks ahead.
    """
    count = (
        baseline if isinstance(baseline, int) else int(np.sum(series.time - series.time[0] < seconds(baseline) - 1e-3))
    )
    if count > len(series):
        raise ValueError(f"The baseline of {count} rows is longer than the table's {len(series)}. Shorten it.")
    if cleansed:
        from ...analysis.papers.rod_detector import cleanse

        series = cleanse(series, count)
    learned, referee = Learned.fit(make_detector(detector), series[:count]), Referee()
    followed = np.flatnonzero(np.isfinite(series.frequencies_hz[:count]).mean(axis=0) > 0.1).tolist()
    states: list[State] = []
    scores, thresholds = np.full((2, len(series)), np.nan)
    verdict = None
    for row, (time, frequencies) in enumerate(zip(series.time.tolist(), series.frequencies_hz.tolist(), strict=True)):
        referee.roll_call((row, time), {key: frequencies[key] for key in followed}, row < count)
        offset = (row - count) % _ROWS_AT_ONCE
        if row >= count and offset == 0:
            first = max(0, row - learned.memory)
            verdict = learned.assess(series[first : row + _ROWS_AT_ONCE], row - first)
            scores[row : row + _ROWS_AT_ONCE], thresholds[row:] = verdict.score, verdict.threshold
        states.append(referee.judge((row, time), verdict, offset, learned) if verdict else "baseline")
        referee.alarms.extend(row)
    alarms = sorted([*referee.alarms.cleared, *referee.alarms.up], key=lambda alarm: alarm.number)
    uses = np.where(np.arange(len(series)) < count, "baseline", "")
    return Results(
        series, states, scores, thresholds, uses, alarms, {"smallest_change_hz": learned.smallest_change_hz()}
    )
