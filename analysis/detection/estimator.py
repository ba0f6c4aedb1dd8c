"""What all our detectors share as scikit-learn outlier estimators."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from ..arrays import Floats


class Detector(OutlierMixin, BaseEstimator):
    """Rows are records and columns are frequencies. A lower `score_samples` is stranger, as in scikit-learn."""

    offset_: float
    persistence = (1, 1)  # records in a row that raise an alarm, and that clear it
    allows_nan = False

    @abstractmethod
    def _index(self, frequencies_hz: Floats, **conditions: Any) -> Floats:
        """The damage index, where higher is stranger."""

    def _checked(self, X: ArrayLike, reset: bool, least: int = 1) -> Floats:
        finite = "allow-nan" if self.allows_nan else True
        return validate_data(self, X, dtype=float, ensure_all_finite=finite, reset=reset, ensure_min_samples=least)

    def score_samples(self, X: ArrayLike, **conditions: Any) -> Floats:
        check_is_fitted(self)
        return -self._index(self._checked(X, reset=False), **conditions)

    def decision_function(self, X: ArrayLike, **conditions: Any) -> Floats:
        return self.score_samples(X, **conditions) - self.offset_

    def predict(self, X: ArrayLike, **conditions: Any) -> NDArray[np.int64]:
        return np.where(self.decision_function(X, **conditions) < 0, -1, 1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.allows_nan
        return tags
