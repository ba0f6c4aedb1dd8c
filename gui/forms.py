"""Forms that edit settings' tables in place, and leave alone whatever they do not show."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QFormLayout, QGroupBox, QLineEdit, QTableWidgetItem

from ..daq.ni.config import Accelerometer
from .widgets import Table

Tables = dict[str, Any]
Field = tuple[str, str, str]  # its place in the settings, its label, and a hint at its default
_LISTS = ("sensors_at", "spans_m", "band_hz", "channels", "urls")
_TEXTS = ("name", "server", "variable", "temperature", "channel", "timezone", "type", "urls", "channels")
_SENSITIVITIES = {"mV/g": "mv_per_g", "mV/(m/s²)": "mv_per_ms2", "TEDS": "teds"}


def _parse(text: str, key: str) -> Any:
    """Whatever is no number stays text, for the settings to judge."""
    if key in _TEXTS:
        return text
    for kind in (int, float):
        try:
            return kind(
                text
                if text.count(",") != 1 or len(text.partition(",")[2]) == 3 and text[0] != "0"
                else text.replace(",", ".")
            )
        except ValueError:
            pass
    return text


def _owners(tables: Tables, place: str, make: bool) -> list[Tables]:
    """The tables that hold a setting: every structure, but only the first of any other list."""
    owners = [tables]
    for key in place.split(".")[:-1]:
        values = [owner.setdefault(key, {}) if make else owner.get(key, {}) for owner in owners]
        owners = [
            each
            for value in values
            for each in ((value if key == "structure" else value[:1]) if isinstance(value, list) else [value])
        ]
    return owners


class Form(QGroupBox):
    edited = Signal()

    def __init__(self, title: str, tables: Tables, fields: Sequence[Field]) -> None:
        super().__init__(title)
        self._tables, self.rows = tables, QFormLayout(self)
        self.rows.setContentsMargins(0, 4, 4, 0)
        self.fields: dict[str, QLineEdit] = {}
        for place, text, hint in fields:
            value = next(iter(_owners(tables, place, make=False)), {}).get(place.rpartition(".")[2], "")
            shown = (
                " ".join(map(str, value))
                if isinstance(value, list)
                else f"{value:g}"
                if isinstance(value, float)
                else str(value)
            )
            self.fields[place] = field = QLineEdit(shown, placeholderText=hint)
            field.textChanged.connect(lambda text, place=place: self._set(place, text.strip()))
            self.rows.addRow(text, field)

    def _set(self, place: str, text: str) -> None:
        *above, key = place.split(".")
        for owner in _owners(self._tables, place, make=True):
            owner[key] = (
                [_parse(each.rstrip(",;"), key) for each in text.split()] if key in _LISTS else _parse(text, key)
            )
            if not text:
                del owner[key]
            if not owner and above[-1] in ("thermocouple", "load"):
                del self._tables["ni"][above[-1]]
        self.edited.emit()


class Channels(Table):
    """The accelerometers: which are used, their names and sensitivities, and the structure that each is on."""

    edited = Signal()

    def __init__(self, tables: Tables) -> None:
        super().__init__("Channel", "Name", "Sensitivity", "Unit", "Structure")
        self._tables, self._extras = tables, {}
        self.setMinimumHeight(170)

        for each in tables["ni"].get("accelerometer", []):
            sensor = Accelerometer.model_validate(each)
            unit = next(unit for unit, key in _SENSITIVITIES.items() if each.get(key))
            for physical, name in zip(sensor.physical, sensor.names, strict=True):
                self._extras[physical] = {key: each[key] for key in ("iepe", "coupling") if key in each}
                on = [s.get("name", "structure") for s in tables["structure"] if name in s.get("channels", [name])]
                self._add(
                    physical,
                    True,
                    name,
                    "" if sensor.teds else f"{each[_SENSITIVITIES[unit]]:g}",
                    unit,
                    on[0] if on else "",
                )
        self.itemChanged.connect(self._write)

    def offer(self, channels: Sequence[str]) -> None:
        """Lists further channels, unused."""
        self.blockSignals(True)
        listed = {self._text(r, 0) for r in range(self.rowCount())}
        for physical in (each for each in channels if each not in listed):
            self._add(
                physical,
                False,
                f"a{self.rowCount() + 1}",
                "100",
                "mV/g",
                self._tables["structure"][0].get("name", "structure"),
            )
        self.blockSignals(False)

    def _add(self, physical: str, used: bool, name: str, sensitivity: str, unit: str, structure: str) -> None:
        self.insertRow(r := self.rowCount())
        first = QTableWidgetItem(physical)
        first.setCheckState(Qt.CheckState.Checked if used else Qt.CheckState.Unchecked)
        for c, item in (
            (0, first),
            (1, QTableWidgetItem(name)),
            (2, QTableWidgetItem(sensitivity)),
            (4, QTableWidgetItem(structure)),
        ):
            self.setItem(r, c, item)
        units = QComboBox()
        units.addItems(list(_SENSITIVITIES))
        units.setCurrentText(unit)
        units.currentTextChanged.connect(self._write)
        self.setCellWidget(r, 3, units)
        for c in range(4):
            self.resizeColumnToContents(c)

    def _text(self, r: int, c: int) -> str:
        item, box = self.item(r, c), self.cellWidget(r, c)
        return box.currentText() if isinstance(box, QComboBox) else item.text().strip() if item else ""

    def _write(self) -> None:
        sensors, on, before = [], {}, {each.get("name", "structure"): each for each in self._tables["structure"]}
        for r in range(self.rowCount()):
            physical, name, sensitivity, unit, structure = (self._text(r, c) for c in range(5))
            if (first := self.item(r, 0)) and first.checkState() == Qt.CheckState.Checked:
                key = _SENSITIVITIES[unit]
                sensors.append(
                    {"channel": physical, "name": name, key: key == "teds" or _parse(sensitivity, key)}
                    | self._extras.get(physical, {})
                )
                on.setdefault(structure or "structure", []).append(name or physical)
        self._tables["ni"]["accelerometer"] = sensors
        pattern = {key: value for key, value in self._tables["structure"][0].items() if key != "modes_hz"}
        self._tables["structure"] = [
            before.get(name, pattern) | {"name": name, "channels": names} for name, names in on.items()
        ] or [pattern]
        self.edited.emit()
