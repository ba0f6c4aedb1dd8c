"""Identification beside KOMA and pyOMA2, which are installed in an environment of their own.

python -m benchmarks.identification speed
python -m benchmarks.identification accuracy [FIRST_SEED]
python -m benchmarks.identification hour
python -m benchmarks.identification taps [FIRST_SEED]
python -m benchmarks.identification motors [FIRST_SEED]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from modewatch.analysis import Tracker, identify, welch
from modewatch.analysis.papers.rod_fit import fit_single_mode
from modewatch.daq import Block, Source
from modewatch.daq.records import cut
from modewatch.monitor import Monitor, Settings, read_results
from modewatch.sim import Scenario, Simulation
from scipy import signal
from threadpoolctl import threadpool_limits

from benchmarks.records import Case, match, paper_workload, tapped, varied, with_motor

HERE = Path(__file__).parent


class Peers:
    def __init__(self):
        if not (HERE / ".peers").exists():
            subprocess.run(["uv", "venv", "-q", "--python", sys.executable, HERE / ".peers"], check=True)
            subprocess.run(
                ["uv", "pip", "install", "-q", "-p", HERE / ".peers", "pyOMA_2==1.4.3", "koma-python==1.3.6"],
                check=True,
            )
        python = HERE / ".peers" / ("Scripts/python" if os.name == "nt" else "bin/python")
        env = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MPLBACKEND": "agg"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.worker = subprocess.Popen([python, HERE / "peer_worker.py"], env=env, text=True, **pipes)

    def __call__(self, peer, samples, rate_hz, rows, order):
        """Frequencies, damping ratios and seconds."""
        with tempfile.TemporaryDirectory() as folder:
            np.save(path := f"{folder}/record.npy", samples)
            print(json.dumps([peer, path, rate_hz, rows, order]), file=self.worker.stdin, flush=True)
            return json.loads(self.worker.stdout.readline())


def timed(function, *args, **options):
    started = time.process_time()
    result = function(*args, **options)
    return result, time.process_time() - started


def speed():
    first = timed(identify, paper_workload(0).samples, 50, block_rows=60, max_order=160)[1]
    print(f"First call in this process: {first:.2f} s")
    peers = Peers()
    for name, channels, count, rows, order in (
        ("paper", 8, 32768, 60, 160),
        ("small", 4, 8192, 30, 60),
        ("64 channels", 64, 32768, 20, 100),
    ):
        times, found = {"modewatch": [], "koma": [], "pyoma2": []}, {}
        for seed in range(900, 904):
            case = paper_workload(seed, channels, count)
            result, seconds = timed(identify, case.samples, 50, block_rows=rows, max_order=order)
            assert set(result.poles.order) >= set(range(4, order + 1, 2))
            answers = {"modewatch": ([mode.frequency_hz for mode in result.modes], None, seconds)}
            answers |= {peer: peers(peer, case.samples, 50, rows, order) for peer in ("koma", "pyoma2")}
            for who, (frequencies, _, seconds) in answers.items():
                times[who].append(seconds)
                found[who] = found.get(who, 0) + len(match(case, frequencies))
        ours, *theirs = (np.median(each[1:]) for each in times.values())
        print(
            f"{name}: {ours * 1e3:.0f} ms; KOMA {theirs[0]:.2f} s; pyOMA2 {theirs[1]:.2f} s; "
            f"{min(theirs) / ours:.1f} times. Of 20 modes: {found}"
        )


def accuracy(first_seed=5000):
    """The peers are given a suitable decimation and number of block rows for each record; modewatch nothing."""
    peers, errors, false, within = Peers(), {who: {} for who in ("modewatch", "koma", "pyoma2")}, {}, []
    sizes = {"one channel": {}, "several channels": {}}
    for seed in range(int(first_seed), int(first_seed) + 100):
        case = varied(seed)
        modes = identify(case.samples, case.rate_hz).modes
        answers = {"modewatch": ([m.frequency_hz for m in modes], [m.damping_ratio for m in modes])}
        factor = max(1, int(case.rate_hz / 3 / case.frequencies_hz.max()))
        slower, rows = (
            signal.resample_poly(case.samples, 1, factor),
            int(np.clip(320 // case.samples.shape[1], 30, 100)),
        )
        answers |= {peer: peers(peer, slower, case.rate_hz / factor, rows, 80)[:2] for peer in ("koma", "pyoma2")}
        sizes["one channel" if case.samples.shape[1] == 1 else "several channels"][seed] = len(case.frequencies_hz)
        for who, (frequencies, damping) in answers.items():
            pairs = match(case, frequencies)
            false[who, seed] = len(frequencies) - len(pairs)
            for i, j in pairs:
                errors[who][seed, i] = (
                    frequencies[j] / case.frequencies_hz[i] - 1,
                    damping[j] / case.damping_ratios[i] - 1,
                )
                if who == "modewatch":
                    within.append(abs(frequencies[j] - case.frequencies_hz[i]) < 2 * modes[j].frequency_std_hz)
    for (group, counts), who in product(sizes.items(), errors):
        found = {key for key in errors[who] if key[0] in counts}
        print(
            f"{group} ({len(counts)} records), {who}: {len(found) / sum(counts.values()):.1%} of "
            f"{sum(counts.values())} found, {np.mean([false[who, seed] for seed in counts]):.2f} false a record"
        )
        if both := found & errors["modewatch"].keys():
            theirs, ours = (
                np.sqrt(np.mean([np.square(errors[each][key]) for key in both], axis=0)) for each in (who, "modewatch")
            )
            print(
                f"  rms error of frequency {theirs[0]:.3%}, of damping {theirs[1]:.1%} "
                f"(modewatch on the same modes: {ours[0]:.3%}, {ours[1]:.1%})"
            )
    print(f"The truth lies within two standard deviations {np.mean(within):.1%} of the time.")


def hour():
    for drift_hz, daily_k in ((0.06, 4), (0.2, 12)):
        drifting_hours(drift_hz, daily_k)


def drifting_hours(drift_hz, daily_k):
    """Hours of one rod channel in which the load moves every mode by at least `drift_hz`."""
    ours, theirs, times = [], [], []
    for seed in range(700, 760):
        scenario = Scenario(
            seed=seed, excitation={"unexcited_share": 0, "machine_share": 0}, weather={"daily_k": daily_k}
        )
        index = int(np.abs(np.diff(scenario.truth(3600.0 * np.arange(25)).load_n)).argmax())
        scenario = scenario.model_copy(update={"duration": 3600.0 * (index + 1)})
        source = Simulation(scenario, after=scenario.start.timestamp() + 3600 * index)
        samples = np.concatenate([block.samples for block in source])[:, 0]
        truth = scenario.truth(3600 * index + np.arange(30, 3600, 60))
        if np.ptp(truth.frequencies_hz[:, 0]) < drift_hz:
            continue
        true_hz, tracker = truth.frequencies_hz[:, :6].mean(axis=0), Tracker()
        tracker.name(true_hz.round(1))
        found, seconds = timed(lambda x=samples, t=tracker: t.update(identify(x, 512, method="fit").modes, True))
        times.append((seconds, timed(signal.welch, samples, 512, nperseg=40 * 512)[1]))
        ours.append([found[key].frequency_hz for key in tracker.followed] - true_hz)
        f, density = welch(samples, 512)
        theirs.append([fit_single_mode(f, density[:, 0], hz).frequency_hz for hz in true_hz] - true_hz)
    (a, b), (c, d) = (
        np.median(times, axis=0) * 1e3,
        (np.sqrt(np.mean(np.square(each))) * 1e3 for each in (ours, theirs)),
    )
    print(
        f"{len(times)} hours drifting {drift_hz} Hz or more. To six tracked frequencies: "
        f"{a:.1f} ms; scipy.signal.welch: {b:.1f} ms; ratio {a / b:.2f}."
    )
    print(
        f"Error, rms: {c:.1f} mHz; the paper's fit: {d:.1f} mHz; ratio {c / d:.2f}. By mode:",
        *(np.sqrt(np.mean(np.square(each), axis=0)).round(4) for each in (ours, theirs)),
    )


def score_taps(seeds):
    clear = false = seconds = 0
    errors, deviations = [], []
    for case in map(tapped, seeds):
        result, took = timed(identify, case.samples, case.rate_hz)
        pairs = [(i, result.modes[j]) for i, j in match(case, [mode.frequency_hz for mode in result.modes])]
        clear, false, seconds = clear + case.clear.sum(), false + len(result.modes) - len(pairs), seconds + took
        errors += [mode.damping_ratio / case.damping_ratios[i] - 1 for i, mode in pairs if case.clear[i]]
        deviations += [
            (
                (mode.frequency_hz - case.frequencies_hz[i]) / mode.frequency_std_hz,
                (mode.damping_ratio - case.damping_ratios[i]) / mode.damping_std,
            )
            for i, mode in pairs
        ]
    within = np.mean(np.abs(deviations) < 2, axis=0)
    return {
        "clear modes": clear,
        "found": len(errors) / clear,
        "false a record": false / len(seeds),
        "damping within 15 %": np.mean(np.abs(errors) < 0.15),
        "frequency within two deviations": within[0],
        "damping within two deviations": within[1],
        "seconds a record": seconds / len(seeds),
    }


def taps(first_seed=7000):
    for name, value in score_taps(range(int(first_seed), int(first_seed) + 100)).items():
        print(f"{name}: {value:.4g}")


class WithMotor(Source):
    """A rod's records, with a wandering motor from record `first` on, at `place` times a mode's usual frequency."""

    def __init__(self, scenario, schedule, first, mode, place, strength):
        self.given = scenario, schedule, first, mode, place, strength

    def __iter__(self):
        scenario, schedule, first, mode, place, strength = self.given
        usual_hz = scenario.truth(3600.0 * np.arange(first)).frequencies_hz[:, mode].mean()
        for number, record in enumerate(cut(Simulation(scenario, schedule), schedule)):
            case, rng = Case(record.samples, record.rate_hz, None, None), np.random.default_rng([scenario.seed, number])
            case = with_motor(rng, case, usual_hz * place(number - first), 0.002, strength * (number >= first))
            block = Block(record.samples, record.rate_hz, record.start, round(number * 3600 * 512), record.channels)
            yield replace(block, samples=case.samples, slow=record.slow)


def motors(first_seed=800):
    """Ten days' baseline, 200 healthy records with a motor, then four days with 3 % of the height lost as well."""
    places = {
        "2 % above": lambda _: 1.02,
        "2 % below": lambda _: 0.98,
        "on it": lambda _: 1.0,
        "drifting across it": lambda count: 0.97 + 0.06 * min(max(count, 0), 200) / 200,
    }
    cases = product(places.items(), ((0, 0.3), (2, 1.0), (4, 0.15)))
    for seed, ((name, place), (mode, strength)) in enumerate(cases, int(first_seed)):
        tables = {
            "simulation": {
                "seed": seed,
                "duration": "536h",
                "damage": [{"kind": "corrosion", "amount": 0.03, "start": "440h"}],
            },
            "records": {"duration": "5min", "every": "1h"},
            "structure": {"baseline": 240},
            "recording": {"enabled": False},
        }
        settings = Settings.model_validate(tables)
        with tempfile.TemporaryDirectory() as folder:
            source = WithMotor(settings.simulation, settings.schedule, 240, mode, place, strength)
            Monitor(settings, Path(folder), source=source, jobs=1).run()
            alarms = [(alarm.kind, alarm.first_record) for alarm in read_results(Path(folder)).alarms]
        false = [record for kind, record in alarms if kind == "damage" and record < 440]
        delay = min((record - 440 for kind, record in alarms if kind == "damage" and record >= 440), default=None)
        others = [kind for kind, _ in alarms if kind != "damage"]
        print(
            f"Mode {mode + 1}, {name}, strength {strength}: false {false}; found after {delay}; also {others}",
            flush=True,
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        globals()[sys.argv[1]](*sys.argv[2:])
