"""The landmarks' names beside their marks, and the caption.

Qt paints them, as napari's text has no backing and is slow with each letter that it has not met.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from qtpy.QtCore import QRectF, Qt
from qtpy.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPainterPath, QPaintEvent
from qtpy.QtWidgets import QWidget

from aam.arrays import Floats, Mask
from annotate.colours import VERMILION
from napari_truemark.canvas.layers import Canvas
from napari_truemark.canvas.marks import MARK_SIZE, Names

_MOST_NAMES = 30
"""With more points than this in view they are numbered, as their names would hide the image."""
_MOST_TAGS = 200
_HUDDLE, _MOST_IN_A_HUDDLE = 4, 4
"""More points than that within so many radii of a mark, as round an eye, wait for a closer look."""
_AS_SHORT_AS_A_NUMBER = 3
_WIDEST = 150
_FONT_PIXELS, _CAPTION_PIXELS = 11, 15
_ROOM_FOR_THE_FACTOR = 200
_SIDES = np.array([[1, -1], [1, 1], [-1, -1], [-1, 1], [1, 0], [-1, 0], [0, -1], [0, 1]])
_DIRECTIONS = _SIDES / np.linalg.norm(_SIDES, axis=1, keepdims=True)


class Tag(NamedTuple):
    """Text, and its box on the screen."""

    text: str
    box: QRectF
    stressed: bool


class NameTags(QWidget):
    """A clear sheet over napari's canvas, which the mouse goes through."""

    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self._canvas = canvas
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setStyleSheet("background: transparent")
        canvas.drawn.connect(self._follow)
        canvas.moved.connect(self._follow)

    def tags(self) -> list[Tag]:
        """What is written now. No tag lies on another, or on a mark, unless it is stressed."""
        return [tag for names in self._canvas.names for tag in self._tags_of(names)]

    def paintEvent(self, event: QPaintEvent) -> None:
        """Write the tags."""
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(self._font())
            for tag in self.tags():
                paint_tag(painter, tag)
            if self._canvas.caption_text:
                self._paint_caption(painter)

    def _paint_caption(self, painter: QPainter) -> None:
        font = self.font()
        font.setPixelSize(_CAPTION_PIXELS)
        painter.setFont(font)
        beside = 0 if self._canvas.enlargement is None else _ROOM_FOR_THE_FACTOR
        room = QRectF(self.rect()).adjusted(16, 0, -16 - beside, -14)
        flags = Qt.AlignmentFlag.AlignBottom | Qt.TextFlag.TextWordWrap
        box = painter.boundingRect(room, flags, self._canvas.caption_text).adjusted(-7, -4, 7, 4)
        paint_tag(painter, Tag(self._canvas.caption_text, box, stressed=False))

    def _follow(self) -> None:
        self.update()

    def _font(self) -> QFont:
        font = self.font()
        font.setPixelSize(round(_FONT_PIXELS * max(self._canvas.style.size, 0.8) ** 0.5))
        return font

    def _tags_of(self, names: Names) -> Iterator[Tag]:
        points, view = self._canvas.on_screen(names.points), np.array([self.width(), self.height()])
        in_view = ((points >= 0) & (points <= view)).all(1)
        texts = self._texts(names, np.flatnonzero(in_view).tolist())
        if not texts:
            return
        metrics, style = QFontMetricsF(self._font()), self._canvas.style
        radius, middle = style.size * MARK_SIZE / 2 + 1, np.nanmean(points, 0)
        taken = np.hstack([points[in_view] - radius, points[in_view] + radius])
        for index, text in texts.items():
            near_by = np.linalg.norm(points - points[index], axis=1) < _HUDDLE * radius
            if near_by.sum() > _MOST_IN_A_HUDDLE and index not in names.stressed:
                continue
            text = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, _WIDEST)
            size = np.array([metrics.horizontalAdvance(text) + 6, metrics.height()])
            # Outwards first, where it hides least of the specimen.
            order = np.argsort(-_DIRECTIONS @ (points[index] - middle), stable=True)
            near = points[index] + (1.5 * radius + 2) * _DIRECTIONS[order]
            corners = (near + (_SIDES[order] - 1) * size / 2).round()
            free = _is_free(corners, size, taken, view)
            if free.any() or index in names.stressed:
                corner = corners[free.argmax()]
                taken = np.vstack([taken, [*corner, *(corner + size)]])
                yield Tag(text, QRectF(*corner.tolist(), *size.tolist()), index in names.stressed)

    def _texts(self, names: Names, in_view: Sequence[int]) -> dict[int, str]:
        """By landmark, in the order in which they get their pick of places."""
        wanted, named = self._canvas.style.names, set(names.named)
        texts = {index: names.names[index] for index in in_view if index in names.stressed}
        others = [index for index in in_view if index in named and index not in texts]
        if wanted == "none" or len(others) > _MOST_TAGS:
            return texts
        # Those still to come count too, or the names would turn into numbers halfway through.
        crowd = len(others) + np.isnan(names.points[names.named, 0]).sum()
        short = all(len(names.names[index]) <= _AS_SHORT_AS_A_NUMBER for index in others)
        by_name = wanted == "names" and (short or crowd <= _MOST_NAMES)
        return texts | {x: names.names[x] if by_name else str(x + 1) for x in others}


def paint_tag(painter: QPainter, tag: Tag) -> None:
    """Light on dark, which reads on any image."""
    backing = QPainterPath()
    backing.addRoundedRect(tag.box, 3, 3)
    painter.fillPath(backing, QColor(VERMILION) if tag.stressed else QColor(0, 0, 0, 165))
    painter.setPen(QColor("white"))
    painter.drawText(tag.box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, tag.text)


def _is_free(corners: Floats, size: Floats, taken: Floats, view: Floats) -> Mask:
    """Which boxes at (N, 2) corners are in view and clear of the (M, 4) that are taken."""
    low, high = corners[:, None], corners[:, None] + size
    overlaps = ((low < taken[:, 2:]) & (high > taken[:, :2])).all(-1).any(-1)
    return np.asarray(~overlaps & ((corners >= 0) & (corners + size <= view)).all(1))
