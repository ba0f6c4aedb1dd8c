"""Plots that follow the theme, can be exported, and stay quick with years of records."""

import csv
import html
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QContextMenuEvent, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QFileDialog, QMenu, QMessageBox

from ..monitor.errors import sentence
from ..monitor.plain import as_text
from .theme import Theme, tint

_MARKED_BELOW = 450


class Plot(pg.PlotWidget):
    """`table` holds the columns that its CSV gets."""

    def __init__(self, name: str, x: str, y: str, legend: bool = False, **options: Any) -> None:
        super().__init__(enableMenu=False, **options)
        self.name, self.table = name, {}
        self.item: Any = self.getPlotItem()
        self.box: Any = self.item.getViewBox()
        self.item.hideButtons()
        self.item.layout.setContentsMargins(2, 8, 10, 2)
        for side, text in (("bottom", x), ("left", y)):
            self.item.getAxis(side).enableAutoSIPrefix(False)
            self.item.getAxis(side).setStyle(maxTickLevel=1, maxTextLevel=1)
            self.item.getAxis(side).setTickDensity(0.6)
            if text:
                self.item.setLabel(side, text)
        self.legend: Any = pg.LegendItem(colCount=8, horSpacing=8, verSpacing=-4) if legend else None
        if self.legend:
            self.item.layout.removeItem(self.item.titleLabel)
            self.item.layout.addItem(self.legend, 0, 1, Qt.AlignmentFlag.AlignRight)
            self.item.layout.setRowFixedHeight(0, 24)
            self.item.layout.setContentsMargins(2, 0, 10, 2)

    def add(self, item: Any, name: str = "", **options: Any) -> Any:
        self.box.addItem(item, **options)
        if name:
            self.legend.addItem(item, html.escape(name))
        return item

    def curve(self, colour: Any, name: str = "", **pen: Any) -> Any:
        return self.add(pg.PlotDataItem(pen=pg.mkPen(colour, **pen), connect="finite"), name)

    def points(self, colour: Any, name: str = "", symbol: str = "o", size: float = 4) -> Any:
        return self.add(pg.ScatterPlotItem(pen=None, brush=pg.mkBrush(colour), symbol=symbol, size=size), name)

    def restyle(self, theme: Theme) -> None:
        self.setBackground(theme.base)
        for side in ("left", "bottom", "right"):
            self.item.getAxis(side).setPen(theme.line)
            self.item.getAxis(side).setTextPen(theme.faint)
        for _, text in self.legend.items if self.legend else ():
            text.setText(text.text, color=theme.faint)

    def export(self, path: Path) -> None:
        """As PNG, SVG or CSV, by the name's ending."""
        if path.suffix.lower() == ".csv":
            with path.open("w", newline="", encoding="utf-8-sig") as file:
                heads = list(map(as_text, self.table))
                rows = zip_longest(*(np.asarray(each).tolist() for each in self.table.values()))
                csv.writer(file).writerows(
                    [heads, *([None if cell != cell else cell for cell in cells] for cells in rows)]
                )
        elif path.suffix.lower() == ".svg":
            drawing = QSvgGenerator()
            drawing.setFileName(str(path))
            drawing.setViewBox(self.viewport().rect())
            drawing.setResolution(self.logicalDpiX())
            path.touch()
            with QPainter(drawing) as painter:
                painter.fillRect(self.viewport().rect(), self.backgroundBrush())
                self.scene().render(painter)
        elif not self.grab().save(str(path)):
            raise ValueError(
                f"{path} cannot be written. Choose a name ending in .png, .svg or .csv, in a folder you may write to."
            )

    def ask_to_export(self) -> None:
        name, kind = QFileDialog.getSaveFileName(
            self, "Export plot", self.name, "PNG (*.png);;SVG (*.svg);;CSV (*.csv)"
        )
        try:
            if name:
                self.export(Path(name if Path(name).suffix else f"{name}.{kind[:3].lower()}"))
        except (OSError, ValueError) as error:
            QMessageBox.warning(self, "Export plot", sentence(error))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = QMenu(self)
        menu.addAction("Show all", self.show_all)
        menu.addAction("Export as PNG, SVG or CSV…", self.ask_to_export)
        menu.exec(event.globalPos())

    def show_all(self) -> None:
        self.box.enableAutoRange()


class Shades(pg.GraphicsObject):
    """Spans of the x axis, filled from top to bottom."""

    def __init__(self, colour: str, alpha: int) -> None:
        super().__init__()
        self._colour, self._spans = tint(colour, alpha), np.zeros((0, 2))
        self.setZValue(-10)

    def show_spans(self, spans: Sequence[Sequence[float]]) -> None:
        self._spans = np.array(spans, float).reshape(-1, 2)
        self.update()

    def viewTransformChanged(self) -> None:
        super().viewTransformChanged()
        self.prepareGeometryChange()

    def boundingRect(self) -> QRectF:
        return self.viewRect() or QRectF()

    def paint(self, painter: QPainter, *unused: Any) -> None:
        view, least = self.boundingRect(), 1.5 * self.pixelWidth()
        spans = self._spans[(self._spans[:, 1] >= view.left()) & (self._spans[:, 0] <= view.right())].clip(
            view.left(), view.right()
        )
        for first, last in spans[:: 1 + len(spans) // 500].tolist():
            painter.fillRect(QRectF(first, view.top(), max(last - first, least), view.height()), self._colour)


class Records:
    """One value a record. Far out it draws each pixel column's range; close in, points with two deviations."""

    def __init__(self, plot: Plot, colour: str, symbol: str = "o") -> None:
        self._plot, self._x, self._y, self._std = plot, np.zeros(0), np.zeros(0), None
        self._bars = plot.add(
            pg.PlotCurveItem(pen=pg.mkPen(colour), connect="pairs", skipFiniteCheck=True), ignoreBounds=True
        )
        self._bars.setSegmentedLineMode("on")
        self._points = plot.add(
            pg.ScatterPlotItem(pen=None, brush=pg.mkBrush(colour), size=4 if symbol == "o" else 7, symbol=symbol),
            ignoreBounds=True,
        )

    def set(self, x: np.ndarray, y: np.ndarray, std: np.ndarray | None = None) -> None:
        known = np.isfinite(y)
        self._x, self._y, self._std = x[known], y[known], None if std is None else std[known]

    def draw(self, first: float, last: float, pixel: float) -> None:
        """`pixel` is the height of one, in the plot's unit."""
        shown = slice(*np.searchsorted(self._x, [first, last]))
        x, y = self._x[shown], self._y[shown]
        if len(x) < _MARKED_BELOW:
            self._points.setData(x, y)
            reach = np.zeros(0) if self._std is None else 2 * np.nan_to_num(self._std[shown])
            x, low, high = x[: len(reach)], y[: len(reach)] - reach, y[: len(reach)] + reach
        else:
            self._points.clear()
            starts = np.unique(np.searchsorted(x, np.linspace(x[0], x[-1], max(2, int(self._plot.box.width())))))
            x, low, high = x[starts], np.minimum.reduceat(y, starts) - pixel, np.maximum.reduceat(y, starts) + pixel
        self._bars.setData(x.repeat(2), np.column_stack([low, high]).ravel())

    def bounds(self, first: float, last: float) -> tuple[float, float] | None:
        y = self._y[slice(*np.searchsorted(self._x, [first, last]))]
        return (y.min(), y.max()) if len(y) else None
