"""The Measure tab: the template's measurements on every shape, and how well they agree."""

from pathlib import Path

from magicgui.widgets import ComboBox
from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg
from matplotlib.figure import Figure

from aam.errors import worded
from aam.progress import Progress
from annotate.measurements import MeasurementResults, measure, measurement_tables, values_table
from annotate.measurements.result_tables import MOST_PAIRS, limits_rows, limits_table
from annotate.report.bland_altman import draw_limits
from annotate.scores.fits import read_fits
from annotate.tables import Table
from annotate.truth import GroundTruth
from napari_truemark.canvas.marks import measurement_marks, shape
from napari_truemark.jobs import Job
from napari_truemark.panel import Panel, Prerequisite
from napari_truemark.widgets.controls import ask_file, ask_new_file, column, row, stretch, text
from napari_truemark.widgets.remedies import in_the_window
from napari_truemark.widgets.table_view import TableView
from napari_truemark.workspace import Workspace

_VALUES, _LIMITS = "measurement_values", "measurement_limits"


class MeasurePanel(Panel):
    """The Measure tab."""

    fills_its_tab = True

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._files: tuple[Path, ...] = ()
        self._found: MeasurementResults | None = None
        self._tables: dict[str, Table] = {}
        self._job: Job | None = None
        self.which = ComboBox(choices=lambda _: list(self._tables))
        self.table, self.caption, self.notes = TableView(), text(), text()
        self.figure = Figure(facecolor="white", layout="constrained")
        plot = FigureCanvasQTAgg(self.figure)
        plot.setFixedHeight(230)
        self._plot = column(plot)
        self._plot.visible = False
        self.on(self.which.changed, self._show_table)
        self.on(self.table.chosen, self._show_row)
        self.save = self.button("Save…", self._save, "This table as CSV.")
        self.save.max_width = 70
        self.unload = self.button("Unload", lambda: self.load())
        self.widget = column(
            row(self.which, self.save),
            self.table,
            self._plot,
            self.caption,
            row(
                self.button("Define…", lambda: workspace.panel_wanted.emit("Template")),
                self.button("Load predictions…", self._ask_file, "Measured, but not stored."),
                self.unload,
            ),
            self.notes,
        )
        stretch(self.widget, 0, 1)

    def prerequisite(self) -> Prerequisite | None:
        """Labellings."""
        return self.labels_prerequisite()

    def enter(self) -> None:
        """Measure again, with the files that are loaded."""
        self.load(*self._files)

    def leave(self) -> None:
        """Stop the work that only this tab waits for."""
        super().leave()
        if self._job is not None:
            self._job.cancel()

    def load(self, *files: Path) -> None:
        """Measure these predictions too. A file that fails changes nothing."""
        self.leave()
        self.unload.enabled = bool(self._files)
        self.with_truth(lambda truth: self._measure(truth, files))

    def _measure(self, truth: GroundTruth, files: tuple[Path, ...]) -> None:
        study = self.workspace.study

        def work(progress: Progress) -> tuple[MeasurementResults, list[Table], list[str]]:
            fits, notes = read_fits(truth.labels, files, progress=progress)
            found = measure(study, fits, truth, progress)
            return (
                found,
                [values_table(found), *measurement_tables(found)],
                [*notes, *found.caveats],
            )

        def done(result: tuple[MeasurementResults, list[Table], list[str]]) -> None:
            self._found, tables, notes = result
            self._files, self._tables = files, {table.title: table for table in tables}
            self.notes.value = " ".join(worded(note, in_the_window) for note in notes)
            self.unload.enabled = bool(files)
            self.which.reset_choices()
            self._show_table()

        self._job = self.workspace.run("Measuring", work, done)

    def _ask_file(self) -> None:
        if path := ask_file(self.widget.native, "Predictions", "Landmark files (*)"):
            self.load(*self._files, path)

    def _show_table(self) -> None:
        table, found = self._tables.get(self.which.value), self._found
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
        table, found, index = self._tables.get(self.which.value), self._found, self.table.selected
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

    def _save(self) -> None:
        if (table := self._tables.get(self.which.value)) is None or self._found is None:
            return
        whole = limits_table(self._found) if table.key == _LIMITS else table
        suggestion = self.workspace.study.folder / f"{table.key}.csv"
        if path := ask_new_file(self.widget.native, "Save the table", suggestion, "CSV (*.csv)"):
            self.workspace.save("Saving", lambda overwrite, _: whole.save(path, overwrite), path)
