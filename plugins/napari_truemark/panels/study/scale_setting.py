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
from napari_truemark.widgets.controls import ask_choice, form, row, section, text

_OVERRIDE = "Replace those too"


class ScaleSetting:
    """The Scale section of the Study tab."""

    def __init__(self, panel: Panel) -> None:
        self._workspace = panel.workspace
        self._ends: list[Floats] = []
        self.image = ImageChoice(panel, self._show_image)
        self.length, self.scale = LineEdit(label="Ruler (mm)"), LineEdit(label="mm per pixel")
        self.stored = text()
        self.length.native.editingFinished.connect(lambda: self._workspace.attempt(self._measure))
        self.for_study = panel.button("Set for the study", self._set_for_study)
        self.for_image = panel.button("Set for this image", self._set_for_image)
        self.widget = section(
            "Scale",
            text("Give a ruler's length and click its two ends, or type the scale."),
            self.image.widget,
            self.stored,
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
        """Mark an end of the ruler. The second end saves the scale for this image."""
        if self.widget.isExpanded():
            self._ends = [*self._ends, xy] if len(self._ends) == 1 else [xy]
            ends = np.array(self._ends)
            self._workspace.canvas.draw(Marks(ends, ORANGE), Lines(ends[[0, -1]], ORANGE))
            self._measure()

    def _show_image(self) -> None:
        """The last measurement stays in its box, ready for an image that has no ruler."""
        self._ends = []
        if name := self.image.name:
            self._show_stored(name)
            self._workspace.look_at(name, marks=False)
            self._workspace.canvas.draw()

    def _show_stored(self, name: str) -> None:
        scale = self._workspace.study.scales()[name]
        has = "no scale yet" if math.isnan(scale) else f"{scale:.6g} mm per pixel"
        self.stored.value = f"This image has {has}."

    def _measure(self) -> None:
        if len(self._ends) == 2 and not self.length.value.strip():
            self._workspace.notify("Now type how many millimetres that is.")
        elif len(self._ends) == 2:
            one_end, other_end = self._ends
            self.scale.value = f"{ruler_scale(one_end, other_end, _number(self.length)):.6g}"
            self._set_for_image()

    def _set_for_image(self) -> None:
        if name := self.image.name:
            set_scale(self._workspace.study, _number(self.scale), [name])
            self._show_stored(name)
            self._workspace.notify(f"Saved the scale of {name}.")

    def _set_for_study(self) -> None:
        study, scale = self._workspace.study, _number(self.scale)
        notes = [getattr(note, "text", note) for note in set_scale(study, scale)]
        if notes and ask_choice(" ".join(notes), "Leave them so", _OVERRIDE) == _OVERRIDE:
            notes = set_scale(study, scale, override=True)
        self.refresh()
        self._workspace.notify(f"The study's scale is {scale:g} mm per pixel.", *notes)


def _number(box: LineEdit) -> float:
    try:
        return float(box.value.replace(",", "."))
    except ValueError:
        raise TruemarkError(f"“{box.label}” needs a number, not “{box.value}”.") from None
