import numpy as np
import pytest
from modewatch.daq import Schedule
from modewatch.sim import Damage, Rod, Scenario, Simulation
from scipy import signal

from tests.helpers import gather

MODES = np.arange(1, 7)


def frequencies(rod, plane=0, **damage):
    suffered = [(Damage(**damage), damage["amount"])] if damage else []
    return rod.beams(suffered)[plane].frequencies_hz(rod.load_n)[:6]


@pytest.mark.parametrize(("plane", "inertia"), [(0, 0.015 * 0.025**3 / 12), (1, 0.025 * 0.015**3 / 12)])
def test_pinned_beam_matches_the_closed_form(plane, inertia):
    k, mass = MODES * np.pi / 4, 2700 * 0.015 * 0.025
    exact = np.sqrt((69e9 * inertia * k**4 + 8000 * k**2) / mass) / (2 * np.pi)
    assert frequencies(Rod(fixity=0), plane) == pytest.approx(exact, rel=1e-5)


def test_clamped_rod_and_its_corrosion():
    healthy = frequencies(Rod())
    assert healthy == pytest.approx([14.62, 32.67, 56.18, 86.04, 122.63, 166.14], abs=0.005)
    shift = frequencies(Rod(), kind="corrosion", amount=0.01) - healthy
    assert shift[3:] * 1e3 == pytest.approx([-22, -12, -20], abs=0.5)
    assert (frequencies(Rod(fixity=0)) < frequencies(Rod(fixity=0.9))).all() and (
        frequencies(Rod(fixity=0.9)) < healthy
    ).all()


def test_small_mass_and_crack_follow_rayleigh():
    rod, at = Rod(fixity=0, load_n=0), 0.30625
    seen = np.sin(MODES * np.pi * at) ** 2
    mass = frequencies(rod, kind="mass", amount=0.004, at=at) / frequencies(rod) - 1
    assert mass == pytest.approx(-0.004 / 4.05 * seen, abs=3e-5)
    # A shallow edge crack has a stress intensity of about 1.05 σ √(π a).
    crack = frequencies(rod, kind="crack", amount=0.1, at=at) / frequencies(rod) - 1
    assert crack == pytest.approx(-3 * np.pi * 1.05**2 * 0.1**2 * 0.025 / 4 * seen, rel=0.05, abs=1e-5)


def test_slip_takes_load_on_schedule():
    slipping = Scenario(damage=[{"kind": "slip", "amount": 0.4, "start": "1d"}]).truth([86000, 87000]).load_n
    assert slipping / Scenario().truth([86000, 87000]).load_n == pytest.approx([1, 0.6])


def test_a_year_of_weather_moves_the_load():
    truth = Scenario().truth(3600.0 * np.arange(8760))
    assert 2 < truth.temperature_c.min() < 10 and 25 < truth.temperature_c.max() < 33
    slope, _ = line = np.polyfit(truth.temperature_c[:-2], truth.load_n[2:], 1)
    assert slope == pytest.approx(-120, rel=0.03)
    assert np.std(truth.load_n[2:] - np.polyval(line, truth.temperature_c[:-2])) == pytest.approx(66, rel=0.2)


def test_best_sensor_position_is_clear_of_nodes():
    position = Rod(fixity=0).best_sensor_position()
    assert np.abs(np.sin(MODES * np.pi * position)).min() == pytest.approx(np.sin(np.pi / 7), abs=0.01)


def test_signal_peaks_at_its_true_frequencies():
    scenario = Scenario(duration="20min", excitation={"unexcited_share": 0, "machine_share": 0})
    f, density = signal.welch(gather(Simulation(scenario))[:, 0], 512, nperseg=4096)
    for true_hz in scenario.truth(600).frequencies_hz[0, :6]:
        near = np.abs(f - true_hz) < 2
        assert f[near][density[near].argmax()] == pytest.approx(true_hz, rel=0.002, abs=0.13)


def test_signal_is_seeded_and_independent_of_block_size():
    def run(seed, block_s):
        return gather(Simulation(Scenario(duration="2h", seed=seed), Schedule(duration=50, every="1h"), block_s))

    assert np.array_equal(run(1, 0.3), run(1, 20))
    assert not np.array_equal(run(1, 20), run(2, 20))
