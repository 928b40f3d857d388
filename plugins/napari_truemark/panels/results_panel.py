"""What the Scores and Measure tabs share: tables about the truth and any files of predictions."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from magicgui.widgets import ComboBox

from aam.errors import worded
from aam.progress import Progress
from annotate.tables import Table
from annotate.truth import GroundTruth
from napari_truemark.jobs import Job
from napari_truemark.panel import Panel, Prerequisite
from napari_truemark.widgets.controls import (
    ask_file,
    ask_folder,
    ask_new_file,
    column,
    row,
    section,
    text,
)
from napari_truemark.widgets.reading_controls import ReadingControls
from napari_truemark.widgets.remedies import in_the_window
from napari_truemark.workspace import Workspace

Result = TypeVar("Result")


class ResultsPanel(Panel):
    """A subclass lays out `predictions`, `choice` and `notes`; it computes and shows the tables."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._files: tuple[Path, ...] = ()
        self._tables: dict[str, Table] = {}
        self._job: Job | None = None
        self.which = ComboBox(choices=lambda _: list(self._tables))
        self.on(self.which.changed, self.show_table)
        self.save = self.button("Save…", self._save, "This table as CSV.")
        self.save.max_width = 70
        self.choice = row(self.which, self.save)
        self.reading = ReadingControls()
        self.on(self.reading.changed, self.enter)
        self.unload = self.button("Unload", lambda: self.load())
        self.predictions = column(
            row(
                self.button("Load predictions…", self._ask_file, "They are not stored."),
                self.button("Folder…", self._ask_folder, "Predictions in a file for each image."),
                self.unload,
            ),
            section("How to read the predictions", self.reading.widget),
        )
        self.notes = text()

    def prerequisite(self) -> Prerequisite | None:
        """Labellings."""
        return self.labels_prerequisite()

    def enter(self) -> None:
        """Compute the tables again, with the files that are loaded."""
        self.load(*self._files)

    def leave(self) -> None:
        """Stop the work that only this tab waits for."""
        super().leave()
        if self._job is not None:
            self._job.cancel()

    def load(self, *files: Path) -> None:
        """Take these predictions beside the study's own. A file that fails changes nothing."""
        self.leave()
        self.unload.enabled = bool(self._files)
        self.with_truth(lambda truth: self.compute(truth, files))

    def compute(self, truth: GroundTruth, files: tuple[Path, ...]) -> None:
        """Begin the work with `run`, and give what it finds to `offer`."""
        raise NotImplementedError

    def show_table(self) -> None:
        """Show the `chosen` table."""
        raise NotImplementedError

    def run(
        self, task: str, work: Callable[[Progress], Result], done: Callable[[Result], None]
    ) -> None:
        """Work in the background, until the user leaves the tab."""
        self._job = self.workspace.run(task, work, done)

    def offer(self, tables: Iterable[Table], notes: Iterable[str], files: tuple[Path, ...]) -> None:
        """Let the user choose among the tables that these files gave."""
        self._files, self._tables = files, {table.title: table for table in tables}
        self.notes.value = " ".join(worded(note, in_the_window) for note in notes)
        self.unload.enabled = bool(files)
        self.which.reset_choices()
        self.show_table()

    @property
    def chosen(self) -> Table | None:
        """The table that the user has chosen, once there is one."""
        return self._tables.get(self.which.value)

    def table_to_save(self) -> Table | None:
        """The chosen table, with any rows that the window leaves out."""
        return self.chosen

    def _ask_file(self) -> None:
        if path := ask_file(self.widget.native, "Predictions", "Landmark files (*)"):
            self.load(*self._files, path)

    def _ask_folder(self) -> None:
        if path := ask_folder(self.widget.native, "A folder of predictions"):
            self.load(*self._files, path)

    def _save(self) -> None:
        if (table := self.table_to_save()) is None:
            return
        suggestion = self.workspace.study.folder / f"{table.key}.csv"
        if path := ask_new_file(self.widget.native, "Save the table", suggestion, "CSV (*.csv)"):
            self.workspace.save("Saving", lambda overwrite, _: table.save(path, overwrite), path)
