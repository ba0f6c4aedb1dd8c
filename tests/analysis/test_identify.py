import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from modewatch.analysis import identify
from modewatch.analysis.modal.nested import nested_eig
from modewatch.sim import Scenario, Simulation
from scipy import signal

from benchmarks.records import match, paper_workload, record, varied
from tests.helpers import deck, gather


def frequencies(samples, rate_hz=100, **options):
    return [mode.frequency_hz for mode in identify(samples, rate_hz, **options).modes]


@pytest.mark.parametrize("kind", ["random", "triangular"])
def test_nested_eigenvalues_match_lapack(kind):
    rng = np.random.default_rng(0)
    matrix, output = rng.normal(size=(60, 60)) / 8, np.eye(60)
    matrix = np.triu(matrix) * (np.eye(60) * 7 + 1) if kind == "triangular" else matrix
    values, vectors = nested_eig(matrix, output)
    for n in range(1, 61):
        assert np.abs(values[n, :n, None] - np.linalg.eigvals(matrix[:n, :n])).min(axis=0).max() < 1e-7
        each = vectors[n, :n, :n].T / np.linalg.norm(vectors[n, :n, :n], axis=1)
        assert np.abs(matrix[:n, :n] @ each - each * values[n, :n]).max() < 1e-6


def test_varied_records_give_their_modes_with_honest_deviations():
    cases = [varied(seed) for seed in range(2000, 2032)]
    results = [identify(case.samples, case.rate_hz) for case in cases]
    pairs = [
        (case.frequencies_hz[i], case.damping_ratios[i], result.modes[j])
        for case, result in zip(cases, results, strict=True)
        for i, j in match(case, [mode.frequency_hz for mode in result.modes])
    ]
    assert len(pairs) >= 0.98 * sum(len(case.frequencies_hz) for case in cases)
    assert sum(len(result.modes) for result in results) - len(pairs) <= 3
    assert 0.9 <= np.mean([abs(mode.frequency_hz - hz) < 2 * mode.frequency_std_hz for hz, _, mode in pairs]) <= 0.99
    assert np.median([mode.damping_ratio / damping for _, damping, mode in pairs]) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(("method", "channels"), [("ssi", 8), ("ssi", 60), ("fdd", 8), ("paper-ssi", 8)])
def test_shapes_and_all_orders(method, channels):
    case = paper_workload(1, channels)
    result = identify(
        case.samples, 50, method=method, **({"block_rows": 60, "max_order": 160} if channels == 8 else {})
    )
    pairs = match(case, [mode.frequency_hz for mode in result.modes])
    assert len(pairs) == 5 and (method == "paper-ssi" or len(result.modes) == 5)
    for i, j in pairs:
        true = np.sin((i + 1) * np.pi * (np.arange(channels) + 0.62) / (channels + 0.37))
        assert abs(np.corrcoef(true, result.modes[j].shape)[0, 1]) > 0.98
    if channels == 8 and method != "fdd":
        assert set(result.poles.order) >= set(range(4, 161, 2))


@pytest.mark.parametrize("shape", [(600, 1), (4000, 3), (32768, 8), (200_000, 1), (8000, 40)])
def test_white_noise_gives_no_modes(shape):
    assert not any(frequencies(np.random.default_rng(seed).normal(size=shape)) for seed in range(4))


def test_filtered_noise_and_drift_give_no_modes():
    noise = np.random.default_rng(0).normal(size=(40_000, 2))
    for shaped in (
        signal.sosfilt(signal.butter(8, 0.4, output="sos"), noise, axis=0) + 1e-3 * noise[::-1],
        noise.cumsum(axis=0),
    ):
        assert not frequencies(shaped)


def test_noise_free_input():
    case = record(np.random.default_rng(0), [4, 9], [0.01, 0.01], 6, 30_000, 100, noise=0)
    assert frequencies(case.samples) == pytest.approx([4, 9], rel=0.005)
    assert len(match(case, frequencies(case.samples, method="paper-ssi"))) == 2


@given(st.floats(-6, 6), st.floats(-1000, 1000))
def test_units_and_offset_change_nothing(exponent, offset):
    assert frequencies((deck(0) + offset) * 10**exponent) == pytest.approx(frequencies(deck(0)), rel=1e-5)


def test_integers_idle_channels_turning_and_nan_change_nothing():
    samples, expected = deck(0), frequencies(deck(0))
    assert expected == pytest.approx([6, 11, 19], rel=0.01)
    for same in (
        np.c_[samples, np.zeros(6000)],
        np.c_[samples[:, 0], samples],
        np.c_[samples, np.full(6000, np.nan)],
        samples.T,
    ):
        assert frequencies(same) == pytest.approx(expected, rel=1e-6)
    assert frequencies((samples / np.abs(samples).max() * 32000).astype(np.int16)) == pytest.approx(expected, rel=1e-4)
    samples[1234] = np.nan
    assert frequencies(samples) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    ("samples", "options", "said"),
    [
        (np.ones(100), {}, "too short"),
        (np.zeros((1000, 2)), {}, "constant"),
        (np.full(1000, np.nan), {}, "NaN"),
        (np.ones((4, 4, 1000)), {}, "samples × channels"),
        (deck(0), {"band_hz": (60, 80)}, "under 50 Hz"),
        (deck(0), {"block_rows": 5000}, "rows"),
    ],
)
def test_bad_records_are_named(samples, options, said):
    with pytest.raises(ValueError, match=said):
        identify(samples, 100, **options)


@pytest.mark.parametrize("wander_hz", [0, 0.02])
@pytest.mark.parametrize("method", ["ssi", "fit"])
def test_tones_are_reported_apart(method, wander_hz):
    time = np.arange(60_000) / 100
    phase = 2 * np.pi * np.cumsum(16.67 + wander_hz * np.sin(time / 23)) / 100
    result = identify(deck(0, count=60_000) + np.outer(np.sin(phase), [1, 0.5, -2]), 100, method=method)
    assert [mode.frequency_hz for mode in result.modes] == pytest.approx([6, 11, 19], rel=0.003)
    assert result.harmonics_hz and np.abs(np.array(result.harmonics_hz) - 16.67).max() < 0.05


@pytest.mark.parametrize(("method", "daily_k"), [("fit", 15), ("ssi", 15), ("paper-fit", 0)])
def test_an_hour_of_a_drifting_rod(method, daily_k):
    rod = Scenario(duration="1h", weather={"daily_k": daily_k}, excitation={"unexcited_share": 0, "machine_share": 0})
    found = np.array(frequencies(gather(Simulation(rod)), 512, method=method))
    true_hz = rod.truth(np.arange(30, 3600, 60)).frequencies_hz.mean(axis=0)
    assert np.abs(true_hz[:6, None] - found).min(axis=1).max() < 0.02
    assert np.abs(true_hz[:, None] - found).min(axis=0).max() < 0.5
