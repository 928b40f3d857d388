"""The Measure tab: the template's measurements on every shape, and how well they agree."""

from pathlib import Path

from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg
from matplotlib.figure import Figure

from aam.progress import Progress
from annotate.measurements import MeasurementResults, measure, measurement_tables, values_table
from annotate.measurements.result_tables import MOST_PAIRS, limits_rows, limits_table
from annotate.report.bland_altman import draw_limits
from annotate.scores.fits import read_fits
from annotate.tables import Table
from annotate.truth import GroundTruth
from napari_truemark.canvas.marks import measurement_marks, shape
from napari_truemark.panels.results_panel import ResultsPanel
from napari_truemark.widgets.controls import column, stretch, text
from napari_truemark.widgets.table_view import TableView
from napari_truemark.workspace import Workspace

_VALUES, _LIMITS = "measurement_values", "measurement_limits"


class MeasurePanel(ResultsPanel):
    """The Measure tab."""

    fills_its_tab = True

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._found: MeasurementResults | None = None
        self.table, self.caption = TableView(), text()
        self.figure = Figure(facecolor="white", layout="constrained")
        plot = FigureCanvasQTAgg(self.figure)
        plot.setFixedHeight(230)
        self._plot = column(plot)
        self._plot.visible = False
        self.on(self.table.chosen, self._show_row)
        define = self.button("Define…", lambda: workspace.panel_wanted.emit("Template"))
        self.choice.append(define)
        define.max_width = 70
        self.widget = column(
            self.choice, self.table, self._plot, self.caption, self.predictions, self.notes
        )
        stretch(self.widget, 0, 1)

    def compute(self, truth: GroundTruth, files: tuple[Path, ...]) -> None:
        """Measure the study's shapes and those in the files."""
        study, options = self.workspace.study, self.reading.options()

        def work(progress: Progress) -> tuple[MeasurementResults, list[Table], list[str]]:
            fits, notes = read_fits(truth.labels, files, options, progress)
            found = measure(study, fits, truth, progress)
            tables = [values_table(found), *measurement_tables(found)]
            return found, tables, [*notes, *found.caveats]

        def done(result: tuple[MeasurementResults, list[Table], list[str]]) -> None:
            self._found, tables, notes = result
            self.offer(tables, notes, files)

        self.run("Measuring", work, done)

    def show_table(self) -> None:
        """The limits of agreement come with their plot."""
        table, found = self.chosen, self._found
        if table is None or found is None:
            return
        first = (
            ("image", "kind", *found.agreement)
            if table.key == _VALUES
            else ("name", "bias", "low", "high")
        )
        self.table.show_table(table, first)
        self.caption.value, self._plot.visible = table.caption, table.key == _LIMITS
        if table.key == _LIMITS:
            self.table.selectRow(0)
        self._show_row()

    def _show_row(self) -> None:
        """A shape with its measurements drawn on it, or a Bland-Altman plot."""
        table, found, index = self.chosen, self._found, self.table.selected
        self.canvas.draw()
        self.canvas.caption("")
        if table is None or found is None or index is None:
            return
        if table.key == _LIMITS:
            self.figure.clear()
            draw_limits(self.figure.add_subplot(), *limits_rows(found, MOST_PAIRS)[index])
            self.figure.canvas.draw_idle()
        elif table.key == _VALUES:
            labels, points = found.labels, found.values.points_of(index)
            name = labels.images[found.values.image[index]]
            if self.workspace.look_at(name):
                self.canvas.frame([points], margin=0.1)
            self.canvas.caption(name)
            self.canvas.draw(
                *shape(points, (), curves=labels.curves),
                *measurement_marks(points, labels.measurements, labels.curves),
            )

    def table_to_save(self) -> Table | None:
        """The limits are saved for every pair of raters."""
        table, found = self.chosen, self._found
        is_limits = table is not None and table.key == _LIMITS
        return limits_table(found) if is_limits and found is not None else table
