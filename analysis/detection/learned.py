"""One way to drive every detector."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from ..arrays import Floats
from .series import MIN_BASELINE, Assessment, Series

_SILENCE = 10  # times a detector's memory


class Learned:
    """A detector that is fitted to a baseline, and then given the records in order.

    One without an `assess` method sees complete rows only, and one row at a time.
    """

    def __init__(self, detector: Any, baseline: Series) -> None:
        known = np.isfinite(baseline.frequencies_hz)
        self.detector, self._recent = detector, baseline[:0]
        self.reference_hz = np.nansum(baseline.frequencies_hz, axis=0) / np.maximum(known.sum(axis=0), 1)
        if not hasattr(detector, "assess"):
            baseline = baseline[known.all(axis=1)]
            if len(baseline) < MIN_BASELINE or not known.size:
                raise ValueError(
                    f"The baseline has {len(baseline)} records with every mode. Give it at least {MIN_BASELINE}."
                )
        _call(detector.fit, baseline)

    @property
    def persistence(self) -> tuple[int, int]:
        """How many records in a row raise an alarm, and how many clear it."""
        return getattr(self.detector, "persistence", (3, 12))

    @property
    def clearing_share(self) -> float:
        """The share of the threshold that a score must stay under for an alarm to clear."""
        return getattr(self.detector, "clearing_share", 1.0)

    def smallest_change_hz(self) -> list[float]:
        return list(getattr(self.detector, "smallest_change_hz", list)())

    def recall(self, past: Series) -> None:
        """Takes note of records that have been judged, as far as later verdicts depend on them.

        A detector's `memory` counts the records that it can use, so those that lack something do not use it up.
        """
        if memory := getattr(self.detector, "memory", 0):
            recent = Series.join([self._recent, past])
            # A gauge that has been silent for long may yet return, but must not make every record cost more.
            counted = [each for each in recent.conditions.values() if np.isfinite(each[-_SILENCE * memory :]).any()]
            complete = np.all([np.isfinite(recent.frequencies_hz).any(axis=1), *map(np.isfinite, counted)], axis=0)
            first = np.flatnonzero(complete)[-memory] if complete.sum() >= memory else 0
            self._recent = recent[first:]

    def assess(self, series: Series) -> Assessment:
        """The next records. Their verdicts are the same however many are given at once."""
        if hasattr(self.detector, "assess"):
            verdict = self.detector.assess(Series.join([self._recent, series]), len(self._recent))
            self.recall(series)
            return verdict
        index, complete = np.full(len(series), np.nan), np.isfinite(series.frequencies_hz).all(axis=1)
        if complete.any():
            index[complete] = -_call(self.detector.score_samples, series[complete])
        threshold = -float(np.ravel(self.detector.offset_)[0])
        return Assessment.plain(index, threshold, series.frequencies_hz - self.reference_hz)


def _call(method: Callable[..., Any], series: Series) -> Floats:
    """Gives a method the frequencies, and whichever other columns it accepts as keywords.

    scikit-learn's own `**keywords` are for its nested estimators, and take none.
    """
    given, parameters = series.keywords(), inspect.signature(method).parameters
    takes_all = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    if not takes_all or method.__module__.startswith("sklearn."):
        given = {name: values for name, values in given.items() if name in parameters}
    return method(series.frequencies_hz, **given)
