"""What the environment does to a healthy structure, as learned from its baseline."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..arrays import Floats
from .series import scaled_mad

TINY = 1e-9
_ROWS_PER_KNOT = 200
_FOLDS, _STRETCHES = 4, 12


@dataclass(frozen=True, eq=False)
class Range:
    """The values that some quantities took in the baseline, a column each."""

    low: Floats
    high: Floats
    spread: Floats

    @classmethod
    def of(cls, values: Floats) -> Self:
        low, high = np.nanquantile(values, [0.01, 0.99], axis=0)
        return cls(low, high, np.maximum(scaled_mad(values), (high - low) / 16) + TINY)

    def above(self, values: Floats) -> Floats:
        """How many spreads each row reaches above the range."""
        return np.nan_to_num((values - self.high) / self.spread).max(axis=1, initial=0)

    def beyond(self, values: Floats) -> Floats:
        """How many spreads each row reaches out of the range, on either side."""
        below = np.nan_to_num((self.low - values) / self.spread).max(axis=1, initial=0)
        return np.maximum(below, self.above(values))


@dataclass(frozen=True, eq=False)
class Line:
    """The line along which the environment moves all modes together. A place on it is a record's *level*."""

    centre: Floats
    direction: Floats
    noise: Floats

    @classmethod
    def fit(cls, values: Floats) -> Self:
        centre, spread = np.nanmedian(values, axis=0), scaled_mad(values) + TINY
        scaled = np.nan_to_num(((values - centre) / spread).clip(-3, 3))
        # Only what lasts from one record to the next is environment; with none, all modes move alike.
        lasting = scaled[1:].T @ scaled[:-1] / len(scaled)
        strengths, vectors = np.linalg.eigh(lasting + lasting.T)
        clear = strengths[-1] > 6 * np.sqrt(len(centre) / len(scaled))
        direction = vectors[:, -1] * spread if clear else np.ones(len(centre))
        direction = direction / np.abs(direction).max() * (np.sign(direction.sum()) or 1)
        line = cls(centre, direction, spread)
        for _ in range(3):
            level = np.nan_to_num(line.level(values))
            if clear:
                centre, direction = robust_solve(np.column_stack([np.ones(len(level)), level]), values)
            noise = scaled_mad(values - centre - np.outer(level, direction))
            line = cls(centre, direction, np.maximum(noise, np.median(noise) / 2) + TINY)
        return line

    def level(self, values: Floats) -> Floats:
        """Each row's level, from whatever modes it has. A mode that disagrees with the rest counts little."""
        offsets = np.nan_to_num(values - self.centre)
        base = weights = np.isfinite(values) / self.noise**2
        level = np.zeros(len(values))
        for _ in range(6):
            level = (weights * offsets) @ self.direction / (weights @ self.direction**2 + 1e-300)
            weights = base / np.maximum(1, np.abs(offsets - np.outer(level, self.direction)) / (3 * self.noise))
        return np.where(base.any(axis=1), level, np.nan)


def robust_solve(design: Floats, targets: Floats) -> Floats:
    """Least squares for each column of `targets`, leaving out NaN and giving outliers little weight."""
    known, values = np.isfinite(targets), np.nan_to_num(targets)
    weights = known * 1.0
    ridge = np.diag(1e-6 * (design**2).sum(axis=0) * (np.arange(design.shape[1]) > 0) + 1e-30)
    solution = np.zeros((design.shape[1], targets.shape[1]))
    for _ in range(5):
        for j, weight in enumerate(weights.T):
            solution[:, j] = np.linalg.solve((design.T * weight) @ design + ridge, design.T @ (weight * values[:, j]))
        misses = np.abs(values - design @ solution)
        scale = np.array([np.median(m[k]) if k.any() else 1.0 for m, k in zip(misses.T, known.T, strict=True)])
        weights = known / (1 + (misses / (5 * scale + TINY)) ** 2)
    return solution


@dataclass(frozen=True, eq=False)
class Curve:
    """Targets as a function of conditions: a broken line in the first condition, straight in the others."""

    middle: Floats
    knots: Floats
    coefficients: Floats
    uncertainty: Floats

    @classmethod
    def fit(cls, conditions: Floats, targets: Floats) -> tuple[Self, Floats]:
        """The curve, and each row's residual from a curve that never saw the stretch around that row."""
        count = min(4, len(targets) // _ROWS_PER_KNOT) if conditions.shape[1] else 0
        middle = np.median(conditions, axis=0)
        knots = (
            np.unique(np.quantile(conditions[:, 0], np.arange(1, count + 1) / (count + 1))) if count else np.zeros(0)
        )
        design = _design(conditions, middle, knots)
        fold = np.arange(len(design)) * _STRETCHES // len(design) % _FOLDS
        residuals = np.empty(targets.shape)
        for held in (fold == k for k in range(_FOLDS)):
            residuals[held] = targets[held] - design[held] @ robust_solve(design[~held], targets[~held])
        gram = design.T @ design
        uncertainty = np.linalg.inv(gram + np.diag(1e-6 * np.diag(gram) + 1e-12))
        return cls(middle, knots, robust_solve(design, targets), uncertainty), residuals

    def __call__(self, conditions: Floats) -> tuple[Floats, Floats]:
        """Expected targets, and each row's leverage: the variance of that, in units of one record's."""
        design = _design(conditions, self.middle, self.knots)
        return design @ self.coefficients, ((design @ self.uncertainty) * design).sum(axis=1)


def _design(conditions: Floats, middle: Floats, knots: Floats) -> Floats:
    bends = np.maximum(conditions[:, :1] - knots, 0) if len(knots) else conditions[:, :0]
    return np.column_stack([np.ones(len(conditions)), conditions - middle, bends])
