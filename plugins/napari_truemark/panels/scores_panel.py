"""Raters and algorithms side by side, their worst images, the raters' agreement and the report."""

from pathlib import Path

import numpy as np
from magicgui.widgets import CheckBox, ComboBox

from aam.errors import worded
from aam.progress import Progress
from annotate.agreement import agreement, agreement_tables
from annotate.colours import ORANGE, SKY, VERMILION
from annotate.scores import Score, Scores
from annotate.scores.fits import score_files
from annotate.scores.tables import score_tables, worst_table
from annotate.tables import Table
from annotate.truth import PROTOCOLS, GroundTruth
from napari_truemark.canvas.marks import Lines, Marks, shape
from napari_truemark.canvas.spread import rater_spread
from napari_truemark.jobs import Job
from napari_truemark.panel import Panel, Prerequisite
from napari_truemark.widgets.controls import (
    ask_file,
    ask_folder,
    ask_new_file,
    column,
    form,
    row,
    section,
    text,
)
from napari_truemark.widgets.reading_controls import ReadingControls
from napari_truemark.widgets.remedies import in_the_window
from napari_truemark.widgets.table_view import TableView
from napari_truemark.workspace import Workspace

_BY_RESULT = ("scores", "usual_figures")
"""The tables that have a row for each of the results."""


