"""The buttons of the Images tab: what is done to the chosen images, and to the whole data set."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from qtpy.QtGui import QAction
from qtpy.QtWidgets import QLineEdit, QMenu

import aam
from aam.arrays import Mask
from aam.errors import TruemarkError
from aam.progress import Progress
from annotate.dataset import DOUBTFUL, DROPPED, PROPOSED, edit_metadata
from annotate.study.design import design_of, set_design
from annotate.text.wording import counted
from napari_truemark.panel import Panel
from napari_truemark.panels.images.export_dialog import ExportDialog
from napari_truemark.panels.images.image_list import ImageList
from napari_truemark.shortcuts import IMAGES_MOUSE, IMAGES_SHORTCUTS, help_rows
from napari_truemark.widgets.controls import ask_choice, ask_file, ask_text, column, row
from napari_truemark.widgets.keys import show_keys

_PROPOSING = "Proposing"
_UNSEEN = "Nothing was approved: marks that are hidden from you cannot be. Show them first."
_TO_THE_MODEL, _STILL_BLIND = "Leave them to the model", "Keep them blind"


class ImageActions:
    """Calls `proposed` once new proposals are in the study."""

    def __init__(self, panel: Panel, images: ImageList, proposed: Callable[[], object]) -> None:
        self._panel, self._workspace = panel, panel.workspace
        self._images, self._proposed = images, proposed
        self.who = QLineEdit()
        self.who.setPlaceholderText("Your name")
        self.who.setToolTip("Kept with each correction and approval")
        panel.on(self.who.textEdited, self.follow)
        panel.on(self.who.returnPressed, self.who.clearFocus)
        self.approve_button = panel.button(
            "Approve",
            self.approve,
            "Accept the points of the chosen images as final (K)",
            primary=True,
        )
        self.drop_button = panel.button(
            "Drop…", self.drop, "Leave the chosen images out, with a reason (Del)"
        )
        self.undo_button = panel.button("Undo", self.undo, "Ctrl+Z")
        self.redo_button = panel.button("Redo", self.redo, "Ctrl+Shift+Z")
        self.propose_button = panel.button(
            "Propose", self.propose, "Learn from the final shapes, and fit all the other images"
        )
        self.approve_all_button = panel.button(
            "Approve all…", self.approve_all, "The proposals in the list, together"
        )
        self.exporting: ExportDialog | None = None
        self.export_button = panel.button(
            "Export…", self._export, "Write a file for other programs"
        )
        more, self._menu = panel.button("More", lambda: None), QMenu()
        more.native.setMenu(self._menu)
        self._offer("Set metadata of the chosen images…", self.set_metadata)
        self._offer("Withdraw the chosen images' checks", self.withdraw)
        self._menu.addSeparator()
        self._offer("Propose with a saved model…", self._propose_with_a_model)
        self.any_way_round = self._offer(
            "Any way round: specimens may be rotated or mirrored", lambda: None
        )
        self.all_objects = self._offer("All objects: give each specimen a box", lambda: None)
        for switch in (self.any_way_round, self.all_objects):
            switch.setCheckable(True)
        self._menu.addSeparator()
        self._offer("Mouse and keys", self._show_keys)
        self.widget = column(
            row(
                self.approve_button, self.drop_button, self.undo_button, self.redo_button, self.who
            ),
            row(self.propose_button, self.approve_all_button, self.export_button, more),
        )

    def follow(self) -> None:
        """Offer what can be done now."""
        images, session = self._images, self._workspace.session
        if session is not None and not self.who.isModified():
            self.who.setText(session.rater)
        if images.ready and not images.reading:
            editor = images.editor
            editor.who = self.who.text()
            self.approve_button.enabled = self.drop_button.enabled = bool(images.chosen)
            self.drop_button.text = "Restore" if self._all_dropped() else "Drop…"
            self.undo_button.enabled, self.redo_button.enabled = editor.can_undo, editor.can_redo
            self.approve_all_button.enabled = bool((editor.data.status == PROPOSED).any())

    def approve(self) -> None:
        """Check the chosen images' shapes as they are."""
        names = self._images.names()
        if self._withheld()[self._images.chosen].any():
            raise TruemarkError(_UNSEEN)
        self._approve(names)

    def approve_all(self) -> None:
        """Approve the listed proposals together, after asking about any that are doubtful."""
        images, data = self._images, self._images.data
        waiting = np.isin(np.arange(len(data.images)), images.order) & (data.status == PROPOSED)
        if not waiting.any():
            raise TruemarkError("The list has no proposal in it.")
        hidden = int((waiting & self._withheld()).sum())
        waiting &= ~self._withheld()
        everything = data.named(waiting)
        if not everything:
            raise TruemarkError(_UNSEEN)
        others = data.named(waiting & ~(images.doubt.image > DOUBTFUL))
        question = f"Make final shapes of {counted(len(everything), 'proposal')}?"
        answers = {f"Approve all {len(everything):,}": everything}
        if doubtful := len(everything) - len(others):
            question += f" Still doubtful among them: {doubtful:,}."
            if others:
                answers = {f"Approve the other {len(others):,}": others, **answers}
        if hidden:
            question += f" Left out, as their marks are hidden from you: {hidden:,}."
        if answer := ask_choice(question, *answers):
            self._approve(answers[answer])

    def drop(self) -> None:
        """Drop the chosen images for a reason or, if they are dropped, bring them back."""
        names = self._images.names()
        what = names[0] if len(names) == 1 else counted(len(names), "image")
        if self._all_dropped():
            self._images.edit_in_background(lambda editor: editor.restore(names))
        elif (reason := ask_text(self.widget.native, f"Why drop {what}?")) is not None:
            self._images.edit_in_background(lambda editor: editor.drop(names, reason))

    def withdraw(self) -> None:
        """Take back the chosen images' corrections and approvals."""
        names = self._images.names()
        self._images.edit_in_background(lambda editor: editor.withdraw(names))

    def undo(self) -> None:
        """Reverse the last correction, approval or drop."""
        self._images.edit_in_background(lambda editor: editor.undo())

    def redo(self) -> None:
        """Reverse the last undo."""
        self._images.edit_in_background(lambda editor: editor.redo())

    def set_metadata(self) -> None:
        """Ask for a column and a value, and give it to the chosen images."""
        study, names, parent = self._workspace.study, self._images.names(), self.widget.native
        columns = [*self._images.data.metadata, "subject", "mm_per_pixel"]
        title = ask_text(parent, "Which column? Choose one, or type a new one.", columns)
        value = ask_text(parent, f"{title} of {counted(len(names), 'image')}:") if title else None
        if title and value is not None:
            self._workspace.change("Saving", lambda _: edit_metadata(study, names, title, value))

    def propose(self, model_file: Path | None = None) -> None:
        """Fit every image that has no labelling, by a saved model or else a new one."""
        study, any_way_round = self._workspace.study, self.any_way_round.isChecked()
        all_objects = self.all_objects.isChecked()

        def work(progress: Progress) -> list[str]:
            from annotate.fitting.proposing import propose_shapes

            model = None if model_file is None else aam.load_model(model_file)
            proposals = propose_shapes(
                study, model, any_way_round, all_objects=all_objects, progress=progress
            )
            return [proposals.summary, *proposals.caveats]

        under_way = any(job.title == _PROPOSING for job in self._workspace.jobs.running)
        if not under_way and self._settle_who_labels():
            self._workspace.change(_PROPOSING, work, self._proposed)

    def _approve(self, names: list[str]) -> None:
        self._images.edit_in_background(lambda editor: editor.approve(names))

    def _withheld(self) -> Mask:
        withheld = self._workspace.blindness.withheld()
        return np.array([entry.id in withheld for entry in self._images.entries], bool)

    def _settle_who_labels(self) -> bool:
        """Proposals are hidden on images in the rater's queue, so ask. False if they cancel."""
        study, session = self._workspace.study, self._workspace.session
        labelled = study.labelled_images()
        queued = self._workspace.blindness.withheld() - labelled
        design = design_of(study)
        if session is None or not (queued and labelled) or design.rest == "model":
            return True
        answer = ask_choice(
            f"{session.rater} has yet to label {counted(len(queued), 'image')} blind, and would "
            "not be shown the proposals on them. Leave the unlabelled images to the model? That "
            "takes them out of every rater's queue, and Design in the Study tab puts them back.",
            _TO_THE_MODEL,
            _STILL_BLIND,
        )
        if answer == _TO_THE_MODEL:
            set_design(study, len(labelled) if design.repeated is None else None, "model")
        return answer is not None

    def _all_dropped(self) -> bool:
        chosen = self._images.chosen
        return bool(chosen and (self._images.data.status[chosen] == DROPPED).all())

    def _offer(self, label: str, action: Callable[[], object]) -> QAction:
        item = self._menu.addAction(label)
        self._panel.on(item.triggered, action)
        return item

    def _propose_with_a_model(self) -> None:
        if path := ask_file(self.widget.native, "A model", "Truemark models (*.h5)"):
            self.propose(path)

    def _export(self) -> None:
        self.exporting = self.exporting or ExportDialog(self._panel)
        self.exporting.open()

    def _show_keys(self) -> None:
        show_keys(self.widget.native, help_rows(IMAGES_SHORTCUTS, IMAGES_MOUSE))
