"""The detector on real and simulated structures, with one set of defaults, beside its rivals.

python -m benchmarks.scoreboard DATA [ROW...] [--design] [--detectors default,released,gmm,canari]

DATA is the folder of outside data. `--design` keeps to what the model was designed on: the first half of each
long real series, and other seeds. `released` is the default detector of the commit 3114574. For `canari`, set
CANARI to a Python that has it.
"""

import argparse
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from modewatch.monitor import detect, read_series
from threadpoolctl import threadpool_limits

from benchmarks.histories import bridge_history, rod_history

DAY = 86400


def raised(results, kind="damage"):
    return np.array([alarm.first_record for alarm in results.alarms if alarm.kind == kind], int)


def delay(results, onset):
    """Records from the onset to the first damage alarm that is raised after it."""
    return min((row - onset for row in raised(results) if row >= onset), default=np.inf)


def unfamiliar(results):
    states = np.array(results.states)
    return float(np.mean(states[states != "baseline"] == "unfamiliar"))


def healthy(runs):
    years = sum(np.ptp(each.series.time) for each in runs) / 365 / DAY
    return {
        "false alarms": sum(len(raised(each)) for each in runs),
        "unfamiliar, at most": max(map(unfamiliar, runs)),
        "mode-lost a year": sum(len(raised(each, "mode-lost")) for each in runs) / years,
        "sensor alarms": sum(len(raised(each, "sensor")) for each in runs),
    }


def bare(series):
    return replace(series, conditions={})


def planted(series, shares):
    return replace(series, frequencies_hz=series.frequencies_hz * (1 - shares))


