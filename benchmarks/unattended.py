"""Kills, a year in fast time, and the cost of recording.

python -m benchmarks.unattended kills [COUNT] | year | recording
"""

import multiprocessing
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from modewatch.daq import Block, Gap, Schedule, Source
from modewatch.daq.ni.config import NI
from modewatch.daq.ni.source import NISource
from modewatch.daq.recording import Recorder, Recording
from modewatch.monitor import Monitor, Settings, read_results, read_status
from modewatch.sim import Scenario
from modewatch.sim.chassis import Chassis, serve

from benchmarks.archives import whole_process, write_archive

CONTEXT = multiprocessing.get_context("forkserver" if sys.platform == "linux" else "spawn")
CONTEXT.set_forkserver_preload(
    ["modewatch.monitor.engine.loop", "modewatch.analysis.detection.detector", "modewatch.sim.chassis"]
)


def monitor(tables, folder):
    Monitor(Settings.model_validate(tables), folder).run()


def run_and_kill(tables, folder, until):
    """Starts a monitor, waits, and kills it. Says whether it was still running."""
    (process := CONTEXT.Process(target=monitor, args=(tables, folder))).start()
    until(process)
    running = process.is_alive()
    process.kill()
    process.join()
    assert running or process.exitcode == 0
    return running


def kill_live(folder, count, rng):
    """The most seconds of samples, of those that the chassis had handed over, that any kill lost."""
    chassis, lost_s, held_s = Chassis(), [], 0.0
    with serve(chassis) as address:
        ni = {"server": address, "settling": 0, "accelerometer": {"channel": "cDAQ1Mod1/ai0:3", "mv_per_g": 100}}
        tables = {"ni": ni, "records": {"duration": 2}, "structure": {"baseline": 30}}

        def reading_for_a_while(process):
            earlier = list(chassis.tasks.values())
            while process.is_alive() and not any(
                t.done and not any(t is e for e in earlier) for t in list(chassis.tasks.values())
            ):
                time.sleep(0.01)
            time.sleep(rng.uniform(0.3, 2.5))

        for _ in range(count):
            assert run_and_kill(tables, folder, reading_for_a_while)
            [task] = chassis.tasks.values()
            items = list(Recording(folder / "recording"))
            before_s, held_s = held_s, sum(len(item.samples) for item in items if isinstance(item, Block)) / 512
            lost_s.append(task.done / task.rate_hz - (held_s - before_s))
            assert read_status(folder)[0].monitor == "stopped"
    assert np.allclose([item.start for item in items[1:]], [item.end for item in items[:-1]], rtol=0, atol=2e-3)
    assert sum(isinstance(item, Gap) for item in items) >= count - 1
    return max(lost_s)


def kill_replays(folder, count, rng):
    """How many replays were finished through `count` kills. Each must export what an unbroken one does."""
    scenario = Scenario(bridge={}, rate_hz=100, damage=[{"kind": "settlement", "amount": 0.095, "start": "24h"}])
    files = {"paths": [write_archive(folder / "archive", scenario, 150, 32)], "rate_hz": 100}
    tables = {"files": files, "records": {"duration": 60}, "impairments": {"snr_db": 20}, "structure": {"baseline": 40}}
    monitor(tables, folder / "unbroken")
    expected, finished = read_results(folder / "unbroken").to_json(), 0
    while count:
        run = folder / f"broken {finished}"
        while count and run_and_kill(tables, run, lambda process: process.join(rng.uniform(0.2, 1.3))):
            count -= 1
        monitor(tables, run)
        assert read_results(run).to_json() == expected
        finished += 1
    return finished


def kills(count=200):
    rng, half = np.random.default_rng(0), int(count) // 2
    with tempfile.TemporaryDirectory() as scratch:
        print(
            f"{half} kills of replays: all {kill_replays(Path(scratch), half, rng)} "
            "runs export what an unbroken one does."
        )
        print(
            f"{half} kills of a live run: at most {kill_live(Path(scratch) / 'live', half, rng):.2f} s lost; "
            "the rest is marked gaps."
        )


def year():
    """Hourly records of 40 s, with recording on."""
    marks = []
    with tempfile.TemporaryDirectory() as scratch:
        path, run = Path(scratch) / "year.toml", Path(scratch) / "year-run"
        path.write_text('[simulation]\nduration = "1y"\n[records]\nduration = "40s"\nevery = "1h"\n')
        settings = Settings(simulation=Scenario(duration="1y"), records=Schedule(duration=40, every=3600))

        def mark(update):
            if update.row and update.row.number % 730 == 729:
                marks.append((psutil.Process().memory_info().rss / 1e6, time.process_time()))

        Monitor(settings, run).run(mark)
        memory, cost = np.array(marks)[:, 0], np.diff(np.array(marks)[:, 1]) / 730 * 1e3
        print(
            f"Memory: {memory[0]:.0f} MB after a month, {memory[-1]:.0f} MB "
            f"after a year ({memory[-1] / memory[0] - 1:+.1%})."
        )
        print(
            f"A record: {cost[0]:.1f} ms in month 2, {cost[-1]:.1f} ms in month 12. "
            f"Alarms: {[a.kind for a in read_results(run).alarms]}"
        )
        print(
            f"status: {whole_process('status', run)[0]:.2f} s; resuming: "
            f"{whole_process('run', path)[0]:.2f} s, as whole processes."
        )


def recording():
    sensors = [{"channel": f"cDAQ1Mod{slot}/ai0:3", "mv_per_g": 100} for slot in (1, 2)]
    with serve(Chassis(speed=1000)) as address, NISource(NI(server=address, accelerometer=sensors)) as source:
        blocks = [item for item, _ in zip(source, range(4 * 1800), strict=False) if isinstance(item, Block)]

    class Heard(Source):
        def __iter__(self):
            return iter(blocks)

    with tempfile.TemporaryDirectory() as scratch:
        started = time.process_time()
        with Recorder(Heard(), Path(scratch) / "recording") as recorder:
            values = sum(block.samples.size for block in recorder)
        share = (time.process_time() - started) / (blocks[-1].end - blocks[0].start)
        size = sum(path.stat().st_size for path in Path(scratch).rglob("*.h5"))
    print(f"8 channels at 512 Hz: {share:.2%} of a core; {size / (4 * values):.0%} of the bytes of float32.")


if __name__ == "__main__":
    from benchmarks import unattended

    getattr(unattended, sys.argv[1])(*sys.argv[2:])
