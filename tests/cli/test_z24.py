"""The Z-24 bridge's own records (KU Leuven, SIMCES project)."""

import pytest

FIRST_MODES_HZ = {"01": [3.91, 5.13], "06": [3.68, 4.93]}


def test_identify_finds_the_first_two_modes_of_every_record(cli, data):
    paths = sorted((data / "z24-records").glob("*.mat"))
    assert len(paths) == 13
    for path in paths:
        found = [mode["frequency_hz"] for mode in cli.json("identify", path, "--rate", 100)["modes"]]
        assert found[:2] == pytest.approx(FIRST_MODES_HZ[path.name[:2]], rel=0.01)


@pytest.mark.parametrize("method", ["ssi", "paper-ssi"])
def test_the_intact_bridges_further_modes(cli, data, method):
    modes = cli.json("identify", data / "z24-records" / "01setup03_R.mat", "--rate", 100, "--method", method)["modes"]
    for hz in (3.91, 5.13, 9.9, 10.5):
        assert min(abs(mode["frequency_hz"] / hz - 1) for mode in modes) < 0.015


def test_replay_alarms_on_the_settlement_only(cli, data, tmp_path):
    cli("replay", data / "z24-records", "--out", tmp_path, "--rate", 100, "--record", "130s", "--baseline", 35)
    exported = cli.json("export", tmp_path)
    assert [record["state"] for record in exported["records"][35:45]] == ["normal"] * 10
    alarm = exported["alarms"][0]
    assert alarm["kind"] == "damage" and 45 <= alarm["first_record"] < 55 and alarm["last_record"] == 64


@pytest.mark.parametrize("temperature", ["temperature", "none"])
def test_detect_scores_itself(cli, data, temperature):
    table = data / "z24-frequencies.csv"
    result = cli.json("detect", table, "--baseline", 3016, "--damage-from", 3474, "--temperature", temperature)
    right = [(record["state"] == "damage") == (row >= 3474) for row, record in enumerate(result["records"])][3016:]
    assert result["scores"]["accuracy"] == sum(right) / 916 >= 0.99
    assert result["scores"]["false_alarms"] == 0


@pytest.mark.parametrize("temperature", ["temperature", "none"])
@pytest.mark.parametrize("baseline", [800, 1200, 2000, 3400])
def test_shorter_and_longer_baselines(cli, data, baseline, temperature):
    records = cli.json("detect", data / "z24-frequencies.csv", "--baseline", baseline, "--temperature", temperature)[
        "records"
    ]
    states = [record["state"] for record in records]
    assert "damage" not in states[:3474] and states[3474:].count("normal") <= 45
    assert baseline < 2000 or "damage" in states
