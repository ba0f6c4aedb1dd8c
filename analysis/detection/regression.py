"""What the measured environment explains of each channel, and how sure that is."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..arrays import Floats
from .covariance import masked_inverse, patterns_in

_RIDGE = 0.5  # records' worth of belief that a regressor does nothing
_STUDENT = 5.0  # degrees of freedom of a record's scatter
_ROUNDS = 8


@dataclass(frozen=True, eq=False)
class Regression:
    """`coefficients` are regressors × channels, and `doubt` their covariance for residuals of unit variance.

    `covariance` is that of an ordinary record's residuals.
    """

    centre: Floats
    spread: Floats
    coefficients: Floats
    doubt: Floats
    covariance: Floats

    @classmethod
    def fit(cls, regressors: Floats, values: Floats, weights: Floats) -> Self:
        """By expectation-maximization, which fills in missing values and weighs far records down."""
        centre, spread = regressors.mean(axis=0), regressors.std(axis=0) + 1e-9
        design, known = _design(regressors, centre, spread), np.isfinite(values)
        filled, robust = np.where(known, values, np.nanmedian(values, axis=0)), np.ones(len(values))
        (patterns, pattern_of), unsure = patterns_in(known), np.zeros((values.shape[1],) * 2)
        ridge = np.diag([1e-9] + [_RIDGE] * regressors.shape[1])
        for _ in range(_ROUNDS):
            weighted = design * (weights * robust)[:, None]
            doubt = np.linalg.inv(weighted.T @ design + ridge)
            coefficients = doubt @ weighted.T @ filled
            residuals = filled - (expected := design @ coefficients)
            covariance = (residuals.T * weights * robust) @ residuals / weights.sum() + unsure
            covariance += np.diag(1e-6 * np.diag(covariance) + 1e-24)
            precisions = masked_inverse(covariance, patterns)
            pulls = np.einsum("nij,nj->ni", precisions[pattern_of], residuals * known)
            filled = expected + pulls @ covariance
            robust = (_STUDENT + known.sum(axis=1)) / (_STUDENT + (pulls * residuals).sum(axis=1))
            unsure = (
                covariance
                - covariance @ np.tensordot(np.bincount(pattern_of) / len(values), precisions, 1) @ covariance
            )
        return cls(centre, spread, coefficients, doubt, covariance)  # pyright: ignore[reportPossiblyUnboundVariable]

    def design(self, regressors: Floats) -> Floats:
        return _design(regressors, self.centre, self.spread)


def _design(regressors: Floats, centre: Floats, spread: Floats) -> Floats:
    return np.hstack([np.ones((len(regressors), 1)), (regressors - centre) / spread])
