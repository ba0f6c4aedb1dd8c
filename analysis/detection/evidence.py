"""Weighing residuals from a healthy structure's curve, over several lengths of time."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import linalg, special

from ..arrays import Floats
from .environment import TINY, Curve
from .series import scaled_mad, trailing_mean, trailing_sum

WINDOWS = (4, 8, 24, 96)
_STEP_AFTER, _STEP_BEFORE = 6, 24
_OWN_SHARE = 0.4
_ABSURD = 12  # typical residuals: a fall from higher than this is a wrong reading coming back
_AGREEING = 4
_ABSENT = 1e6
_CHANCE = 1e-7
_FEWER_TRIALS = (1, 1, 1, 24, 1)  # the longest mean changes so slowly that it gets far fewer tries
_FLOOR = 0.008
_MARGIN = 1.25
_DOUBT_ROWS = 260


@dataclass(frozen=True, eq=False)
class Inputs:
    """A row a record: targets, variance beyond their usual, conditions, and spreads beyond the baseline's."""

    targets: Floats
    extra_variance: Floats
    conditions: Floats
    distance: Floats
    stretch: NDArray[np.int64]

    def usable(self) -> tuple[NDArray[np.int64], Self]:
        rows = np.flatnonzero(np.isfinite(self.targets).any(axis=1) & np.isfinite(self.conditions).all(axis=1))
        return rows, type(self)(*(array[rows] for array in vars(self).values()))


@dataclass(frozen=True, eq=False)
class Finding:
    """`index` is 1 at the threshold, `naive` the same if nothing were doubted, `shift` what was measured."""

    index: Floats
    naive: Floats
    shift: Floats


