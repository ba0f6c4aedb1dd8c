"""The default detector."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats
from .environment import Line, Range
from .estimator import Detector
from .evidence import WINDOWS, Check, Finding, Inputs
from .gauges import Gauge
from .series import MIN_BASELINE, Assessment, Series, trailing_mean

_LAGS = (2, 4, 24)
_LINGERING = 96
_ROWS_PER_LAG = 40
_UNMEASURED_SLACK = 16.0
_FAMILIAR_SPREADS = 1.5
_LOAD_CELL_DRIFT = 0.002  # of the load
_QUOTED = 0.7  # of the threshold, for a finding to be named in an alarm


class EnvironmentDetector(Detector):
    """Looks for changes that the environment cannot explain, in rows of frequencies in time order.

    Three things are checked: the *pattern* of the frequencies given their common level and the temperature,
    that *level* given load and temperature, and the *load* given temperature. Each falls back on fewer
    conditions where a row lacks some. Methods take the conditions as keywords: see `Series.of`.
    """

    memory = WINDOWS[-1] + _LINGERING
    persistence = (2, 24)
    clearing_share = 0.65
    allows_nan = True

    def __init__(self, *, min_baseline: int = MIN_BASELINE) -> None:
        self.min_baseline = min_baseline

    def fit(self, X: ArrayLike, y: None = None, **conditions: ArrayLike | None) -> Self:
        series = Series.of(self._checked(X, reset=True), **conditions)
        counts = np.isfinite(series.frequencies_hz).sum(axis=0)
        usable = int(np.isfinite(series.frequencies_hz).any(axis=1).sum())
        self.modes_ = counts >= max(0.4 * usable, self.min_baseline / 2)
        if usable < self.min_baseline or not self.modes_.any():
            raise ValueError(
                f"The baseline has {usable} usable records (n_samples={len(series)}). "
                f"Give it at least {self.min_baseline} that show the same modes."
            )
        self.reference_hz_ = np.nanmedian(np.abs(series.frequencies_hz[:, self.modes_]), axis=0) + 1e-12
        # Frequencies that were read off a grid are spread over its step again, and trusted no further than it.
        steps = [np.diff(np.unique(each[np.isfinite(each)])) for each in series.frequencies_hz.T]
        steps_hz = np.array(
            [
                each.min() if len(each) else 1e-3 * hz
                for each, hz in zip(steps, np.fmax.reduce(series.frequencies_hz), strict=True)
            ]
        )
        dither = np.random.default_rng(0).uniform(-0.5, 0.5, series.frequencies_hz.shape) * np.nan_to_num(steps_hz)
        self.gauges_ = {name: Gauge.fit(name, getattr(series, name)) for name in ("temperature_c", "load_n")}
        series = self._believed(replace(series, frequencies_hz=series.frequencies_hz + dither))
        rounding = np.abs(steps_hz[self.modes_]) / self.reference_hz_ / 2
        values, variance = self._stiffness(series)
        self.usual_variance_ = np.array([np.median(v[v > 0]) if v.any() else 0.0 for v in variance.T])
        self.interval_s_ = float(np.median(np.diff(series.time)))
        self.lags_ = _LAGS[: usable // _ROWS_PER_LAG]
        self.line_ = Line.fit(values)
        self.measured_ = [
            name for name in ("temperature_c", "load_n") if _varies(getattr(series, name), 0.7 * len(series))
        ]
        self.ranges_ = {name: Range.of(each) for name, each in self._quantities(series, values).items()}
        self.checks_: dict[tuple[str, ...], Check] = {}
        for key, inputs in self._inputs(series)[0].items():
            if len(inputs.usable()[0]) >= self.min_baseline / 2:
                free = self.line_.direction if key[0] == "pattern" else None
                least = {
                    "pattern": rounding,
                    "level": rounding.mean(),
                    "load": _LOAD_CELL_DRIFT * abs(np.nanmean(inputs.targets)),
                }[key[0]]
                self.checks_[key] = Check.fit(inputs, free, _UNMEASURED_SLACK if len(key) == 1 else 0.0, least)
        self.offset_ = -1.0
        return self

    def assess(self, series: Series, first: int = 0) -> Assessment:
        """Judges the rows from `first` on. A row's result depends on at most `memory` rows before it."""
        inputs, distance = self._inputs(series := self._believed(series))
        count = len(series) - first
        findings: dict[str, Finding] = {}
        for key, check in self.checks_.items():
            best = findings.get(key[0])
            if best is None:
                findings[key[0]] = check(inputs[key], first)
            elif (lacking := np.isnan(best.index)).any():
                for ours, theirs in zip(vars(best).values(), vars(check(inputs[key], first)).values(), strict=True):
                    ours[lacking] = theirs[lacking]
        if "load" in findings:  # a load that falls while the frequencies do not is the load cell's fault
            key = next(key for key in self.checks_ if key[0] == "level" and "load_n" not in key)
            claimed, felt = findings["load"].index, self.checks_[key](inputs[key], first).index
            claimed[felt < np.minimum(claimed / 3, 1)] = 0
        seen = np.isfinite(findings["level"].index)
        shift_hz = np.full((count, len(self.modes_)), np.nan)
        shift_hz[:, self.modes_] = self._shifts(series[first:], findings) * self.reference_hz_
        load = findings.get("load")
        naive = np.fmax.reduce([each.naive for each in findings.values()])
        return Assessment(
            np.where(seen, np.fmax.reduce([each.index for each in findings.values()]), np.nan),
            1.0,
            (distance[first:] > _FAMILIAR_SPREADS) | (naive > 1),
            shift_hz,
            np.where(load.index > _QUOTED, load.shift[:, 0], np.nan) if load else np.full(count, np.nan),
        )

    def _shifts(self, series: Series, findings: dict[str, Finding]) -> Floats:
        """Each mode's relative change from what was expected, for the alarm to quote."""
        level, line, values = findings["level"], self.line_, self._stiffness(series)[0]
        plain = values - line.centre - (line.level(values)[:, None] - level.shift) * line.direction
        if "pattern" not in findings:
            return plain
        # A pattern fixes the shifts only up to a common one. A measured load settles that. Otherwise, since
        # damage softens, take the one that leaves no mode higher.
        shift, least = (
            np.nan_to_num(findings["pattern"].shift),
            self.smallest_change_hz()[self.modes_] / self.reference_hz_,
        )
        rise = ((shift - least / 2) / np.where(line.direction > 0.05, line.direction, np.inf)).max(axis=1).clip(0)
        loaded = ("load_n" in self.measured_) & np.isfinite(series.load_n)
        common = np.where(loaded, level.shift[:, 0], -rise * ((shift + least).min(axis=1) < 0))
        return np.where((level.index > _QUOTED)[:, None], plain, shift + np.outer(common, line.direction))

    def smallest_change_hz(self) -> Floats:
        """For each mode, the least lasting change of it alone that raises an alarm in familiar conditions."""
        (name, *_), check = next(iter(self.checks_.items()))
        smallest = np.full(len(self.modes_), np.nan)
        smallest[self.modes_] = (
            check.smallest_shift() * self.reference_hz_ / (1 if name == "pattern" else abs(self.line_.direction))
        )
        return smallest

    def _index(self, frequencies_hz: Floats, **conditions: Any) -> Floats:
        return self.assess(Series.of(frequencies_hz, **conditions)).score

    def _believed(self, series: Series) -> Series:
        return replace(
            series, conditions={name: each.believed(series.condition(name)) for name, each in self.gauges_.items()}
        )

    def _stiffness(self, series: Series) -> tuple[Floats, Floats]:
        """Half the relative change of each squared frequency, which is linear in load, and its variance."""
        ratio = series.frequencies_hz[:, self.modes_] / self.reference_hz_
        return (ratio**2 - 1) / 2, np.nan_to_num(series.std_hz[:, self.modes_] / self.reference_hz_) ** 2

    def _quantities(self, series: Series, values: Floats) -> dict[str, Floats]:
        measured = {name: getattr(series, name)[:, None] for name in self.measured_}
        return {"modes": values, "level": self.line_.level(values)[:, None]} | measured

    def _inputs(self, series: Series) -> tuple[dict[tuple[str, ...], Inputs], Floats]:
        """Inputs by (target, *conditions), the best informed first, and how unusual each row's conditions are."""
        values, variance = self._stiffness(series)
        known = self._quantities(series, values)
        distance = {name: self.ranges_[name].beyond(each) for name, each in known.items()}
        # Frost stiffens modes unevenly, so a mode higher than ever is a sign of strange weather, not of damage.
        # Its effect also lingers after the thaw.
        frost = np.concatenate([np.zeros(_LINGERING), self.ranges_["modes"].above(values)])
        del distance["modes"]
        unusual = np.max(list(distance.values()), axis=0)
        distance["level"] = np.maximum(distance["level"], 2 * trailing_mean(frost, _LINGERING)[_LINGERING:])
        columns = dict(known)
        if (air := known.get("temperature_c")) is not None:
            columns["temperature_c"] = np.hstack([air, *(trailing_mean(air, lag) - air for lag in self.lags_)])
        seen = np.isfinite(known["level"][:, 0])
        stretch = np.zeros(len(series), np.int64)
        stretch[seen] = np.cumsum(np.diff(series.time[seen], prepend=series.time[seen][:1]) > 24 * self.interval_s_)
        extra = (variance - self.usual_variance_).clip(0)
        targets = {"pattern": values, "level": known["level"], "load": known.get("load_n")}
        keys = [
            ("pattern", "level", "temperature_c"),
            ("pattern", "level"),
            ("level", "load_n", "temperature_c"),
            ("level", "temperature_c"),
            ("level",),
            ("load", "temperature_c"),
            ("load",),
        ]
        inputs = {}
        for name, *given in keys:
            target = targets[name]
            if target is None or not set(given) <= set(columns) or name == "pattern" and values.shape[1] < 2:
                continue
            inputs[name, *given] = Inputs(
                target,
                extra if name == "pattern" else np.zeros(target.shape),
                np.hstack([values[:, :0], *(columns[each] for each in given)]),
                np.max([np.zeros(len(series)), *(distance[each] for each in given)], axis=0),
                stretch,
            )
        return inputs, unusual


def _varies(values: Floats, rows: float) -> bool:
    known = values[np.isfinite(values)]
    return len(known) >= rows and bool(np.ptp(known) > 0)
