"""Setting the scale, by typing it or by clicking the two ends of a ruler."""

import math

import numpy as np
from magicgui.widgets import LineEdit

from aam.arrays import Floats
from aam.errors import TruemarkError
from annotate.colours import ORANGE
from annotate.study.catalogue import FileStatus
from annotate.study.edits import ruler_scale, set_scale
from napari_truemark.canvas.marks import Lines, Marks
from napari_truemark.panel import Panel
from napari_truemark.panels.image_choice import ImageChoice
from napari_truemark.widgets.controls import form, row, section, text


class ScaleSetting:
    """The Scale section of the Study tab."""

    def __init__(self, panel: Panel) -> None:
        self._workspace = panel.workspace
        self._ends: list[Floats] = []
        self.image = ImageChoice(panel, self._show_image)
        self.length = LineEdit(label="Ruler (mm)", value="10")
        self.scale = LineEdit(label="mm per pixel")
        self.length.native.editingFinished.connect(lambda: self._workspace.attempt(self._measure))
        self.for_study = panel.button("Set for the study", lambda: self._store(None))
        self.for_image = panel.button(
            "Set for this image", lambda: self._store([self.image.name or ""])
        )
        self.widget = section(
            "Scale",
            text("Type the scale, or click the two ends of a ruler and give its length."),
            self.image.widget,
            form(self.length, self.scale),
            row(self.for_study, self.for_image),
            opened=lambda _: self._workspace.attempt(self.refresh),
        )

    def refresh(self) -> None:
        """Follow a change in the study."""
        if self.widget.isExpanded():
            images = self._workspace.study.images.values()
            self.image.offer([entry.name for entry in images if entry.status != FileStatus.RETIRED])
            self._show_image()

    def click(self, xy: Floats) -> None:
        """Mark an end of the ruler."""
        if self.widget.isExpanded():
            self._ends = [*self._ends, xy] if len(self._ends) == 1 else [xy]
            ends = np.array(self._ends)
            self._workspace.canvas.draw(Marks(ends, ORANGE), Lines(ends[[0, -1]], ORANGE))
            self._measure()

    def _show_image(self) -> None:
        self._ends = []
        if name := self.image.name:
            scale = self._workspace.study.scales()[name]
            self.scale.value = "" if math.isnan(scale) else f"{scale:.6g}"
            self._workspace.look_at(name, marks=False)
            self._workspace.canvas.draw()

    def _measure(self) -> None:
        if len(self._ends) == 2:
            self.scale.value = (
                f"{ruler_scale(self._ends[0], self._ends[1], _number(self.length)):.6g}"
            )

    def _store(self, images: list[str] | None) -> None:
        scale = _number(self.scale)
        set_scale(self._workspace.study, scale, images)
        where = images[0] if images else "every image that has no scale of its own"
        self._workspace.notify(f"{scale:g} mm per pixel for {where}.")


def _number(box: LineEdit) -> float:
    try:
        return float(box.value.replace(",", "."))
    except ValueError:
        raise TruemarkError(f"“{box.label}” needs a number, not “{box.value}”.") from None