@dataclass(frozen=True, eq=False)
class Check:
    """Tests whether targets still follow their curve. Everything is in units of `scale`, a typical residual.

    `total` is one record's covariance, and `lasting` the part of it that averaging does not remove. Movement
    along `free` is never evidence. `roughness` holds, by first condition, how much larger residuals are.
    """

    curve: Curve
    scale: Floats
    total: Floats
    lasting: Floats
    free: Floats
    roughness: tuple[Floats, Floats]
    limits: Floats
    rows: int
    falls_only: bool
    slack: float

    @classmethod
    def fit(cls, inputs: Inputs, free: Floats | None = None, slack: float = 0.0, least: Floats | float = 0.0) -> Self:
        """With no `free` direction the target is one number, and only a fall counts. `slack` adds doubt, and
        `least` is an error in the targets that no averaging removes.
        """
        inputs = inputs.usable()[1]
        curve, residuals = Curve.fit(inputs.conditions, inputs.targets)
        scale = scaled_mad(residuals) + TINY
        count, width = residuals.shape
        roughness = _roughness(inputs.conditions, residuals / scale)
        rough = _rough(roughness, inputs.conditions)
        total, filled = _covariance(residuals / scale / rough[:, None], inputs.extra_variance / scale**2)
        direction = np.zeros(width) if free is None else free / scale / np.linalg.norm(free / scale)
        along = 1e4 * np.outer(direction, direction)
        degrees = width - (free is not None)
        # A level or a load wanders for days, so its baseline holds far fewer independent values than rows.
        freedom = np.maximum(count / np.array([24 if free is None else 4] * len(WINDOWS) + [4]), 20)
        limits = theory = np.sqrt(degrees * special.fdtri(degrees, freedom, 1 - _CHANCE * np.array(_FEWER_TRIALS)))
        lasting = _lasting(total + along / 1e4, filled, scale, direction) + np.diag((least / scale) ** 2)
        check = cls(curve, scale, total, lasting, along, roughness, limits, count, free is None, slack)
        seen = check._distances(inputs, residuals, np.zeros(count), 0)[0]
        return replace(check, limits=np.maximum(theory, _MARGIN * seen.max(axis=0)))

    def __call__(self, inputs: Inputs, first: int) -> Finding:
        """A finding for each row from `first` on, NaN where the row lacks what this check needs."""
        count, width = inputs.targets.shape
        index, naive, shift = np.full(count, np.nan), np.full(count, np.nan), np.full((count, width), np.nan)
        rows, inputs = inputs.usable()
        skip = int(np.searchsorted(rows, first))
        if skip < len(rows):
            expected, leverage = self.curve(inputs.conditions)
            distances, plain, shifts = self._distances(inputs, inputs.targets - expected, leverage, skip)
            ratios = distances / self.limits
            index[rows[skip:]], naive[rows[skip:]] = ratios.max(axis=1), (plain / self.limits).max(axis=1)
            shift[rows[skip:]] = shifts[np.arange(len(ratios)), ratios.argmax(axis=1)] * self.scale
        return Finding(index[first:], naive[first:], shift[first:])

    def smallest_shift(self) -> Floats:
        """For each target, the least lasting shift of it alone that reaches the threshold."""
        spread = self.total * (1 / WINDOWS[-1] + 1 / self.rows) + self.lasting * (1 + self.slack) + self.free
        return self.limits[len(WINDOWS) - 1] * self.scale / np.sqrt(np.diag(np.linalg.inv(spread)))

    def _distances(
        self, inputs: Inputs, residuals: Floats, leverage: Floats, skip: int
    ) -> tuple[Floats, Floats, Floats]:
        """Mahalanobis distances (rows, windows and step), with doubt and without, and the mean residuals."""
        rough = _rough(self.roughness, inputs.conditions)[:, None, None] ** 2
        values = residuals / self.scale
        extra = np.where(np.isfinite(values), inputs.extra_variance / self.scale**2, _ABSENT)
        precision = np.linalg.inv(self.total * rough + self.free + extra[:, None] * np.eye(len(self.scale)))
        agreed = _agreed(values)
        pulls = _times(precision, _tamed(values, agreed, precision))
        # How far the curve may be off, in units of the lasting scatter.
        reach = inputs.distance * np.sqrt(min(1, _DOUBT_ROWS / self.rows))
        doubt = np.sqrt(rough * (1 + self.slack + reach[:, None, None] ** 2))

        def mean(window: int, ago: int = 0) -> tuple[Floats, Floats, Floats, Floats]:
            rows = np.maximum(np.arange(skip, len(values)) - ago, 0)
            spread = np.linalg.inv(trailing_sum(precision, window)[rows])
            share = 1 / np.minimum(rows + 1, window)[:, None, None]
            doubts, roughs, levers = (
                trailing_sum(each, window)[rows] * share for each in (doubt, rough, np.sqrt(leverage)[:, None, None])
            )
            known = spread + self.free + self.total * levers**2
            return (
                _times(spread, trailing_sum(pulls, window)[rows]),
                known,
                self.lasting * roughs,
                self.lasting * doubts**2,
            )

        cases = []
        for window in WINDOWS:
            shift, known, usual, doubted = mean(window)
            cases.append((shift, self._length(shift, known + doubted), self._length(shift, known + usual)))
        (after, known, usual, _), (before, earlier, former, _) = (mean(_STEP_AFTER), mean(_STEP_BEFORE, _STEP_AFTER))
        change = after - before
        if self.falls_only:
            change = np.minimum(after, np.where(agreed[skip:] < 0, agreed[skip:], after)) - before.clip(max=_ABSURD)
            # A jump of the conditions alone is no step.
            change = np.maximum(change, _step(inputs.targets)[skip:] / self.scale / _OWN_SHARE)
        moved = self.lasting * _step(reach[:, None, None])[skip:] ** 2
        step = self._length(change, known + earlier + (usual + former) / 2 + moved)
        back = np.maximum(np.arange(skip, len(values)) - _STEP_AFTER - _STEP_BEFORE, 0)
        step *= inputs.stretch[back] == inputs.stretch[skip:]
        cases.append((change, step, step))
        shifts, distances, plain = (np.stack(each, axis=1) for each in zip(*cases, strict=True))
        # A large, fresh change is still diluted in every mean, so quote what the last records agree on.
        fresh = agreed[skip:, None]
        return distances, plain, np.where(np.abs(fresh) > np.maximum(np.abs(shifts), 4), fresh, shifts)

    def _length(self, shift: Floats, covariance: Floats) -> Floats:
        length = np.sqrt((shift * np.linalg.solve(covariance, shift[..., None])[..., 0]).sum(axis=1).clip(0))
        return length * (shift[:, 0] < 0) if self.falls_only else length


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return (matrices @ vectors[..., None])[..., 0]