class Board:
    """Each row is a method, which gives its figures by name. `count` thins a row out, for the tests."""

    def __init__(self, data, judge=detect, design=False):
        self.data, self.judge, self.design = Path(data), judge, design

    @cache  # noqa: B019
    def series(self, name, halved=True):
        series = read_series(self.data / name)[0]
        return series[: len(series) // 2] if self.design and halved else series

    def seeds(self, count):
        return range(first := 100 if self.design else 9000, first + count)

    def consoli(self, count=10):
        series = self.series("series/consoli.csv")
        starts = [
            series.time[0] + 30.4 * DAY * month
            for month in np.linspace(0, 4 if self.design else 9, min(count, 5 if self.design else 10)).round()
        ]
        return healthy([self.judge(series[series.time >= start], "30d") for start in starts])

    def mast(self):
        return healthy([self.judge(self.series("series/mast.csv"), "7d")])

    def kw51(self):
        series = self.series("series/kw51.csv", halved=False)
        results = self.judge(series, "45d")
        first = series.time[min(221 + delay(results, 221), len(series) - 1)]
        return healthy([self.judge(series[:221], "45d")]) | {
            "alarm on": str(np.datetime64(int(first), "s"))[:10] if delay(results, 221) < np.inf else "never"
        }

    def planting(
        self, count=20, cases=(("f1", 0.02), ("all", 0.03), ("f1", 0.015), ("f1", 0.01), ("all", 0.015), ("all", 0.01))
    ):
        """Damage in the palace, at dates spread over all that follows the baseline."""
        series, figures = self.series("series/consoli.csv"), {}
        for which, share in cases:
            found = 0
            for date in np.linspace(series.time[0] + 35 * DAY, series.time[-1] - 5 * DAY, count):
                date = series.time[onset := int(np.searchsorted(series.time, date))]
                part = series[series.time < date + 4 * DAY]
                shares = np.outer(part.time >= date, [1, 0, 0, 0, 0] if which == "f1" else [1] * 5) * share
                found += delay(self.judge(planted(part, shares), "30d"), onset) < np.inf
            figures[f"{which} by {share:.1%}, of {count}"] = found
        return figures

    def ramps(self, count=10):
        """3 % over 60 days, in the palace, and 30 days more to find it in."""
        series, figures = self.series("series/consoli.csv"), {}
        for which, modes in (("f1", [1, 0, 0, 0, 0]), ("all", [1] * 5)):
            found = 0
            for date in np.linspace(series.time[0] + 35 * DAY, series.time[-1] - 90 * DAY, count):
                part = series[series.time < date + 90 * DAY]
                shares = 0.03 * np.outer(((part.time - date) / 60 / DAY).clip(0, 1), modes)
                found += delay(self.judge(planted(part, shares), "30d"), np.searchsorted(part.time, date)) < np.inf
            figures[f"{which}, of {count}"] = found
        return figures

    def z24(self, starts=range(0, 2401, 300)):
        series = self.series("z24-frequencies.csv", halved=False)
        runs = [(start, self.judge(each[start:], "30d")) for each in (series, bare(series)) for start in starts]
        states = [np.array(each.states[3474 - start :]) == "damage" for start, each in runs]
        return {
            "runs": len(runs),
            "alarms before row 3,230": sum(int(np.sum(raised(each) + start < 3230)) for start, each in runs),
            "alarmed within 24 rows and from then on": sum(each[24:].all() for each in states),
            "longest delay": max(each.argmax() if each.any() else np.inf for each in states),
        }

    def landslide(self):
        results = self.judge(self.series("series/z24-landslide.csv", halved=False), 35)
        return {"false alarms": int(np.sum(raised(results) < 45)), "delay": delay(results, 45)}

    def rods(self, count=20, change=lambda series: series):
        """With unequal ends, five minutes an hour. Damage comes 150 days after the baseline, in another season."""
        onset, figures, false = 180 * 24, {}, 0
        for name, hours, damage in (
            ("1 % within 4 days", 96, {"amount": 0.01}),
            ("0.5 % within 7 days", 168, {"amount": 0.005}),
            ("10 % a year, by 0.75 %", 657, {"amount": 0.1, "over_h": 8760}),
            ("tension down within 12 records", 12, {"tension": -0.1}),
            ("tension up within 12 records", 12, {"tension": 0.1}),
        ):
            runs = [
                self.judge(change(rod_history(seed, onset + hours, onset, **damage)), "30d")
                for seed in self.seeds(count)
            ]
            figures[f"{name}, of {count}"] = sum(delay(each, onset) < np.inf for each in runs)
            false = sum(int(np.sum(raised(each) < onset)) for each in runs)
        return figures | {"false alarms before": false}

    def bare_rods(self, count=20):
        return self.rods(count, bare)

    def years(self, count=10, days=3 * 365):
        """Rods and bridges in turn, and every other pair without conditions."""
        histories = [
            (rod_history, bridge_history)[seed % 2](seed, 24 * (30 + days), harsh=True) for seed in self.seeds(count)
        ]
        runs = [self.judge(bare(each) if i % 4 > 1 else each, "30d") for i, each in enumerate(histories)]
        return healthy(runs) | {
            "by structure": [len(raised(each)) for each in runs],
            "unfamiliar": np.mean(list(map(unfamiliar, runs))),
        }

    def gauges(self, count=5):
        figures, onset = {}, 60 * 24
        for name, gauge, fault in (
            ("thermometer 2 K low", "temperature_c", lambda x, noise: x - 2),
            ("thermometer stuck near 0", "temperature_c", lambda x, noise: 0.2 + 0.02 * noise),
            ("load cell 1 % high", "load_n", lambda x, noise: x * 1.01),
            ("load cell dead", "load_n", lambda x, noise: noise),
        ):
            runs = []
            for seed in self.seeds(count):
                series = rod_history(seed, onset + 60 * 24)
                values = series.conditions[gauge].copy()
                values[onset:] = fault(values[onset:], np.random.default_rng(seed).normal(size=60 * 24))
                runs.append(self.judge(replace(series, conditions={**series.conditions, gauge: values}), "30d"))
            figures[f"{name}: damage and sensor alarms in {count}"] = [
                sum(len(raised(each, kind)) > 0 for each in runs) for kind in ("damage", "sensor")
            ]
        return figures


ROWS = ("consoli", "mast", "kw51", "planting", "ramps", "z24", "landslide", "rods", "bare_rods", "years", "gauges")


def shown(value):
    return f"{value:.3g}" if isinstance(value, float) else str(value)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("data")
    parser.add_argument("rows", nargs="*", default=ROWS)
    parser.add_argument("--design", action="store_true")
    parser.add_argument("--detectors", default="default,released,gmm")
    given = parser.parse_args()
    from benchmarks.rivals import RIVALS

    with threadpool_limits(1):
        for detector in given.detectors.split(","):
            board = Board(given.data, RIVALS[detector](), given.design)
            for row in given.rows:
                figures = "; ".join(f"{name}: {shown(value)}" for name, value in getattr(board, row)().items())
                print(f"{detector}, {row}. {figures}", flush=True)
