import numpy as np
import pytest
from modewatch.analysis import identify
from modewatch.monitor import Monitor, preset, read_results
from modewatch.sim import Scenario, Simulation

from tests.helpers import gather


def first_two(mean_c, settled_m=0):
    weather = {"mean_c": mean_c, "seasonal_k": 0, "spells_k": 0, "daily_k": 0}
    truth = Scenario(bridge={}, weather=weather, damage=[{"kind": "settlement", "amount": settled_m}]).truth(0)
    return truth.frequencies_hz[0, [0, truth.main_modes]]


def test_it_behaves_like_the_z24():
    assert first_two(20) == pytest.approx([3.91, 5.13], rel=0.015)
    assert first_two(20, 0.095) == pytest.approx([3.68, 4.93], rel=0.025)
    assert first_two(-5)[0] == pytest.approx(4.35, rel=0.02)


def test_its_traffic_shows_its_modes():
    scenario = Scenario(bridge={}, rate_hz=100, duration=600, excitation={"unexcited_share": 0})
    samples = gather(Simulation(scenario))
    found = [mode.frequency_hz for mode in identify(samples, 100).modes]
    assert samples.shape[1] == 8
    assert found[:4] == pytest.approx(np.sort(scenario.truth(300).frequencies_hz[0])[:4], rel=0.005)


def test_its_settlement_is_alarmed(tmp_path):
    Monitor(preset("bridge"), tmp_path).run()
    [alarm] = read_results(tmp_path).alarms
    assert alarm.kind == "damage" and 120 < alarm.first_record < 144
