"""A small line plot with a cursor, quick enough to redraw at every frame of a playback."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from qtpy.QtCore import QPointF, QRectF, Qt, Signal
from qtpy.QtGui import QColor, QPainter, QPen, QPolygonF
from qtpy.QtWidgets import QSizePolicy, QWidget

from aam.arrays import Array, Floats

_ALIGN = Qt.AlignmentFlag


@dataclass(frozen=True, eq=False)
class Series:
    """A line through (N,) rising x, with a dot on the last point that the cursor has reached."""

    x: Floats
    y: Floats
    colour: str | None = None
    """None is a dashed line in the text's colour, to compare with."""
    name: str = ""
    """Written near its beginning."""


@dataclass(frozen=True, eq=False)
class Graph:
    """What a `Plot` shows. Without any series it shows `empty`."""

    series: Sequence[Series] = ()
    across: str = ""
    up: str = ""
    log_x: bool = False
    log_y: bool = False
    whole_x: bool = True
    stairs: bool = False
    """Each value holds until the next."""
    band: Floats | None = None
    """Its lower edge, its middle line and its upper edge."""
    band_name: str = ""
    empty: str = ""


class _Axis:
    """From values to pixels between `first` and `last`. A log axis puts zero at its low end."""

    def __init__(self, values: Floats, log: bool, first: float, last: float, room: float) -> None:
        values = values[np.isfinite(values) & (values > 0)]
        low, high = (values.min(), values.max()) if len(values) else (1.0, 1.0)
        self.log, self._first, self._last = log, first, last
        self.low, self.high = (low / room**2, high * room**2) if log else (0.0, high * room)

    def pixels(self, values: Any) -> Any:
        values = np.maximum(values, self.low)
        if self.log:
            share = np.log(values / self.low) / np.log(self.high / self.low)
        else:
            share = values / self.high
        return self._first + share * (self._last - self._first)

    def value(self, pixel: float) -> float:
        share = (pixel - self._first) / (self._last - self._first)
        return self.low * (self.high / self.low) ** share if self.log else share * self.high

    def ticks(self, apart: float, least_step: float = 0) -> Floats:
        """Round values, at least `apart` pixels from each other."""
        most = max(abs(self._last - self._first) / apart, 1)
        ticks: Array
        if not self.log or self.high < 3 * self.low:
            wanted = max((self.high - self.low) / most, least_step)
            steps = np.array([1, 2, 5, 10]) * 10.0 ** math.floor(math.log10(wanted))
            ticks = np.arange(0, self.high, steps[steps >= wanted][0])
            return ticks[ticks >= self.low]
        decades = 10.0 ** np.arange(math.floor(math.log10(self.low)), math.log10(self.high) + 1)
        for multiples in ((1, 2, 3, 4, 5, 7), (1, 2, 5), (1, 3), (1,)):
            ticks = np.outer(decades, multiples).ravel()
            ticks = ticks[(ticks >= max(self.low, least_step)) & (ticks <= self.high)]
            if (np.abs(np.diff(self.pixels(ticks))) >= apart).all():
                return ticks
        return ticks[:: math.ceil(len(ticks) / most)]


