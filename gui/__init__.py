"""The desktop window. It reads run folders and starts the same commands as a terminal would."""

import signal
from pathlib import Path

from PySide6.QtWidgets import QApplication

from .window import Window

__all__ = ["Window", "launch"]


def launch(path: Path | None = None, demo: bool = False) -> None:
    application = QApplication.instance() or QApplication(["modewatch"])
    window = Window()
    signal.signal(signal.SIGINT, lambda *_: window.close())
    window.show()
    if demo:
        window.start_demo(path)
    elif path:
        window.open([path])
    application.exec()
