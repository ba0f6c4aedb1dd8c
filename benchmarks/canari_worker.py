"""Runs in an environment that has Canari. For each series that it reads, it answers with the chance of an anomaly.

Canari takes one series at a time, so each mode has its own switching Kalman filter: a trend, an autoregression and
noise, against the same with an acceleration. Its LSTM needs years to train on. In its place, the daily cycle and the
conditions are regressed out on the baseline. Records are averaged over six hours, where the baseline has room for that.
"""

import pickle
import sys

import numpy as np
import pandas as pd
from canari import SKF, Model
from canari.component import Autoregression, LocalAcceleration, LocalTrend, WhiteNoise

TRANSITION, SWITCH = 1e-3, 1e-6  # of six pairs, this found most for its false alarms on the first half of Consoli


def chance(values, learned):
    values = (values - values[:learned].mean()) / values[:learned].std()
    phi = float(np.clip(np.nan_to_num(values[:learned].autocorr()), 0, 0.98))
    rest = Autoregression(std_error=np.sqrt(1 - phi**2), phi=phi, var_states=[1.0]), WhiteNoise(std_error=0.2)
    normal = Model(LocalTrend(var_states=[0.1, 1e-5]), *rest)
    switching = SKF(normal, Model(LocalAcceleration(), *rest), TRANSITION, SWITCH)
    data = {"x": np.zeros((len(values), 0)), "y": values.to_numpy()[:, None], "time": values.index}
    return np.ravel(switching.filter(data)[0])


while sys.stdin.buffer.peek(1):
    frequencies_hz, conditions, time, count = pickle.load(sys.stdin.buffer)
    phase = 2 * np.pi * time / 86400
    design = pd.DataFrame(np.column_stack([time * 0 + 1, np.cos(phase), np.sin(phase), *conditions])).ffill().bfill()
    step_s = max(6 * 3600 * (count > 200), np.median(np.diff(time)))
    steps = ((time - time[0]) / step_s + 1e-6).astype(int)
    chances = np.zeros(steps[-1] + 1)
    for mode in frequencies_hz.T:
        if (seen := np.flatnonzero(np.isfinite(mode[:count]))).size > count / 10:
            rest = pd.Series(mode - design.to_numpy() @ np.linalg.lstsq(design.iloc[seen], mode[seen], rcond=None)[0])
            means = rest.groupby(steps).mean().reindex(range(len(chances)))
            chances = np.fmax(chances, chance(means, steps[count - 1]))
    # A step's verdict is known at its last record.
    pickle.dump(chances[np.r_[steps[1:], len(chances)] - 1].tolist(), sys.stdout.buffer)
    sys.stdout.flush()