class Plot(QWidget):
    """Draws a `Graph` in the window's own colours. Pressing or dragging on it emits `scrubbed`."""

    scrubbed = Signal(float)

    def __init__(self) -> None:
        super().__init__()
        self.graph, self.moment = Graph(), math.nan
        self.setMinimumHeight(130)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_graph(self, graph: Graph, moment: float) -> None:
        """`moment` is the cursor's x."""
        self.graph, self.moment = graph, moment
        self.update()

    def mousePressEvent(self, event: Any) -> None:
        if self.graph.series:
            self.scrubbed.emit(self._axes()[0].value(event.pos().x()))

    mouseMoveEvent = mousePressEvent

    def paintEvent(self, _: Any) -> None:
        painter = QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(self._ink())
        if self.graph.series:
            x, y = self._axes()
            self._paint_grid(painter, x, y)
            self._paint_band(painter, y)
            painter.setPen(self._ink(0.5))
            cursor, area = min(float(x.pixels(self.moment)), self._area.right()), self._area
            painter.drawLine(QPointF(cursor, area.top()), QPointF(cursor, area.bottom()))
            for series in self.graph.series:
                self._paint_series(painter, series, x, y)
        else:
            wrapped = int(_ALIGN.AlignCenter) | int(Qt.TextFlag.TextWordWrap)
            painter.drawText(self.rect(), wrapped, self.graph.empty)
        painter.end()

    @property
    def _area(self) -> QRectF:
        line = self.fontMetrics().height()
        return QRectF(self.rect()).adjusted(3.4 * line, 6, -12, -2 * line - 2)

    def _axes(self) -> tuple[_Axis, _Axis]:
        graph, area = self.graph, self._area
        xs = np.concatenate([series.x for series in graph.series])
        ys = np.concatenate(
            [s.y for s in graph.series] + [[] if graph.band is None else graph.band]
        )
        return (
            _Axis(xs, graph.log_x, area.left(), area.right(), 1.3 if graph.log_x else 1.02),
            _Axis(ys, graph.log_y, area.bottom(), area.top(), 1.08),
        )

    def _ink(self, opacity: float = 1) -> QColor:
        colour = QColor(self.palette().color(self.foregroundRole()))
        colour.setAlphaF(opacity)
        return colour

    def _paint_grid(self, painter: QPainter, x: _Axis, y: _Axis) -> None:
        area, line = self._area, self.fontMetrics().height()
        for tick in y.ticks(apart=line):
            at = y.pixels(tick)
            painter.setPen(self._ink(0.12))
            painter.drawLine(QPointF(area.left(), at), QPointF(area.right(), at))
            painter.setPen(self._ink())
            box = QRectF(0, at - line / 2, area.left() - 4, line)
            painter.drawText(box, _ALIGN.AlignRight, f"{tick:g}")
        for tick in x.ticks(apart=2.2 * line, least_step=1 if self.graph.whole_x else 0):
            box = QRectF(x.pixels(tick) - 40, area.bottom() + 2, 80, line)
            painter.drawText(box, _ALIGN.AlignHCenter, f"{tick:g}")
        painter.drawLine(area.bottomLeft(), area.bottomRight())
        box = QRectF(area.left(), area.bottom() + line + 1, area.width(), line)
        painter.drawText(box, _ALIGN.AlignHCenter, self.graph.across)
        painter.rotate(-90)
        box = QRectF(-self.height(), 0, self.height(), line)
        painter.drawText(box, _ALIGN.AlignHCenter, self.graph.up)
        painter.rotate(90)

    def _paint_band(self, painter: QPainter, y: _Axis) -> None:
        if self.graph.band is None:
            return
        area, (low, middle, high) = self._area, y.pixels(self.graph.band)
        painter.fillRect(QRectF(area.left(), high, area.width(), low - high), self._ink(0.16))
        self._paint_line(painter, np.array([[area.left(), middle], [area.right(), middle]]), None)
        self._write(painter, self.graph.band_name, area.right(), middle)

    def _paint_series(self, painter: QPainter, series: Series, x: _Axis, y: _Axis) -> None:
        points = np.stack([x.pixels(series.x), y.pixels(series.y)], 1)
        if not len(known := points[np.isfinite(points).all(1)]):
            return
        line = known
        if self.graph.stairs:
            line = np.stack([known[:, 0].repeat(2)[1:], known[:, 1].repeat(2)[:-1]], 1)
        self._paint_line(painter, line, series.colour)
        x_name, y_name = known[min(1, len(known) - 1)]
        width = self.fontMetrics().horizontalAdvance(series.name)
        self._write(painter, series.name, x_name + width + 4, y_name)
        reached = points[max(int(np.searchsorted(series.x, self.moment, "right")) - 1, 0)]
        if series.colour is not None and np.isfinite(reached).all():
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(series.colour))
            painter.drawEllipse(QPointF(*reached), 4.5, 4.5)

    def _paint_line(self, painter: QPainter, points: Floats, colour: str | None) -> None:
        dashed = QPen(self._ink(0.8), 1, Qt.PenStyle.DashLine)
        painter.setPen(dashed if colour is None else QPen(QColor(colour), 2))
        painter.drawPolyline(QPolygonF([QPointF(*point) for point in points.tolist()]))

    def _write(self, painter: QPainter, words: str, right: float, above: float) -> None:
        metrics = self.fontMetrics()
        painter.setPen(self._ink())
        place = QPointF(right - metrics.horizontalAdvance(words), max(above - 4, metrics.ascent()))
        painter.drawText(place, words)