def _step(values: Floats) -> Floats:
    """The mean of the last few rows, less that of the rows before them."""
    before = trailing_mean(values, _STEP_BEFORE)[np.maximum(np.arange(len(values)) - _STEP_AFTER, 0)]
    return trailing_mean(values, _STEP_AFTER) - before


def _agreed(values: Floats) -> Floats:
    """The smallest of each column's last few values, if they all have one sign, and else 0."""
    agreed = np.zeros(values.shape)
    for column, out in zip(values.T, agreed.T, strict=True):
        known = np.isfinite(column)
        recent = sliding_window_view(np.concatenate([np.zeros(_AGREEING), column[known]]), _AGREEING)[1:]
        out[known] = recent.min(axis=1).clip(min=0) + recent.max(axis=1).clip(max=0)
    return agreed


def _tamed(values: Floats, agreed: Floats, precision: Floats) -> Floats:
    """Residuals with wrong fits pulled in: a far value counts only as far as the last few agree with it."""
    rest = np.nan_to_num(values) - agreed
    usual = values.shape[1] + 3 * np.sqrt(2 * values.shape[1]) + 4
    return agreed + rest / np.maximum(1, (rest * _times(precision, rest)).sum(axis=1) / usual)[:, None]


def _roughness(conditions: Floats, values: Floats) -> tuple[Floats, Floats]:
    """The size of residuals in ten ranges of the first condition, over their usual size, and at least 1."""
    if not conditions.shape[1] or len(values) < 300:
        return np.zeros(1), np.ones(1)
    sizes = np.nanmax(np.abs(values), axis=1)
    groups = np.array_split(np.argsort(conditions[:, 0]), 10)
    typical = np.array([np.quantile(sizes[rows], 0.75) for rows in groups])
    places = np.array([np.median(conditions[rows, 0]) for rows in groups])
    return places, np.maximum(typical / (np.median(typical) + TINY), 1)


def _rough(roughness: tuple[Floats, Floats], conditions: Floats) -> Floats:
    return np.interp(conditions[:, 0], *roughness) if conditions.shape[1] else np.ones(len(conditions))


def _covariance(values: Floats, extra: Floats) -> tuple[Floats, Floats]:
    """Covariance by expectation-maximization, and the rows with missing values and wrong fits filled in."""
    count, width = values.shape
    total, filled = np.eye(width), np.nan_to_num(values)
    absent = ~np.isfinite(values) | (np.abs(values) > 8) & (width > 1)
    for _ in range(6):
        precision = np.linalg.inv(total + np.where(absent, _ABSENT, extra)[:, None] * np.eye(width))
        pulls = _times(precision, np.nan_to_num(values.clip(-12, 12)) * ~absent)
        surprise = np.abs(pulls) / np.sqrt(np.diagonal(precision, axis1=1, axis2=2))
        wrong = (surprise > 5) & (surprise == surprise.max(axis=1, keepdims=True)) & (width > 1)
        filled, absent = pulls @ total * ~wrong.any(axis=1, keepdims=True), absent | wrong
        total = filled.T @ filled / count + total - total @ precision.mean(axis=0) @ total
        total += np.eye(width) * 1e-4
    return total + np.diag(np.diag(total)) * 2 * (width / count) ** 2, filled


def _lasting(total: Floats, filled: Floats, scale: Floats, free: Floats, span: int = 8) -> Floats:
    """The part of `total` that means of `span` rows keep, in the directions where chance cannot explain it."""
    count, width = filled.shape
    means = trailing_sum(filled, span)[span - 1 :] / span
    kept, vectors = linalg.eigh(means.T @ means / len(means), total)
    by_chance = (1 + np.sqrt(width * span / count)) ** 2
    shares = np.where(kept * span > by_chance, (kept * span - 1) / (span - 1), 0)
    axes = total @ vectors
    # One lasting direction is another cause, such as the modulus. Two are a sign of an environment too
    # rich to learn, which may yet move the modes in any direction as far as it did in the second.
    line = free * scale / (np.linalg.norm(free * scale) or 1)
    across = (np.eye(width) - np.outer(line, line)) @ (scale[:, None] * axes * np.sqrt(shares))
    second = np.linalg.svd(across, compute_uv=False)[1:2].sum()
    return (axes * (shares + _FLOOR + (12 / count) ** 1.5)) @ axes.T + np.diag((second / scale) ** 2)
