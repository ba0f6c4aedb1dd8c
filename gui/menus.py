"""The menus and the toolbar, and which of their actions can be taken now."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QUrl
from PySide6.QtGui import QAction, QDesktopServices, QKeySequence
from PySide6.QtWidgets import QComboBox, QFileDialog, QMenu

from ..monitor.settings.model import save_settings, to_tables
from ..monitor.settings.presets import preset
from ..monitor.store.store import DATABASE
from .background import Command
from .plots import Plot
from .setup import Setup
from .watching import Watching
from .welcome import Welcome
from .widgets import holder, label, row

if TYPE_CHECKING:
    from .window import Window

_SPEEDS = {"Fastest": 0, "Real time": 1, "10 times": 10, "100 times": 100, "1,000 times": 1000, "10,000 times": 10_000}
_MOST_RECENT = 8


class Menus:
    def __init__(self, window: "Window") -> None:
        self._window = window
        self.actions: dict[str, QAction] = {}

        def add(menu: QMenu, text: str, keys: str, action: Callable[[], object], ticked: bool | None = None) -> QAction:
            made = self.actions[text.rstrip("…")] = menu.addAction(text)
            made.setShortcut(QKeySequence(keys))
            made.setCheckable(ticked is not None)
            made.setChecked(self._window.memory.value(text, ticked, bool) is True)
            made.triggered.connect(lambda: self._window.attempt(action))
            return made

        file, run, view = (self._window.menuBar().addMenu(name) for name in ("&File", "&Run", "&View"))
        home = add(file, "New", "Ctrl+N", self._window.go_home)
        add(file, "Open a run…", "Ctrl+O", self.ask_for_run)
        add(
            file,
            "Replay a folder…",
            "Ctrl+Shift+O",
            lambda: self._window.open([QFileDialog.getExistingDirectory(self._window, "A folder of data files")]),
        )
        add(file, "Load settings…", "Ctrl+L", self._ask_for_settings)
        add(
            file,
            "Study the example bridge",
            "",
            lambda: self._window.may_leave() and self._window.set_up(to_tables(preset("study"))),
        )
        self._recent = file.addMenu("Recent")
        self._recent.aboutToShow.connect(self._list_recent)
        file.addSeparator()
        add(file, "Save settings…", "Ctrl+S", self._save_settings)
        self._export = file.addMenu("Export a plot")
        self._export.aboutToShow.connect(self._list_plots)
        report = add(file, "Make the report", "Ctrl+R", self._make_report)
        file.addSeparator()
        add(file, "Quit", "Ctrl+Q", self._window.close)
        start = add(run, "Start", "F5", self._window.resume)
        pause = add(run, "Pause", "F6", lambda: self._window.page.ask({"kind": "pause"}))
        stop = add(run, "Stop", "Shift+F5", lambda: self._window.page.ask({"kind": "stop"}))
        add(run, "Acknowledge", "Ctrl+K", lambda: self._window.page.alarms.acknowledge.click())
        for place, name in enumerate(("History", "Live", "Record")):
            add(view, name, f"Ctrl+{place + 1}", lambda place=place: self._window.page.tabs.setCurrentIndex(place))
        view.addSeparator()
        experiment = add(view, "Experiment", "Ctrl+E", self.refresh, ticked=False)
        add(view, "Dark theme", "Ctrl+D", self._window.restyle, ticked=False)
        add(
            view,
            "Full screen",
            "F11",
            lambda: self._window.showNormal() if self._window.isFullScreen() else self._window.showFullScreen(),
        )
        self.speed, self._tools = QComboBox(), self._window.addToolBar("Run")
        self.speed.addItems(list(_SPEEDS))
        self.speed.activated.connect(
            lambda _: self._window.page.ask({"kind": "speed", "speed": _SPEEDS[self.speed.currentText()]})
        )
        self._tools.setMovable(False)
        self._tools.addActions([home, self._tools.addSeparator(), start, pause, stop])
        self._speed = self._tools.addWidget(holder(row(label("Speed"), self.speed)))
        self._tools.addActions([self._tools.addSeparator(), experiment, report])

    def refresh(self) -> None:
        """Enables what can be done now."""
        watching = self._window.page if isinstance(self._window.page, Watching) else None
        view, settings = watching and watching.view, watching and watching.feed.settings
        activity, live = view.status.monitor if view else None, bool(settings and settings.ni)
        going = activity in ("running", "paused", "stale")
        enabled = dict.fromkeys(("History", "Live", "Record", "Experiment", "Acknowledge"), bool(watching)) | {
            "Start": activity == "paused"
            or bool(view)
            and not going
            and not (self._window.monitor and self._window.monitor.running),
            "Pause": activity == "running" and not live,
            "Stop": going,
            "Make the report": bool(view and view.status.records),
            "Save settings": bool(view) or isinstance(self._window.page, Setup),
        }
        for name, state in enabled.items():
            self.actions[name].setEnabled(state)
        self._tools.setVisible(not isinstance(self._window.page, Welcome))
        self._speed.setVisible(going and not live)
        if watching:
            watching.experiment.setVisible(self.actions["Experiment"].isChecked())
            watching.experiment.setEnabled(going)
            if not self.speed.view().isVisible():
                self.speed.setCurrentText(min(_SPEEDS, key=lambda name: abs(_SPEEDS[name] - watching.feed.speed)))

    def ask_for_run(self) -> None:
        if (name := QFileDialog.getExistingDirectory(self._window, "A run folder")) and not (
            Path(name) / DATABASE
        ).exists():
            raise ValueError(
                f"{name} is not a run folder. Choose the folder that holds {DATABASE}, or replay it from the File menu."
            )
        self._window.open([name])

    def ask_for_files(self) -> None:
        self._window.open(QFileDialog.getOpenFileNames(self._window, "Data files")[0])

    def _ask_for_settings(self) -> None:
        self._window.open([QFileDialog.getOpenFileName(self._window, "Settings", filter="Settings (*.toml)")[0]])

    def _save_settings(self) -> None:
        settings = (
            self._window.page.settings if isinstance(self._window.page, Setup) else self._window.page.feed.settings
        )
        if settings is None:
            raise ValueError("These settings cannot run yet. Correct them first.")
        if name := QFileDialog.getSaveFileName(self._window, "Save settings", "modewatch.toml", "Settings (*.toml)")[0]:
            save_settings(settings, Path(name))
            self.remember(Path(name))

    def _make_report(self) -> None:
        if name := QFileDialog.getSaveFileName(self._window, "Save the report", "report.html", "Web page (*.html)")[0]:
            command = Command(
                self._window,
                "report",
                self._window.page.feed.folder,
                "--out",
                name,
                f"--structure={self._window.page.feed.structure}",
            )
            command.ended.connect(
                lambda error: (
                    self._window.complain(error) if error else QDesktopServices.openUrl(QUrl.fromLocalFile(name))
                )
            )
            self._window.statusBar().showMessage("Making the report…", 5000)

    def _recents(self) -> list[str]:
        return str(self._window.memory.value("recent", "")).splitlines()

    def remember(self, path: Path) -> None:
        self._window.memory.setValue(
            "recent", "\n".join(list(dict.fromkeys([str(path), *self._recents()]))[:_MOST_RECENT])
        )

    def _list_recent(self) -> None:
        self._recent.clear()
        for name in self._recents():
            self._recent.addAction(name.replace("&", "&&"), lambda name=name: self._window.open([name]))

    def _list_plots(self) -> None:
        self._export.clear()
        for plot in filter(Plot.isVisible, self._window.page.findChildren(Plot)):
            self._export.addAction(f"{plot.name.capitalize()}…", plot.ask_to_export)
