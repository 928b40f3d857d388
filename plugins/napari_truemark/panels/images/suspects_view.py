"""The queue of suspect labellings, and what a reviewer can do about each."""

import numpy as np
from magicgui.widgets import LineEdit

from aam.progress import Progress
from annotate.colours import ORANGE, SKY, VERMILION
from annotate.labels import MANUAL
from annotate.review import Suspect, decisions_table, suspects, suspects_table
from annotate.review.actions import Action, decide
from annotate.study.decisions import decisions, find_labelling, undo_decision
from annotate.study.records import Labelling
from annotate.tables import Table
from annotate.truth import GroundTruth
from napari_truemark.canvas.marks import Lines, Marks, Names, connections, in_doubt
from napari_truemark.canvas.spread import rater_spread
from napari_truemark.panel import Panel
from napari_truemark.widgets.controls import column, form, row, section, stretch, text
from napari_truemark.widgets.table_view import TableView
from napari_truemark.workspace import Workspace

_MOST_STRESSED = 4
Findings = tuple[GroundTruth, list[Suspect], list[Labelling], Table]


class SuspectsView(Panel):
    """A view of the Images tab. It draws nothing until a suspect is chosen."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._suspects: list[Suspect] = []
        self._decided: list[Labelling] = []
        self._resume_at: int | None = None
        self.summary, self.detail = text(bold=True), text()
        self.queue, self.decisions = TableView(), TableView(rows=4)
        self.queue.fill_spare_height()
        self.on(self.queue.chosen, self._show_suspect)
        self.reason = LineEdit(label="Reason")
        self.reviewer = LineEdit(
            label="Reviewer", value=workspace.session.rater if workspace.session else ""
        )
        self.keep = self.button(
            "Keep",
            lambda: self._decide(Action.KEEP),
            "It is no slip. Keeping one side settles a dispute.",
        )
        self.swap = self.button("Swap back", self._swap, "Exchange the two boxed points.")
        self.relabel = self.button(
            "Label again",
            lambda: self._decide(Action.RELABEL),
            "The image returns, blank, to its rater's queue.",
        )
        self.exclude_points = self.button(
            "Exclude boxed points",
            self._exclude_points,
            "They no longer count. Give a reason first.",
        )
        self.exclude = self.button(
            "Exclude labelling",
            lambda: self._decide(Action.EXCLUDE),
            "None of its points counts any longer. Give a reason first.",
        )
        self.undo = self.button(
            "Undo", self._undo, "The decision selected below, or else the latest."
        )
        self._choices = column(
            row(self.keep, self.swap, self.relabel), row(self.exclude_points, self.exclude)
        )
        self.widget = column(
            self.summary,
            self.queue,
            self.detail,
            form(self.reason, self.reviewer),
            self._choices,
            self.undo,
            section("Decisions so far", self.decisions),
        )
        stretch(self.widget, 0, 1)

    def enter(self) -> None:
        """Catch up with the study and its ground truth."""
        self._suspects, self._choices.enabled, self.undo.enabled = [], False, False
        if self.workspace.study.has_labellings():
            self.with_truth(self._examine)
        else:
            self.summary.value = "Nothing is labelled yet."

    def _examine(self, truth: GroundTruth) -> None:
        study = self.workspace.study

        def work(progress: Progress) -> Findings:
            return truth, suspects(truth, progress), decisions(study), decisions_table(study)

        self.wait_for("Examining the suspects", work, self._show)

    def _show(self, findings: Findings) -> None:
        self._truth, self._suspects, self._decided, decided = findings
        count = len(self._suspects)
        self.summary.value = f"Unreviewed suspects: {count:,}" if count else "Nothing to review."
        self.queue.show_table(suspects_table(self._suspects), ("reason", "distance"))
        self.decisions.show_table(decided, ("decision",))
        self.undo.enabled = bool(self._decided)
        # Only in the course of reviewing: showing marks unasked would end a rater's blindness.
        resume_at, self._resume_at = self._resume_at, None
        if resume_at is not None and count:
            self.queue.selectRow(min(resume_at, count - 1))
        else:
            self._show_suspect()

    @property
    def _suspect(self) -> Suspect | None:
        selected = self.queue.selected
        return self._suspects[selected] if self._suspects and selected is not None else None

    def _show_suspect(self) -> None:
        suspect, self._choices.enabled = self._suspect, False
        if suspect is None:
            self.detail.value = "Select one to see it." if self._suspects else ""
            self.workspace.clear_marks()
            return
        self._labelling = find_labelling(
            self.workspace.study, suspect.image, suspect.rater, suspect.round, suspect.kind
        )
        self.detail.value = (
            f"{suspect.diagnosis.detail[0].upper()}{suspect.diagnosis.detail[1:]}.\nBlue is this "
            "labelling, with its doubtful points boxed. Orange is where the others put them."
        )
        self.canvas.caption(f"{suspect.image}: {suspect.rater}, round {suspect.round}")
        self._choices.enabled = self.workspace.look_at(suspect.image)
        self.swap.enabled = self._choices.enabled and bool(suspect.diagnosis.swaps)
        self._draw(suspect)

    def _draw(self, suspect: Suspect) -> None:
        labels, doubted = self._truth.labels, list(suspect.diagnosis.landmarks)
        points, image = labels.points[suspect.row], labels.image[suspect.row]
        others = (labels.image == image) & (labels.kind == MANUAL) & labels.finished
        others[suspect.row] = False
        offsets = np.stack([points[doubted], suspect.expected[doubted]], 1)
        self.canvas.draw(
            connections(points, labels.edges, labels.curves, SKY),
            *rater_spread(self._truth, image, suspect.expected),
            Lines(offsets, VERMILION),
            Marks(labels.points[others][:50], ORANGE, 4, filled=True),
            Marks(np.delete(points, doubted, 0), SKY),
            Names(points, labels.landmarks, labels.curves, doubted[:_MOST_STRESSED]),
            in_doubt(points[doubted]),
        )
        if self.canvas.withheld:
            return
        # With a third of the object around it, to judge by.
        room = np.ptp(points[np.isfinite(points[:, 0])], axis=0).max() / 6
        self.canvas.frame([offsets - room, offsets + room], margin=0.05)

    def _names(self, landmarks: tuple[int, ...]) -> list[str]:
        return [self._truth.labels.landmarks[v] for v in landmarks]

    def _swap(self) -> None:
        if suspect := self._suspect:
            self._decide(Action.SWAP, sum(suspect.diagnosis.swaps, ()))

    def _exclude_points(self) -> None:
        if suspect := self._suspect:
            self._decide(Action.EXCLUDE, suspect.diagnosis.landmarks)

    def _decide(self, action: Action, landmarks: tuple[int, ...] = ()) -> None:
        study, names = self.workspace.study, self._names(landmarks)
        said = decide(study, self._labelling, action, names, self.reason.value, self.reviewer.value)
        self.reason.value = ""
        self._announce(said)

    def _undo(self) -> None:
        study, selected = self.workspace.study, self.decisions.selected
        decision = self._decided[-1 if selected is None else selected]
        undo_decision(study, decision)
        self._announce("Undid the decision.")

    def _announce(self, said: str) -> None:
        self._resume_at = self.queue.place
        self.workspace.changed.emit()
        self.workspace.notify(said)
