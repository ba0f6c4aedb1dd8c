import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from distributed import Client
from modewatch.daq import Block, Files, Replay
from modewatch.monitor import Monitor, Settings, read_results

from tests.helpers import deck, write_archive


def settings(archive, **files):
    return Settings.model_validate(
        {
            "files": {"paths": [archive], "rate_hz": 100} | files,
            "structure": {"baseline": 30},
            "impairments": {"bits": 12},
        }
    )


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    """An archive, and its results from one job."""
    folder = tmp_path_factory.mktemp("alone")
    Monitor(settings(write_archive(folder / "archive", 50, damaged_from=38)), folder / "run").run()
    return folder / "archive", read_results(folder / "run").to_json()


def test_processes_give_the_same_results(alone, tmp_path, monkeypatch):
    monkeypatch.setattr("modewatch.monitor.engine.workers._WORTH_PROCESSES_S", 0)
    Monitor(settings(alone[0]), tmp_path, jobs=2).run()
    assert read_results(tmp_path).to_json() == alone[1]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_cluster_that_loses_a_worker_gives_the_same_results(alone, tmp_path):
    def dask(*words):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return subprocess.Popen(
            [
                sys.executable,
                "-m",
                "dask",
                *words,
                "--host",
                "127.0.0.1",
                "--no-dashboard",
                "--scheduler-file",
                tmp_path / "where",
            ],
            **quiet,
        )

    processes = [dask("scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0")]
    processes += [
        dask("worker", "--no-nanny", "--nthreads", "1", "--dashboard-address", "127.0.0.1:0") for _ in range(2)
    ]
    try:
        with Client(scheduler_file=tmp_path / "where", timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address
        Monitor(settings(alone[0]), tmp_path / "run", scheduler=address).run(
            lambda update: update.row.number == 20 and processes[1].kill()
        )
        assert processes[1].wait(5) != 0
    finally:
        for process in processes:
            process.kill()
            process.wait()
    assert read_results(tmp_path / "run").to_json() == alone[1]


def test_odd_files_are_skipped_and_a_second_run_does_only_what_is_new(cli, tmp_path):
    archive = write_archive(tmp_path / "archive", 4)
    (archive / "2026-03-01T00-30-00.npy").write_bytes(b"\x93NUMPY cut")
    np.save(archive / "2026-03-01T01-30-00.npy", deck(0, channels=5))
    command = "replay", archive, "--out", tmp_path / "run", "--rate", 100, "--baseline", 30
    assert cli(*command).stderr.count("Skipped") == 2
    (archive / "2026-03-01T00-00-00.npy").write_bytes(b"never read again")
    write_archive(archive, 6, first=4)
    assert cli(*command).stderr.count("Skipped") == 2
    assert np.diff(read_results(tmp_path / "run").series.time).tolist() == [3600] * 5


def test_files_are_ordered_by_the_times_inside_them(tmp_path):
    for name, start in (("a", 1.5e9), ("b", 1e9)):
        np.savez(tmp_path / name, x=deck(0), fs=100, start=start)
    assert [item.start for item in Replay(Files(paths=[tmp_path / "*.npz"])) if isinstance(item, Block)] == [1e9, 1.5e9]


def test_watching_never_reads_a_half_written_file(tmp_path, monkeypatch):
    monkeypatch.setattr("modewatch.daq.arrivals.QUIET_S", 0.2)
    (folder := tmp_path / "incoming").mkdir()
    text = "".join(f"{a:+.5f},{b:+.5f},{c:+.5f}\n" for a, b, c in deck(0))
    (folder / "1.csv").write_text(text)
    time.sleep(0.02)
    (folder / "2.csv").write_text(text[: len(text) // 2])
    monitor, judged = Monitor(settings(folder, watch=True), tmp_path / "run"), threading.Semaphore(0)
    thread = threading.Thread(target=monitor.run, args=[lambda update: judged.release()])
    thread.start()
    try:
        assert judged.acquire(timeout=60) and not judged.acquire(timeout=2.5)
        (folder / "2.csv").write_text(text)
        assert judged.acquire(timeout=60)
    finally:
        monitor.stop()
        thread.join()
    first, second = read_results(tmp_path / "run").series.frequencies_hz
    assert first.tolist() == second.tolist()


@pytest.mark.parametrize(
    ("names", "hours"),
    [
        (["r_31-05-2026_23-00-00", "r_01-06-2026_01-00-00"], [0, 2]),
        (["2026-05-31/23-00-00", "2026-06-01/01-00-00"], [0, 2]),
        (["r_2026-05-31_001", "r_2026-05-31_002"], [0, 1 / 60]),
        (["20260531_2300", "20990101_0000"], [0]),
    ],
)
def test_times_in_names(tmp_path, names, hours):
    for number, name in enumerate(names):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        np.save(tmp_path / name, deck(0) + 100 * number)
    blocks = [item for item in Replay(Files(paths=[tmp_path], rate_hz=100)) if isinstance(item, Block)]
    assert [(block.start - blocks[0].start) / 3600 for block in blocks] == pytest.approx(hours)
    assert blocks[0].start > 1.7e9 and abs(blocks[0].samples.mean()) < 1
