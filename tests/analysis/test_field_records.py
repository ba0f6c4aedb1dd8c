"""Taps, plucks, cables, machines and faulty samples."""

import json
from fractions import Fraction

import numpy as np
import pytest
from modewatch.analysis import Tracker, identify
from modewatch.daq import read
from modewatch.daq.resample import Resampler
from modewatch.sim import Scenario, Simulation
from scipy import signal

from benchmarks.identification import score_taps
from benchmarks.records import record, with_motor
from tests.helpers import deck, gather

TIME = np.arange(12_000) / 400
EXCITATIONS = {
    "one_pluck.csv": "decays",
    "hammer_light_damping.csv": "decays",
    "clipped_plucks.csv": "decays",
    "burst_then_decay.npy": "decays",
    "polled_decay.npy": "decays",
    "stay_cable.csv": "decays",
    "mains_comb.npz": "steady",
    "shaker_sines.npz": "steady",
}


def ring(modes, start_s=1.0):
    since = (TIME - start_s).clip(0)
    return sum(np.exp(-2 * np.pi * hz * damping * since) * np.sin(2 * np.pi * hz * since) for hz, damping in modes)


def noise(rms=0.003, seed=0):
    return rms * np.random.default_rng(seed).normal(size=len(TIME))


def table(result):
    return np.array([(mode.frequency_hz, mode.damping_ratio) for mode in result.modes])


@pytest.mark.parametrize("name", EXCITATIONS)
def test_field_files_give_their_right_values(cli, data, name):
    right = json.loads((data / "field/expected.json").read_text(encoding="utf-8"))[name]
    rate = ("--rate", right["rate_hz"]) if name == "burst_then_decay.npy" else ()
    found = cli.json("identify", data / "field" / name, *rate)
    assert [mode["frequency_hz"] for mode in found["modes"]] == pytest.approx(right["frequencies_hz"], rel=0.003)
    assert found["excitation"] == EXCITATIONS[name]
    assert found["harmonics_hz"] == pytest.approx(right.get("tones_hz", found["harmonics_hz"]), rel=0.001)
    assert any("clips" in note for note in found["notes"]) == (name == "clipped_plucks.csv")
    if name == "stay_cable.csv":
        assert [mode["damping_ratio"] for mode in found["modes"]] == pytest.approx([0.002] * 15, rel=0.1)


def test_simulated_taps_give_their_modes_with_honest_deviations():
    score = score_taps(range(3000, 3024))
    assert score["found"] >= 0.98 and score["false a record"] < 0.1 and score["damping within 15 %"] >= 0.9
    assert 0.9 < score["frequency within two deviations"] < 0.99 and 0.9 < score["damping within two deviations"] < 0.99


@pytest.mark.parametrize(
    ("modes", "starts_s"),
    [
        ([(8.2, 0.003), (8.35, 0.003), (21, 0.002)], [1]),
        ([(8.2, 0.003), (21, 0.002)], [-3]),
        ([(8.2, 0.003), (21, 0.002)], [1, 1.08]),
        ([(8.2, 0.003), (21, 0.002)], np.arange(1, 29, 2.5)),
        ([(30, 0.05), (80, 0.03)], [1]),
    ],
    ids=["beating", "begun in the decay", "a bouncing hammer", "twelve taps", "well damped"],
)
def test_decays_with_hum_gravity_and_drift(modes, starts_s):
    hum = 0.02 * np.sin(2 * np.pi * 50 * TIME) + 9.81 + 0.1 * np.sin(TIME / 5)
    result = identify(sum(ring(modes, start_s) for start_s in starts_s) + hum + noise(), 400)
    assert result.excitation == "decays" and table(result) == pytest.approx(np.array(modes), rel=0.05)
    assert result.harmonics_hz == pytest.approx([50], abs=0.01)


@pytest.mark.parametrize("starts_s", [[1, 8, 15, 22], [1, 29.7]], ids=["while it rings", "as the record ends"])
def test_two_planes_tapped_again(starts_s):
    modes = [(8.2, 0.001), (8.3, 0.001), (21, 0.002), (21.3, 0.002)]
    first, second = (sum(ring(modes[plane::2], start_s) for start_s in starts_s) for plane in (0, 1))
    result = identify(np.c_[first - 0.4 * second + noise(), 0.4 * first + second + noise(seed=1)], 400)
    assert result.excitation == "decays" and table(result) == pytest.approx(np.array(modes), rel=0.05)


def test_the_simulator_taps():
    rod = Scenario(duration=60, excitation={"tap_every": 20, "machine_share": 0}, rod={"leak": 0})
    result = identify(gather(source := Simulation(rod)), 512)
    assert result.decays_s == pytest.approx([2, 22, 42], abs=0.1)
    assert table(result)[:, 0] == pytest.approx(rod.truth([30.0]).frequencies_hz[0, :6], rel=0.001)
    assert table(result)[:, 1] == pytest.approx(source.damping_ratios[:6], rel=0.1)


