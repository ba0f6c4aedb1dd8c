"""Every detector on the same data.

python -m benchmarks.detection z24 TABLE
python -m benchmarks.detection rods | slip | waveforms | fitting
python -m benchmarks.detection figures FOLDER
"""

import sys
import tempfile
import time
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from unittest.mock import patch

import numpy as np
from modewatch.analysis.detection.learned import Learned
from modewatch.analysis.detection.scores import roc
from modewatch.analysis.detection.series import Series
from modewatch.analysis.registry import DETECTORS, make_detector
from modewatch.monitor import Monitor, Settings, detect, read_results, read_series
from modewatch.sim import Scenario
from threadpoolctl import threadpool_limits

from benchmarks.histories import rod_series

SEEDS = range(8000, 8020)
BASELINE, ONSET = 720, 44 * 24
PERSISTENCE = (5, 24)  # the default alarms on the fifth record of a step at the earliest, and clears after 24
# The damage, and the modes that the paper watches for it.
PLACES = {"5L/8": ({"at": 0.625, "span_m": 0.1}, [2, 3, 4]), "9L/10": ({"at": 0.9, "span_m": 0.05}, [3, 4, 5])}


def scenario(seed, onset=ONSET, **damage):
    start = datetime(2026, 1, 1) + timedelta(days=seed * 37 % 365)
    return Scenario(
        seed=seed, start=start, damage=[{"kind": "corrosion", "start": 3600 * onset} | damage] if damage else []
    )


def without_conditions(series):
    return replace(series, conditions={})


def columns(series, which):
    return series.modes(which)


def delay(results, onset=ONSET):
    """Records from the onset to the first alarm that is raised after it."""
    raised = [alarm.first_record - onset for alarm in results.alarms if alarm.kind == "damage"]
    return min((each for each in raised if each >= 0), default=np.inf)


def false_alarms(results, onset=np.inf):
    return sum(alarm.kind == "damage" and alarm.first_record < onset for alarm in results.alarms)


def z24(table):
    series = read_series(Path(table))[0]
    bare, warm = without_conditions(series), np.column_stack([series.frequencies_hz, series.temperature_c])
    # A rival takes the temperature as one more column, scaled to vary as much as the frequencies do.
    warm[:, -1] *= np.nanstd(warm[:3016, :-1], axis=0).mean() / np.nanstd(warm[:3016, -1])

    def row(name, label, each):
        s = detect(each, 3016, name).score(3474)
        print(
            f"| {name} | {label} | {s['accuracy']:.1%} | {s['precision']:.1%} | {s['recall']:.1%} "
            f"| {s['false_alarms']} | {s['delay_records']} |"
        )

    row("default", "four, temperature", series)
    row("default", "four", bare)
    for name in list(DETECTORS)[1:]:
        row(name, "f1, f2, as published", columns(bare, [0, 1]))
        with patch.object(type(make_detector(name)), "persistence", PERSISTENCE):
            row(name, "four, the default's persistence", bare)
            row(name, "four, temperature, the default's persistence", Series.of(warm))


def rods():
    for name, (place, paper_modes) in PLACES.items():
        loss = {
            each: [] for each in ("default", "default, frequencies alone", "msd, cleansed", "msd", "pca", "kpca", "gmm")
        }
        false = dict.fromkeys(loss, 0)
        for seed in SEEDS:
            series = rod_series(scenario(seed, amount=0.1, over="60d", **place), ONSET + 60 * 24)
            for each in loss:
                shown = (
                    series
                    if each == "default"
                    else without_conditions(series)
                    if "alone" in each
                    else columns(series, paper_modes)
                )
                results = detect(shown, BASELINE, each.split(",")[0], "cleansed" in each)
                loss[each].append(delay(results) / (60 * 24) * 10)
                false[each] += false_alarms(results, ONSET)
        for each, found in loss.items():
            print(
                f"{name}, 10 % over 60 days, {each}: "
                f"alarm at {np.median(found):.2f} % (median), {false[each]} false alarms before"
            )
        print(
            "  seeds where the default needs at most half of the paper's:",
            np.sum(2 * np.array(loss["default"]) <= loss["msd, cleansed"]),
        )
    for amount, record_s, days, onset in ((0.005, 3600, 3, ONSET), (0.01, 300, 4, ONSET), (0.02, 3600, 4, 190 * 24)):
        all_series = [rod_series(scenario(seed, onset, amount=amount), onset + 24 * days, record_s) for seed in SEEDS]
        for label, change in (("with", lambda series: series), ("without", without_conditions)):
            runs = [detect(change(series), BASELINE) for series in all_series]
            delays, normal = (
                [delay(r, onset) for r in runs],
                np.mean([np.array(r.states[BASELINE:onset]) == "normal" for r in runs]),
            )
            print(
                f"{amount:.1%} from day {onset // 24}, {record_s} s records, {label} conditions: "
                f"found within {days} days in "
                f"{np.isfinite(delays).sum()} of 20 (median {np.median(delays):.0f} h); "
                f"healthy hours normal {normal:.0%}; "
                f"false alarms {sum(false_alarms(r, onset) for r in runs)}"
            )


