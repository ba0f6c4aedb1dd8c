"""Axial loads of finite-element rods that differ from their description.

python -m benchmarks.tension [FIRST_SEED]
"""

import sys
import time

import numpy as np
from modewatch.analysis import estimate_load
from modewatch.sim.beam import RIGID, Beam


def member(seed):
    """A description, its measured frequencies and its true load. Odd seeds are cables.

    The ends differ, the modulus is up to 5 % off and the length up to 1 cm, a sensor adds its mass, and a mode in five
    is missed.
    """
    rng = np.random.default_rng(seed)
    if seed % 2:
        length, mass = rng.uniform(15, 150), rng.uniform(5, 80)
        area, told = mass / 7850, {"mass_kg_m": mass}
        rigidity, stress, count = 200e9 * area**2 / (4 * np.pi) * rng.uniform(0.2, 1), rng.uniform(200e6, 600e6), 10
    else:
        length, width, height = rng.uniform(3, 9), rng.uniform(0.015, 0.05), rng.uniform(0.02, 0.06)
        area, told = width * height, {"width_m": width, "height_m": height, "material": "steel"}
        mass, rigidity = 7850 * area, 210e9 * rng.uniform(0.95, 1.05) * width * height**3 / 12
        stress, count = rng.uniform(30e6, 150e6), 6
    masses, springs = np.full(160, mass), rigidity / length * 10 ** rng.uniform(0, 3, 2)
    masses[rng.integers(10, 70)] += 0.03 * 160 / length
    beam = Beam.build(
        length, np.full(160, rigidity), masses, stress * area, {0: (RIGID, springs[0]), 160: (RIGID, springs[1])}
    )
    hz = beam.frequencies_hz(stress * area)[:count] * (1 + 3e-4 * rng.normal(size=count))
    kept = np.sort(rng.permutation(count)[: round(0.8 * count)])
    return told | {"length_m": length + rng.uniform(-0.01, 0.01)}, hz[kept].tolist(), stress * area


def score(seeds):
    """Each member's relative error, and whether its interval holds the truth. A refusal is an infinite error."""
    rows = []
    for told, hz, load_n in map(member, seeds):
        try:
            found = estimate_load(hz, **told)
            rows.append((abs(found.load_n / load_n - 1), found.load_low_n < load_n < found.load_high_n))
        except ValueError:
            rows.append((np.inf, False))
    return np.array(rows).T


if __name__ == "__main__":
    first = int(sys.argv[1]) if sys.argv[1:] else 8000
    for name, odd in (("rods", 0), ("cables", 1)):
        started = time.process_time()
        errors, held = score(range(first + odd, first + 100, 2))
        print(
            f"50 {name}: median error {np.median(errors):.1%}, worst {errors[np.isfinite(errors)].max():.1%}; "
            f"{held.sum():.0f} within their interval; "
            f"{np.isinf(errors).sum()} refused; {(time.process_time() - started) / 50:.2f} s each"
        )
