"""What one fitter has under its shape at this moment, beside the model's picture of it."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from qtpy.QtCore import QRectF, QSize, Qt
from qtpy.QtGui import QImage, QPainter
from qtpy.QtWidgets import QSizePolicy, QWidget

from aam.arrays import Floats
from napari_truemark.panel import Panel
from napari_truemark.panels.fit.fitter_list import HOW_THEY_WORK
from napari_truemark.widgets.controls import as_tooltip, column, row, stretch, text
from napari_truemark.widgets.menu import Menu

if TYPE_CHECKING:
    from annotate.evaluation.one_image import Run

_SIDE = 180


class GreyPicture(QWidget):
    """A picture from 0 to 1 under a title, as large as there is room for. NaN is transparent."""

    def __init__(self, title: str, about: str = "") -> None:
        super().__init__()
        self.title, self.image = title, QImage()
        self.setToolTip(as_tooltip(about))
        self.setMinimumSize(70, 96)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_grey(self, grey: Floats | None) -> None:
        """(height, width), or None for nothing."""
        self.image = QImage()
        if grey is not None:
            channels = np.dstack([*[np.nan_to_num(grey)] * 3, np.isfinite(grey)])
            data, (height, width) = (255 * channels).astype(np.uint8).tobytes(), grey.shape
            self.image = QImage(data, width, height, QImage.Format.Format_RGBA8888).copy()
        self.update()

    def paintEvent(self, _: Any) -> None:
        painter, line = QPainter(self), self.fontMetrics().height()
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawText(self.rect(), Qt.AlignmentFlag.AlignHCenter, self.title)
        if not self.image.isNull():
            room = QSize(self.width(), self.height() - line)
            size = self.image.size().scaled(room, Qt.AspectRatioMode.KeepAspectRatio)
            place = QRectF((self.width() - size.width()) / 2, line, size.width(), size.height())
            painter.drawImage(place, self.image)
        painter.end()


class TextureView:
    """Three pictures of the chosen fitter, and a sentence on how it works."""

    def __init__(self, panel: Panel, changed: Callable[[], object]) -> None:
        self.fitter = Menu("Whose pictures to show, and whose points leave a trail")
        self.fitter.max_width = self.fitter.min_width = 140
        self.about = text()
        panel.on(self.fitter.changed, changed)
        self.seen = GreyPicture(
            "Image", "The image under the fitter's shape, warped onto the mean shape."
        )
        self.made = GreyPicture(
            "Model", "The nearest picture to that which the appearance model can make."
        )
        self.residual = GreyPicture(
            "Residual", "The image less the model's picture. Plain grey is a perfect match."
        )
        pictures = row(self.fitter, self.seen, self.made, self.residual)
        stretch(pictures, 0, 1, 1, 1)
        self.widget = column(pictures, self.about)
        stretch(self.widget, 1, 0)

    def show_steps(self, steps: "dict[Run, int]") -> None:
        """The chosen fitter's pictures at its step."""
        self.about.value = HOW_THEY_WORK.get(self.fitter.value, "")
        run = next((run for run in steps if run.fit.fitter == self.fitter.value), None)
        greys: Sequence[Floats | None] = [None] * 3
        self.residual.title = "Residual"
        if run is not None and np.isfinite(residual := run.textures.residual[steps[run]]):
            greys = run.textures.pictures(steps[run], _SIDE)
            inside = np.isfinite(greys[0])
            greys = [grey[inside.any(1)][:, inside.any(0)] for grey in greys]
            self.residual.title = f"Residual, {residual:.0%}"
        for picture, grey in zip((self.seen, self.made, self.residual), greys, strict=True):
            picture.show_grey(grey)
