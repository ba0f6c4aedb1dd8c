"""A rod's or a cable's axial load from its frequencies, with an interval that allows for an inexact description."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special
from scipy.optimize import least_squares

from ..arrays import Floats
from .beam import beam_frequencies
from .description import Member, describe
from .numbering import MOST_ORDER, SCATTERS, Hypotheses, suppose

ENDS = {"pinned": 0.0, "clamped": 1.0}
MOST_FREQUENCIES = 60
# Deviations of the scale: from a modulus 4 % off, from a section that is not what it seems, and for any cable.
_USUAL, _MISTAKEN, _CABLE = 0.022, 0.5, 1.0
_MISTAKE = 0.002  # its chance
_CABLE_GYRATION = 0.15  # of its diameter, were it solid steel
_MASS_ERROR = 0.015  # of m L², which passes straight into the load
_STRONGEST = 4e5  # N for each kg/m, which is 3,100 MPa in steel
_RIVAL, _DISAGREE = 0.1, 0.15  # another numbering's chance, and how far off its load must be to matter
_UNEXPLAINED = "No load explains these frequencies. Check the dimensions (in metres), the material and the modes."


@dataclass(frozen=True)
class LoadEstimate:
    """`orders` numbers each given frequency's mode, 0 if it fits none. `misfit` is the rest's relative rms.

    The load lies from `load_low_n` to `load_high_n` 19 times in 20. A cable has no `stress_pa`.
    """

    load_n: float
    fixity: float
    orders: list[int]
    misfit: float
    load_low_n: float
    load_high_n: float
    stress_pa: float | None


def estimate_load(
    frequencies_hz: Sequence[float], *, orders: Sequence[int] | None = None, ends: str | None = None, **member: Any
) -> LoadEstimate:
    """For a `member` with the keys of `describe`. `ends` are "pinned" or "clamped", and are fitted if not given.

    Without `orders` it works out which mode each frequency is, and leaves out those that fit none, such as the
    other plane's. That takes three modes. With `orders` two are enough, and with `ends` one, taken as the first.
    """
    described, orders = describe(**member), orders or ([1] if len(frequencies_hz) == 1 else None)
    _check(frequencies_hz, orders, ends)
    rising = np.argsort(frequencies_hz)
    measured, fixity = np.log(frequencies_hz)[rising], ENDS[ends.casefold()] if ends else None
    centre, spreads, chances = _scale_prior(described)
    cases = suppose(
        measured,
        orders and [orders[k] for k in rising],
        fixity,
        (centre - 3 * spreads.max(), centre + 3 * spreads.max()),
    )
    priors = np.log(chances / spreads) - ((cases.scale[:, None] - centre) / spreads) ** 2 / 2
    # Loads are held equally likely on a log scale, until they are too small to tell.
    odds = special.logsumexp(cases.log_odds, axis=1) + special.logsumexp(priors, axis=1) - np.log1p(10 / cases.tension)
    if not len(odds):
        raise ValueError(_UNEXPLAINED)
    weights, loads = special.softmax(odds), _load_n(described, cases.tension, cases.scale)
    best = int(weights.argmax())
    _refuse_rivals(cases, weights, loads, best)
    spread = float(spreads[priors[best].argmax()])
    load_n, fitted, misfit = _refine(described, measured, cases, best, fixity, centre, spread)
    used = np.count_nonzero(cases.orders[best])
    # Load, fixity and stiffness are three unknowns, so only a fourth mode can overrule the description.
    overruled = bool(described.rigidity_nm2) and abs(cases.scale[best] - centre) > 4 * _USUAL and used < 4
    if (
        misfit > 2 * SCATTERS[-1]
        or used < min(3, len(measured))
        or overruled
        or load_n > _STRONGEST * described.mass_kg_m
    ):
        raise ValueError(_UNEXPLAINED)
    low, high = _interval(loads, weights, load_n)
    stress_pa = load_n / described.area_m2 if described.area_m2 else None
    return LoadEstimate(load_n, fitted, cases.orders[best, rising.argsort()].tolist(), misfit, low, high, stress_pa)


def _check(frequencies_hz: Sequence[float], orders: Sequence[int] | None, ends: str | None) -> None:
    if not all(0 < each < np.inf for each in frequencies_hz):
        raise ValueError("Frequencies must all be above 0.")
    if len(frequencies_hz) > MOST_FREQUENCIES or len(set(frequencies_hz)) < len(frequencies_hz):
        raise ValueError(f"Give each frequency once, and no more than {MOST_FREQUENCIES}.")
    if ends and ends.casefold() not in ENDS:
        raise ValueError(f"The ends are pinned or clamped, not {ends!r}. Leave them out to have them fitted.")
    if orders and (len(orders) != len(frequencies_hz) or not 1 <= min(orders) <= max(orders) <= MOST_ORDER):
        raise ValueError(f"Give one mode number, from 1 to {MOST_ORDER}, for each frequency.")
    if len(frequencies_hz) < (1 if ends else 2 if orders else 3):
        raise ValueError("Give three frequencies or more; or two with their mode numbers; or one, and state the ends.")


def _scale_prior(member: Member) -> tuple[float, Floats, Floats]:
    """The centre, deviations and weights of a mixture of Gaussians."""
    if member.rigidity_nm2:
        rigidity, spreads, chances = member.rigidity_nm2, [_USUAL, _MISTAKEN], [1 - _MISTAKE, _MISTAKE]
    else:
        area = member.mass_kg_m / 7850
        rigidity, spreads, chances = 200e9 * area * _CABLE_GYRATION**2 * 4 * area / np.pi, [_CABLE], [1.0]
    centre = np.log(np.sqrt(rigidity / member.mass_kg_m) / (2 * np.pi * member.length_m**2))
    return float(centre), np.array(spreads), np.array(chances)


def _load_n(member: Member, tension: Any, scale: Any) -> Any:
    return tension * member.mass_kg_m * (2 * np.pi * member.length_m * np.exp(scale)) ** 2


def _refuse_rivals(cases: Hypotheses, weights: Floats, loads: Floats, best: int) -> None:
    chosen = cases.orders[best]
    others = ((cases.orders != chosen) & (cases.orders * chosen > 0)).any(axis=1) | ~(cases.orders * chosen).any(axis=1)
    rivals = weights * (others & (np.abs(np.log(loads / loads[best])) > _DISAGREE))
    if rivals.sum() > _RIVAL:
        first, second = (
            f"{','.join(map(str, cases.orders[k]))} ({loads[k] / 1e3:,.3g} kN)" for k in (best, rivals.argmax())
        )
        raise ValueError(
            f"From the lowest, these may be the modes {first} or {second}, where 0 is none. "
            "Give their numbers, or more frequencies."
        )


def _refine(
    member: Member, measured: Floats, cases: Hypotheses, best: int, fixity: float | None, centre: float, spread: float
) -> tuple[float, float, float]:
    """The likeliest load and fixity near a hypothesis, and their misfit."""
    used, scatter = cases.orders[best] > 0, SCATTERS[cases.log_odds[best].argmax()]

    def misses(at: Floats) -> Floats:
        ends = at[2:, None] if fixity is None else np.array([[fixity]])
        model = np.log(beam_frequencies(np.expm1(at[0]), ends, cases.orders[best, used])).mean(axis=0)
        return np.r_[(model + at[1] - measured[used]) / scatter, (at[1] - centre) / spread, at[2] - at[3]]

    start = np.log1p(cases.tension[best]), cases.scale[best], *cases.fixity[best].clip(1e-4, 1 - 1e-6)
    fit = least_squares(misses, start, bounds=([0, -np.inf, 0, 0], [30, np.inf, 1, 1]), x_scale="jac", method="dogbox")
    misfit = scatter * np.sqrt(np.mean(fit.fun[:-2] ** 2))
    load_n = _load_n(member, np.expm1(fit.x[0]), fit.x[1])
    return float(load_n), float(fit.x[2:].mean()) if fixity is None else fixity, float(misfit)


def _interval(loads: Floats, weights: Floats, load_n: float) -> tuple[float, float]:
    """The posterior's middle 95 %, widened by what the mass and the length may be off."""
    order = np.argsort(loads)
    ends = np.interp([0.025, 0.975], np.cumsum(weights[order]) - weights[order] / 2, loads[order])
    below, above = np.hypot(((ends - load_n) * [-1, 1]).clip(0), 2 * _MASS_ERROR * load_n)
    return max(0.0, load_n - float(below)), load_n + float(above)
