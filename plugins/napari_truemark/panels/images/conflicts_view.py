"""Where copies of a study differ: the versions side by side, and the ways to settle them."""

from collections.abc import Callable
from itertools import cycle

import numpy as np
from magicgui.widgets import CheckBox, LineEdit
from qtpy.QtWidgets import QSpinBox

from aam.errors import TruemarkError
from annotate.colours import GREEN, ORANGE, PURPLE, SKY, VERMILION
from annotate.study.conflicts import (
    Conflict,
    conflicts_table,
    find_conflicts,
    keep_both,
    keep_version,
)
from annotate.study.edits import MAX_ROUNDS
from annotate.study.records import CHECKED, Labelling, stack
from annotate.text.wording import counted
from napari_truemark.canvas.marks import Lines, Marks, Names, Overlay, connections
from napari_truemark.panel import Panel
from napari_truemark.widgets.controls import column, row, stretch, text
from napari_truemark.widgets.table_view import TableView
from napari_truemark.workspace import Workspace

_STYLES = ((SKY, "disc"), (ORANGE, "square"), (PURPLE, "diamond"), (GREEN, "triangle_up"))


class ConflictsView(Panel):
    """A view of the Images tab. It draws nothing until a conflict is chosen."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._conflicts: list[Conflict] = []
        self._resume_at: int | None = None
        self.queue, self.versions, self.advice = TableView(), TableView(rows=2), text()
        self.queue.fill_spare_height()
        self.on(self.queue.chosen, self._show_conflict)
        self.on(self.versions.chosen, self._draw)
        self.keep = self.button(
            "Keep only this version", self._keep, "The others stay in the history"
        )
        self.move = self.button("Keep both", self._move, "This version moves to a place of its own")
        self.rater = LineEdit(tooltip="Whose work this version really is")
        self.rater.native.setPlaceholderText("as the rater…")
        self.round = QSpinBox()
        self.round.setRange(0, MAX_ROUNDS)
        self.round.setSpecialValueText("same round")
        self.round.setPrefix("round ")
        self.alike = CheckBox(text="Likewise for all this rater's conflicts")
        self._moving = row(self.move, self.rater, self.round)
        self._choices = column(self.keep, self._moving, self.alike)
        self.widget = column(self.queue, self.advice, self.versions, self._choices)
        stretch(self.widget, 1)

    def enter(self) -> None:
        """List the study's conflicts."""
        study = self.workspace.study
        self._choices.enabled = False
        self.wait_for("", lambda _: find_conflicts(study), self._list)

    def _list(self, conflicts: list[Conflict]) -> None:
        self._conflicts, resume_at, self._resume_at = conflicts, self._resume_at, None
        self.queue.show_rows(("Copies differ over",), ((x.place,) for x in conflicts))
        self.queue.select([])
        if resume_at is not None and conflicts:
            self.queue.select([min(resume_at, len(conflicts) - 1)])
        self._show_conflict()

    @property
    def _conflict(self) -> Conflict | None:
        return None if self.queue.selected is None else self._conflicts[self.queue.selected]

    def _show_conflict(self) -> None:
        conflict = self._conflict
        self.versions.select([])
        if conflict is None:
            self.advice.value = "Choose one to see it." if self._conflicts else "All is settled."
            self.versions.show_rows((), ())
        else:
            self.advice.value = "Choose the version to keep, or to move."
            table = {x.key: x.values for x in conflicts_table([conflict]).columns}
            keys = ("counts", "time", "content")
            self.versions.show_rows(
                ("Counts", "Saved", "Holds"),
                zip(*(table[key] for key in keys), strict=True),
                [colour for (colour, _), _ in zip(cycle(_STYLES), conflict.versions)],
            )
        if conflict is not None and conflict.image:
            self.workspace.look_at(conflict.image)
        else:
            self.workspace.withhold(False)
            self.canvas.show(None)
        self._draw(frame=True)

    def _draw(self, frame: bool = False) -> None:
        conflict, chosen = self._conflict, self.versions.selected
        shapes = _labellings(conflict) if conflict else []
        self._choices.enabled = chosen is not None
        self._moving.enabled = self.alike.enabled = any(x.kind != CHECKED for x in shapes)
        self.canvas.caption(conflict.place if conflict else "")
        template = self.workspace.study.template
        points, _ = stack(shapes, template.ids)
        overlays: list[Overlay] = [Lines(np.stack([points[:-1], points[1:]], -2), VERMILION)]
        for number, (version, (colour, symbol)) in enumerate(zip(points, cycle(_STYLES))):
            size = 17 if number == chosen else 11
            overlays += [
                connections(version, template.edges, template.curves, colour),
                Marks(version, colour, size, symbol),
            ]
        names = (Names(first, template.names, template.curves) for first in points[:1])
        self.canvas.draw(*overlays, *names)
        if frame and self.canvas.has_image:
            self.canvas.show_all()
        elif frame and not self.canvas.withheld:
            self.canvas.frame(points)

    def _keep(self) -> None:
        study = self.workspace.study
        self._settle(lambda conflicts, version: keep_version(study, conflicts, version))

    def _move(self) -> None:
        study, rater, round = self.workspace.study, self.rater.value, self.round.value() or None
        if not (rater.strip() or round):
            raise TruemarkError("To keep both, give this version another rater or another round.")
        self._settle(lambda conflicts, version: keep_both(study, conflicts, version, rater, round))

    def _settle(self, settle: Callable[[list[Conflict], int], None]) -> None:
        conflict, chosen = self._conflict, self.versions.selected
        if conflict is None or chosen is None:
            return
        conflicts = [conflict]
        if self.alike.enabled and self.alike.value:
            conflicts = [x for x in self._conflicts if _raters(x) == _raters(conflict)]

        def work(_: object) -> list[str]:
            settle(conflicts, chosen + 1)
            return [f"Settled {counted(len(conflicts), 'conflict')}."]

        self._resume_at = self.queue.place
        self.workspace.change("Settling", work)


def _labellings(conflict: Conflict) -> list[Labelling]:
    return [version for version in conflict.versions if isinstance(version, Labelling)]


def _raters(conflict: Conflict) -> set[str]:
    return {version.key.rater for version in _labellings(conflict)}
