"""Each structure's state in words, colour and icon, to be read from across the room."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QFrame, QProgressBar, QSizePolicy, QWidget

from ..daq.files.times import spoken
from ..monitor.output.status import UNKNOWN, Status
from .widgets import column, label, row

_LOOKS = {
    "baseline": ("◔", "Learning", "#0072b2", "white"),
    "normal": ("✔", "Normal", "#007a5a", "white"),
    "damage": ("✖", "Damage", "#c2410c", "white"),
    "unfamiliar": ("?", "Unfamiliar", "#f0b429", "black"),
    "no-data": ("∅", "No data", "#f0b429", "black"),
    "alarm": ("!", "Needs a look", "#f0b429", "black"),
    "maintenance": ("⚒", "Maintenance", "#5b626d", "white"),
    "blind": ("■", "Not monitored", "#5b626d", "white"),
}


class Card(QFrame):
    clicked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._icon, self.word = label(size=3), label(size=2.6, bold=True)
        self._sentence, self.facts = label(size=1.15), label()
        self._progress = QProgressBar(textVisible=False)
        self._progress.setMaximumHeight(6)
        for text in (self._sentence, self.facts):
            text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        layout = row(
            self._icon, self.word, (column(None, self._sentence, self.facts, self._progress, None), 1), margin=8
        )
        layout.setSpacing(14)
        self.setLayout(layout)

    def show_status(self, status: Status, chosen: bool) -> None:
        look, up = status.state, [alarm for alarm in status.alarms if alarm.active]
        if look != "damage":
            look = (
                "blind"
                if status.severity == UNKNOWN
                else "maintenance"
                if status.maintenance
                else "alarm"
                if (up or status.undelivered) and not status.starved
                else look
            )
        icon, word, back, fore = _LOOKS[look]
        edge = "palette(text)" if chosen else back
        sheet = (
            f"Card {{ background: {back}; border-radius: 8px; border: 2px solid {edge}; }} QLabel {{ color: {fore}; }}"
            f"QProgressBar {{ border: 0; background: rgba(0, 0, 0, 70); }} "
            f"QProgressBar::chunk {{ background: {fore}; }}"
        )
        if sheet != self.styleSheet():
            self.setStyleSheet(sheet)
        self._icon.setText(icon)
        self.word.setText(word)
        self._sentence.setText(status.sentence)
        facts = [f"{len(up)} {'alarm' if len(up) == 1 else 'alarms'} up"] * bool(up) + [status.monitor.capitalize()]
        for count, what in (
            (len(status.skipped), "file skipped"),
            (sum(status.undelivered.values()), "notice undelivered"),
        ):
            facts += [f"{count:,} {what if count == 1 else what.replace(' ', 's ')}"] * bool(count)
        last = (
            f"{status.records:,} records, the last at {spoken(status.time)}"
            if status.time is not None
            else "Reading the first record"
        )
        self.facts.setText("  ·  ".join([*facts, last]))
        self._progress.setVisible(status.state == "baseline")
        self._progress.setValue(round(100 * status.baseline_progress))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.clicked.emit()


class Banner(QWidget):
    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.cards: dict[str, Card] = {}
        self._rows = column()
        self.setLayout(self._rows)
        self._last_row = row()

    def show_statuses(self, statuses: list[Status], chosen: str) -> None:
        if self.cards.keys() - {each.structure for each in statuses}:  # one was renamed or removed
            for card in self.cards.values():
                card.hide()
                card.deleteLater()
            self.cards = {}
        for status in statuses:
            if status.structure not in self.cards:
                if len(self.cards) % 2 == 0:
                    self._last_row = row()
                    self._rows.addLayout(self._last_row)
                self.cards[status.structure] = card = Card()
                card.clicked.connect(lambda name=status.structure: self.chosen.emit(name))
                self._last_row.addWidget(card, 1)
            self.cards[status.structure].show_status(status, len(statuses) > 1 and status.structure == chosen)
