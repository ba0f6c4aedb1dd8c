"""The scoreboard's detectors, each as a function like `detect`."""

import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
from modewatch.analysis import MixtureDetector
from modewatch.analysis.detection.series import Assessment
from modewatch.daq.model import seconds
from modewatch.monitor import detect

RELEASE = "3114574"
SERVER = """
import pickle, sys
from modewatch.analysis import Series
from modewatch.monitor import detect
while sys.stdin.buffer.peek(1):
    columns, baseline = pickle.load(sys.stdin.buffer)
    results = detect(Series.of(*columns), baseline)
    pickle.dump((list(results.states), [vars(alarm) for alarm in results.alarms]), sys.stdout.buffer)
    sys.stdout.flush()
"""


def released():
    """The default detector of the last release, from the clone's history, in a process of its own."""
    folder = tempfile.TemporaryDirectory()
    archive = subprocess.run(
        ["git", "archive", RELEASE, "--prefix=modewatch/"],
        capture_output=True,
        check=True,
        cwd=Path(__file__).parents[1],
    )
    subprocess.run(["tar", "-x", "-C", folder.name], input=archive.stdout, check=True)
    start = "from threadpoolctl import threadpool_limits; import scipy.linalg; threadpool_limits(1)"
    server = subprocess.Popen(
        [sys.executable, "-c", start + SERVER], cwd=folder.name, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )

    def judge(series, baseline, keep=folder):
        columns = series.frequencies_hz, series.std_hz, series.temperature_c, series.load_n, series.time
        pickle.dump((columns, baseline), server.stdin)
        server.stdin.flush()
        states, alarms = pickle.load(server.stdout)
        return SimpleNamespace(series=series, states=states, alarms=[SimpleNamespace(**each) for each in alarms])

    return judge


def canari():
    """With the Python that CANARI names, which has pycanari 0.2.5. On Linux that needs Open MPI 4 and NCCL."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    server = subprocess.Popen([os.environ["CANARI"], Path(__file__).with_name("canari_worker.py")], **pipes)

    def judge(series, baseline):
        count = baseline if isinstance(baseline, int) else np.sum(series.time - series.time[0] < seconds(baseline))
        pickle.dump((series.frequencies_hz, list(series.conditions.values()), series.time, count), server.stdin)
        server.stdin.flush()
        # It marks the moment of a change and no more, so its alarm is held to the end, or for a week if another comes.
        rows = count + np.flatnonzero(np.array(pickle.load(server.stdout))[count:] > 0.5)
        firsts = rows[np.diff(series.time[rows], prepend=-np.inf) > seconds("7d")]
        states = np.full(len(series), "normal", "U8")
        states[:count], states[min(firsts, default=len(series)) :] = "baseline", "damage"
        alarms = [SimpleNamespace(kind="damage", first_record=row) for row in firsts]
        return SimpleNamespace(series=series, states=states, alarms=alarms)

    return judge


class Mixture(MixtureDetector):
    """The bridge paper's mixture, with the default's persistence and all its inputs.

    Conditions are further columns, scaled like the frequencies. A missing value is the last one seen.
    """

    persistence, memory = (5, 24), 48

    def _table(self, frequencies_hz, conditions):
        table = pd.DataFrame(
            np.column_stack(
                [frequencies_hz, *(conditions.get(name, frequencies_hz[:, 0] * np.nan) for name in self.names_)]
            )
        )
        return table.ffill().to_numpy()

    def fit(self, X, y=None, **keywords):
        self.names_ = [
            name for name, each in keywords.items() if each.ndim == 1 and name != "time" and len(np.unique(each)) > 2
        ]
        table = self._table(X, keywords)
        self.centre_, self.spread_ = np.nanmean(table, axis=0), np.nanstd(table, axis=0)
        return super().fit(np.nan_to_num((table - self.centre_) / self.spread_))

    def assess(self, series, first=0):
        rows = np.nan_to_num((self._table(series.frequencies_hz, series.conditions) - self.centre_) / self.spread_)
        shifts = series.frequencies_hz - self.centre_[: series.frequencies_hz.shape[1]]
        return Assessment.plain(self._index(rows[first:]), -self.offset_, shifts[first:])


RIVALS = {
    "default": lambda: detect,
    "released": released,
    "canari": canari,
    "gmm": lambda: lambda series, baseline: detect(series, baseline, Mixture()),
}
