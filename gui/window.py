"""The window: its menus, its pages, and the monitor that it may have started."""

import tempfile
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSettings, QStandardPaths, QUrl
from PySide6.QtGui import QAction, QCloseEvent, QDesktopServices, QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtWidgets import QComboBox, QFileDialog, QMainWindow, QMenu, QMessageBox, QWidget

from ..monitor.errors import sentence
from ..monitor.folder import refuse_occupied
from ..monitor.presets import demo_settings, preset
from ..monitor.settings import Settings, load_settings, save_settings, to_tables
from ..monitor.store import DATABASE, Store
from .background import Command, Errands
from .forms import Tables
from .plots import Plot
from .setup import Setup
from .studying import Studying
from .theme import DARK, LIGHT
from .watching import Watching
from .welcome import Welcome
from .widgets import button, column, holder, label, row

_SPEEDS = {"Fastest": 0, "Real time": 1, "10 times": 10, "100 times": 100, "1,000 times": 1000, "10,000 times": 10_000}
_MOST_RECENT = 8


class Window(QMainWindow):
    def __init__(self, memory: QSettings | None = None) -> None:
        super().__init__()
        self.memory, self.errands = memory or QSettings("modewatch", "modewatch"), Errands(self)
        self.errands.failed.connect(self.complain)
        self.monitor: Command | None = None
        self.page: Any = QWidget()
        self.complaint = label("", "error", wrap=True, bold=True)
        self._complaint = holder(row((self.complaint, 1), button("Dismiss", lambda: self.complain("")), margin=8))
        self._pages = column(self._complaint, (self.page, 1))
        self.setCentralWidget(holder(self._pages))
        self.setAcceptDrops(True)
        self.actions_by_name: dict[str, QAction] = {}
        self._build_menus()
        self.resize(1340, 700)
        self.restoreGeometry(self.memory.value("geometry", b""))  # pyright: ignore[reportArgumentType]
        self.go_home()
        self._restyle()

    def _build_menus(self) -> None:
        def add(menu: QMenu, text: str, keys: str, action: Callable[[], object], ticked: bool | None = None) -> QAction:
            made = self.actions_by_name[text.rstrip("…")] = menu.addAction(text)
            made.setShortcut(QKeySequence(keys))
            made.setCheckable(ticked is not None)
            made.setChecked(self.memory.value(text, ticked, bool) is True)
            made.triggered.connect(lambda: self.attempt(action))
            return made

        file, run, view = (self.menuBar().addMenu(name) for name in ("&File", "&Run", "&View"))
        home = add(file, "New", "Ctrl+N", self.go_home)
        add(file, "Open a run…", "Ctrl+O", self._ask_for_run)
        add(
            file,
            "Replay a folder…",
            "Ctrl+Shift+O",
            lambda: self.open([QFileDialog.getExistingDirectory(self, "A folder of data files")]),
        )
        add(file, "Load settings…", "Ctrl+L", self._ask_for_settings)
        add(file, "Study the example bridge", "", lambda: self._may_leave() and self.set_up(to_tables(preset("study"))))
        self._recent = file.addMenu("Recent")
        self._recent.aboutToShow.connect(self._list_recent)
        file.addSeparator()
        add(file, "Save settings…", "Ctrl+S", self._save_settings)
        self._export = file.addMenu("Export a plot")
        self._export.aboutToShow.connect(self._list_plots)
        report = add(file, "Make the report", "Ctrl+R", self._make_report)
        file.addSeparator()
        add(file, "Quit", "Ctrl+Q", self.close)
        start = add(run, "Start", "F5", self._start)
        pause = add(run, "Pause", "F6", lambda: self.page.ask({"kind": "pause"}))
        stop = add(run, "Stop", "Shift+F5", lambda: self.page.ask({"kind": "stop"}))
        add(run, "Acknowledge", "Ctrl+K", lambda: self.page.alarms.acknowledge.click())
        for place, name in enumerate(("History", "Live", "Record")):
            add(view, name, f"Ctrl+{place + 1}", lambda place=place: self.page.tabs.setCurrentIndex(place))
        view.addSeparator()
        experiment = add(view, "Experiment", "Ctrl+E", self._refresh, ticked=False)
        add(view, "Dark theme", "Ctrl+D", self._restyle, ticked=False)
        add(view, "Full screen", "F11", lambda: self.showNormal() if self.isFullScreen() else self.showFullScreen())
        self.speed, self._tools = QComboBox(), self.addToolBar("Run")
        self.speed.addItems(list(_SPEEDS))
        self.speed.activated.connect(
            lambda _: self.page.ask({"kind": "speed", "speed": _SPEEDS[self.speed.currentText()]})
        )
        self._tools.setMovable(False)
        self._tools.addActions([home, self._tools.addSeparator(), start, pause, stop])
        self._speed = self._tools.addWidget(holder(row(label("Speed"), self.speed)))
        self._tools.addActions([self._tools.addSeparator(), experiment, report])

    def attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except (ValueError, OSError) as error:
            self.complain(sentence(error))

    def complain(self, text: str) -> None:
        self.complaint.setText(text)
        self._complaint.setVisible(bool(text))

    def go_home(self) -> None:
        choices = {
            "Watch the demo": ("A simulated tie-rod is learned, stays healthy, and corrodes.", self.start_demo),
            "NI hardware": ("Monitor accelerometers on an NI chassis.", lambda: self.set_up(to_tables(preset("ni")))),
            "Replay files": ("TDMS, LVM, MAT, HDF5, CSV, UFF, WAV, NumPy, or zips of them.", self._ask_for_files),
            "Simulate a tie-rod": (
                "Your own dimensions, with damage when you choose.",
                lambda: self.set_up(_healthy("tie-rod")),
            ),
            "Simulate a bridge": (
                "Three spans, eight sensors, traffic and frost.",
                lambda: self.set_up(_healthy("bridge")),
            ),
            "Open a run": ("An earlier one, or one that a service is writing.", self._ask_for_run),
        }
        if self._may_leave():
            self._show(
                Welcome({title: (text, lambda a=action: self.attempt(a)) for title, (text, action) in choices.items()})
            )

    def open(self, names: Sequence[Path | str]) -> None:
        """A run, a settings file, or data."""
        paths = [Path(name).absolute() for name in names if name]
        if not paths or not self._may_leave():
            return
        try:
            if (paths[0] / DATABASE).exists():
                Store(paths[0]).__exit__()
                self.watch(paths[0])
            elif paths[0].suffix.lower() == ".toml":
                self.set_up(to_tables(load_settings(paths[0])), paths[0].with_name(f"{paths[0].stem}-run"))
            elif not paths[0].exists():
                raise ValueError(f"{paths[0]} does not exist. Check the name and the folder.")
            else:
                self.set_up({"files": {"paths": list(map(str, paths))}, "structure": [{"baseline": 30}]})
            self._remember(paths[0])
        except Exception as error:
            self.complain(sentence(error))

    def set_up(self, tables: Tables, folder: Path | None = None) -> None:
        home = Path(
            str(
                self.memory.value(
                    "home", QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
                )
            )
        )
        unused = (home / "modewatch" / f"run-{n}" for n in count(1))
        page = Setup(
            tables,
            folder or next(each for each in unused if not each.exists() and not each.with_suffix(".toml").exists()),
            self.errands,
        )
        page.started.connect(lambda settings, chosen: self.attempt(lambda: self.start(settings, chosen)))
        page.studied.connect(lambda settings, chosen: self.attempt(lambda: self._study(settings, chosen)))
        self._show(page)

    def _study(self, settings: Settings, folder: Path) -> None:
        page = Studying(settings, folder.with_name(f"{folder.name}-study"))
        page.failed.connect(self.complain)
        self._show(page)

    def start_demo(self, folder: Path | None = None) -> None:
        self.attempt(
            lambda: self.start(demo_settings(), folder or Path(tempfile.mkdtemp(prefix="modewatch-")) / "demo")
        )

    def start(self, settings: Settings, folder: Path) -> None:
        """Saves the settings beside the run folder, and monitors them."""
        if not (folder / DATABASE).exists():
            refuse_occupied(folder)
        folder.parent.mkdir(parents=True, exist_ok=True)
        names = (folder.with_name(f"{folder.name}{f'-{n}' * (n > 1)}.toml") for n in count(1))
        save_settings(settings, path := next(each for each in names if not each.exists()))
        back = self.page.tables if isinstance(self.page, Setup) else None
        self.watch(folder)
        self._launch(path, back)
        self._remember(folder)

    def watch(self, folder: Path) -> None:
        page = Watching(folder, self.errands)
        page.changed.connect(self._refresh)
        page.said.connect(lambda text: self.statusBar().showMessage(text, 8000))
        page.splitter.restoreState(self.memory.value("splitter", b""))  # pyright: ignore[reportArgumentType]
        self._show(page)
        self.setWindowTitle(f"{folder.name} - modewatch")

    def _launch(self, settings: Path, back: Tables | None = None) -> None:
        """If the run fails before its first record, the set-up page returns with the tables `back`."""
        page = self.page

        def ended(error: str) -> None:
            if error and back and self.page is page and not (page.view and page.view.status.records):
                self.set_up(back, page.feed.folder)
            self.complain(error)
            self._refresh()

        self.monitor = Command(self, "run", settings, "--out", page.feed.folder)
        self.monitor.ended.connect(ended)
        self.monitor.said.connect(
            lambda line: (
                line.startswith(("Skipped", "Recording", "Notice", "The "))
                and self.statusBar().showMessage(line, 20_000)
            )
        )
        self._refresh()

    def _start(self) -> None:
        if self.page.view.status.monitor == "paused":
            self.page.ask({"kind": "resume"})
            return
        origin = self.page.feed.settings.origin  # only it knows whom to notify
        self._launch(origin if origin and origin.exists() else self.page.feed.folder / "settings.toml")

    def _show(self, page: QWidget) -> None:
        self._finish_page()
        self._pages.replaceWidget(self.page, page)
        self.page.hide()
        self.page.deleteLater()
        self.statusBar().clearMessage()
        self.page = page
        self.setWindowTitle("modewatch")
        self.complain("")
        self._restyle_plots()
        self._refresh()

    def _finish_page(self) -> None:
        if isinstance(self.page, Watching):
            self.memory.setValue("splitter", self.page.splitter.saveState())
        if isinstance(self.page, Watching | Setup | Studying):
            self.page.finish()

    def _refresh(self) -> None:
        """Enables what can be done now."""
        watching = self.page if isinstance(self.page, Watching) else None
        view, settings = watching and watching.view, watching and watching.feed.settings
        activity, live = view.status.monitor if view else None, bool(settings and settings.ni)
        going = activity in ("running", "paused", "stale")
        enabled = dict.fromkeys(("History", "Live", "Record", "Experiment", "Acknowledge"), bool(watching)) | {
            "Start": activity == "paused" or bool(view) and not going and not (self.monitor and self.monitor.running),
            "Pause": activity == "running" and not live,
            "Stop": going,
            "Make the report": bool(view and view.status.records),
            "Save settings": bool(view) or isinstance(self.page, Setup),
        }
        for name, state in enabled.items():
            self.actions_by_name[name].setEnabled(state)
        self._tools.setVisible(not isinstance(self.page, Welcome))
        self._speed.setVisible(going and not live)
        if watching:
            watching.experiment.setVisible(self.actions_by_name["Experiment"].isChecked())
            watching.experiment.setEnabled(going)
            if not self.speed.view().isVisible():
                self.speed.setCurrentText(min(_SPEEDS, key=lambda name: abs(_SPEEDS[name] - watching.feed.speed)))

    def _restyle(self) -> None:
        (DARK if self.actions_by_name["Dark theme"].isChecked() else LIGHT).apply()
        self._restyle_plots()

    def _restyle_plots(self) -> None:
        for plot in self.page.findChildren(Plot):
            plot.restyle(DARK if self.actions_by_name["Dark theme"].isChecked() else LIGHT)

    def _ask_for_run(self) -> None:
        if (name := QFileDialog.getExistingDirectory(self, "A run folder")) and not (Path(name) / DATABASE).exists():
            raise ValueError(
                f"{name} is not a run folder. Choose the folder that holds {DATABASE}, or replay it from the File menu."
            )
        self.open([name])

    def _ask_for_files(self) -> None:
        self.open(QFileDialog.getOpenFileNames(self, "Data files")[0])

    def _ask_for_settings(self) -> None:
        self.open([QFileDialog.getOpenFileName(self, "Settings", filter="Settings (*.toml)")[0]])

    def _save_settings(self) -> None:
        settings = self.page.settings if isinstance(self.page, Setup) else self.page.feed.settings
        if settings is None:
            raise ValueError("These settings cannot run yet. Correct them first.")
        if name := QFileDialog.getSaveFileName(self, "Save settings", "modewatch.toml", "Settings (*.toml)")[0]:
            save_settings(settings, Path(name))
            self._remember(Path(name))

    def _make_report(self) -> None:
        if name := QFileDialog.getSaveFileName(self, "Save the report", "report.html", "Web page (*.html)")[0]:
            command = Command(
                self, "report", self.page.feed.folder, "--out", name, f"--structure={self.page.feed.structure}"
            )
            command.ended.connect(
                lambda error: self.complain(error) if error else QDesktopServices.openUrl(QUrl.fromLocalFile(name))
            )
            self.statusBar().showMessage("Making the report…", 5000)

    def _recents(self) -> list[str]:
        return str(self.memory.value("recent", "")).splitlines()

    def _remember(self, path: Path) -> None:
        self.memory.setValue("recent", "\n".join(list(dict.fromkeys([str(path), *self._recents()]))[:_MOST_RECENT]))

    def _list_recent(self) -> None:
        self._recent.clear()
        for name in self._recents():
            self._recent.addAction(name.replace("&", "&&"), lambda name=name: self.open([name]))

    def _list_plots(self) -> None:
        self._export.clear()
        for plot in filter(Plot.isVisible, self.page.findChildren(Plot)):
            self._export.addAction(f"{plot.name.capitalize()}…", plot.ask_to_export)

    def _may_leave(self) -> bool:
        """Asks what to do with a monitor that this window started. One that a service started is left alone."""
        if not self.monitor or not self.monitor.running:
            return True
        box = QMessageBox(
            QMessageBox.Icon.Question,
            "Still monitoring",
            "Stop monitoring? All that was read is kept either way.",
            parent=self,
        )
        stop = box.addButton("Stop monitoring", QMessageBox.ButtonRole.DestructiveRole)
        keep = box.addButton("Keep it running", QMessageBox.ButtonRole.AcceptRole)
        box.addButton(QMessageBox.StandardButton.Cancel)
        box.exec()
        if box.clickedButton() not in (stop, keep):
            return False
        self.monitor.abandon()
        if box.clickedButton() is stop:
            self.monitor.stop(self.page.feed.folder, patience_s=30)
        self.monitor = None
        return True

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self._may_leave())
        if event.isAccepted():
            self._finish_page()
            self.errands.finish()
            self.memory.setValue("geometry", self.saveGeometry())
            for name in ("Experiment", "Dark theme"):
                self.memory.setValue(name, self.actions_by_name[name].isChecked())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(event.mimeData().hasUrls())

    def dropEvent(self, event: QDropEvent) -> None:
        self.open([url.toLocalFile() for url in event.mimeData().urls()])


def _healthy(kind: str) -> Tables:
    """A simulation with no end and no damage, at a speed that leaves time to experiment."""
    tables = to_tables(preset(kind)) | {"speed": 10_000, "recording": {"enabled": False}}
    del tables["simulation"]["damage"], tables["simulation"]["duration"]
    tables["structure"][0]["baseline"] = "4d"
    return tables
