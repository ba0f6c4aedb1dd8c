import signal
import subprocess
import sys
import time
from collections import namedtuple

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from modewatch.daq import Block, Gap, Impaired, Impairments, read
from modewatch.daq.recording import Recorder, Recording
from modewatch.daq.segments import journal_entry, read_journal
from modewatch.monitor import Action, Monitor, Settings, read_results, read_status, submit
from modewatch.monitor.control.requests import leave
from modewatch.monitor.store.events import Control

from benchmarks.unattended import kill_live, kill_replays
from tests.helpers import START, Array, deck, gather, ni

LONG = deck(0, count=200_000)


def array_settings(**more):
    return Settings.model_validate(
        {"plugin": {"source": "tests.helpers:Array"}, "records": {"duration": 20}, "structure": {"baseline": 30}} | more
    )


def test_plain_h5py_opens_what_was_recorded(tmp_path):
    passed = gather(Recorder(Impaired(Array(LONG), Impairments(dropout_share=0.002)), tmp_path / "recording", "x = 1"))
    paths = sorted(tmp_path.rglob("*.*"))
    files = [h5py.File(path) for path in paths]
    assert np.array_equal(np.concatenate([file["samples"] for file in files]), passed)
    assert sum(file["gaps/duration_s"][:].sum() for file in files) == pytest.approx(2000 - len(passed) / 100) and len(
        passed
    ) < len(LONG)
    assert files[0]["samples"][:100] == pytest.approx(LONG[:100], abs=1e-3)
    assert (files[0]["samples"].attrs["start_utc"], files[0]["settings"][()]) == ("2026-03-01T00:00:00Z", b"x = 1")
    with read(paths[0]) as data:
        assert (data.rate_hz, data.start, data.channels[2].name, data.channels[2].unit) == (100, START, "a3", "m/s²")


@given(st.integers(0, 3000))
def test_a_journal_cut_anywhere_keeps_its_whole_entries(tmp_path_factory, size):
    entries = [journal_entry(block) for block in Array(LONG[:300], size=50)]
    (path := tmp_path_factory.mktemp("journal") / "x").write_bytes(b"".join(entries)[:size] + bytes(40))
    assert len(list(read_journal(path))) == np.sum(np.cumsum([len(each) for each in entries]) <= size)


def test_a_damaged_segment_costs_that_segment_only(tmp_path):
    gather(Recorder(Array(LONG), tmp_path / "recording"))
    second = sorted(tmp_path.rglob("*.h5"))[1]
    content = second.read_bytes()
    second.write_bytes(content[:50_000] + bytes(100) + content[50_100:])
    items = list(Recording(tmp_path / "recording"))
    assert [(item.start - START, item.duration_s) for item in items if isinstance(item, Gap)] == [(600, 600)]
    assert sum(len(item.samples) for item in items if isinstance(item, Block)) == 140_000


def test_a_live_run_with_faults_stops_and_actions_replays_to_the_same_results(chassis, cli, tmp_path):
    virtual, address = chassis(speed=400)
    settings = Settings.model_validate(
        {"ni": ni(address, "cDAQ1Mod1/ai0:1"), "records": {"duration": 20}, "structure": {"baseline": 30}}
    )
    run = tmp_path / "run"
    steps = {
        3: lambda: virtual.fault("overflow"),
        8: lambda: leave(run, Control("impair", snr_db=0, bits=4)),
        12: lambda: leave(run, Control("impair")),
    }
    for last in (25, 60):
        monitor = Monitor(settings, run)
        monitor.run(
            lambda u, m=monitor, last=last: (
                u.row and (m.stop() if u.row.number >= last else steps.get(u.row.number, int)())
            )
        )
        if last == 25:
            submit(run, Action("baseline-remove", "structure", first=0, last=read_results(run).series.time[1]))
    cli("replay", run, "--out", tmp_path / "again", "--baseline", 30)
    live, again = read_results(run), read_results(tmp_path / "again")
    assert again.records()[: len(live.states)] == live.records()
    assert "ignored" in live.uses and "normal" in live.states
    assert [gap["cause"][:10] for gap in live.extras["gaps"]] == ["the buffer", "the monito"]
    assert len(np.unique(gather(Recording(run / "recording"))[100_000:110_000, 0])) > 1000  # no 4-bit steps were stored


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_signals_stop_cleanly(tmp_path, how):
    (tmp_path / "s.toml").write_text("speed = 20\n[simulation]\n[records]\nduration = 10\n[structure]\nbaseline = 30")
    with subprocess.Popen(
        [sys.executable, "-m", "modewatch.cli", "run", tmp_path / "s.toml"], stderr=subprocess.PIPE, text=True
    ) as process:
        assert any("disk will hold" in line for line in process.stderr)
        assert read_status(tmp_path / "s-run")[0].monitor == "running"
        time.sleep(0.3)
        process.send_signal(how)
        assert "Traceback" not in process.stderr.read() and process.wait() == 0
    assert read_status(tmp_path / "s-run")[0].severity == 3 and not list(tmp_path.rglob("*.journal"))


def test_kills_lose_under_a_second(tmp_path):
    assert kill_live(tmp_path / "live", 3, np.random.default_rng(1)) < 1


def test_a_killed_replay_exports_what_an_unbroken_one_does(tmp_path):
    assert kill_replays(tmp_path, 4, np.random.default_rng(1)) >= 1


def test_a_full_disk_alarms_and_monitoring_and_recording_go_on(tmp_path, monkeypatch):
    free = [1e12]
    monkeypatch.setattr("shutil.disk_usage", lambda path: namedtuple("Usage", "total free")(1e12, free[0]))
    monkeypatch.setattr("modewatch.daq.recording._CHECK_S", 0)
    monkeypatch.setattr("modewatch.monitor.engine.loop.TICK_S", 0)

    def fill_and_free(update):
        if update.row:
            free[0] = 0 if 10 <= update.row.number < 20 else 1e12

    Monitor(array_settings(), tmp_path, source=Array(LONG[:70_000])).run(fill_and_free)
    results, items = read_results(tmp_path), list(Recording(tmp_path / "recording"))
    assert len(results.states) == 35 and [(a.kind, a.active) for a in results.alarms] == [("acquisition", False)]
    [gap] = [item for item in items if isinstance(item, Gap)]
    assert "disk" in gap.cause and items[-1].end == START + 700


def test_retention_keeps_the_baseline_and_what_surrounds_alarms(tmp_path, monkeypatch):
    monkeypatch.setattr("modewatch.monitor.engine.loop._PULSE_S", 0)
    rod = {"duration": "40d", "rate_hz": 128, "damage": [{"kind": "slip", "amount": 0.5, "start": "30d"}]}
    tables = {
        "simulation": rod,
        "records": {"duration": 60, "every": "7h"},
        "structure": {"baseline": 40},
        "recording": {"keep": "2d"},
    }
    Monitor(Settings.model_validate(tables), tmp_path).run()
    days = np.array([start - START for start, _ in Recording(tmp_path / "recording").segments()]) / 86400
    raised = (read_results(tmp_path).alarms[0].time - START) / 86400
    assert np.sum(days < 11.5) == 40 and not np.any((days > 12) & (days < raised - 1.1))
    assert np.sum(days > raised - 1) >= (40 - raised + 1) * 24 // 7


def test_an_occupied_folder_is_refused(tmp_path):
    (tmp_path / "thesis.doc").touch()
    with pytest.raises(ValueError, match="nothing is ever overwritten"):
        Monitor(array_settings(), tmp_path).run()
