from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from modewatch.daq.ni.config import plan_rate
from modewatch.daq.resample import Resampler
from modewatch.daq.timeline import Timeline


def tones(frequencies_hz, count, rate_hz):
    return np.sin(2 * np.pi * np.outer(np.arange(count) / rate_hz, frequencies_hz) + 0.3)


@pytest.mark.parametrize(("from_hz", "to_hz"), [(2048, 512), (6400, 1000), (512, 2048)])
def test_flat_and_undelayed_to_200_hz(from_hz, to_hz):
    out = Resampler(Fraction(to_hz, from_hz))(tones(np.arange(1, 201), 2 * from_hz, from_hz))
    assert np.abs(out - tones(np.arange(1, 201), len(out), to_hz))[to_hz // 5 :].max() < 1e-3  # 0.01 dB


def test_aliases_are_90_db_down():
    out = Resampler(Fraction(1, 4))(tones(np.arange(256, 1024, 0.7), 4096, 2048))
    assert 20 * np.log10(np.abs(out[100:]).max()) < -90


@given(st.integers(1, 900), st.sampled_from([Fraction(1, 4), Fraction(5, 32), Fraction(100, 31)]))
def test_block_size_changes_nothing(size, ratio):
    samples, resample = tones([7, 90], 2000, 2048), Resampler(ratio)
    pieces = np.concatenate([resample(samples[i : i + size]) for i in range(0, 2000, size)])
    assert pieces == pytest.approx(Resampler(ratio)(samples), abs=1e-12)


def test_rates_are_met_exactly_or_refused():
    assert plan_rate(512) == (2048, Fraction(1, 4))
    for wanted in (100, 500, 1000, 2048, 51200):
        rate, ratio = plan_rate(wanted)
        assert rate * ratio == pytest.approx(wanted, rel=1e-12) and (51200 / rate) % 1 == pytest.approx(0, abs=1e-9)
    with pytest.raises(ValueError, match="512 or 640"):
        plan_rate(517.3)


@pytest.mark.parametrize("step_s", [0, -3600])
def test_sample_times_follow_the_clock_but_never_step(step_s):
    """A module that runs 50 ppm fast would be 130 s off after a month."""
    now = [0.0]
    timeline, starts = Timeline(1.0, lambda: now[0], 0.0), []
    for count in range(1, 43_200):
        now[0] = count * 60 * (1 - 50e-6) + (step_s if count > 100 else 0)
        starts.append(timeline.block(np.zeros((60, 1)), (), {}).start)
    assert np.diff(starts) == pytest.approx(60, abs=0.013)
    assert step_s or abs(starts[-1] + 60 - now[0]) < 1.1
