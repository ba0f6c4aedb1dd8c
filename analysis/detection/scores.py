"""How well a detector did, when the onset of damage is known."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from sklearn import metrics

from ..arrays import Floats


@dataclass(frozen=True)
class Scores:
    """Damage is the positive class. `false_alarms` counts episodes, and `delay_records` runs from the onset."""

    true_positives: int
    false_negatives: int
    false_positives: int
    true_negatives: int
    accuracy: float
    precision: float
    recall: float
    f1: float
    roc_area: float
    false_alarms: int
    delay_records: int | None


def roc(index: ArrayLike, damaged: ArrayLike) -> tuple[Floats, Floats]:
    """False and true positive rates over all thresholds. Records with no index are left out."""
    known = np.isfinite(index)
    return metrics.roc_curve(np.asarray(damaged)[known], np.asarray(index)[known])[:2]


def score(alarmed: ArrayLike, index: ArrayLike, damaged: ArrayLike) -> Scores:
    """Scores judged records in time order, given whether each was alarmed, its damage index and the truth."""
    alarmed, damaged = np.asarray(alarmed, bool), np.asarray(damaged, bool)
    healthy_right, false, missed, caught = np.bincount(2 * damaged + alarmed, minlength=4).tolist()
    both = len(set(damaged[np.isfinite(index)])) == 2

    def share(part: int, whole: int) -> float:
        return part / whole if whole else np.nan

    return Scores(
        caught,
        missed,
        false,
        healthy_right,
        share(caught + healthy_right, len(alarmed)),
        share(caught, caught + false),
        share(caught, caught + missed),
        share(2 * caught, 2 * caught + false + missed),
        float(metrics.auc(*roc(index, damaged))) if both else np.nan,
        int((np.diff((alarmed & ~damaged).astype(int), prepend=0) == 1).sum()),
        int(alarmed[damaged].argmax()) if caught else None,
    )
