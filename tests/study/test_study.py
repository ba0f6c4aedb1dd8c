import csv

import numpy as np
import pytest
from modewatch.analysis import identify
from modewatch.daq import Impaired, Impairments, Levels
from modewatch.monitor import load_settings, read_results
from modewatch.monitor.settings.model import Watched
from modewatch.study import Cell, run_study, volume_bytes
from modewatch.study.bench import examine

from benchmarks.records import record
from tests.helpers import Array, deck, gather

SETTINGS = """
[files]
paths = ["archive"]
rate_hz = 100
[structure]
baseline = 30
band_hz = [4, 14]
[study]
damage_from = 34
samples = [300]
bits = [3]
snr_db = [-30, 10]
grid_samples = [300, 3000]
grid_bits = [6]
detectors = ["gmm"]
"""


@pytest.fixture(scope="module")
def studied(tmp_path_factory):
    """Of three sensors, the first sees only noise, and the last alone sees the second mode."""
    folder = tmp_path_factory.mktemp("study")
    (folder / "archive").mkdir()
    for i in range(42):
        rng = np.random.default_rng(i)
        first, second = (
            record(rng, [hz * (1 if i < 34 else 0.97)], [0.01], 1, 4000, 100).samples[:, 0] for hz in (6, 11)
        )
        np.save(folder / "archive" / f"{i}.npy", np.c_[rng.normal(size=4000), first, second + 0.5 * first])
    (folder / "study.toml").write_text(SETTINGS)
    return folder, run_study(load_settings(folder / "study.toml"), folder / "out")


def test_the_papers_volumes():
    raw = {"sensors": 8, "samples": 65_536, "bits": 16, "records": 4107}
    half = raw | {"samples": 32_768}
    sizes = [
        volume_bytes(**each) / 1e9
        for each in (raw, half, half | {"sensors": 3}, half | {"bits": 8}, raw | {"samples": 600})
    ]
    assert sizes == pytest.approx([4, 2, 0.8, 1, 0.04], rel=0.08)


def test_it_finds_the_sensor_that_matters_and_never_hides_lost_modes(studied):
    findings = studied[1]
    assert [outcome.lost > 0.9 for _, outcome in findings.sweeps["sensor left out"]] == [False, False, True]
    assert 2 not in dict(findings.sweeps["sensors, worst order"])[2].cell.sensors
    noisy, quiet = (outcome for _, outcome in findings.sweeps["SNR"])
    assert (
        noisy.lost > 0.9
        and not findings.passes(noisy)
        and findings.passes(quiet)
        and quiet.scores["gmm"]["recall"] == 1
    )
    assert findings.recommended.cell == Cell((2,), 3000, 6) and findings.passes(findings.confirmed)


def test_run_accepts_the_recommendation_and_agrees_with_it(studied, cli):
    folder, findings = studied
    cli("run", folder / "out" / "recommended.toml", "--out", folder / "run")
    held_out = read_results(folder / "run").series.frequencies_hz[2::3]
    assert held_out == pytest.approx(findings.confirmed.frequencies_hz, rel=1e-4, nan_ok=True)


def test_an_interrupted_study_resumes_to_the_same_numbers(studied, cli, tmp_path):
    def interrupt(text, done):
        if text == "Sweeping" and done > 0.5:
            raise KeyboardInterrupt

    folder = studied[0]
    with pytest.raises(KeyboardInterrupt):
        run_study(load_settings(folder / "study.toml"), tmp_path, progress=interrupt)
    said = cli("study", folder / "study.toml", "--out", tmp_path, "--jobs", 1)
    assert "Reading" not in said.stderr and "Confirmed on 14 records" in said.stdout
    numbers = (tmp_path / "study.csv").read_text()
    assert numbers == (folder / "out" / "study.csv").read_text() and "gmm_precision" in next(
        csv.reader(numbers.splitlines())
    )
    assert (tmp_path / "report.html").read_text(encoding="utf-8").count("data:image/png") == 9


def test_shared_work_gives_what_identify_gives_afresh():
    [block] = Array(deck(0), size=6000)
    cells = [Cell((0, 2), 2000, 4), Cell((0, 1, 2), None, 4), Cell((0, 1), 3000, None, 0)]
    levels = Levels.measure(block.samples, 100, block.start)
    for cell, modes in zip(cells, examine(block, cells, levels, Impairments(), Watched()), strict=True):
        samples = gather(
            Impaired(Array(deck(0)), Impairments(bits=cell.bits, snr_db=cell.snr_db, channels=cell.sensors, seed=1))
        )
        assert (
            [mode.frequency_hz for mode in modes]
            == [mode.frequency_hz for mode in identify(samples[: cell.samples], 100).all_modes]
            != []
        )
