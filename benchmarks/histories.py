"""Frequency series of a simulated rod, drawn from its truth with the scatter that identification has."""

import numpy as np
from modewatch.analysis.detection.series import Series
from modewatch.sim import Simulation


def rod_series(scenario, hours, record_s=3600, wrong_share=0.005):
    """The six vertical modes, with unexcited hours and a share of wrong fits."""
    rng = np.random.default_rng([scenario.seed, 99])
    elapsed = 3600.0 * np.arange(hours)
    truth = scenario.truth(elapsed + record_s / 2)
    true_hz = truth.frequencies_hz[:, : truth.main_modes]
    damping = Simulation(scenario).damping_ratios[: truth.main_modes]
    # The Cramér-Rao bound for a lone resonance, and a sixth more for noise.
    std = 1.17 * np.sqrt(damping * true_hz / (2 * np.pi * record_s))
    measured = true_hz + std * rng.normal(size=std.shape)
    measured += (rng.random(std.shape) < wrong_share) * rng.normal(size=std.shape) * 0.5
    measured[rng.random(std.shape) < scenario.excitation.unexcited_share] = np.nan
    temperature = truth.temperature_c + 0.01 * rng.normal(size=hours)
    return Series.of(measured, std, temperature, truth.load_n + rng.normal(size=hours), elapsed)
