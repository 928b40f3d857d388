"""Raters and algorithms side by side, where each goes wrong, their agreement and the report."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from magicgui.widgets import CheckBox
from qtpy.QtWidgets import QTabBar

from aam.progress import Progress
from annotate.agreement import Agreement, agreement, agreement_tables
from annotate.colours import ORANGE, SKY, VERMILION
from annotate.scores import Score, Scores, point_tables
from annotate.scores.by_landmark import all_point_tables
from annotate.scores.fits import score_files
from annotate.scores.tables import score_tables, verdicts, worst_table
from annotate.tables import Table
from annotate.truth import GroundTruth
from napari_truemark.canvas.marks import Lines, Marks, Names, Overlay, ellipses, in_doubt, shape
from napari_truemark.canvas.spread import rater_spread
from napari_truemark.panels.results_panel import ResultsPanel
from napari_truemark.panels.score_choices import ScoreChoices
from napari_truemark.widgets.controls import (
    as_tooltip,
    ask_new_file,
    column,
    row,
    section,
    stretch,
    text,
)
from napari_truemark.widgets.wide_table import WideTable
from napari_truemark.workspace import Workspace

if TYPE_CHECKING:
    from annotate.report.drawing import Drawing

_ORDER = ("scores", "comparisons", "usual_figures", "groups", "by_landmark", "worst_points")
_BY_RESULT = ("scores", "usual_figures")
"""The tables that have a row for each of the results."""
_KEPT = {
    "comparisons": ("name", "against"),
    "groups": ("group", "name"),
    "by_landmark": ("name", "landmark"),
    "ellipses_by_landmark": ("name", "landmark"),
    "worst_points": ("name", "image", "landmark"),
    "biases": ("rater", "landmark"),
    "designs": ("raters", "rounds"),
}
"""The columns that say what a row is, where the first alone does not."""
_DETAILS = ("Worst images", "Worst points", "By landmark")
_MOST_VERDICTS = 3


class ScoresPanel(ResultsPanel):
    """The Scores tab."""

    titles = {  # noqa: RUF012
        "scores": "Ranking of raters and algorithms",
        "comparisons": "Verdicts: better, worse or not distinguishable",
        "usual_figures": "The usual figures: mean error and success rates",
        "raters_band": "The raters' best, mean and worst",
        "landmarks": "Spread of each landmark",
        "raters": "Each rater's bias and precision",
    }

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._scores: Scores | None = None
        self._agreement: tuple[object, Agreement] | None = None
        self._detail: Table | None = None
        self.choices = ScoreChoices(self, self.enter)
        self.predictions.append(self.choices.test_list)
        self.verdicts = text(bold=True)
        self.detail, self._wide_detail = QTabBar(), WideTable()
        self.worst = self._wide_detail.view
        self.detail.setStyleSheet("QTabBar::tab { padding: 3px 6px; min-width: 0 }")
        self.detail.setDrawBase(False)
        for name in _DETAILS:
            self.detail.addTab(name)
        self._whose = text(bold=True)
        self._details = column(row(self._whose, self.detail), self._wide_detail)
        stretch(self._details, 0, 1)
        self._details.visible = False
        self.on(self.table.chosen, self._show_details)
        self.on(self.detail.currentChanged, self._show_details)
        self.on(self.worst.chosen, self._show_on_canvas)
        self.parts = CheckBox(
            text="with its parts",
            tooltip=as_tooltip("Each figure as SVG and PDF; each table as CSV, Markdown, LaTeX."),
        )
        self.anonymous = CheckBox(text="anonymous", tooltip="Neutral names, and no picture.")
        self.report = self.button("Report…", self._report, "One page of it all", primary=True)
        self.report.enabled = False
        self.widget = column(
            self.predictions,
            self.how_to_read,
            section("How to score: truth, measure, split, thresholds", self.choices.widget),
            self.choice,
            self.wide_table,
            self.verdicts,
            self._details,
            self.notes,
            row(self.report, self.parts, self.anonymous),
        )
        stretch(self.widget, 0, 0, 0, 0, 1, 0, 1)

    def compute(self, truth: GroundTruth, files: tuple[Path, ...]) -> None:
        """Score the study's raters and algorithms, and the predictions in the files."""
        self.choices.follow(truth)
        options, keywords = self.reading.options(), self.choices.keywords()
        permutations, earlier = self.choices.permutations, self._agreement

        def work(progress: Progress) -> tuple[Scores, Agreement, list[Table]]:
            scores = score_files(truth, files, options, progress=progress, **keywords)
            if earlier and earlier[0] == (truth, permutations):
                found = earlier[1]
            else:
                found = agreement(truth, progress, permutations=permutations)
            tables = [*score_tables(scores), *all_point_tables(scores), *agreement_tables(found)]
            places = {key: place for place, key in enumerate(_ORDER)}
            return scores, found, sorted(tables, key=lambda x: places.get(x.key, len(places)))

        def done(result: tuple[Scores, Agreement, list[Table]]) -> None:
            scores, found, tables = result
            self._scores, self._agreement = scores, ((truth, permutations), found)
            self.report.enabled = True
            self.offer(tables, [*scores.notes(), *found.withheld()], files)

        if self._agreement is not None and self._agreement[0] != (truth, permutations):
            self._scores, self.report.enabled = None, False
            self.offer([], [], self._files)
        self.wait_for("Scoring", work, done)

    def show_table(self) -> None:
        """The ranking comes with its verdicts."""
        key, scores = self.which.value, self._scores
        said = verdicts(scores)[:_MOST_VERDICTS] if scores and key == "scores" else []
        self.verdicts.value, self.verdicts.visible = "\n".join(said), bool(said)
        first = ["mm"] if key == "usual_figures" else []
        if scores and key == "scores":
            first = ["rank", scores.measure, f"adjusted_{scores.measure}", "remark", "adjusted_mm"]
        self.show_wide(self.chosen, _KEPT.get(key, ()), first)
        self._show_details()

    def figure_to_save(self) -> "Callable[[], Drawing | None] | None":
        """The report's figure that goes with the table."""
        from annotate.report import charts, shape_figures

        scores, found = self._scores, self._agreement
        if scores is None or found is None:
            return None
        figures: dict[str, Callable[[], Drawing | None]] = {
            "scores": lambda: charts.intervals(scores),
            "usual_figures": lambda: charts.error_curves(scores),
            "ellipses": lambda: charts.coverage_curves(scores),
            "giving_up": lambda: charts.giving_up_curves(scores),
            "landmarks": lambda: charts.spreads(found[1]),
            "biases": lambda: next(iter(shape_figures.biases(found[1])), None),
        }
        return figures.get(self.which.value)

    @property
    def _result(self) -> Score | None:
        selected = self.table.selected
        if self._scores is None or selected is None or self.which.value not in _BY_RESULT:
            return None
        return self._scores.results[selected]

    def _show_details(self) -> None:
        scores, result, detail = self._scores, self._result, self.detail.currentIndex()
        self._details.visible = result is not None
        self._detail = None
        if scores and result:
            self._whose.value = result.label
            by_landmark, worst_points = point_tables(scores, result)
            self._detail = (worst_table(scores, result), worst_points, by_landmark)[detail]
        self._wide_detail.show_table(self._detail, ("image", "landmark"))
        self._show_on_canvas()

    def _selected_cells(self) -> dict[str, Any]:
        """Those of the selected row in the details, or else in the main table."""
        for table, view in ((self._detail, self.worst), (self.chosen, self.table)):
            if table is not None and view.selected is not None:
                return {column.key: column.values[view.selected] for column in table.columns}
        return {}

    def _show_on_canvas(self) -> None:
        """The labelling that a row is about, or the truth of its landmark; close up on a point."""
        if (scores := self._scores) is None:
            self.canvas.draw()
            self.canvas.caption("")
            return
        truth, labels, cells = scores.truth, scores.truth.labels, self._selected_cells()
        if cells.keys().isdisjoint(("image", "landmark")):
            self.show_bare(truth, "choose a row's image, point or landmark to see it")
            return
        stressed = [labels.landmarks.index(cells["landmark"])] if "landmark" in cells else []
        image = labels.images.index(cells["image"]) if "image" in cells else self.example(truth)
        mean = points = truth.mean[image]
        drawing: list[Overlay] = [*rater_spread(truth, image)]
        caption = "the truth, and where 95% of raters' points fall"
        if "image" in cells:
            result, measured = self._result or scores[cells["name"]], scores.measured
            same = (measured.image == image) & (measured.round == cells["round"])
            points, covariance = scores.labelling(result.rows[same[result.rows]][0])
            caption = f"{result.label} in blue, the truth in orange"
            drawing += [] if covariance is None else [ellipses(points, covariance, SKY)]
            drawing += [Lines(np.stack([points, mean], 1), VERMILION), in_doubt(points[stressed])]
            drawing += shape(points, labels.edges, SKY, labels.curves)
        in_view = np.stack([points, mean])
        if stressed:
            reach = np.nanstd(truth.pose, 0).max() * np.nan_to_num(truth.image_scale[image]) / 3
            in_view = in_view[:, stressed] + reach * np.array([[-1, -1], [1, 1]])
        self.look_at(labels.images[image], in_view, caption)
        names = Names(mean, labels.landmarks, labels.curves, stressed)
        self.canvas.draw(Marks(mean, ORANGE, 5, "square", filled=True), names, *drawing)

    def _report(self) -> None:
        study, scores = self.workspace.study, self._scores
        path = ask_new_file(
            self.widget.native, "Report", study.folder / "report.html", "Page (*.html)"
        )
        if path is None or scores is None:
            return
        parts = path.with_name(f"{path.stem}-parts") if self.parts.value else None
        choices: dict[str, Any] = {
            "anonymous": self.anonymous.value,
            "permutations": self.choices.permutations,
        }

        def write(overwrite: bool, progress: Progress) -> None:
            from annotate.report import write_report

            write_report(scores, path, study, parts, progress, overwrite=overwrite, **choices)

        self.workspace.save("Writing the report", write, path)
