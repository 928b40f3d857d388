"""The lines below the tabs: what just happened, what is under way, or what the tab is for."""

import time
from collections.abc import Sequence

from qtpy.QtWidgets import QHBoxLayout, QProgressBar, QPushButton, QVBoxLayout, QWidget

from napari_truemark.widgets.controls import column, row, text
from napari_truemark.widgets.note_list import NoteList
from napari_truemark.workspace import Workspace

# Each change redraws the whole window, which without a graphics card halves the work's speed.
_PROGRESS_SECONDS = 0.3
_COMPILING = "Preparing the fitters for this computer. It is done only once."
_WITHHELD = (
    "Marks are hidden, as someone has yet to label this blind. "
    "Whoever sees an image's marks can never label it blind again."
)


class Footer(QWidget):
    """It always has room for two lines, so that a short message moves no button."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.purpose, self.message = text(), NoteList(unfolded=1)
        self.purpose.native.setStyleSheet("font-style: italic")
        self.reveal = QPushButton("Show them")
        self.waive = QPushButton("Show them on every image")
        self.go_on = QPushButton("Go on without them")
        self._progress, self.cancel = QProgressBar(), QPushButton("Cancel")
        self.task, self._progress_shown = text(), 0.0
        self._busy = QWidget()
        busy = QHBoxLayout(self._busy)
        busy.setContentsMargins(0, 0, 0, 0)
        busy.addWidget(self.task.native, 2)
        busy.addWidget(self._progress, 1)
        busy.addWidget(self.cancel)
        self._withheld = column(text(_WITHHELD), row(self.reveal, self.waive))
        self._parts = self._withheld.native, self.message, self.go_on, self._busy
        layout = QVBoxLayout(self)
        layout.setContentsMargins(5, 0, 5, 0)
        layout.addWidget(self.purpose.native)
        for part in self._parts:
            layout.addWidget(part)
            part.hide()
        self.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 8)

        self.reveal.clicked.connect(lambda: workspace.attempt(workspace.reveal))
        self.waive.clicked.connect(workspace.waive_blindness)
        self.go_on.clicked.connect(workspace.ignore_damage)
        self.cancel.clicked.connect(self._cancel)
        workspace.found_damage.connect(lambda: self.go_on.show())
        workspace.notified.connect(self._show_message)
        workspace.withholding.connect(self._show_withholding)
        workspace.jobs.ticked.connect(self._show_progress)

    def _show_message(self, notes: Sequence[object], error: bool) -> None:
        self.message.show_notes(notes, alert=error)
        self.go_on.hide()
        self._show_purpose()

    def _show_withholding(self, withheld: bool) -> None:
        self._withheld.native.setVisible(withheld)
        self.reveal.setVisible(self._workspace.canvas.withheld)
        self._show_purpose()

    def _show_progress(self) -> None:
        compiling, running = self._workspace.warm_up.compiling, self._workspace.jobs.running
        shown = [job for job in running if (job.title or compiling) and not job.cancelled]
        self._busy.setVisible(bool(shown))
        self._show_purpose()
        if shown and time.monotonic() > self._progress_shown + _PROGRESS_SECONDS:
            task, done, total = shown[-1].step
            self.task.value = _COMPILING if compiling else task or shown[-1].title
            self._progress.setRange(0, max(total, 1))  # A range of 0 would be animated.
            self._progress.setValue(done)
            self._progress.setTextVisible(total > 0)
            self._progress_shown = time.monotonic()
        elif not shown:
            self._progress_shown = 0.0

    def _show_purpose(self) -> None:
        self.purpose.native.setVisible(all(part.isHidden() for part in self._parts))

    def _cancel(self) -> None:
        for job in self._workspace.jobs.running:
            if job.title:
                job.cancel()
        self._workspace.notify("Cancelled.")
