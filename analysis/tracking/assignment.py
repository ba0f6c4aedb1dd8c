"""Giving a record's modes to tracks.

A pair's *gain* is the log of the odds that the mode is the track's and not a stray, by its frequency, shape, damping
and level. The gate is a gain of zero. The common shift that gains most is found first, and then the best pairs.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..modal.modes import Mode
from .track import Track

_CLUTTER = 0.6  # stray modes for each unit of log frequency
_USUAL_SHIFT, _LARGEST_SHIFT = 0.01, 0.9
_SHIFT_SLACK = 0.1  # of a track's move, by which its sensitivity may be wrong
_PROPOSALS = 24
STILL = 0.03  # the most that frequencies move in a record and count as unchanged
_LEFT_OVER = 0.1  # of the strong modes, which a larger move may leave unexplained
_GROWTH, _LONGEST_GROWTH = 0.3, 10  # of a track's variance in each record that misses it, and for how many
_FOLLOWED_CHANCE, _MOST_CHANCE = 0.8, 0.97  # that a track's mode shows
_POWERS, _POWER_COST = (1, 0, 0.5, 1.6), 2.0  # of the sensitivities: a cable's are all alike, and damage's are unknown
_SHAPE_COST, _HINT_COST = 8.0, 1.0  # of a MAC of zero
_DAMPING_SPREAD, _DAMPING_COST = 0.7, 3.0  # of its logarithm, and the most that it can tell against a pair
_LEVEL_SPREAD, _LEVEL_COST, _UNSEEN_LEVEL_COST = 1.0, 6.0, 1.5
_LEAST_DOUBT = 1e-4  # the chance that a mode which has always been plain is weak


@dataclass(frozen=True, eq=False)
class Assignment:
    """Each track's predicted move, and the places of the tracks and modes that are paired."""

    shift: float
    moves: Floats
    tracks: NDArray[np.intp]
    modes: NDArray[np.intp]


def mismatch(tracks: Sequence[Track], shapes: Floats, trusted: NDArray[np.bool_]) -> Floats:
    """1 − MAC, as tracks × shapes, on the channels that both have. Zero where there are none."""
    known = np.array([track.shape or np.full(len(trusted), np.nan) for track in tracks]).reshape(-1, len(trusted))
    use = np.isfinite(known) & trusted
    known = np.where(use, known, 0)
    norms = (known**2).sum(axis=1, keepdims=True) * (use @ shapes.T**2)
    return np.where(use.any(axis=1, keepdims=True), 1 - (known @ shapes.T) ** 2 / np.maximum(norms, 1e-300), 0)


def unlikeness(tracks: Sequence[Track], modes: Sequence[Mode], mismatches: Floats | float) -> Floats:
    """How little each mode resembles each track apart from frequency, in log likelihood."""
    table = [(t.log_damping, t.log_rms, t.level_scatter, t.doubt, t.hits) for t in tracks]
    log_damping, log_rms, level_scatter, doubt, hits = np.array(table).T[..., None]
    damping, spread, rms, weak = np.array([(m.damping_ratio, m.damping_std, m.rms, m.weak) for m in modes]).T
    unsure = np.nan_to_num(spread / damping) ** 2  # near 1 for a mode that swelled only once, whose shape is rough too
    level = np.nan_to_num(log_rms - np.log(rms))
    cost = (
        np.where(np.isnan(log_rms), _HINT_COST, _SHAPE_COST / (1 + 2 * unsure)) * mismatches
        - np.log((4 * doubt).clip(_LEAST_DOUBT, 0.5)) * weak
    )
    cost += np.minimum((log_damping - np.log(damping)) ** 2 / (2 * (_DAMPING_SPREAD**2 + unsure)), _DAMPING_COST)
    cost += np.minimum((level / level_scatter.clip(_LEVEL_SPREAD)) ** 2 / 2, _LEVEL_COST)
    # A named mode that was never seen prefers the strongest one near it.
    unseen = np.minimum((level - level.min(axis=1, keepdims=True)) / 2, _UNSEEN_LEVEL_COST)
    return np.where(hits > 0, cost, np.where(weak, np.inf, unseen))


