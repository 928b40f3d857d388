"""The Study panel: make or open a study, keep its images in order, and see who has done what."""

from pathlib import Path

from magicgui.types import FileDialogMode
from magicgui.widgets import ComboBox, FileEdit, SpinBox

from aam.arrays import Floats
from aam.errors import Caveat, TruemarkError, worded
from aam.progress import Progress
from annotate.study.catalogue import FileStatus
from annotate.study.edits import MAX_ROUNDS, create_study, set_rounds
from annotate.study.merge import merge_studies
from annotate.study.scanning import OnChange, add_images
from annotate.study.status import progress_table, summary
from annotate.study.template_file import BUILT_IN, read_template
from annotate.study.view import DEFAULT_ROUNDS, Study, open_study
from napari_truemark.panel import Panel, Prerequisite
from napari_truemark.panels.study.import_dialog import ImportDialog
from napari_truemark.panels.study.scale_setting import ScaleSetting
from napari_truemark.widgets.controls import ask_folder, column, form, row, section, text
from napari_truemark.widgets.remedies import in_the_window
from napari_truemark.widgets.table_view import TableView
from napari_truemark.workspace import Workspace
from truemark_sample import copy_sample

_OWN_TEMPLATE = "my own, by clicking on an image"


class StudyPanel(Panel):
    """The Study tab."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.images = FileEdit(label="Images", mode=FileDialogMode.EXISTING_DIRECTORY)
        self.folder = FileEdit(
            label="Study",
            mode=FileDialogMode.EXISTING_DIRECTORY,
            tooltip="Where the labels are kept",
        )
        self.template = ComboBox(label="Landmarks", choices=[_OWN_TEMPLATE, *BUILT_IN])
        self.on(self.images.changed, self._suggest_folder)
        self.create = self.button("Create", self._create)
        new = section(
            "New study from a folder of images",
            form(self.images, self.folder, self.template),
            self.create,
        )
        self.open = self.button("Open a study…", self._open)
        switching = row(self.open, self.button("Try the sample…", self._try_sample))
        if not workspace.has_study:
            new.expand(animate=False)
            welcome = text("A study is a folder that holds every labelling of a set of images.")
            self.widget = column(welcome, switching, new)
            return

        self._title, self.notes, self.table = text(bold=True), text(), TableView()
        self.table.setMinimumHeight(110)
        self.rounds = SpinBox(label="Blind rounds", min=1, max=MAX_ROUNDS, value=DEFAULT_ROUNDS)
        self.rounds.native.setKeyboardTracking(False)
        self.on(self.rounds.changed, self._set_rounds)
        self.scale = ScaleSetting(self)
        self._changed_images = row(
            self.button("Keep their labels", lambda: self._scan(None, "keep")),
            self.button("Label them afresh", lambda: self._scan(None, "relabel")),
        )
        self.merge = self.button("Merge a study…", self._merge, "A copy, or one set up apart")
        self.importing: ImportDialog | None = None
        self.import_labels = self.button("Import labels…", self._import)
        self._home = column(
            self._title,
            self.notes,
            self._changed_images,
            self.table,
            row(
                self.button("Refresh", self._refresh, "Take in what other raters have done"),
                self.merge,
                self.import_labels,
            ),
            row(
                self.button("Add new images", lambda: self._scan(None), "From the image folder"),
                self.button("Choose image folder…", self._relink, "If the images have moved"),
            ),
            form(self.rounds),
            self.scale.widget,
            new,
            switching,
            self.button("Next: label", lambda: workspace.panel_wanted.emit("Label")),
        )
        self.widget = column(self._home)

    def prerequisite(self) -> Prerequisite | None:
        """Nothing: this is where work starts."""
        return None

    def enter(self) -> None:
        """Show the study's state, or how to open one."""
        if not self.workspace.has_study:
            self.canvas.caption("Open a study, make one, or try the sample")
            return
        study = self.workspace.study
        self._title.value = f"{study.folder.resolve().name}: {summary(study)}"
        self._changed_images.visible = any(
            e.status == FileStatus.CHANGED for e in study.images.values()
        )
        with self.rounds.changed.blocked():
            self.rounds.value = study.rounds
        self.scale.refresh()
        if self.importing is not None:
            self.importing.preview()
        self.workspace.run("", lambda _: (study.caveats(), progress_table(study)), self._show)

    def click(self, xy: Floats, shift: bool) -> None:
        """Mark an end of the ruler."""
        if self.workspace.has_study:
            self.scale.click(xy)

    def _show(self, status: tuple[list[Caveat], tuple[list[str], list[list[str]]]]) -> None:
        notes, table = status
        self.notes.value, self.notes.visible = (
            "\n".join(worded(x, in_the_window) for x in notes),
            bool(notes),
        )
        self.table.show_rows(*table)

    def _suggest_folder(self) -> None:
        images = Path(self.images.line_edit.value)
        if images.name:
            self.folder.value = images.with_name(f"{images.name}-study")

    def _create(self) -> None:
        if not self.images.line_edit.value or not self.folder.line_edit.value:
            raise TruemarkError("Choose the folder of images, and a folder for the study.")
        images, folder = (
            Path(box.line_edit.value).expanduser() for box in (self.images, self.folder)
        )
        template = (
            None if self.template.value == _OWN_TEMPLATE else read_template(self.template.value)
        )
        notes: list[str] = []

        def done(study: Study) -> None:
            self.workspace.use(study)
            self.workspace.panel_wanted.emit("Label" if template else "Template")
            self.workspace.notify(*notes)

        self.workspace.run(
            "Making the study",
            lambda progress: create_study(folder, images, template, progress=progress, notes=notes),
            done,
        )

    def _open(self) -> None:
        if folder := ask_folder(self.widget.native, "Open a study"):
            self.workspace.open(folder)

    def _try_sample(self) -> None:
        if folder := ask_folder(self.widget.native, "Where to put a copy of the simulated study"):
            self.workspace.open(copy_sample(folder / "truemark-demo"))

    def _refresh(self) -> None:
        self.workspace.change("Reading the study", self.workspace.study.reload)

    def _set_rounds(self) -> None:
        set_rounds(self.workspace.study, self.rounds.value)
        self.enter()

    def _relink(self) -> None:
        if folder := ask_folder(self.widget.native, "The folder of images"):
            self._scan(folder)

    def _scan(self, folder: Path | None, on_change: OnChange = "report") -> None:
        study = self.workspace.study
        self.workspace.change(
            "Looking for images", lambda p: add_images(study, folder, on_change, p)
        )

    def _merge(self) -> None:
        study = self.workspace.study
        folder = ask_folder(self.widget.native, "The study to take from")
        if folder is None:
            return

        def work(progress: Progress) -> list[str]:
            return merge_studies(study, [open_study(folder, progress)], progress)

        self.workspace.change("Merging", work)

    def _import(self) -> None:
        self.importing = ImportDialog(self, close=self._end_import)
        self._home.hide()
        self.widget.append(self.importing.widget)

    def _end_import(self) -> None:
        self.importing = None
        self.widget.pop()
        self._home.show()
