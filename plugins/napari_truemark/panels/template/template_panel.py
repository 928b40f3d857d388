"""The Template panel: make the landmarks by clicking on one image, then name and join them."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from magicgui.widgets import RadioButtons

from aam.arrays import Floats
from aam.errors import TruemarkError
from annotate.colours import GREEN
from annotate.images.pixels import load_image
from annotate.labels import Links
from annotate.study.boxing import reference_image
from annotate.study.edits import drawn_on, new_landmark
from annotate.study.template import Template
from annotate.study.template_file import read_template, write_template
from annotate.study.template_history import TemplateHistory
from annotate.text.wording import listed
from napari_truemark.canvas.marks import Lines, Names, in_hand, shape
from napari_truemark.canvas.picture import Picture
from napari_truemark.canvas.style import OWN
from napari_truemark.panel import Drag, Panel
from napari_truemark.panels.image_choice import ImageChoice
from napari_truemark.panels.template.curve_tool import CurveTool
from napari_truemark.panels.template.measurement_tool import MeasurementTool
from napari_truemark.widgets.controls import ask_file, ask_new_file, column, row, stretch, text
from napari_truemark.widgets.table_view import TableView
from napari_truemark.workspace import Workspace

ADD, JOIN, PAIR = "Points", "Join", "Pair"
CURVES, MEASURE = "Curves", "Measure"
_ADVICE = {
    ADD: "Click each landmark in the order that raters will, and drag to correct. Type names and "
    "hints in the table.",
    JOIN: "Click one point and then another to join them, or to take their edge away.",
    PAIR: "Click two points that change places in a mirror, to pair or unpair them.",
}
_FILES = "Templates (*.yaml *.yml)"


class TemplatePanel(Panel):
    """The Template tab."""

    fills_its_tab = True

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._first_end: int | None = None
        self._on_picture = False
        self.image = ImageChoice(self, self._preview)
        self.use_image = self.button("Use this image", self._use_image, primary=True)
        self._choosing = column(
            text(
                "Choose a typical image as the reference picture. Raters always see it, "
                "so it stays out of their queue."
            ),
            self.image.widget,
            self.use_image,
        )
        self.mode = RadioButtons(choices=[*_ADVICE, CURVES, MEASURE], orientation="horizontal")
        self.mode.value = ADD
        self._advice, self.table = text(_ADVICE[ADD]), TableView(editable=True)
        self.table.number_rows()
        self.table.fill_spare_height()
        self.table.edited.connect(lambda *cell: workspace.attempt(lambda: self._edited(*cell)))
        self.on(self.table.chosen, self._draw)
        self.curves = CurveTool(self, self._store, self._draw)
        self.measurements = MeasurementTool(self, self._store, self._draw)
        self._tools: dict[str, CurveTool | MeasurementTool]
        self._tools = {CURVES: self.curves, MEASURE: self.measurements}
        self._editing = column(self.mode, self._advice)
        self._landmarks = column(self.table)
        self._earlier = self.button("Earlier", lambda: self._shift(-1), "Raters place it sooner")
        self._later = self.button("Later", lambda: self._shift(1), "Raters place it later")
        self.remove = self.button("Remove", self._remove, "Its labels stay stored")
        self._next = self.button(
            "Next: Label", lambda: workspace.panel_wanted.emit("Label"), primary=True
        )
        self.widget = column(
            self._choosing,
            self._editing,
            self._landmarks,
            self.curves.widget,
            self.measurements.widget,
            row(self._earlier, self._later, self.remove, self.button("Undo", self._undo)),
            row(
                self.button("Load…", self._load, "A template from a file, in place of this one"),
                self.button("Save as…", self._save, "To use this template in another study"),
                self.button("Other picture", self._choose_picture),
            ),
            self._next,
        )
        stretch(self.widget, 0, 0, 1, 1, 1)
        self.on(self.mode.changed, self._change_mode)

    @cached_property
    def _edits(self) -> TemplateHistory:
        return TemplateHistory(self.workspace.study)

    @property
    def _template(self) -> Template:
        return self.workspace.study.template

    @property
    def _tool(self) -> CurveTool | MeasurementTool | None:
        return self._tools.get(self.mode.value)

    def enter(self) -> None:
        """Show the reference picture, or ask for one."""
        self._fill_table()
        self._show_mode()
        picture = self._template.picture
        if picture is None:
            self._choose_picture()
            return
        self._choosing.visible = False
        self._editing.visible = self._on_picture = True
        self.canvas.show(None)
        self.wait_for("Reading the picture", lambda _: Picture.of(load_image(picture)), self._show)

    def _show(self, picture: Picture) -> None:
        self._note_look()
        self.canvas.show(picture)
        self._draw()

    def _note_look(self) -> None:
        """The picture's image returns to the queues if another takes its place."""
        study, image = self.workspace.study, reference_image(self.workspace.study)
        if image not in study.images_by_id or np.isnan(self._template.shape).all():
            return
        # Whoever only places the template's own points is not asked about them on signing in.
        if self.workspace.session or any(x.image == image for x in study.labellings()):
            self.workspace.blindness.note(image)

    def click(self, xy: Floats, shift: bool) -> None:
        """Add, select, join or pair landmarks, or make a curve or a measurement of them."""
        template, under = self._template, self.nearest(self._template.shape, xy)
        if not self._on_picture:
            raise TruemarkError("Press “Use this image” first.")
        if self._tool is not None:
            self._tool.click(xy, under)
        elif under is not None and self.mode.value != ADD:
            self._link(under)
        elif under is not None:
            self.table.selectRow(under)
        elif self.mode.value == ADD and self.canvas.picture is not None:
            if not ((xy >= -0.5) & (xy <= np.array(self.canvas.picture.size) - 0.5)).all():
                raise TruemarkError("That is outside the image.")
            # Landmarks that came by name alone, as from an import, get their places first.
            index = next(
                (i for i, x in enumerate(template.landmarks) if not x.place), len(template)
            )
            if index == len(template):
                template = replace(
                    template, landmarks=(*template.landmarks, new_landmark(self.workspace.study))
                )
            self._store(template.changed(index, place=tuple(xy)), index)

    def grab(self, xy: Floats) -> Drag | None:
        """Move a landmark on the reference picture."""
        template = self._template
        index = self.nearest(template.shape, xy) if self._on_picture else None
        if index is None:
            return None

        def drag(offset: Floats, released: bool) -> None:
            moved = template.changed(index, place=tuple(template.shape[index] + offset))
            if released:
                self._store(moved, index)
            else:
                self._draw(moved)

        return drag

    def _choose_picture(self) -> None:
        self.stop_waiting()
        images = self.workspace.study.images.values()
        self.image.offer([entry.name for entry in images if entry.present])
        self._choosing.visible = self.image.name is not None
        self._editing.visible = self._on_picture = False
        self._preview()

    def _preview(self) -> None:
        if self.image.name is not None:
            self.workspace.look_at(self.image.name, marks=False)
            self.canvas.draw()

    def _use_image(self) -> None:
        study, template = self.workspace.study, self._template
        picture = study.path_of(self.image.name or "")
        if picture != template.picture:
            self._store(drawn_on(study, self.image.name or ""))
        self.enter()

    def _change_mode(self) -> None:
        self._fill_table()
        self._show_mode()
        self._draw()

    def _show_mode(self) -> None:
        self._advice.value, of_landmarks = _ADVICE.get(self.mode.value, ""), self._tool is None
        self._advice.visible = self._landmarks.visible = of_landmarks
        self._earlier.enabled = self._later.enabled = of_landmarks
        for tool in (self.curves, self.measurements):
            tool.widget.visible = tool is self._tool

    def _link(self, index: int) -> None:
        first, template = self._first_end, self._template
        self._first_end = index if first is None else None
        if first is None or first == index:
            self.table.selectRow(index)
            return
        link = min(first, index), max(first, index)
        if self.mode.value == JOIN:
            self._store(replace(template, edges=_toggled(template.edges, link)), index)
        else:
            others = tuple(p for p in template.pairs if p == link or not set(p) & set(link))
            self._store(replace(template, pairs=_toggled(others, link)), index)

    def _edited(self, index: int, column: int, value: str) -> None:
        change = {"name": value} if column == 0 else {"hint": value}
        self._store(self._template.changed(index, **change))

    def _selected(self) -> int:
        if self.table.selected is None:
            raise TruemarkError("Choose a landmark in the table first.")
        return self.table.selected

    def _shift(self, direction: int) -> None:
        order, index = list(range(len(self._template))), self._selected()
        target = min(max(index + direction, 0), len(order) - 1)
        order.insert(target, order.pop(index))
        self._store(self._template.selected(order), target)

    def _remove(self) -> None:
        template = self._template
        if self._tool is not None:
            self._tool.remove()
        else:
            index = self._selected()
            self._store(template.selected(i for i in range(len(template)) if i != index))
        if gone := _defined(template) - _defined(self._template):
            self.workspace.notify(f"Removed {listed(sorted(gone))}. Undo brings it all back.")

    def _undo(self) -> None:
        if self._edits.undo():
            self.enter()
        else:
            self.workspace.notify("There is nothing to undo. A change from elsewhere stays.")

    def _load(self) -> None:
        if path := ask_file(self.widget.native, "Load a template", _FILES):
            self._store(read_template(path))
            self.enter()

    def _save(self) -> None:
        suggestion = self.workspace.study.folder / "template.yaml"
        if path := ask_new_file(self.widget.native, "Save the template", suggestion, _FILES):
            template = self._template
            self.workspace.save(
                "Saving", lambda overwrite, _: write_template(template, path, overwrite), path
            )

    def _store(self, template: Template, select: int | None = None) -> None:
        try:
            self._edits.store(template)
        finally:
            self._fill_table()
        if select is not None:
            self.table.selectRow(select)
        self._draw()

    def _fill_table(self) -> None:
        self._first_end = None
        self.table.show_rows(("Name", "Hint"), ((x.name, x.hint) for x in self._template.landmarks))
        self._next.enabled = bool(self._template.landmarks)
        self.curves.reset()
        self.measurements.reset()

    def _draw(self, template: Template | None = None) -> None:
        template = template or self._template
        if not self._on_picture:
            return
        points, selected = template.shape, self.table.selected
        pairs = template.pairs if self.mode.value == PAIR else ()
        chosen = in_hand([] if selected is None else points[selected])
        self.canvas.draw(
            *shape(points, template.edges, OWN, template.curves),
            Names(points, template.names, template.curves),
            Lines(points[np.array(pairs, int).reshape(-1, 2)], GREEN, joins_marks=True),
            *([chosen] if self._tool is None else self._tool.drawing(points)),
        )
        unplaced = next((x.name for x in template.landmarks if not x.place), None)
        self.canvas.caption(f"Click {unplaced}" if unplaced else "")


def _defined(template: Template) -> set[str]:
    return {x.name for x in template.curves} | {x.name for x in template.measurements}


def _toggled(links: Links, link: tuple[int, int]) -> Links:
    return tuple(sorted(set(links) ^ {link}))
