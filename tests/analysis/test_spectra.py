import numpy as np
import pytest
from modewatch.analysis import singular_spectrum, welch
from modewatch.analysis.papers.rod_fit import fit_single_mode
from scipy import signal

from tests.helpers import deck


def test_welch_agrees_with_scipy():
    samples = deck(0)
    assert welch(samples, 100, 5)[1][1:-1] == pytest.approx(signal.welch(samples, 100, nperseg=500, axis=0)[1][1:-1])


def test_welch_leaves_gaps_out():
    noise = np.random.default_rng(0).normal(size=50_000)
    noise[10_000:25_000] = np.nan
    assert welch(noise, 100, 5)[1].mean() == pytest.approx(2 / 100, rel=0.03)


def test_singular_values_sum_to_the_channels_densities():
    samples = deck(0)
    assert singular_spectrum(samples, 100, 5)[1].sum(axis=1) == pytest.approx(welch(samples, 100, 5)[1].sum(axis=1))


def test_paper_fit_recovers_its_own_model_and_rejects_noise():
    f = np.arange(50, 62, 0.025)
    w, w0 = 2 * np.pi * f, 2 * np.pi * 56.18
    fit = fit_single_mode(f, np.abs(1e3 / (w0**2 - w**2 + 2j * 0.003 * w0 * w)) ** 2 + 0.01, 56)
    assert (fit.frequency_hz, fit.damping_ratio, fit.r_squared) == pytest.approx((56.18, 0.003, 1), rel=1e-4, abs=1e-5)
    assert fit_single_mode(f, np.random.default_rng(0).gamma(50, size=len(f)), 56).r_squared < 0.5
