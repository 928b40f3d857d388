"""Making and naming the template's measurements."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from magicgui.widgets import ComboBox

from aam.arrays import Floats
from aam.errors import TruemarkError
from annotate.geometry.quantities import Measurement
from annotate.study.template import Template
from annotate.study.template_edits import (
    unused_name,
    with_measurement_renamed,
    without_measurement,
)
from napari_truemark.canvas.marks import Overlay, measurement_marks
from napari_truemark.panel import Panel
from napari_truemark.widgets.controls import column, row, stretch, text
from napari_truemark.widgets.table_view import TableView


class _Recipe(NamedTuple):
    kind: str
    clicks: int | None
    """None where the user says when it is done."""
    advice: str


RECIPES = {
    "Distance": _Recipe("distance", 2, "Click its two ends."),
    "Angle": _Recipe("angle", 3, "Click one arm, the vertex, and the other arm."),
    "Angle between two lines": _Recipe(
        "angle", 4, "Click along one line, then along the other, each in its direction."
    ),
    "Ratio of two distances": _Recipe(
        "ratio", 4, "Click the ends of one distance, then those of the one to divide it by."
    ),
    "Distance from a line": _Recipe("perpendicular", 3, "Click the point, then two on the line."),
    "Length of a curve or path": _Recipe(
        "length", None, "Click a curve's point. For a path, click its landmarks and press Done."
    ),
    "Area": _Recipe(
        "area", None, "Click the landmarks, and a point of each curve, around it. Then press Done."
    ),
}


class MeasurementTool:
    """The Measurements mode of the Template tab. `store` saves a template and shows it."""

    def __init__(
        self, panel: Panel, store: Callable[[Template], None], draw: Callable[[], None]
    ) -> None:
        self._panel, self._store, self._draw = panel, store, draw
        self._parts: list[int | str] = []
        self.kind = ComboBox(choices=list(RECIPES))
        self.done = panel.button("Done", self._add)
        self._advice, self.table = text(), TableView(editable=True)
        self.table.fill_spare_height()
        self.table.edited.connect(lambda *cell: panel.workspace.attempt(lambda: self._edit(*cell)))
        panel.on(self.table.chosen, draw)
        panel.on(self.kind.changed, self._start_again)
        self.widget = column(
            self.kind,
            self._advice,
            row(self.done, panel.button("Start again", self._start_again)),
            self.table,
        )
        stretch(self.widget, 0, 0, 0, 1)

    @property
    def _template(self) -> Template:
        return self._panel.workspace.study.template

    @property
    def _recipe(self) -> _Recipe:
        return RECIPES[self.kind.value]

    def reset(self) -> None:
        """Forget the clicks so far, and show the template's measurements."""
        self._parts, names = [], self._template.names
        self._advice.value, self.done.enabled = self._recipe.advice, self._recipe.clicks is None
        rows = (
            (x.name, x.kind, ", ".join(p if isinstance(p, str) else names[p] for p in x.parts))
            for x in self._template.measurements
        )
        self.table.show_rows(("Name", "Kind", "Of"), rows)

    def click(self, xy: Floats, under: int | None) -> None:
        """`under` is the landmark at `xy`, if there is one."""
        if under is None:
            raise TruemarkError("Click on a landmark.")
        recipe = self._recipe
        curve = self._template.curve_of(under) if recipe.clicks is None else None
        part = under if curve is None else curve.name
        if recipe.clicks is None and part in self._parts:
            if len(self._parts) > 1 and part == self._parts[0] and recipe.kind == "area":
                self._add()
            return
        self._parts.append(part)
        whole = curve and len(self._parts) == 1 and (curve.closed or recipe.kind == "length")
        if whole or len(self._parts) == recipe.clicks:
            self._add()
        self._draw()

    def remove(self) -> None:
        """Take the chosen measurement out of the template."""
        if (index := self.table.selected) is None:
            raise TruemarkError("Choose a measurement in the table first.")
        self._store(without_measurement(self._template, self._template.measurements[index]))

    def drawing(self, points: Floats) -> list[Overlay]:
        """The clicks so far, or else the chosen measurement, on the template's (V, 2) points."""
        shown = Measurement("", self._recipe.kind, tuple(self._parts))
        if not self._parts and self.table.selected is not None:
            shown = self._template.measurements[self.table.selected]
        return measurement_marks(points, [shown], self._template.curves)

    def _start_again(self) -> None:
        self.reset()
        self._draw()

    def _add(self) -> None:
        template, kind = self._template, self._recipe.kind
        name = unused_name(kind, (x.name for x in template.measurements))
        added = (*template.measurements, Measurement(name, kind, tuple(self._parts)))
        self._store(replace(template, measurements=added))
        self.table.selectRow(len(added) - 1)

    def _edit(self, index: int, field: int, value: str) -> None:
        if field:
            raise TruemarkError("Only the name can be typed. To change the rest, make it anew.")
        template = self._template
        self._store(with_measurement_renamed(template, template.measurements[index], value))
