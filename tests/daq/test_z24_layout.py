"""The Z-24 archives, on files written to their published layout. No original long-term file was at hand."""

import io
import zipfile

import numpy as np
import pytest
from modewatch.daq import Block, Files, Replay, read
from modewatch.daq.files.times import iso
from modewatch.daq.files.z24 import SENSORS
from scipy.io import savemat

X = np.random.default_rng(0).normal(size=(400, 8)).round(5)


def hour(stem, clock, missing=()):
    trailer = f"Timehistories end here\r\nUnit: g \xb0\r\nSegment #1 Start :Mon Nov 10 {clock} 1997\r\n"
    files = {
        f"{stem}{name}.aaa": "label\r\n400\r\n0.01\r\n" + "".join(f"{value}\r\n" for value in column) + trailer
        for name, column in zip((*SENSORS, "car"), (*X.T, X[:, 0]), strict=True)
        if name not in missing
    }
    for name, degrees in (("PRE", 6), ("POS", 8)):
        volts = "WS V WD V AT V R V H V TE V ADU V ADK V"
        head = volts + " TSPU1 \xb0C TDT2 \xb0C\n"
        files[f"{stem}{name}.env"] = head + f"{'1.5 ' * 8}{degrees} 3276.7\n" * 3 + "\nEnvScan started : Mon\n"
    return {name: text.encode("latin-1") for name, text in files.items()}


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


HOURS = {"01C15": hour("01C15", "15:02:00", missing=["10"]), "01C14": hour("01C14", "14:01:53")}
INNER = {f"{stem}.zip": zipped(files) for stem, files in HOURS.items()}


@pytest.mark.parametrize(
    "files",
    [{"Z24ems1.zip": zipped(INNER)}, INNER, HOURS["01C14"] | HOURS["01C15"]],
    ids=["shipped", "half unpacked", "unpacked"],
)
def test_the_long_term_archive(tmp_path, files):
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    first, second = (item for item in Replay(Files(paths=[tmp_path])) if isinstance(item, Block))
    assert (iso(first.start), first.rate_hz, first.slow) == ("1997-11-10T14:01:53Z", 100, {"temperature": 7})
    assert first.samples == pytest.approx(X * 9.80665)
    assert np.isnan(second.samples).all(axis=0).tolist() == [name == "10" for name in SENSORS]


def test_a_dead_thermometer_gives_no_temperature(tmp_path):
    (tmp_path / "01C14.zip").write_bytes(INNER["01C14.zip"])
    with read(tmp_path / "01C14.zip", thermometer="TDT2") as data:
        assert next(data.blocks()).slow == {}


def test_the_damage_tests_replay_their_reference_sensors(tmp_path):
    def setup(labels):
        savemat(buffer := io.BytesIO(), {"data": X[:, : len(labels)], "labelshulp": [f"{each:5}" for each in labels]})
        return buffer.getvalue()

    members = {
        "01/avt/01setup01.mat": ["124V", "R1V", "R2L"],
        "01/avt/01setup02.mat": ["R2L", "R1V", "99V", "98V"],
        "01/fvt/01setup01.mat": ["DP1V", "R1V"],
    }
    (tmp_path / "pdt.zip").write_bytes(zipped({name: setup(labels) for name, labels in members.items()}))
    first, second = (item for item in Replay(Files(paths=[tmp_path / "pdt.zip"])) if isinstance(item, Block))
    assert first.rate_hz == 100 and first.samples == pytest.approx(X[:, [1, 2]] * 9.80665)
    assert second.samples == pytest.approx(X[:, [1, 0]] * 9.80665)
