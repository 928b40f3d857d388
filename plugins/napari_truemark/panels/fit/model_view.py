"""A window on the model: the object as its leading modes make it."""

from typing import TYPE_CHECKING

from magicgui.widgets import FloatSlider
from qtpy.QtWidgets import QDialog, QVBoxLayout

import aam
from aam.arrays import Floats
from napari_truemark.jobs import Job
from napari_truemark.panel import Panel
from napari_truemark.panels.fit.texture_view import GreyPicture
from napari_truemark.widgets.controls import column, form, row, text

if TYPE_CHECKING:
    from aam import Model

_MODES = 5
_SIDE = 400


class ModelView(QDialog):
    """A picture, and sliders for the leading modes."""

    def __init__(self, panel: Panel, model: "Model") -> None:
        super().__init__(panel.widget.native)
        self.setWindowTitle("Truemark: the model")
        self.model, self._workspace = model, panel.workspace
        self._job: Job | None = None
        self.picture = GreyPicture("Drawing the model…")
        self.picture.setMinimumSize(_SIDE, _SIDE)
        self.shape, self.appearance = (
            [
                FloatSlider(label=f"{name} {n + 1}", min=-3, max=3, value=0, step=0.1)
                for n in range(min(len(part.modes), _MODES))
            ]
            for name, part in (("Shape", model.shape), ("Appearance", model.appearance))
        )
        for slider in (*self.shape, *self.appearance):
            panel.on(slider.changed, self._draw)
        self._controls = column(
            text(
                "A mode is one way in which the training images differ. The model has "
                f"{len(model.shape.modes)} of shape and {len(model.appearance.modes)} of "
                "appearance. These are the largest, in standard deviations from the mean."
            ),
            row(form(*self.shape), form(*self.appearance)),
            panel.button("Back to the mean", self._reset),
        )
        layout = QVBoxLayout(self)
        layout.addWidget(self.picture, stretch=1)
        layout.addWidget(self._controls.native)
        self.resize(640, 660)
        self._draw()

    def _weights(self) -> list[list[float]]:
        return [[slider.value for slider in part] for part in (self.shape, self.appearance)]

    def _reset(self) -> None:
        for slider in (*self.shape, *self.appearance):
            slider.value = 0

    def _draw(self) -> None:
        """One picture at a time, so that a dragged slider leaves the other threads free."""
        if self._job in self._workspace.jobs.running:
            return
        shape, appearance = weights = self._weights()

        def done(grey: Floats) -> None:
            self.picture.title = ""
            self.picture.show_grey(grey)
            if self._weights() != weights:
                self._draw()

        self._job = self._workspace.run(
            "", lambda _: aam.draw_model(self.model, shape, appearance, _SIDE), done
        )
