"""Detectors by name, and one way to drive them all."""

import pkgutil
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats
from .series import MIN_BASELINE, Assessment, Series

DETECTORS = {
    "default": "modewatch.analysis.detection.detector:EnvironmentDetector",
    "msd": "modewatch.analysis.papers.rod_detector:MahalanobisDetector",
    "pca": "modewatch.analysis.papers.bridge_detectors:PCADetector",
    "kpca": "modewatch.analysis.papers.bridge_detectors:KernelPCADetector",
    "gmm": "modewatch.analysis.papers.bridge_detectors:MixtureDetector",
    "occnn": "modewatch.analysis.occnn:OCCNN",
    "occnn2": "modewatch.analysis.occnn:OCCNN2",
}


def make_detector(name: str) -> Any:
    """A new detector, by one of our names or as `module:Class` for any scikit-learn outlier estimator."""
    if ":" not in name and name.lower() not in DETECTORS:
        raise ValueError(f"There is no detector {name!r}. Choose from {', '.join(DETECTORS)}, or give module:Class.")
    try:
        kind = pkgutil.resolve_name(DETECTORS.get(name.lower(), name))
        if isinstance(kind, type) and all(hasattr(kind, method) for method in ("fit", "score_samples")):
            return kind()
    except (ImportError, AttributeError, TypeError) as error:
        raise ValueError(f"The detector {name!r} cannot be loaded: {error}.") from error
    raise ValueError(f"{name!r} is no detector. Name a scikit-learn outlier estimator that has score_samples.")


@dataclass(frozen=True, eq=False)
class Learned:
    """A fitted detector. One without an `assess` method sees complete rows only, and one row at a time."""

    detector: Any
    reference_hz: Floats

    @classmethod
    def fit(cls, detector: Any, baseline: Series) -> "Learned":
        known = np.isfinite(baseline.frequencies_hz)
        if hasattr(detector, "assess"):
            conditions = {name: values for name, values in vars(baseline).items() if name != "frequencies_hz"}
            detector.fit(baseline.frequencies_hz, **conditions)
        elif (complete := int(known.all(axis=1).sum())) < MIN_BASELINE or not known.size:
            raise ValueError(f"The baseline has {complete} records with every mode. Give it at least {MIN_BASELINE}.")
        else:
            detector.fit(baseline.frequencies_hz[known.all(axis=1)])
        return cls(detector, np.nansum(baseline.frequencies_hz, axis=0) / np.maximum(known.sum(axis=0), 1))

    @property
    def memory(self) -> int:
        """How many earlier rows a verdict needs."""
        return getattr(self.detector, "memory", 0)

    @property
    def patience(self) -> tuple[int, int]:
        """How many records in a row raise an alarm, and how many clear it."""
        return getattr(self.detector, "patience", (3, 12))

    @property
    def clearing_share(self) -> float:
        """The share of the threshold that a score must stay under for an alarm to clear."""
        return getattr(self.detector, "clearing_share", 1.0)

    def smallest_change_hz(self) -> list[float]:
        return list(getattr(self.detector, "smallest_change_hz", list)())

    def assess(self, series: Series, first: int = 0) -> Assessment:
        if hasattr(self.detector, "assess"):
            return self.detector.assess(series, first)
        rows = series.frequencies_hz[first:]
        index, complete = np.full(len(rows), np.nan), np.isfinite(rows).all(axis=1)
        if complete.any():
            index[complete] = -self.detector.score_samples(rows[complete])
        return Assessment.plain(index, -float(np.ravel(self.detector.offset_)[0]), rows - self.reference_hz)
