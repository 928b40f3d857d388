"""A window on the model: its modes under sliders, and its reconstruction beside the image."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from magicgui.widgets import FloatSlider
from qtpy.QtGui import QPixmap
from qtpy.QtWidgets import QDialog, QLabel, QVBoxLayout

import aam
from aam.arrays import Array, Floats
from napari_truemark.jobs import Job
from napari_truemark.panel import Panel
from napari_truemark.widgets.controls import column, form, row, text
from napari_truemark.widgets.pixmaps import to_qimage

if TYPE_CHECKING:
    from aam import Model

_MODES = 5
_SIDE = 260


class ModelView(QDialog):
    """Sliders for the leading modes, and three pictures."""

    def __init__(self, panel: Panel, model: "Model") -> None:
        super().__init__(panel.widget.native)
        self.setWindowTitle("Truemark: the model")
        self.model, self._workspace = model, panel.workspace
        self._jobs: dict[str, Job] = {}
        self.pictures = {
            name: QLabel() for name in ("Model", "Image under the shape", "Reconstruction")
        }
        for picture in self.pictures.values():
            picture.setFixedSize(_SIDE, _SIDE)
        self.shape, self.appearance = (
            [
                FloatSlider(label=f"{name} {n + 1}", min=-3, max=3, value=0, step=0.1)
                for n in range(min(len(part.modes), _MODES))
            ]
            for name, part in (("Shape", model.shape), ("Appearance", model.appearance))
        )
        for slider in (*self.shape, *self.appearance):
            panel.on(slider.changed, self._draw_model)
        self._content = column(
            row(
                *(column(text(name, bold=True), picture) for name, picture in self.pictures.items())
            ),
            text("The leading modes, in standard deviations:"),
            row(form(*self.shape), form(*self.appearance)),
        )
        QVBoxLayout(self).addWidget(self._content.native)
        self._draw_model()

    def show_fit(self, pixels: Array, shape: Floats) -> None:
        """Show the image under a (V, 2) shape, and the model's reconstruction of it."""
        names = list(self.pictures)[1:]
        self._paint(names, lambda _: aam.reconstruct(self.model, pixels, shape, _SIDE))

    def _draw_model(self) -> None:
        shape, appearance = (
            [slider.value for slider in part] for part in (self.shape, self.appearance)
        )
        self._paint(["Model"], lambda _: [aam.draw_model(self.model, shape, appearance, _SIDE)])

    def _paint(self, names: list[str], work: Callable[[Any], Any]) -> None:
        def done(greys: list[Floats]) -> None:
            for name, grey in zip(names, greys, strict=True):
                image = to_qimage((np.nan_to_num(grey, nan=0.1) * 255).astype(np.uint8))
                self.pictures[name].setPixmap(QPixmap.fromImage(image))

        if earlier := self._jobs.get(names[0]):
            earlier.cancel()
        self._jobs[names[0]] = self._workspace.run("", work, done)
