"""The window's frame rate, its longest stall, and its memory.

python -m benchmarks.window live [SECONDS] | history
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
from modewatch.gui import Window
from modewatch.monitor import Monitor, Settings
from modewatch.monitor.judging.results import Results
from modewatch.monitor.store.rows import to_rows
from modewatch.monitor.store.store import Store
from PySide6.QtCore import QEvent, QEventLoop, QObject, QSettings, QTimer
from PySide6.QtWidgets import QApplication

from benchmarks.detection import scenario
from benchmarks.histories import rod_series


class Paints(QObject):
    count = 0

    def eventFilter(self, watched, event):
        self.count += event.type() == QEvent.Type.Paint
        return False


def spin(seconds, until=lambda: False, each=lambda: None):
    """Runs the event loop. Returns the seconds that passed, and the longest that it was held, in ms."""
    loop, timer, last, longest = QEventLoop(), QTimer(interval=2), [time.perf_counter()] * 2, [0.0]

    def tick():
        now = time.perf_counter()
        longest[0], last[1] = max(longest[0], now - last[1]), now
        each()
        if now > last[0] + seconds or until():
            loop.quit()

    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    return last[1] - last[0], longest[0] * 1e3


def live(window, scratch, seconds=60):
    """16 channels in real time, with SSI every two seconds and the detector's training after a minute."""
    rod = {"sensors_at": np.linspace(0.05, 0.93, 16).tolist()}
    window.start(
        Settings.model_validate(
            {"speed": 1, "simulation": {"rod": rod}, "records": {"duration": 2}, "structure": {"baseline": 30}}
        ),
        scratch / "run",
    )
    window.page.tabs.setCurrentIndex(1)
    spin(60, lambda: window.page.feed.trace)
    window.page.live.waveforms.viewport().installEventFilter(paints := Paints())
    elapsed, longest = spin(70)
    print(
        f"16 live channels: {paints.count / elapsed:.0f} frames a second; "
        f"held {longest:.0f} ms at most; state {window.page.view.status.state}",
        flush=True,
    )
    for minute in range(int(seconds) // 60 + 1):
        print(f"Minute {minute}: {psutil.Process().memory_info().rss / 1e6:.0f} MB", flush=True)
        spin(60 * (60 * minute < int(seconds)))
    window.monitor.stop(scratch / "run", 10)


def write_years(folder, hours):
    """A real run's first records, followed by rows of a drawn series."""
    rod = scenario(1).model_copy(update={"duration": 40 * 3600})
    tables = {
        "simulation": rod,
        "records": {"duration": 40, "every": 3600},
        "structure": {"baseline": 30},
        "recording": {"enabled": False},
    }
    Monitor(Settings.model_validate(tables), folder).run()
    series, scores = rod_series(rod, hours), np.random.default_rng(0).uniform(0.2, 0.6, hours)
    series = replace(series, time=series.time + rod.start.timestamp())
    drawn = Results(
        series, ["normal"] * hours, scores, np.ones(hours), np.full(hours, ""), series.frequencies_hz, series.std_hz
    )
    with Store(folder, write=True) as store, store.transaction():
        state = store.state("structure")
        modes = (state.modes + list(range(1000, 1006)))[:6]
        store.add_rows("structure", list(to_rows(drawn, 0, modes, state.conditions))[40:])
        store.add_details("structure", hours - 1, store.details("structure", 39))
        store.save_state("structure", replace(state, records=hours))


def history(window, scratch):
    write_years(scratch / "run", 87_600)
    started = time.perf_counter()
    window.open([scratch / "run"])
    building = (time.perf_counter() - started) * 1e3
    page = window.page.history
    page.frequencies.viewport().installEventFilter(paints := Paints())
    longest = spin(30, lambda: window.page.view)[1]
    QApplication.processEvents()
    print(
        f"Ten years open in {time.perf_counter() - started:.2f} s; "
        f"held {building:.0f} ms to build the page, then {longest:.0f} ms at most"
    )
    first = window.page.view.results.series.time[0]
    for days in (3000, 200, 14):
        paints.count, steps = 0, iter(first + 864 * days * np.arange(1000) / 20)
        elapsed, longest = spin(
            3, each=lambda steps=steps, days=days: page.show_span(at := next(steps), at + days * 86400)
        )
        print(f"Panning {days} days: {paints.count / elapsed:.0f} frames a second; held {longest:.0f} ms at most")


if __name__ == "__main__":
    application = QApplication([])
    with tempfile.TemporaryDirectory() as folder:
        shown = Window(QSettings(f"{folder}/memory.ini", QSettings.Format.IniFormat))
        shown.resize(1366, 730)
        shown.show()
        globals()[sys.argv[1]](shown, Path(folder), *sys.argv[2:])
        shown.close()
