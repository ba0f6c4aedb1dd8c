import numpy as np
import pytest

from tests.helpers import deck, watch

NOISE = np.random.default_rng(0).normal(size=6000 * 12)
FAULTS = {
    "dead": lambda x: NOISE * 1e-3,
    "stuck": lambda x: np.full(len(x), 0.7),
    "clipping": lambda x: x.clip(-0.8, 0.8),
    "noisy": lambda x: x + 3 * NOISE,
}


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_sensor_is_a_sensor_alarm_and_no_damage(tmp_path, fault, channels):
    samples = np.concatenate([deck(i, channels=channels) for i in range(46)])
    samples[34 * 6000 :, 0] = FAULTS[fault](samples[34 * 6000 :, 0])
    results = watch(tmp_path, samples)
    [alarm] = results.alarms
    assert alarm.kind == "sensor" and 34 <= alarm.first_record < 40 and "a1" in alarm.message and fault in alarm.message
    assert results.states[34:].count("normal" if channels > 1 else "no-data") >= 11


def test_louder_and_quieter_excitation_and_coarse_steps_are_no_fault(tmp_path):
    samples = np.concatenate([deck(i) * (1 if i < 12 else 30 if i < 20 else 0.05) for i in range(28)])
    assert not watch(tmp_path / "levels", samples).alarms
    assert not watch(tmp_path / "steps", (samples[:72_000] / 1.5).round()).alarms
