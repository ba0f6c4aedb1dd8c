import re

import numpy as np
from filelock import FileLock
from modewatch.monitor import read_status
from modewatch.monitor.store.store import LOCK, Pulse, Store

from tests.helpers import deck, watch

NAME = "=1+1<script>alert(1)</script>"


def test_the_report_stands_alone_and_names_stay_text(cli, tmp_path):
    watch(tmp_path, np.concatenate([deck(i) for i in range(33)]), name=NAME)
    cli("note", tmp_path, "<img src=x onerror=alert(1)>")
    cli("report", tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;alert(1)&lt;/script&gt; is like its baseline." in page and "<script" not in page
    assert [source[:15] for source in re.findall(r'<img [^>]*src="?([^">]+)', page)] == ["data:image/png;"] * 3
    assert "=1+1" not in cli("export", tmp_path).stdout
    assert cli("status", tmp_path).stdout.startswith("OK (normal)")


def test_a_hung_monitor_is_stale(tmp_path):
    watch(tmp_path, deck(0))
    with Store(tmp_path, write=True) as store:
        store.ended, store.pulse = None, Pulse(0)
    with FileLock(tmp_path / LOCK):
        [status] = read_status(tmp_path)
    assert (status.monitor, status.severity) == ("stale", 3)
