"""Raters and algorithms side by side, their worst images, the raters' agreement and the report."""

from pathlib import Path

import numpy as np
from magicgui.widgets import CheckBox, ComboBox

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
from napari_truemark.panels.results_panel import ResultsPanel
from napari_truemark.widgets.controls import (
    ask_new_file,
    column,
    form,
    row,
    text,
)
from napari_truemark.widgets.table_view import TableView
from napari_truemark.workspace import Workspace

_BY_RESULT = ("scores", "usual_figures")
"""The tables that have a row for each of the results."""


class ScoresPanel(ResultsPanel):
    """The Scores tab."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._scores: Scores | None = None
        self.table, self.worst = TableView(rows=6), TableView(rows=3)
        self.caption, self._worst_title = text(), text(bold=True)
        self.on(self.table.chosen, self._list_worst)
        self.on(self.worst.chosen, self._show_labelling)
        self.protocol = ComboBox(
            label="Protocol",
            choices=PROTOCOLS,
            value=workspace.protocol,
            tooltip="fair: a rater is scored against the others alone. mercier: as in that paper",
        )
        self.on(self.protocol.changed, self._change_protocol)
        self.parts = CheckBox(text="with SVG and CSV", tooltip="In a folder beside the page.")
        self.anonymous = CheckBox(text="anonymous", tooltip="Neutral names, and no picture.")
        self.report = self.button("Report…", self._report)
        self.report.enabled = False
        self._worst_part = column(self._worst_title, self.worst)
        self.widget = column(
            self.predictions,
            self.choice,
            self.table,
            self.caption,
            self._worst_part,
            form(self.protocol),
            row(self.report, self.parts, self.anonymous),
            self.notes,
        )

    def compute(self, truth: GroundTruth, files: tuple[Path, ...]) -> None:
        """Score the study's raters and algorithms, and the predictions in the files."""
        options = self.reading.options()

        def work(progress: Progress) -> tuple[Scores, list[Table], list[str]]:
            scores = score_files(truth, files, options, progress=progress)
            tables = [*score_tables(scores), *agreement_tables(agreement(truth, progress))]
            return scores, tables, list(scores.notes())

        def done(found: tuple[Scores, list[Table], list[str]]) -> None:
            self._scores, tables, notes = found
            self.report.enabled = True
            self.offer(tables, notes, files)

        if self._scores is not None and self._scores.truth is not truth:
            self._scores, self.report.enabled = None, False
            self.table.show_table(None)
            self._list_worst()
        self.run("Scoring", work, done)

    def _change_protocol(self) -> None:
        self.workspace.protocol = self.protocol.value
        self.enter()

    def show_table(self) -> None:
        """A table of results comes with the worst images of its selected row."""
        if (table := self.chosen) is not None:
            self.table.show_table(
                table, ("name", "mahalanobis", "adjusted_pixels", "pixels", "verdict")
            )
            self.caption.value = table.caption
            self._worst_part.visible = table.key in _BY_RESULT
            self._list_worst()

    @property
    def _result(self) -> Score | None:
        table, selected = self.chosen, self.table.selected
        if self._scores is None or table is None or selected is None:
            return None
        return self._scores.results[selected] if table.key in _BY_RESULT else None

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
