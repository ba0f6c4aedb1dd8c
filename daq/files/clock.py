"""Working out a file's sample rate, and where samples are missing."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

CHUNK = 2**18
_MOST_BREAKS = 100_000
_AGREEMENT = 1e-3


@dataclass(frozen=True)
class Clock:
    """What a time column shows. Each run is a stretch with no break: (first row, last row, its start).

    `places` are the runs' starts in samples, as all their stamps together show them.
    """

    rate_hz: float
    tolerance: float
    runs: list[tuple[int, int, float]]
    stray: float
    places: NDArray[np.float64]


def read_clock(times: Callable[[int, int], NDArray[np.float64]], length: int) -> Clock:
    """Fits one even step to a time column, which may be rounded or jittery and may have breaks."""
    steps = np.diff(times(0, min(length, CHUNK)))
    steps = steps[np.isfinite(steps)]
    if not (steps > 0).any():
        raise ValueError("Its time column never advances. Sort it oldest first, or remove it and give --rate.")
    # Rounded stamps step by two neighbouring values; clean ones by one, and anything larger is a break.
    coarse, low = np.quantile(steps[steps > 0], [0.5, 0.02])
    usual = steps[(steps >= 0) & (steps < 2.5 * coarse)]
    clean = np.mean(np.abs(usual - coarse) < 0.2 * coarse) > 0.9 and np.mean(usual < 0.7 * coarse) < 1e-3
    limit = 1.5 * coarse if clean else max(2.5 * coarse, 2 * coarse + 3 * (coarse - low))
    edges, marks = [0], []
    for first in range(0, length - 1, CHUNK):
        chunk = times(first, min(length, first + CHUNK + 1))
        step = np.diff(chunk)
        if (back := step < -limit).any():
            raise ValueError(f"Its time runs backwards at row {first + back.argmax() + 1}. Sort or split the file.")
        edges += (first + 1 + np.flatnonzero(step > limit)).tolist()
        picked = np.flatnonzero(np.isfinite(chunk))[:: 1 + length // 100_000]
        marks.append((first + picked, chunk[picked]))
        if len(edges) > _MOST_BREAKS:
            raise ValueError(f"Its time column has over {_MOST_BREAKS:,} breaks. Resample it evenly.")
    rows, stamps = (np.concatenate(each) for each in zip(*marks, strict=True))
    run = np.searchsorted(edges, rows, "right") - 1
    counts = np.maximum(np.bincount(run), 1)
    x, y = (v - (np.bincount(run, v) / counts)[run] for v in (rows, stamps - stamps[0]))
    if not x @ y > 0:
        raise ValueError("Its samples are not evenly spaced in time. Resample it evenly.")
    step = float(x @ y / (x @ x))
    stray = float(np.abs(y - step * x).max() / step)
    starts = [float(times(edge, edge + 1)[0]) for edge in edges]
    starts[0] = starts[0] if np.isfinite(starts[0]) else float(stamps[0] - rows[0] * step)
    runs = list(zip(edges, [*edges[1:], length], starts, strict=True))
    rate_hz = _tidy(1 / step, stray / counts.max() / 20)
    places = np.bincount(run, (stamps - stamps[0]) * rate_hz - rows + np.take(edges, run), len(edges))
    places[: len(counts)] /= counts
    return Clock(rate_hz, 2 * stray / counts.max(), runs, stray, places - places[0])


def _tidy(rate_hz: float, tolerance: float) -> float:
    """The shortest decimal that the measurement allows."""
    shorter = (float(f"{rate_hz:.{digits}g}") for digits in range(1, 13))
    return next((each for each in shorter if abs(each / rate_hz - 1) <= max(tolerance, 1e-9)), rate_hz)


def unround(rate_hz: float, tolerance: float) -> tuple[float, list[str]]:
    """The instrument rate that a rounded interval stands for, where just one fits, and a remark on it."""
    if abs(rate_hz - round(rate_hz)) < 1e-6 or not 1e-7 < tolerance < 0.05:
        return rate_hz, []
    usual = {*(2.0**k for k in range(18)), *(base / n for base in (51_200, 50_000) for n in range(1, 32))}
    if len(fitting := [hz for hz in usual if abs(hz / rate_hz - 1) <= tolerance]) == 1:
        return fitting[0], [f"Its header gives {rate_hz:.7g} Hz, which is {fitting[0]:.7g} Hz rounded."]
    doubt = f"Its header is rounded, so the rate may be {tolerance:.2%} off. Give --rate if you know it."
    return rate_hz, [doubt] * (tolerance > 1e-4)


def settle_rate(given_hz: float | None, stated: Mapping[str, tuple[float, float]], clock: Clock | None) -> float | None:
    """The rate on which the user, the header and the time column agree, from whichever is the most exact."""
    claims = {f"its {key}": claim for key, claim in stated.items()}
    if clock:
        claims["its time column"] = (clock.rate_hz, clock.tolerance)
    best = min(claims, key=lambda name: claims[name][1], default=None)
    if best is None:
        return given_hz

    def agrees(rate_hz: float, tolerance: float, other: str) -> bool:
        return abs(rate_hz / claims[other][0] - 1) <= _AGREEMENT + tolerance + claims[other][1]

    said = ", ".join(f"{name} gives {rate:.6g} Hz" for name, (rate, _) in claims.items())
    if given_hz:
        # Bare time stamps may be in milliseconds or microseconds.
        units = (1, 1e-3, 1e-6, 1e-9) if clock else (1,)
        if not any(agrees(given_hz * unit, 0, name) for name in claims for unit in units):
            raise ValueError(
                f"The given rate of {given_hz:g} Hz conflicts with the file: {said}. Drop --rate, or correct the file."
            )
        return given_hz
    if not all(agrees(*claim, best) for claim in claims.values()):
        raise ValueError(f"Its rates conflict: {said}. Say which is right with --rate.")
    return claims[best][0]