def test_an_earthquake_is_told_and_a_rattle_has_no_modes():
    ground = noise(1) * (TIME / 4) ** 2 * np.exp(-TIME / 2.2)
    pole = np.exp(2 * np.pi * 8 / 400 * (1j - 0.03))
    result = identify(signal.lfilter([1], [1, -pole], ground).imag + noise(seed=1), 400)
    assert result.excitation == "transient" and table(result)[:, 0] == pytest.approx([8], rel=0.03)
    assert not identify(noise() * (1 + 100 * ((TIME > 5) & (TIME < 5.5))), 400).modes


def test_a_knock_on_the_sensor_hides_no_mode():
    samples = deck(0, count=30_000)
    samples[4000:4050] += 300 * np.random.default_rng(1).normal(size=(50, 3))
    assert table(identify(samples, 100))[:, 0] == pytest.approx([6, 11, 19], rel=0.005)


@pytest.mark.parametrize("channels", [1, 2])
def test_a_cable_in_the_wind_gives_all_its_modes(channels):
    orders = np.arange(1, 31)
    hz = 1.1 * orders * np.sqrt(1 + 1e-4 * orders**2)
    case = record(np.random.default_rng(0), hz, [0.003] * 30, channels, 30_000, 100, levels=np.sqrt(orders))
    assert table(identify(case.samples, 100))[:, 0] == pytest.approx(hz, rel=0.003, abs=0.01)


def test_a_cables_two_planes_are_both_found():
    rng, hz = np.random.default_rng(0), 1.1 * np.arange(1, 21)
    first, second = (record(rng, hz * scale, [0.002] * 20, 1, 60_000, 100).samples for scale in (1, 1.01))
    found = table(identify(np.c_[first - 0.3 * second, 0.3 * first + second], 100))[:, 0]
    assert found == pytest.approx(np.sort(np.r_[hz, 1.01 * hz]), rel=0.003)


@pytest.mark.parametrize("seed", range(6))
def test_a_wandering_motor_beside_a_mode_is_a_tone(seed):
    rng = np.random.default_rng(seed)
    case = record(rng, [14.6, 32.7, 56.2], [0.002] * 3, 1 + seed % 2, 153_600, 512)
    case = with_motor(rng, case, case.frequencies_hz[seed % 3] * 1.02, strength=0.5)
    result = identify(case.samples, 512)
    assert table(result)[:, 0] == pytest.approx(case.frequencies_hz, rel=0.001)
    assert result.harmonics_hz == pytest.approx(case.tones_hz, rel=0.003)


@pytest.mark.parametrize("level", [0.5, 1.5])
def test_clipping_is_named_and_its_harmonics_are_no_modes(level):
    samples = record(np.random.default_rng(0), [6], [0.003], 1, 40_000, 100, 0.01).samples
    result = identify(samples.clip(-level, level), 100)
    assert table(result)[:, 0] == pytest.approx([6], rel=0.003) and "Channel 1 clips" in result.notes[0]


@pytest.mark.parametrize("sentinel", [-9999, 32767, 3.4e38])
def test_sentinels_are_named_and_change_nothing(sentinel):
    samples = deck(0)
    samples[::499, 1] = samples[2000:2100, 1] = sentinel
    result = identify(samples, 100)
    assert table(result) == pytest.approx(table(identify(deck(0), 100)), rel=0.1)
    assert f"Channel 2 holds {sentinel:g}" in result.notes[0]


@pytest.mark.parametrize("seed", range(6))
def test_a_filters_knee_on_a_rising_spectrum_is_no_mode(seed):
    white = np.random.default_rng(seed).normal(size=(40_000, 1 + 3 * (seed % 2)))
    assert not identify(Resampler(Fraction(1, 4))(4 * np.diff(white, axis=0) + 0.3 * white[1:]), 512).modes


def test_the_z24s_close_pair_and_its_traffic(data):
    with read(data / "z24-records/01setup01_R.mat") as file:
        result = identify(file.samples(), 100)
    assert result.excitation == "steady"
    assert np.abs(table(result)[:, :1] / [3.91, 5.13, 9.9, 10.45] - 1).min(axis=0).max() < 0.012


def test_the_footbridges_forest_of_peaks_is_mostly_weak(data):
    with read(data / "footbridge/ambient.lvm") as file:
        result = identify(file.samples(), file.rate_hz)
    assert len(result.modes) < 20 and max(result.modes, key=lambda mode: mode.rms).frequency_hz == pytest.approx(
        34, abs=1
    )
    assert all(mode.confidence < 0.5 for mode in result.weak_modes) and result.weak_modes


def test_tracks_confirm_the_z24s_modes_in_twelve_seconds(data):
    tracker, found = Tracker(), []
    tracker.name([3.91, 5.13])
    for path in sorted((data / "z24-records").glob("01*.mat")):
        with read(path) as file:
            samples = file.samples()
        for first in range(0, 60_000, 13_000):
            modes = tracker.update(identify(samples[first : first + 1200], 100, band_hz=(2.5, 8)).all_modes, False)
            found.append([modes[key].frequency_hz if key in modes else np.nan for key in tracker.followed])
    assert np.isnan(found).any(axis=1).mean() < 0.25 and np.nanmax(np.abs(np.array(found) / [3.91, 5.13] - 1)) < 0.06
