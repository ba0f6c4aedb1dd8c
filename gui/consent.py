"""Asking before any code that settings name is loaded."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from ..monitor.settings.model import Settings


class Consent:
    """Remembers each yes while the window is open."""

    def __init__(self, parent: QWidget) -> None:
        self._parent, self._allowed = parent, set()

    def has(self, settings: Settings) -> bool:
        return self._allowed >= set(_described(settings))

    def ask(self, settings: Settings) -> bool:
        if not self.has(settings):
            names = "".join(f"\n    {each[:300]}" for each in _described(settings))
            text = (
                f"These settings name code from outside modewatch:\n{names}\n\nIt can do anything that you can. Run it?"
            )
            box = QMessageBox(QMessageBox.Icon.Warning, "Run this code?", text, parent=self._parent)
            box.setTextFormat(Qt.TextFormat.PlainText)
            box.setStandardButtons(QMessageBox.StandardButton.Yes | QMessageBox.StandardButton.No)
            box.setDefaultButton(QMessageBox.StandardButton.No)
            if box.exec() == QMessageBox.StandardButton.Yes:
                self._allowed.update(_described(settings))
        return self.has(settings)


def _described(settings: Settings) -> list[str]:
    plugin = settings.plugin
    return [
        f"{name!r} with {plugin.options}" if plugin and plugin.options and name == plugin.source else repr(name)
        for name in settings.code
    ]
