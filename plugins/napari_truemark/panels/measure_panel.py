"""The Measure tab: the template's measurements on every shape, and how well they agree."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg
from matplotlib.figure import Figure

from aam.arrays import Array
from aam.progress import Progress
from annotate.labels import MANUAL
from annotate.measurements import MeasurementResults, measure, measurement_tables, values_table
from annotate.measurements.result_tables import MOST_PAIRS, limits_rows, limits_table
from annotate.measurements.values import FINAL
from annotate.report.bland_altman import draw_limits, limits_figure
from annotate.report.drawing import Drawing
from annotate.scores.fits import read_fits
from annotate.tables import Column, Table
from annotate.truth import GroundTruth
from napari_truemark.canvas.marks import Names, measurement_marks, shape
from napari_truemark.panels.results_panel import ResultsPanel
from napari_truemark.widgets.controls import column, stretch
from napari_truemark.workspace import Workspace

_VALUES, _LIMITS = "measurement_values", "measurement_limits"
_KEPT = {_VALUES: ("image", "rater", "round"), _LIMITS: ("name", "first", "second")}


class MeasurePanel(ResultsPanel):
    """The Measure tab."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._found: tuple[MeasurementResults, GroundTruth] | None = None
        self.figure = Figure(facecolor="white", layout="constrained")
        plot = FigureCanvasQTAgg(self.figure)
        plot.setFixedHeight(230)
        self._plot = column(plot)
        self._plot.visible = False
        self.on(self.table.chosen, self._show_row)
        define = self.button(
            "Define…",
            lambda: workspace.panel_wanted.emit("Template"),
            "Add distances, angles and areas in the Template tab",
        )
        self.choice.append(define)
        define.max_width = 70
        self.widget = column(
            self.choice, self.wide_table, self._plot, self.notes, self.predictions, self.how_to_read
        )
        stretch(self.widget, 0, 1)

    def compute(self, truth: GroundTruth, files: tuple[Path, ...]) -> None:
        """Measure the study's shapes and those in the files."""
        study, options = self.workspace.study, self.reading.options()

        def work(progress: Progress) -> tuple[MeasurementResults, list[Table], list[str]]:
            fits, notes = read_fits(truth.labels, files, options, progress)
            found = measure(study, fits, truth, progress)
            tables = measurement_tables(found)
            # Agreement comes first where there is any, and otherwise the values do.
            repeated = any(np.isfinite(x.reliability.icc.mean) for x in found.agreement.values())
            tables.insert(len(tables) if repeated else 0, values_table(found))
            return found, tables, [*notes, *found.caveats]

        def done(result: tuple[MeasurementResults, list[Table], list[str]]) -> None:
            found, tables, notes = result
            self._found = found, truth
            self.offer(tables, notes, files)

        self.wait_for("Measuring", work, done)

    def show_table(self) -> None:
        """The limits of agreement come with their plot."""
        table, key = self.chosen, self.which.value
        if table is None or self._found is None:
            return
        first = ["icc", "low", "high", "bias"]
        if key == _VALUES:
            found = self._found[0]
            whose = Column("rater", "by", _whose(found))
            others = (c for c in table.columns if c.key not in ("rater", "kind"))
            table, first = replace(table, columns=(*others, whose)), list(found.agreement)
        self.show_wide(table, _KEPT.get(key, ()), first)
        self._plot.visible = key == _LIMITS
        self._show_row()

    def table_to_save(self) -> Table | None:
        """The limits are saved for every pair of raters."""
        is_limits = self.which.value == _LIMITS
        return limits_table(self._found[0]) if is_limits and self._found else self.chosen

    def figure_to_save(self) -> Callable[[], Drawing] | None:
        """The Bland-Altman plot on show."""
        if self._found is None or self.which.value != _LIMITS:
            return None
        rows = limits_rows(self._found[0], MOST_PAIRS)
        return partial(limits_figure, *rows[self.table.selected or 0])

    def _show_row(self) -> None:
        """The shape that the row is about, or its measurement on an example."""
        table, index = self.chosen, self.table.selected
        if table is None or self._found is None:
            return
        (found, truth), labels = self._found, self._found[0].labels
        if table.key == _LIMITS:
            self.figure.clear()
            draw_limits(self.figure.add_subplot(), *limits_rows(found, MOST_PAIRS)[index or 0])
            self.figure.canvas.draw_idle()
        if index is None:
            self.show_bare(truth, "choose a row to see what is measured")
            return
        drawn = list(labels.measurements)
        if table.key == _VALUES:
            image, points = found.values.image[index], found.values.points_of(index)
            caption = _whose(found)[index]
        else:
            image, caption = self.example(truth), table.columns[0].values[index]
            points = truth.best_means[image]
            drawn = [x for x in drawn if x.name == caption and x.landmarks] or drawn
        self.look_at(labels.images[image], points, str(caption))
        self.canvas.draw(
            *shape(points, (), curves=labels.curves),
            *measurement_marks(points, drawn, labels.curves),
            Names(points, labels.landmarks, labels.curves),
        )


def _whose(found: MeasurementResults) -> Array:
    """Who made each shape, so that one person's blind and assisted rows differ."""
    rater, kind = found.values.rater, found.values.kind
    with_kind = np.char.add(rater, np.char.add(np.char.add(" (", kind), ")"))
    return np.select([kind == FINAL, kind == MANUAL], ["final shape", rater], with_kind)
