import shutil
import threading

import pytest
from modewatch.monitor import Action, Monitor, Settings, read_results, submit

from tests.helpers import write_archive


@pytest.fixture(scope="module")
def alarmed(tmp_path_factory):
    """An archive and its run, with damage from record 44."""
    folder = tmp_path_factory.mktemp("alarmed")
    write_archive(folder / "archive", 56, damaged_from=44)
    Monitor(
        Settings.model_validate(
            {"files": {"paths": [folder / "archive"], "rate_hz": 100}, "structure": {"baseline": 36}}
        ),
        folder / "run",
    ).run()
    return folder


@pytest.fixture
def run(alarmed, tmp_path):
    return shutil.copytree(alarmed / "run", tmp_path / "run")


def go_on(cli, run, count, damaged_from=44):
    archive = write_archive(run.parent / "more", count, damaged_from, first=56)
    cli("replay", archive, "--out", run, "--rate", 100, "--baseline", 36)
    return read_results(run)


def test_acknowledging_changes_no_state_and_notes_are_kept(cli, run):
    assert "no alarm 7" in cli.error("ack", run, "--alarm", 7)
    cli("ack", run)
    cli("note", run, "lost 0.4 mm", "--at", "2026-03-02 09:30")
    status = cli.json("status", run, status=2)["structures"][0]
    assert status["state"] == "damage" and status["alarms"][0]["acknowledged"]
    assert [(e["text"], e["time"]) for e in cli.json("export", run)["events"] if e["kind"] == "note"] == [
        ("lost 0.4 mm", "2026-03-02T09:30:00Z")
    ]


def test_the_baseline_is_trimmed_and_extended_but_never_ruined(cli, run):
    assert "records 3 to 35" in cli("baseline", run, "--remove", 0, 2).stdout
    assert "records 3 to 43" in cli("baseline", run, "--add", 36, "2026-03-02T19:00").stdout
    assert "at least 30" in cli.error("baseline", run, "--remove", 0, 30)
    assert "records 3 to 43" in cli("baseline", run).stdout


def test_a_restart_learns_anew_and_keeps_history(cli, run):
    before = read_results(run)
    cli("baseline", run, "--restart")
    after = go_on(cli, run, 100)
    assert after.states == before.states + ["baseline"] * 36 + ["normal"] * 8
    assert after.series.frequencies_hz[:56].tobytes() == before.series.frequencies_hz.tobytes()
    assert [alarm.active for alarm in after.alarms] == [False]


def test_maintenance_neither_alarms_nor_is_learned(cli, run):
    cli("maintenance", run, "--from", 44)
    assert "under maintenance" in cli("status", run, status=1).stdout
    assert go_on(cli, run, 62).states[56:] == ["no-data"] * 6
    cli("maintenance", run, "--end")
    assert go_on(cli, run, 70, damaged_from=99).states[63:] == ["normal"] * 7


def test_a_running_monitor_takes_requests(tmp_path):
    monitor, started = (
        Monitor(
            Settings.model_validate(
                {"speed": 1, "simulation": {}, "records": {"duration": 1}, "structure": {"baseline": 30}}
            ),
            tmp_path,
        ),
        threading.Event(),
    )
    thread = threading.Thread(target=monitor.run, args=[lambda update: started.set()])
    thread.start()
    try:
        assert started.wait(60)
        assert submit(tmp_path, Action("note", "structure", "while running")) == "Noted."
        with pytest.raises(ValueError, match="Another modewatch"):
            Monitor(monitor.settings, tmp_path).run()
    finally:
        monitor.stop()
        thread.join()
    assert read_results(tmp_path).extras["events"][0]["text"] == "while running"
