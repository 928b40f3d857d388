"""A window that tests the fitters on the whole study, and shows the table and the plots."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from magicgui.widgets import CheckBox, ComboBox, LineEdit, SpinBox
from qtpy.QtWidgets import QDialog, QTabWidget, QVBoxLayout, QWidget

from aam.errors import TruemarkError
from aam.progress import Progress
from aam.settings import Settings
from annotate.evaluation.plan import MOST_STARTS, Plan
from napari_truemark.jobs import Job
from napari_truemark.panel import Panel
from napari_truemark.widgets.controls import as_tooltip, ask_folder, column, form, row, text
from napari_truemark.widgets.note_list import note_lines
from napari_truemark.widgets.table_view import TableView

if TYPE_CHECKING:
    from annotate.evaluation.charts import Chart
    from annotate.evaluation.trials import Evaluation

_TESTS = [("k-fold", "k-fold"), ("leave one out", "leave-one-out"), ("known images", "known")]
_ABOUT_TESTS = (
    "k-fold splits the subjects into groups, and tests on each with a model trained on the "
    "others. Leave one out makes each subject a group. Known images are the training images."
)
_STARTS = [("none", "none"), ("mean shape, true pose", "true-pose"), ("displaced", "displaced")]
_TABS = {
    "time": "Error against time",
    "errors": "Final errors",
    "convergence": "Convergence",
    "bounds": "IEBM's bounds",
}


class EvaluationDialog(QDialog):
    """Chooses a `Plan`, runs it with the tab's training settings, and shows what was found."""

    def __init__(self, panel: Panel, settings: Callable[[], Settings]) -> None:
        from aam.registry import available_fitters

        super().__init__(panel.widget.native)
        self.setWindowTitle("Truemark: evaluate the fitters")
        self._workspace, self._settings = panel.workspace, settings
        self.found: Evaluation | None = None
        self._job: Job | None = None
        self.test = ComboBox(label="Test", choices=_TESTS, tooltip=as_tooltip(_ABOUT_TESTS))
        self.folds = SpinBox(label="Folds", value=Plan.folds, min=2, max=100)
        self.start = ComboBox(label="Start", choices=_STARTS)
        self.starts = SpinBox(label="Starts per image", value=Plan.starts, min=1, max=MOST_STARTS)
        self.subjects = LineEdit(label="Subjects", tooltip="A pattern on the names, or a table")
        self.subjects.native.setPlaceholderText("the study's own")
        self.any_way_round = CheckBox(text="any way round")
        self.fitters = {
            name: CheckBox(text=name, value=not fitter.baseline)
            for name, fitter in available_fitters().items()
        }
        self.run = panel.button("Evaluate", self._run)
        self._save = panel.button("Save plots and tables…", self._ask_to_save)
        self._save.enabled = False
        self.summary, self.table, self.plots = text(), TableView(5), QTabWidget()
        self._content = column(
            row(
                form(self.test, self.folds),
                form(self.start, self.starts),
                form(self.subjects, self.any_way_round),
            ),
            row(*self.fitters.values(), self.run, self._save),
            self.summary,
            self.table,
        )
        layout = QVBoxLayout(self)
        layout.addWidget(self._content.native)
        layout.addWidget(self.plots, stretch=1)
        self.resize(900, 690)
        for choice in (self.test, self.start):
            panel.on(choice.changed, self._offer)
        self._offer()
        self.finished.connect(self._cancel)
        self._workspace.notified.connect(self._show_message)
        self._workspace.opened.connect(self._go_with_the_study)

    def save(self, folder: Path) -> None:
        """Write the last evaluation's plots and tables."""
        from annotate.evaluation.charts import save_evaluation

        if found := self.found:
            self._workspace.save(
                "Saving", lambda overwrite, _: save_evaluation(found, folder, overwrite), folder
            )

    def _offer(self) -> None:
        self.folds.enabled = self.test.value == "k-fold"
        self.starts.enabled = self.start.value == "displaced"
        self.any_way_round.enabled = self.start.value == "none"

    def _run(self) -> None:
        fitters = tuple(name for name, box in self.fitters.items() if box.value)
        if not fitters:
            raise TruemarkError("Tick at least one fitter.")
        study, settings = self._workspace.study, self._settings()
        plan = Plan(
            self.test.value,
            self.start.value,
            self.folds.value,
            self.starts.value,
            fitters,
            self.subjects.value.strip() or None,
            self.any_way_round.value,
            self._workspace.protocol,
        )

        def work(progress: Progress) -> "tuple[Evaluation, list[Chart]]":
            from annotate.evaluation.charts import evaluation_charts
            from annotate.evaluation.trials import evaluate

            found = evaluate(study, plan, None, settings, progress)
            return found, evaluation_charts(found)

        self._cancel()
        self._job = self._workspace.run("Evaluating", work, lambda done: self._show(*done))
        self.summary.value = "Evaluating. The main window shows the progress, and can cancel."

    def _show(self, found: "Evaluation", charts: "list[Chart]") -> None:
        from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg

        from annotate.evaluation.tables import fitters_table

        self.found, self._save.enabled, self._job = found, True, None
        table = fitters_table(found)
        self._workspace.notify(*found.notes)
        self.summary.value = table.caption
        self.table.show_table(table)
        for page in [self.plots.widget(tab) for tab in range(self.plots.count())]:
            if page is not None:
                page.deleteLater()
        self.plots.clear()
        for chart in charts:
            figure: Any = chart.axes.figure
            page, caption = QWidget(), text(chart.caption)
            layout = QVBoxLayout(page)
            layout.addWidget(FigureCanvasQTAgg(figure), stretch=1)
            layout.addWidget(caption.native)
            self.plots.addTab(page, _TABS[chart.key])

    def _show_message(self, notes: Sequence[object], error: bool) -> None:
        """This window may hide the message line."""
        if error or (notes and self._job is not None):
            self.summary.value = "\n".join(note_lines(notes))

    def _go_with_the_study(self) -> None:
        self._workspace.notified.disconnect(self._show_message)
        self._workspace.opened.disconnect(self._go_with_the_study)
        self.close()

    def _cancel(self) -> None:
        if self._job is not None:
            self._job.cancel()
            self._job, self.summary.value = None, ""

    def _ask_to_save(self) -> None:
        if folder := ask_folder(self, "A folder for the plots and tables"):
            self.save(folder)
