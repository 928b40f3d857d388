"""Making and changing the template's curves."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from magicgui.widgets import CheckBox, SpinBox

from aam.arrays import Floats
from aam.errors import TruemarkError
from annotate.colours import ORANGE
from annotate.geometry.curves import Curve
from annotate.geometry.splines import spline
from annotate.study.template import Template
from annotate.study.template_edits import (
    unused_name,
    with_count,
    with_curve_changed,
    without_curve,
)
from napari_truemark.canvas.marks import Marks, Overlay, paths
from napari_truemark.panel import Panel
from napari_truemark.widgets.controls import column, form, row, stretch, text
from napari_truemark.widgets.table_view import TableView

_NEW = (
    "Click the landmark where the curve begins, a few places along it, and the landmark where it "
    "ends: the first again for a closed outline."
)
_EXISTING = (
    "Click the landmarks along the curve in order, then press Done. All but its ends may slide."
)
_NAME, _COUNT, _TRACED, _HINT = range(4)


class CurveTool:
    """The Curves mode of the Template tab. `store` saves a template and shows it."""

    def __init__(
        self, panel: Panel, store: Callable[[Template], None], draw: Callable[[], None]
    ) -> None:
        self._panel, self._store, self._draw = panel, store, draw
        self._landmarks: list[int] = []
        self._via: list[tuple[float, float]] = []
        self.count = SpinBox(
            label="Points",
            tooltip="How many points are spaced along the curve (semilandmarks)",
            value=10,
            min=1,
            max=1000,
        )
        self.existing = CheckBox(
            text="Use existing points", tooltip="Make the curve of landmarks that are there already"
        )
        self.done = panel.button("Done", self._mark_existing)
        self._advice, self.table = text(), TableView(editable=True)
        self.table.fill_spare_height()
        self.table.edited.connect(lambda *cell: panel.workspace.attempt(lambda: self._edit(*cell)))
        panel.on(self.table.chosen, draw)
        panel.on(self.existing.changed, self._start_again)
        self.widget = column(
            self._advice,
            row(form(self.count), self.existing),
            row(self.done, panel.button("Start again", self._start_again)),
            self.table,
        )
        stretch(self.widget, 0, 0, 0, 1)

    @property
    def _template(self) -> Template:
        return self._panel.workspace.study.template

    def reset(self) -> None:
        """Forget the clicks so far, and show the template's curves."""
        self._landmarks, self._via, template = [], [], self._template
        self._advice.value = _EXISTING if self.existing.value else _NEW
        self.count.enabled, self.done.enabled = not self.existing.value, self.existing.value
        rows = (
            (
                x.name,
                len(x.sliding),
                "yes" if x.traced else "no",
                template.landmarks[x.points[1]].hint,
            )
            for x in template.curves
        )
        self.table.show_rows(("Name", "Points", "Traced", "Hint"), rows)

    def click(self, xy: Floats, under: int | None) -> None:
        """`under` is the landmark at `xy`, if there is one."""
        template, begun = self._template, bool(self._landmarks)
        if under is None and (self.existing.value or not begun):
            raise TruemarkError("Click on a landmark.")
        if self.existing.value and under is not None:
            self._landmarks.append(under)
            if begun and under == self._landmarks[0]:
                self._mark_existing()
        elif under is None or (begun and template.curve_of(under)):
            self._via.append((float(xy[0]), float(xy[1])))
        elif not begun:
            self._landmarks.append(under)
        elif under == self._landmarks[0] and len(self._via) < 2:
            raise TruemarkError("Click at least two places around the outline before closing it.")
        else:
            start, count = self._landmarks[0], self.count.value
            self._add(template.with_curve(self._new_name(), start, under, count, self._via))
        self._draw()

    def remove(self) -> None:
        """Take the chosen curve out of the template."""
        if self.table.selected is None:
            raise TruemarkError("Choose a curve in the table first.")
        self._store(without_curve(self._template, self._template.curves[self.table.selected]))

    def drawing(self, points: Floats) -> list[Overlay]:
        """The clicks so far, or else the chosen curve, on the template's (V, 2) points."""
        through, closed = np.array([*points[self._landmarks], *self._via]), False
        if not len(through) and self.table.selected is not None:
            curve = self._template.curves[self.table.selected]
            through, closed = points[list(curve.points)], curve.closed
        line = [paths(spline(through, closed), ORANGE)] if len(through) > 1 else []
        return [*line, Marks(through, ORANGE, 14)]

    def _start_again(self) -> None:
        self.reset()
        self._draw()

    def _new_name(self) -> str:
        stored = (value["name"] for value in self._panel.workspace.study.facts("landmark").values())
        return unused_name("curve", [*stored, *(curve.name for curve in self._template.curves)])

    def _mark_existing(self) -> None:
        if len(self._landmarks) < 3:
            raise TruemarkError("Click at least three landmarks along the curve first.")
        curve = Curve(self._new_name(), tuple(self._landmarks))
        self._add(replace(self._template, curves=(*self._template.curves, curve)))

    def _add(self, template: Template) -> None:
        self._store(template)
        self.table.selectRow(len(template.curves) - 1)

    def _edit(self, index: int, field: int, value: str) -> None:
        template, word = self._template, value.strip().lower()
        curve = template.curves[index]
        if field == _NAME:
            self._store(with_curve_changed(template, curve, name=value))
        elif field == _HINT:
            self._store(with_curve_changed(template, curve, hint=value))
        elif field == _TRACED and word in ("yes", "no"):
            self._store(with_curve_changed(template, curve, traced=word == "yes"))
        elif field == _COUNT and word.isdecimal():
            self._store(with_count(template, curve, int(word)))
        else:
            raise TruemarkError("Type yes or no." if field == _TRACED else "Type a whole number.")
