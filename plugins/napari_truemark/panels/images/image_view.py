"""One image, large: its shape to correct, over its labellings and their ellipses."""

from concurrent.futures import wait

import numpy as np
from magicgui.widgets import CheckBox

from aam.arrays import Floats
from aam.errors import TruemarkError
from annotate.colours import PURPLE, VERMILION, YELLOW
from annotate.dataset import CHECKED, DOUBTFUL, PROPOSED, Version
from annotate.labels import MANUAL, State
from annotate.truth import GroundTruth
from napari_truemark.canvas.marks import (
    Marks,
    Names,
    Overlay,
    connections,
    ellipses,
    in_doubt,
    in_hand,
    shape,
)
from napari_truemark.canvas.spread import rater_spread
from napari_truemark.panel import Drag, Panel
from napari_truemark.panels.images.history_table import HistoryTable
from napari_truemark.panels.images.image_list import ImageList
from napari_truemark.panels.images.tile_sheet import STATUS_COLOURS
from napari_truemark.shortcuts import NUDGE
from napari_truemark.widgets.controls import column, row
from napari_truemark.workspace import Workspace

_ZOOM_SHARE = 1 / 5


class ImageView(Panel):
    """The view of the Images tab that has the current image on napari's canvas."""

    def __init__(self, workspace: Workspace, images: ImageList) -> None:
        super().__init__(workspace)
        self.images = images
        self.order: list[int] = []
        """The rows that the next and the previous image are taken from."""
        self.truth: GroundTruth | None = None
        self.ringed: int | None = None
        """The landmark that the keys correct."""
        self._row: int | None = None
        """The row whose picture is on the canvas, which may lag behind the list's."""
        self._dragged: Floats | None = None
        self._marks_hidden = self._zoomed = False
        self._arriving_at: int | None = None
        self.history = HistoryTable(self, self.draw, self.go_back)
        self.labellings = CheckBox(
            text="Labellings",
            value=True,
            tooltip="Each rater's own points. Dots were placed blind and diamonds were not;\n"
            "crosses lie so far from the others that they do not count",
        )
        self.ellipses = CheckBox(
            text="95% ellipses",
            value=True,
            tooltip="Orange: 19 of 20 raters' points fall inside.\n"
            "Yellow: by the model's account, the point is inside 19 times in 20",
        )
        for box in (self.labellings, self.ellipses):
            self.on(box.changed, self.draw)
        self.widget = column(
            self.history.table, row(self.labellings, self.ellipses, self.history.restore)
        )

    def enter(self) -> None:
        """Show the current image."""
        self._row = None
        self.follow()

    def leave(self) -> None:
        """Draw no more."""
        super().leave()
        self._row = None

    def arrive_at(self, landmark: int | None) -> None:
        """Open images zoomed to a landmark, as when coming from its sheet, or else whole."""
        self._arriving_at = landmark

    def follow(self) -> None:
        """Follow the list's current image, and edits."""
        row = self.images.row
        if row is not None and row == self._row:
            self._show_history()
            self.draw()
            return
        self.stop_waiting()
        self._row = None
        if row is None:
            self.canvas.show(None)
            self.history.show([])
            return
        names, study = self.images.data.images, self.workspace.study
        place = self.order.index(row) if row in self.order else len(self.order)
        coming = [names[x] for x in (row, *self.order[place + 1 : place + 3])]
        loads = [self.workspace.pictures.load(x) for x in coming if study.image(x).present]
        if study.image(names[row]).present and not loads[0].done():
            self.wait_for("", lambda _: wait(loads[:1]), lambda _: self._show())
        else:
            self._show()

    def click(self, xy: Floats, shift: bool) -> None:
        """Ring the point under the mouse, or place the ringed landmark if it has no point."""
        if not self._editable:
            return
        under = self.nearest(self._points(), xy)
        if self.ringed is not None and np.isnan(self._points()[self.ringed, 0]):
            self._move(self.ringed, xy)
        else:
            self.ringed = under
            self.draw()

    def grab(self, xy: Floats) -> Drag | None:
        """Correct the point under the mouse."""
        landmark = self.nearest(self._points(), xy) if self._editable else None
        if landmark is None:
            return None
        row, start = self._row, self._points()[landmark]

        def drag(offset: Floats, released: bool) -> None:
            if self._row == row:
                self.ringed, self._dragged = landmark, None if released else start + offset
                try:
                    if released:
                        self._move(landmark, start + offset)
                finally:
                    self.draw()

        return drag

    def accept(self) -> None:
        """Approve the image on show, and go on to the next."""
        if self._row is None:
            return
        if not self._editable:
            raise TruemarkError("To approve a shape here, it must be the one that is on show.")
        name = self._name
        with self.canvas.drawing_once():
            if self.images.data.status[self._row] != CHECKED:
                self.images.edit(lambda editor: editor.approve([name]))
            if not self.images.step(self.order, 1):
                self.workspace.notify(f"{name} is checked, and it is the last image.")

    def arrow(self, dx: int, dy: int) -> None:
        """Nudge the ringed point or, if there is none, go to another image."""
        if self.ringed is None:
            self.images.step(self.order, int(np.sign(dx + dy)))
        elif self._editable and np.isfinite(point := self._points()[self.ringed]).all():
            self._move(self.ringed, point + NUDGE * np.array([dx, dy]))

    def step_landmark(self, direction: int) -> None:
        """Ring the next (1) or the previous (-1) landmark."""
        if self._editable and (count := len(self._points())):
            first = 0 if direction > 0 else count - 1
            self._ring(first if self.ringed is None else (self.ringed + direction) % count)

    def visit_doubtful(self) -> None:
        """Zoom to the most doubtful point or, from a ringed one, to the next most doubtful."""
        if self._editable and len(self._points()):
            order = np.argsort(-self.images.doubt.point[self._row], stable=True).tolist()
            place = 0 if self.ringed is None else (order.index(self.ringed) + 1) % len(order)
            self._zoomed = True
            self._ring(order[place])

    def toggle_occluded(self) -> None:
        """Mark the ringed point as a guess, or as seen."""
        if self._editable and self.ringed is not None:
            occluded = self.images.data.state[self._row, self.ringed] == State.OCCLUDED
            self._mark(self.ringed, State.PLACED if occluded else State.OCCLUDED)

    def mark_absent(self) -> None:
        """The ringed landmark is not on this specimen."""
        if self._editable and self.ringed is not None:
            self._mark(self.ringed, State.ABSENT)

    def step_version(self, direction: int) -> None:
        """Show an earlier (-1) or a later (1) version."""
        self.history.step(direction)

    def go_back(self) -> None:
        """Make the version on show the checked shape."""
        version = self.history.selected
        if version is None or self._row is None:
            raise TruemarkError("Choose a version in the history first.")
        self.images.edit(lambda editor: editor.go_back(self._name, version))

    def toggle_marks(self) -> None:
        """Hide or show the marks."""
        self._marks_hidden = not self._marks_hidden
        self.draw()

    def toggle_zoom(self) -> None:
        """Follow the ringed point closely, or show the whole image."""
        self._zoomed = not self._zoomed
        if self._zoomed and self.ringed is None:
            self.visit_doubtful()
        elif self._row is not None:
            self._frame()

    def draw(self) -> None:
        """Draw what is known of the image on the canvas."""
        if self._row is None:
            return
        self.canvas.caption(self._caption())
        if self._marks_hidden:
            self.canvas.draw()
        else:
            self.canvas.draw(*self._truth_overlays(), *self._shape_overlays(self._row))

    @property
    def _name(self) -> str:
        assert self._row is not None
        return self.images.data.images[self._row]

    @property
    def _editable(self) -> bool:
        hidden = self.canvas.withheld or self._marks_hidden or self.history.selected is not None
        return self._row is not None and not hidden

    def _points(self) -> Floats:
        points = self.images.data.shapes[self._row].copy()
        if self._dragged is not None:
            points[self.ringed] = self._dragged
        return points

    def _show(self) -> None:
        self._row, self._dragged, self._marks_hidden = self.images.row, None, False
        with self.canvas.drawing_once():
            try:
                self.workspace.look_at(self._name)
            finally:
                self.ringed = None if self.canvas.withheld else self._arriving_at
                self._zoomed = self.ringed is not None
                if self.ringed is None and not self.canvas.withheld:
                    self.ringed = self._lost_point()
                self._show_history()
                self._frame()
                self.draw()

    def _lost_point(self) -> int | None:
        """The first landmark that a proposal lacks, if it has any of the others."""
        data = self.images.data
        lost = data.state[self._row] == State.UNPLACED
        is_partial = data.status[self._row] == PROPOSED and lost.any() and not lost.all()
        return int(lost.argmax()) if is_partial else None

    def _show_history(self) -> None:
        versions: list[Version] = []
        if not self.canvas.withheld:
            versions = self.images.editor.history(self._name)
        self.history.show(versions)

    def _ring(self, landmark: int) -> None:
        self.ringed = landmark
        if self._zoomed:
            self._frame()
        self.draw()

    def _frame(self) -> None:
        points = self._points()
        if self._zoomed and self.ringed is not None and np.isfinite(points[self.ringed]).all():
            extent = np.ptp(points[np.isfinite(points[:, 0])], axis=0).max()
            self.canvas.zoom_to(points[self.ringed], max(extent * _ZOOM_SHARE, 60))
        elif self.canvas.has_image:
            self.canvas.show_all()
        elif not self.canvas.withheld:
            self.canvas.frame(points)

    def _move(self, landmark: int, xy: Floats) -> None:
        self.images.edit(lambda editor: editor.move(self._name, landmark, xy))

    def _mark(self, landmark: int, state: State) -> None:
        self.images.edit(lambda editor: editor.mark(self._name, landmark, state))

    def _caption(self) -> str:
        data = self.images.data
        if self.history.selected is not None:
            return f"{self._name}: the chosen version is white. G goes back to it; Esc leaves it"
        if self.ringed is None or self.canvas.withheld:
            return self._name
        state = State(int(data.state[self._row, self.ringed]))
        how = {
            State.OCCLUDED: " (occluded)",
            State.ABSENT: " (absent; a click places it)",
            State.UNPLACED: " is not placed. Click to place it, or press X if it is absent",
        }
        return f"{self._name}: {data.landmarks[self.ringed]}{how.get(state, '')}"

    def _truth_overlays(self) -> list[Overlay]:
        truth, overlays = self.truth, list[Overlay]()
        if truth is None or self._name not in truth.labels.images:
            return overlays
        labels, image = truth.labels, truth.labels.images.index(self._name)
        if self.ellipses.value:
            overlays += rater_spread(truth, image)
        if self.labellings.value:
            rows = np.flatnonzero((labels.image == image) & labels.finished)
            # The shape itself is drawn hollow, so that what it is on shows through.
            shown = self.images.data.shapes[self._row]
            rows = rows[[not np.array_equal(x, shown, equal_nan=True) for x in labels.points[rows]]]
            points, blind = labels.points[rows], labels.kind[rows] == MANUAL
            overlays += [
                Marks(points[blind], "white", 3, filled=True),
                Marks(points[~blind], PURPLE, 5, "diamond", filled=True),
                Marks(points[truth.set_aside[rows]], VERMILION, 11, "x", filled=True),
            ]
        return overlays

    def _shape_overlays(self, row: int) -> list[Overlay]:
        data, points = self.images.data, self._points()
        template, colour = self.workspace.study.template, STATUS_COLOURS[data.status[row]]
        occluded = data.state[row] == State.OCCLUDED
        overlays: list[Overlay] = [
            connections(points, template.edges, template.curves, colour),
            in_doubt(points[self.images.doubt.point[row] > DOUBTFUL]),
            Names(points, template.names, template.curves),
            Marks(points[occluded], colour, 15, "diamond"),
            Marks(points[~occluded], colour),
        ]
        if self.ellipses.value:
            overlays.append(ellipses(points, data.covariance[row], YELLOW))
        if self.ringed is not None:
            overlays.append(in_hand(points[self.ringed]))
        if (version := self.history.selected) is not None:
            overlays += shape(version.points, template.edges, "white", template.curves)
        return overlays