class ScoresPanel(Panel):
    """The Scores tab."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._files: tuple[Path, ...] = ()
        self._scores: Scores | None = None
        self._tables: dict[str, Table] = {}
        self._job: Job | None = None
        self.which = ComboBox(choices=lambda _: list(self._tables))
        self.table, self.worst = TableView(rows=6), TableView(rows=3)
        self.caption, self._worst_title, self.notes = text(), text(bold=True), text()
        self.on(self.which.changed, self._show_table)
        self.on(self.table.chosen, self._list_worst)
        self.on(self.worst.chosen, self._show_labelling)
        self.protocol = ComboBox(
            label="Protocol",
            choices=PROTOCOLS,
            value=workspace.protocol,
            tooltip="fair: a rater is scored against the others alone. mercier: as in that paper",
        )
        self.on(self.protocol.changed, self._change_protocol)
        self.reading = ReadingControls()
        self.on(self.reading.changed, self.enter)
        self.parts = CheckBox(text="with SVG and CSV", tooltip="In a folder beside the page.")
        self.anonymous = CheckBox(text="anonymous", tooltip="Neutral names, and no picture.")
        self.report = self.button("Report…", self._report)
        self.unload = self.button("Unload", lambda: self.load())
        save = self.button("Save…", self._save_table, "This table as CSV.")
        save.max_width = 70
        self._worst_part = column(self._worst_title, self.worst)
        self.widget = column(
            row(
                self.button(
                    "Load predictions…", self._ask_file, "Scored, but not stored in the study."
                ),
                self.button("Folder…", self._ask_folder, "Predictions in a file for each image."),
                self.unload,
            ),
            section("How to read the predictions", self.reading.widget),
            row(self.which, save),
            self.table,
            self.caption,
            self._worst_part,
            form(self.protocol),
            row(self.report, self.parts, self.anonymous),
            self.notes,
        )

    def prerequisite(self) -> Prerequisite | None:
        """Labellings."""
        return self.labels_prerequisite()

    def enter(self) -> None:
        """Score again, with the files that are loaded."""
        self.load(*self._files)

    def leave(self) -> None:
        """Stop the work that only this tab waits for."""
        super().leave()
        if self._job is not None:
            self._job.cancel()

    def load(self, *files: Path) -> None:
        """Score these predictions beside the study's own. A file that fails changes nothing."""
        self.leave()
        self.report.enabled = self._scores is not None
        self.unload.enabled = bool(self._files)
        self.with_truth(lambda truth: self._score(truth, files))

    def _score(self, truth: GroundTruth, files: tuple[Path, ...]) -> None:
        options = self.reading.options()

        def work(progress: Progress) -> tuple[Scores, list[Table], str]:
            scores = score_files(truth, files, options, progress=progress)
            tables = [*score_tables(scores), *agreement_tables(agreement(truth, progress))]
            return scores, tables, " ".join(worded(note, in_the_window) for note in scores.notes())

        def done(found: tuple[Scores, list[Table], str]) -> None:
            self._scores, tables, self.notes.value = found
            self._files, self._tables = files, {table.title: table for table in tables}
            self.report.enabled, self.unload.enabled = True, bool(files)
            self.which.reset_choices()
            self._show_table()

        if self._scores is not None and self._scores.truth is not truth:
            self._scores, self.report.enabled = None, False
            self.table.show_table(None)
            self._list_worst()
        self._job = self.workspace.run("Scoring", work, done)

    def _change_protocol(self) -> None:
        self.workspace.protocol = self.protocol.value
        self.enter()

    def _ask_file(self) -> None:
        if path := ask_file(self.widget.native, "Predictions", "Landmark files (*)"):
            self.load(*self._files, path)

    def _ask_folder(self) -> None:
        if path := ask_folder(self.widget.native, "A folder of predictions"):
            self.load(*self._files, path)

    def _show_table(self) -> None:
        if (table := self._tables.get(self.which.value)) is not None:
            self.table.show_table(
                table, ("name", "mahalanobis", "adjusted_pixels", "pixels", "verdict")
            )
            self.caption.value = table.caption
            self._worst_part.visible = table.key in _BY_RESULT
            self._list_worst()

    @property
    def _result(self) -> Score | None:
        selected = self.table.selected
        if self._scores is None or selected is None:
            return None
        by_result = self._tables[self.which.value].key in _BY_RESULT
        return self._scores.results[selected] if by_result else None

    def _list_worst(self) -> None:
        scores, result = self._scores, self._result
        self.worst.show_table(worst_table(scores, result) if scores and result else None)
        self._worst_title.value = (
            f"Worst images of {result.label}" if result else "Select a row for its worst images."
        )
        self._show_labelling()

    def _show_labelling(self) -> None:
        scores, result, selected = self._scores, self._result, self.worst.selected
        if scores is None or result is None or selected is None:
            self.canvas.draw()
            self.canvas.caption("")
            return
        truth, measured = scores.truth, scores.worst(result)[selected]
        points, image = scores.points_of(measured), scores.measured.image[measured]
        name, mean = truth.labels.images[image], truth.mean[image]
        if self.workspace.look_at(name):
            self.canvas.frame([points, mean], margin=0.1)
        self.canvas.caption(f"{name}: {result.label} in blue, the truth in orange")
        self.canvas.draw(
            *rater_spread(truth, image),
            Lines(np.stack([points, mean], 1), VERMILION),
            Marks(mean, ORANGE, 5, "square", filled=True),
            *shape(points, truth.labels.edges, SKY, truth.labels.curves),
        )

    def _save_table(self) -> None:
        if (table := self._tables.get(self.which.value)) is None:
            return
        suggestion = self.workspace.study.folder / f"{table.key}.csv"
        if path := ask_new_file(self.widget.native, "Save the table", suggestion, "CSV (*.csv)"):
            self.workspace.save("Saving", lambda overwrite, _: table.save(path, overwrite), path)

    def _report(self) -> None:
        study, scores = self.workspace.study, self._scores
        path = ask_new_file(
            self.widget.native, "Report", study.folder / "report.html", "Page (*.html)"
        )
        if path is None or scores is None:
            return
        parts = path.with_name(f"{path.stem}-parts") if self.parts.value else None
        anonymous = self.anonymous.value

        def write(overwrite: bool, progress: Progress) -> None:
            from annotate.report import write_report

            write_report(
                scores, path, study, parts, progress, anonymous=anonymous, overwrite=overwrite
            )

        self.workspace.save("Writing the report", write, path)
