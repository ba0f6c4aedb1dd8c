import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from modewatch.daq import Block, Gap, Impaired, Impairments, Paced
from scipy import signal

from tests.helpers import Array, gather

SINE = np.sin(2 * np.pi * 7.31 * np.arange(60_000) / 100)[:, None] * [1.0, 3.0]


def impaired(size=1000, samples=SINE, **how):
    return Impaired(Array(samples, size=size), Impairments(**how))


def test_snr_is_met_on_each_channel():
    noise = gather(impaired(snr_db=6)) - SINE
    assert 20 * np.log10(SINE.std(axis=0) / noise.std(axis=0)) == pytest.approx([6, 6], abs=0.1)


def test_noise_density_is_met():
    density = signal.welch(gather(impaired(noise_density=0.02)) - SINE, 100, axis=0)[1]
    assert np.sqrt(density[2:-2].mean()) == pytest.approx(0.02, rel=0.01)


def test_quantization_noise_is_a_twelfth_of_the_step_squared():
    noise = np.random.default_rng(0).normal(size=(20_000, 1)) / 2
    assert (gather(impaired(samples=noise, bits=8, full_scale=4)) - noise).var() == pytest.approx(
        (8 / 256) ** 2 / 12, rel=0.05
    )
    assert len(np.unique(gather(impaired(bits=3, full_scale=1)))) == 8


def test_clip_tone_drift_dead_and_subset():
    assert np.abs(gather(impaired(clip=2))).max(axis=0) == pytest.approx([1, 2], abs=1e-3)
    tone = gather(impaired(tones=[{"frequency_hz": 20, "amplitude": 0.5}])) - SINE
    assert np.abs(np.fft.rfft(tone[:, 0]))[20 * 600] == pytest.approx(0.5 * 30_000)
    assert (gather(impaired(drift_per_hour=6)) - SINE)[-1] == pytest.approx([1, 1], abs=1e-3)
    assert not gather(impaired(dead=["A2"]))[:, 1].any()
    assert np.array_equal(gather(impaired(channels=[1])), SINE[:, 1:])


def test_dropouts_are_gaps_that_account_for_the_time():
    items = list(impaired(dropout_share=0.2))
    lost = sum(item.duration_s for item in items if isinstance(item, Gap))
    assert lost == pytest.approx(120, rel=0.25)
    assert lost + sum(len(item.samples) for item in items if isinstance(item, Block)) / 100 == pytest.approx(600)


@given(st.integers(7, 5000))
def test_block_size_changes_nothing(size):
    how = {"snr_db": 3, "bits": 6, "dropout_share": 0.1, "drift_per_hour": 1, "samples": SINE[:4000], "seed": 5}
    assert np.array_equal(gather(impaired(size, **how)), gather(impaired(4000, **how)))


def test_seeds_differ():
    assert not np.array_equal(gather(impaired(snr_db=0, seed=1)), gather(impaired(snr_db=0, seed=2)))


@pytest.mark.parametrize("speed", [0.5, 1, 60])
def test_pacing_takes_the_time_it_should(speed):
    slept = []
    assert len(gather(Paced(Array(), speed, lambda: sum(slept), slept.append))) == 6000
    assert sum(slept) == pytest.approx(60 / speed, abs=0.01)