def slip():
    all_series = [rod_series(scenario(seed, kind="slip", amount=0.4), ONSET + 24) for seed in SEEDS]
    for label, change in (("with", lambda series: series), ("without", without_conditions)):
        print(
            f"40 % of the load lost, {label} conditions, alarm at record:",
            sorted(delay(detect(change(s), BASELINE)) + 1 for s in all_series),
        )


def waveforms():
    """Whole runs on simulated samples, beside the drawn series of the same rods."""
    cases = [
        (seed, record_s, {"amount": amount}) for seed in SEEDS[:2] for amount, record_s in ((0.01, 300), (0.005, 3600))
    ]
    for seed, record_s, damage in [*cases, (SEEDS[2], 300, {"kind": "slip", "amount": 0.4})]:
        rod = scenario(seed, **damage).model_copy(update={"duration": 3600.0 * (ONSET + 96)})
        with tempfile.TemporaryDirectory() as folder:
            tables = {
                "simulation": rod,
                "records": {"duration": record_s, "every": 3600},
                "structure": {"baseline": BASELINE},
                "recording": {"enabled": False},
            }
            Monitor(Settings.model_validate(tables), folder).run()
            run = read_results(folder)
        drawn = rod_series(rod, ONSET + 96, record_s)
        true_hz = rod.truth(3600.0 * np.arange(ONSET) + record_s / 2).frequencies_hz[:, :6]
        ours = np.abs(np.nanmean(run.series.frequencies_hz, axis=0) - true_hz.mean(axis=0)[:, None]).argmin(axis=1)
        scatter = [
            1.4826e3 * np.nanmedian(np.abs(each[:ONSET] - true_hz))
            for each in (run.series.frequencies_hz[:, ours], drawn.frequencies_hz)
        ]
        print(
            f"Seed {seed}, {damage}, {record_s} s: alarm after {delay(run)} h from "
            f"samples, {delay(detect(drawn, BASELINE))} h from the series; "
            f"scatter {scatter[0]:.1f} and {scatter[1]:.1f} mHz; "
            f"earlier alarms {[a.kind for a in run.alarms if a.first_record < ONSET]}",
            flush=True,
        )


def fitting():
    series = rod_series(scenario(0), 8760)
    for name, rows in (
        ("default", series),
        ("occnn2", columns(series, [0, 1])[np.isfinite(series.frequencies_hz[:, :2]).all(axis=1)][:2400]),
    ):
        detector, started = make_detector(name), time.perf_counter()
        Learned(detector, rows, np.ones(len(rows), bool))
        print(f"{name} on {len(rows)} rows: {time.perf_counter() - started:.2f} s")


def figures(folder):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 6.5), dpi=100, layout="constrained")
    for (over_time, curves), (name, (place, modes)) in zip(
        figure.subplots(2, 2, width_ratios=[2, 1]), PLACES.items(), strict=True
    ):
        series = rod_series(scenario(SEEDS[0], amount=0.1, over="60d", **place), ONSET + 60 * 24)
        runs = {
            "paper, not cleansed": detect(columns(series, modes), BASELINE, "msd"),
            "paper, cleansed": detect(columns(series, modes), BASELINE, "msd", cleansed=True),
            "default": detect(series, BASELINE),
        }
        for (label, run), colour in zip(runs.items(), ("#8a8f98", "#E69F00", "#0072B2"), strict=True):
            over_time.semilogy(series.time / 86400, run.scores / run.thresholds, ".", ms=2, color=colour)
            curves.plot(
                *roc(run.scores[BASELINE:], np.arange(BASELINE, len(series)) >= ONSET), color=colour, label=label
            )
        over_time.axhline(1, color="#D55E00", lw=1)
        over_time.axvline(ONSET / 24, color="black", lw=1, ls="--")
        over_time.set(
            title=f"Corrosion at {name}: from day 44 to 10 % on day 104", xlabel="Day", ylabel="Index over threshold"
        )
        curves.set(xlabel="False positive rate", ylabel="True positive rate")
        curves.legend()
    figure.savefig(Path(folder) / "rod-detection.png")


if __name__ == "__main__":
    with threadpool_limits(1):
        globals()[sys.argv[1]](*sys.argv[2:])
