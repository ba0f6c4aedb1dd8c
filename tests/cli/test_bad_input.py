"""Whatever a command is given, it does its job or says one sentence, and touches nothing."""

import io
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.helpers import deck


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


FILES = {
    "empty": b"",
    "truncated": npy(deck(0))[:5000],
    "picture": b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 9,
    "prose": b"Dear colleague,\nplease find the data attached.\n",
    "half a zip": b"PK\x03\x04" + bytes(50),
    "half HDF5": b"\x89HDF\r\n\x1a\n" + bytes(50),
    "half TDMS": b"TDSm" + bytes(9),
    "huge claim": npy(np.zeros(4)).replace(b"(4,), }" + b" " * 12, b"(4000000000000,), }"),
    "folder": None,
}
ON_FILES = ["info X", "identify X --rate 100", "detect X --baseline 30", "replay X --out new --rate 100 --baseline 30"]
ON_SETTINGS = [
    "run X",
    "simulate X --out new",
    "study X --out new",
    "notify X",
    "loopcheck X",
    "chassis --port 0 --settings X",
]
ON_RUNS = ["export X", "report X", "ack X", "note X text", "baseline X", "maintenance X"]


def refused(cli, words):
    said = cli.error(*words)
    assert said.startswith("Error: ") and said.endswith((".", "?")) and len(said) < 500
    return said


@pytest.mark.parametrize("command", ON_FILES + ON_SETTINGS + ON_RUNS)
def test_the_wrong_kind_of_file(cli, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    for name, content in FILES.items():
        Path(name).mkdir() if content is None else Path(name).write_bytes(content)
    for name in (*FILES, "absent"):
        refused(cli, [name if word == "X" else word for word in command.split()])
    assert all(content is None or Path(name).read_bytes() == content for name, content in FILES.items())
    assert {path.name for path in tmp_path.iterdir()} == set(FILES)


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("identify constant.npy --rate 100", "constant"),
        ("identify nan.npy --rate 100", "NaN"),
        ("identify good.npy --rate 0", "greater than 0"),
        ("identify good.npy --rate nan", "finite"),
        ("identify good.npy --rate 100 --band 9 3", "low and then a high"),
        ("identify good.npy --rate 100 --method magic", "Choose from"),
        ("identify good.npy --rate 100 --channels 7", "no channel"),
        ("identify good.npy --rate 100 --plot good.npy/x.png", "cannot be used"),
        ("identify good.npy --rate 100 --plot x.doc", ".png"),
        ("replay good.npy --out good.npy/run --rate 100 --baseline 30", "cannot be used"),
        ("replay good.npy --out new --rate 100 --baseline 5", "at least 30"),
        ("replay good.npy --out new --rate 100 --baseline soon", "not a duration"),
        ("replay good.npy --out new --rate 100 --baseline 30 --record 1h", "shorter records"),
        ("replay good.npy --out new --rate 100 --baseline 30 --record 1s", "256 samples"),
        ("replay good.npy --out new --rate 100 --baseline 30 --bits 0", "greater than or equal to 1"),
        ("replay good.npy --out new --rate 100 --baseline 30 --timezone Mars", "no time zone"),
        ("replay good.npy --out new --rate 100 --baseline 30 --detector no.such:Thing", "cannot be loaded"),
        ("replay good.npy --out new --rate 100 --baseline 30 --detector os:getcwd", "scikit-learn"),
        ("detect table.csv --baseline 500", "longer than"),
        ("detect table.csv --baseline 30 --columns f9", "no column"),
        ("detect table.csv --baseline 30 --damage-from 3", "after the baseline"),
        ("detect flat.csv --baseline 30", "never change"),
        ("run huge.toml", "over the limit"),
        ("init nonsense", "Choose from"),
        ("init --out good.npy/x.toml", "cannot be used"),
        ("load 1 2 3 --length 0 --width 1 --height 1 --modulus 1 --density 1", "above 0"),
        ("export broken", "database"),
        ("note run text --at someday", "not a date"),
        ("baseline run --add 9 2", "ends before"),
        ("export run --structure other", "--structure"),
    ],
)
def test_bad_values(cli, tmp_path, monkeypatch, command, said):
    monkeypatch.chdir(tmp_path)
    for name, array in {"good": deck(0), "constant": np.ones((900, 2)), "nan": np.full((900, 2), np.nan)}.items():
        np.save(name, array)
    np.savetxt(
        "table.csv", np.random.default_rng(0).normal([4, 5], 0.01, (50, 2)), delimiter=",", header="f1,f2", comments=""
    )
    Path("flat.csv").write_text("f1,f2\n" + "4.0,5.0\n" * 50)
    Path("huge.toml").write_text('[simulation]\n[records]\nduration = "1y"\n[structure]\nbaseline = 30')
    shutil.copytree(Path(__file__).parents[1] / "fixtures" / "run-format-1", "run")
    Path("broken").mkdir()
    Path("broken/run.sqlite").write_bytes(b"not a database" * 99)
    assert said in refused(cli, command.split())


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("absent", "not a run"),
        ("broken", "database"),
        ("run --structure x", "Pick one"),
        ("run --verbose", "--verbose"),
    ],
)
def test_a_status_that_cannot_be_had_is_unknown_and_never_damage(cli, tmp_path, monkeypatch, words, said):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(Path(__file__).parents[1] / "fixtures" / "run-format-1", "run")
    Path("broken").mkdir()
    Path("broken/run.sqlite").write_bytes(b"not a database" * 99)
    [line] = cli("status", *words.split(), status=3).stdout.splitlines()
    assert line.startswith("UNKNOWN: ") and said in line
    assert said in cli.json("status", *words.split(), status=3)["error"]
