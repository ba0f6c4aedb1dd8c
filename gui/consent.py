"""Asking before any code that settings name is loaded."""

from PySide6.QtWidgets import QWidget

from ..monitor.settings.model import Settings
from .dialogs import confirm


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
            if confirm(self._parent, "Run this code?", text):
                self._allowed.update(_described(settings))
        return self.has(settings)


def _described(settings: Settings) -> list[str]:
    plugin = settings.plugin
    return [
        f"{name!r} with {plugin.options}" if plugin and plugin.options and name == plugin.source else repr(name)
        for name in settings.code
    ]
