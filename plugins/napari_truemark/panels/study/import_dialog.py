"""The import dialog. It opens in the dock, so that the canvas can preview the points."""

from collections.abc import Callable
from pathlib import Path

from magicgui.widgets import CheckBox
from qtpy.QtWidgets import QFileDialog, QSpinBox

from aam.errors import TruemarkError
from aam.progress import Progress
from annotate.exchange.importing import ImportPlan, plan_import, store_import
from annotate.formats import FORMAT_TITLES, SUFFIXES
from annotate.text.wording import listed
from napari_truemark.canvas.marks import Names, shape
from napari_truemark.canvas.style import OWN
from napari_truemark.jobs import Job
from napari_truemark.panel import Panel
from napari_truemark.widgets.controls import ask_folder, column, row, text
from napari_truemark.widgets.note_list import NoteList
from napari_truemark.widgets.reading_controls import ReadingControls

_KINDS = f"Landmark files ({' '.join('*' + suffix for suffix in SUFFIXES)});;All files (*)"


class ImportDialog:
    def __init__(self, panel: Panel, close: Callable[[], object]) -> None:
        self._panel, self._workspace, self._close = panel, panel.workspace, close
        self._paths: list[Path] = []
        self._plan: ImportPlan | None = None
        self._job: Job | None = None

        self.reading = ReadingControls()
        self.replace = CheckBox(text="Replace", tooltip="The files correct the study's labellings.")
        for signal in (self.reading.changed, self.replace.changed):
            panel.on(signal, self.preview)
        self.which = QSpinBox()
        self.which.setRange(1, 1)
        self.which.setPrefix("Preview labelling ")
        panel.on(self.which.valueChanged, self._show)
        self._chosen, self.verdict, self.notes = text(), NoteList(unfolded=1), NoteList()
        self.store = panel.button("Import", self._store, primary=True)
        self.cancel = panel.button("Cancel", self._finish)
        self.widget = column(
            text("Import labels", bold=True),
            row(
                panel.button("Choose files…", self._ask_files),
                panel.button("Choose a folder…", self._ask_folder, "With a file for each image"),
            ),
            self._chosen,
            self.verdict,
            self.which,
            row(self.replace, self.cancel, self.store),
            self.notes,
            self.reading.widget,
        )
        self.choose([])

    def choose(self, paths: list[Path]) -> None:
        self._paths = paths
        prompt = f"{FORMAT_TITLES}. Nothing is stored until you press Import."
        self._chosen.value = listed([path.name for path in paths], 3) or prompt
        self.preview()

    def preview(self) -> None:
        """Read the files again under the present options."""
        if self._job is not None:
            self._job.cancel()
        self._plan = None
        self.verdict.show_notes(())
        self.notes.show_notes(())
        self.store.enabled = False
        self.which.setEnabled(False)
        if not self._paths:
            return
        self._workspace.canvas.draw()
        try:
            options = self.reading.options()
        except TruemarkError as error:
            self._planned(error)
            return
        study, paths = self._workspace.study, self._paths
        replace = self.replace.value

        def work(progress: Progress) -> ImportPlan | TruemarkError:
            try:
                return plan_import(study, paths, options, replace=replace, progress=progress)
            except TruemarkError as error:
                return error

        self._job = self._workspace.run("Reading", work, self._planned)

    def _planned(self, plan: ImportPlan | TruemarkError) -> None:
        if isinstance(plan, TruemarkError):
            self.verdict.show_notes([plan], alert=True)
            return
        self._plan, obstacle = plan, plan.obstacle
        self.verdict.show_notes([obstacle or plan.summary], alert=bool(obstacle))
        self.notes.show_notes(plan.notes)
        self.store.enabled = bool(plan.records and not obstacle)
        self.which.setEnabled(True)
        self.which.setMaximum(len(plan.labels))
        self.which.setSuffix(f" of {len(plan.labels):,}")
        self._show()

    def _show(self) -> None:
        if self._plan is None or not self._panel.in_front:
            return
        labels, canvas, row = self._plan.labels, self._workspace.canvas, self.which.value() - 1
        name, points = labels.images[labels.image[row]], labels.points[row]
        if name in self._workspace.study.images:
            self._workspace.look_at(name)
        else:
            self._workspace.withhold(False)
            canvas.show(None)
        edges = self._workspace.study.template.edges or labels.edges
        canvas.draw(*shape(points, edges, OWN), Names(points, labels.landmarks, labels.curves))
        canvas.caption(f"Not stored yet: {name}, {labels.rater[row]}, round {labels.round[row]}")
        if canvas.has_image:
            canvas.show_all()
        else:
            canvas.frame(points)

    def _store(self) -> None:
        study, plan = self._workspace.study, self._plan
        if plan is None:
            return

        def work(progress: Progress) -> list[str]:
            store_import(study, plan)
            return [f"Imported. {plan.summary}"]

        self._finish()
        self._workspace.change("Storing the labels", work)

    def _finish(self) -> None:
        self.choose([])
        self._workspace.clear_marks()
        self._close()

    def _ask_files(self) -> None:
        chosen, _ = QFileDialog.getOpenFileNames(self.widget.native, "Labels", filter=_KINDS)
        if chosen:
            self.choose([Path(path) for path in chosen])

    def _ask_folder(self) -> None:
        if folder := ask_folder(self.widget.native, "A folder of landmark files"):
            self.choose([folder])
