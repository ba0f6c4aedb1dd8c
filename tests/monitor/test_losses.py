"""Faults of the disk and the system, which must lose nothing in silence."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from modewatch.daq import Block, Gap
from modewatch.daq.recording import Recording
from modewatch.daq.segments import journal_entry, read_journal
from modewatch.monitor import read_results, read_status
from modewatch.monitor.control.requests import leave
from modewatch.monitor.store.events import Control

from tests.helpers import START, Array, deck, wait_for, write_archive

FIXTURE = Path(__file__).parents[1] / "fixtures" / "run-format-1"
JOURNAL = "2026-03-01/2026-03-01T00-00-00.000000Z.journal"


@pytest.fixture
def small_disk(monkeypatch, tmp_path):
    """Holds a run's database to a count of pages, and to `spare` more once its reserve has gone."""
    limit, connect = {"pages": 2**30, "spare": 0}, sqlite3.connect

    class Limited(sqlite3.Connection):
        def execute(self, *statement):
            pages = limit["pages"] + limit["spare"] * (not (tmp_path / "run" / "reserve").exists())
            super().execute(f"PRAGMA max_page_count = {pages}")
            return super().execute(*statement)

    def limited(path, **options):
        return connect(path, factory=Limited if str(path).endswith("run.sqlite") else sqlite3.Connection, **options)

    monkeypatch.setattr(sqlite3, "connect", limited)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    return limit


@pytest.mark.parametrize("spare", [1000, 0], ids=["the reserve is enough", "it is not"])
def test_a_stop_on_a_full_disk_keeps_every_result(cli, tmp_path, small_disk, spare):
    archive, run = write_archive(tmp_path / "archive", 50, damaged_from=38), tmp_path / "run"
    command = "replay", archive, "--rate", 100, "--baseline", 30, "--out", run
    small_disk.update(pages=40, spare=spare)
    if spare:
        cli(*command)
    else:
        for _ in range(2):
            said = cli.error(*command)
            assert "is full" in said and "damage alarm" in said and ".modewatch" in said
    assert cli.json("status", run, status=2)["structures"][0]["records"] == 50
    small_disk["pages"] = 2**30
    cli(*command)
    assert not list(tmp_path.glob(".modewatch/*"))
    results = read_results(shutil.copytree(run, tmp_path / "elsewhere"))
    assert len(results.states) == 50 and [a.kind for a in results.alarms if a.active] == ["damage"]


@given(st.integers(0, 6 * 800 * 8))
def test_a_flipped_bit_costs_its_own_entry_and_is_named(tmp_path_factory, bit):
    data = bytearray(b"".join(map(journal_entry, Array(deck(0, count=300), size=50))))
    data[bit // 8] ^= 1 << bit % 8
    (path := tmp_path_factory.mktemp("journal") / Path(JOURNAL).name).write_bytes(data)
    items = list(read_journal(path))
    assert [item.start - START for item in items] == pytest.approx(np.arange(6) / 2)
    assert ["damaged" in item.cause for item in items if isinstance(item, Gap)] == [True]


def test_a_damaged_journal_is_sealed_and_replayed_around_the_damage(cli, tmp_path):
    entries = [bytearray(journal_entry(block)) for block in Array(deck(0, count=4000))]
    entries[1][2000] ^= 4
    (path := tmp_path / "s-run" / "recording" / JOURNAL).parent.mkdir(parents=True)
    path.write_bytes(b"".join(entries))
    sqlite3.connect(tmp_path / "s-run" / "run.sqlite").close()
    (tmp_path / "s.toml").write_text(f"[plugin]\nsource = '{__name__}:Three'\n[records]\nduration = 10")
    cli("run", tmp_path / "s.toml")
    [gap] = cli.json("export", tmp_path / "s-run")["gaps"]
    assert gap == {"start": "2026-03-01T00:00:10Z", "duration_s": 10, "cause": "a damaged part of the recording"}
    blocks = [item for item in Recording(tmp_path / "s-run" / "recording") if isinstance(item, Block)]
    assert not path.exists() and [block.start - START for block in blocks] == [0, 20, 30, 40, 50]


class Three(Array):
    def __init__(self):
        super().__init__(deck(0))


@pytest.mark.parametrize("inside", ["", "recording"])
def test_a_corrupt_database_does_not_block_the_replay_of_its_samples(cli, tmp_path, inside):
    run = shutil.copytree(FIXTURE, tmp_path / "run")
    (run / "run.sqlite").write_bytes(b"not a database" * 99)
    assert "left out" in cli("replay", run / inside, "--out", tmp_path / "again", "--baseline", 30).stderr
    results = read_results(tmp_path / "again", "rod")
    assert len(results.states) == 44 and results.states[-1] == "damage"


@pytest.mark.parametrize("method", ["read_text", "unlink"])
def test_a_request_that_another_program_holds_open_waits(cli, tmp_path, monkeypatch, method):
    (tmp_path / "s.toml").write_text("speed = 5\n[simulation]\n[records]\nduration = 1\n[structure]\nbaseline = 30")
    run, refusals, really = tmp_path / "run", [], getattr(Path, method)

    def held(path, *args, **options):
        if path.parent.name == "requests" and len(refusals) < 3:
            refusals.append(path)
            raise PermissionError(13, "The file is being used by another process")
        return really(path, *args, **options)

    def script():
        wait_for(lambda: read_status(run)[0].records)
        leave(run, Control("speed", 6))
        wait_for(lambda: len(refusals) == 3 and not any((run / "requests").iterdir()))

    monkeypatch.setattr(Path, method, held)
    cli.during(script, "run", tmp_path / "s.toml", "--out", run)
    assert [event["kind"] for event in cli.json("export", run)["events"]] == ["speed", "stop"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("workers", ["starting", "working", "killed"])
def test_a_signal_to_every_process_stops_cleanly(tmp_path, workers):
    (tmp_path / "s.toml").write_text("[simulation]\n[records]\nduration = 120\n[recording]\nenabled = false")
    command, run = (
        [sys.executable, "-m", "modewatch.cli", "run", tmp_path / "s.toml", "--jobs", "2"],
        tmp_path / "s-run",
    )
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        try:
            children = psutil.Process(process.pid).children
            [worker] = wait_for(lambda: [each for each in children() if "popen_loky" in " ".join(each.cmdline())])
            if workers != "starting":
                wait_for(lambda: worker.cpu_times().user > 4)
            if workers == "killed":
                worker.kill()
                before = read_status(run)[0].records
                wait_for(lambda: read_status(run)[0].records > before + 20)
        finally:
            os.killpg(process.pid, signal.SIGTERM)
        assert "Traceback" not in process.stderr.read() and process.wait() == 0
    assert set(np.diff(read_results(run).series.time).round()) == {120}
