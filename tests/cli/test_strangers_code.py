"""What someone sent loads no code that it names, unless the user says so."""

import sys

import pytest

SETTINGS = """
[simulation]
duration = "700s"
rate_hz = 80
excitation = { unexcited_share = 0 }
[records]
duration = 20
[structure]
baseline = 32
detector = "theirs:Detector"
"""


def test_a_received_run_is_read_annotated_and_replayed_without_its_code(cli, tmp_path, theirs):
    (path := tmp_path / "s.toml").write_text(SETTINGS)
    cli("run", path, "--out", run := tmp_path / "run")
    theirs.unlink()
    del sys.modules["theirs"]
    for words in (
        ["ack", run],
        ["note", run, "seen"],
        ["baseline", run, "--remove", 0, 0],
        ["maintenance", run, "--from", 1, "--to", 1],
        ["export", run],
        ["report", run],
        ["simulate", path, "--out", tmp_path / "archive"],
    ):
        cli(*words)
    assert "at least 30" in cli.error("baseline", run, "--remove", 0, 9)
    assert "--detector" in cli("replay", run, "--out", tmp_path / "again", "--baseline", 32).stderr
    assert "--allow-code" in cli.error("study", path, "--out", tmp_path / "study")
    assert not theirs.exists()
    cli("replay", run, "--out", tmp_path / "typed", "--baseline", 32, "--detector", "theirs:Detector")
    assert theirs.exists()


@pytest.mark.parametrize("name", ["os:mkdir", "pathlib:Path"])
def test_only_a_source_is_ever_called(cli, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s.toml").write_text(f"[plugin]\nsource = '{name}'\noptions = {{ path = 'called' }}")
    assert "is no source" in cli.error("run", "s.toml") and not (tmp_path / "called").exists()