def assign(tracks: Sequence[Track], followed: Sequence[int], modes: Sequence[Mode], unlike: Floats) -> Assignment:
    table = [(t.log_frequency, t.sensitivity, t.scatter, t.missing, (t.hits + 1) / (t.age + 2)) for t in tracks]
    log_frequency, sensitivity, scatter, missing, chance = np.array(table).T[..., None]
    wanted = np.array([track.id in followed for track in tracks])
    chance = np.maximum(chance, _FOLLOWED_CHANCE * wanted[:, None]).clip(max=_MOST_CHANCE)
    frequency_hz, std_hz = np.array([(mode.frequency_hz, mode.frequency_std_hz) for mode in modes]).T
    offsets = np.log(frequency_hz) - log_frequency
    variance = scatter**2 * (1 + _GROWTH * np.minimum(missing, _LONGEST_GROWTH)) + (std_hz / frequency_hz) ** 2
    odds = np.log(chance / (1 - chance) / _CLUTTER) - unlike

    def gains(moves: Floats) -> Floats:
        """By Student's t with four degrees of freedom."""
        spread = variance + (_SHIFT_SLACK * moves) ** 2
        return (odds + np.log(3 / 8 / np.sqrt(spread)) - 2.5 * np.log1p((offsets - moves) ** 2 / spread / 4)).clip(0)

    lowest = np.flatnonzero(wanted)[np.argsort(log_frequency[wanted, 0])[:2]]
    levels = np.log([mode.rms for mode in modes])
    strong = levels > np.array([track.log_rms for track in tracks])[wanted].min(initial=np.inf) - _LEVEL_SPREAD
    best, shift, slopes, gain = -np.inf, 0.0, sensitivity, np.zeros(offsets.shape)
    for power in _POWERS:
        tried = sensitivity if power == 1 else sensitivity.clip(0.1) ** power
        shifts = _proposals(np.expm1(2 * offsets) / 2 / tried.clip(0.1), odds, lowest)
        each = gains(moves := _moves(tried, shifts[:, None, None]))
        support = np.minimum(each.max(axis=2).sum(axis=1), each.max(axis=1).sum(axis=1))
        support -= np.log1p((shifts / _USUAL_SHIFT) ** 2) + _POWER_COST * (power != 1)
        # Moving every track on to its neighbour's mode also fits most of them, but leaves one over.
        left = (each.max(axis=1)[:, strong] < 1).sum(axis=1)
        support[(np.abs(moves).max(axis=(1, 2)) > 3 * STILL) & (left > _LEFT_OVER * strong.sum())] = -np.inf
        if support.max() > best:
            best, shift, slopes, gain = support.max(), shifts[support.argmax()], tried, each[support.argmax()]
        if abs(shift) < 2 * _USUAL_SHIFT and gain[wanted].any(axis=1).sum() >= 0.75 * wanted.sum():
            break
    rows, columns = pair(-gain)
    rows, columns = rows[gain[rows, columns] > 0], columns[gain[rows, columns] > 0]
    # One step of weighted least squares, from the shift that one pair proposed.
    moves = _moves(slopes[:, 0], shift)
    slope = (slopes[:, 0] * np.exp(-2 * moves))[rows]
    weights = slope / (variance[rows, columns] + (_SHIFT_SLACK * moves[rows]) ** 2)
    prior = 2 / (_USUAL_SHIFT**2 + shift**2)  # Cauchy's
    shift += (weights @ (offsets[rows, columns] - moves[rows]) - prior * shift) / (weights @ slope + prior)
    return Assignment(float(shift) * (slopes is sensitivity), _moves(slopes[:, 0], shift), rows, columns)


def _proposals(shifts: Floats, odds: Floats, lowest: NDArray[np.intp]) -> Floats:
    """No shift, those that the likeliest pairs call for, and any for the lowest tracks, which have most room."""
    best = np.argsort((np.log1p(np.abs(shifts) / _USUAL_SHIFT) - odds).ravel())[:_PROPOSALS]
    far = shifts[lowest][np.abs(shifts[lowest]) < _LARGEST_SHIFT]
    return np.r_[0, shifts.ravel()[best].clip(-_LARGEST_SHIFT, _LARGEST_SHIFT), far]


def _moves(sensitivity: Floats, shift: Floats | float) -> Floats:
    """Of log frequencies. Their squares are what is linear in load and stiffness."""
    return np.log1p((2 * sensitivity * shift).clip(-_LARGEST_SHIFT)) / 2


def pair(cost: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    from scipy.optimize import linear_sum_assignment  # slow to import, and reading a run's state needs none of it

    return linear_sum_assignment(cost)
