"""The Study panel: make or open a study, keep its images in order, and see who has done what."""

from concurrent.futures import wait
from functools import partial
from pathlib import Path
from typing import Any

from superqt import QCollapsible

from aam.arrays import Floats
from aam.errors import Caveat
from aam.progress import Progress
from annotate.dataset import set_metadata
from annotate.study.catalogue import FileStatus
from annotate.study.merge import merge_studies
from annotate.study.scanning import OnChange, add_images
from annotate.study.status import progress_table, summary
from annotate.study.view import open_study
from napari_truemark.panel import Drag, Panel, Prerequisite
from napari_truemark.panels.study.box_drawing import BoxDrawing
from napari_truemark.panels.study.design_setting import DesignSetting
from napari_truemark.panels.study.import_dialog import ImportDialog
from napari_truemark.panels.study.new_study import NewStudy
from napari_truemark.panels.study.opening import ask_for_a_study, try_the_sample
from napari_truemark.panels.study.rater_setting import RaterSetting
from napari_truemark.panels.study.scale_setting import ScaleSetting
from napari_truemark.widgets.caveat_list import CaveatList
from napari_truemark.widgets.controls import ask_file, ask_folder, column, row, text
from napari_truemark.widgets.table_view import TableView
from napari_truemark.workspace import Workspace, next_step

_TABLES = "Tables (*.csv *.tsv *.txt)"


class StudyPanel(Panel):
    """The Study tab."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.open = self.button(
            "Open a study…", lambda: ask_for_a_study(workspace, self.open.native)
        )
        if not workspace.has_study:
            self.new = NewStudy(self)
            self.new.widget.expand(animate=False)
            sample = self.button(
                "Try the sample…", lambda: try_the_sample(workspace, sample.native)
            )
            # The start page has these too, but gives way to the user's own layers.
            self._opening = row(self.open, sample)
            self.widget = column(self.new.widget, self._opening)
            self.canvas.foreign_changed.connect(self._offer_opening)
            return

        self._title, self.caveats, self.table = (
            text(bold=True),
            CaveatList(unfolded=True),
            TableView(rows=5),
        )
        self.design, self.raters = DesignSetting(self), RaterSetting(self)
        self.scale, self.boxes = ScaleSetting(self), BoxDrawing(self)
        self.scale.widget.toggled.connect(partial(_give_up_canvas, self.boxes.widget))
        self.boxes.widget.toggled.connect(partial(_give_up_canvas, self.scale.widget))
        self._changed_images = row(
            self.button("Keep their labels", lambda: self._scan(None, "keep")),
            self.button("Label them afresh", lambda: self._scan(None, "relabel")),
        )
        self.merge = self.button("Merge a study…", self._merge, "A copy, or one set up apart")
        self.importing: ImportDialog | None = None
        self.import_labels = self.button(
            "Import labels…", self._import, "Landmark files from other programs"
        )
        self.metadata = self.button(
            "Metadata and scales from a table…",
            self._read_metadata,
            "CSV with the column image, and any others, such as sex, subject or mm_per_pixel",
        )
        self.close = self.button(
            "Close this study", workspace.close_study, "Back to the start page, to make a new one"
        )
        self.next = self.button("", self._go_on, primary=True)
        self._home = column(
            self._title,
            self.caveats.widget,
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
            self.metadata,
            self.design.widget,
            self.scale.widget,
            self.boxes.widget,
            self.raters.widget,
            row(self.open, self.close, self.next),
        )
        self.widget = column(self._home)

    def prerequisite(self) -> Prerequisite | None:
        """Nothing: this is where work starts."""
        return None

    def enter(self) -> None:
        """Show the study's state, or how to open one."""
        if not self.workspace.has_study:
            self._offer_opening()
            return
        study = self.workspace.study
        self._title.value = f"{study.folder.resolve().name}: {summary(study)}"
        self._changed_images.visible = any(
            e.status == FileStatus.CHANGED for e in study.images.values()
        )
        step = next_step(study)
        self.next.text, self.next.visible = f"Next: {step}", step != "Study"
        self.design.refresh()
        self.scale.refresh()
        self.boxes.refresh()
        if self.importing is not None:
            self.importing.preview()
        self._show_an_image()
        self.wait_for(
            "", lambda _: (study.caveats(), progress_table(study), study.people()), self._show
        )

    def click(self, xy: Floats, shift: bool) -> None:
        """Mark an end of the ruler, or choose a box."""
        if self.workspace.has_study:
            self.scale.click(xy)
            self.boxes.click(xy)

    def grab(self, xy: Floats) -> Drag | None:
        """Draw or change a specimen's box."""
        return self.boxes.grab(xy) if self.workspace.has_study else None

    def _show(self, status: tuple[list[Caveat], Any, list[str]]) -> None:
        caveats, progress, people = status
        self.caveats.show(caveats)
        self.table.show_rows(*progress)
        self.raters.offer(people)

    def _read_metadata(self) -> None:
        study = self.workspace.study
        if path := ask_file(self.widget.native, "A table with an image column", _TABLES):
            self.workspace.change("Reading the table", lambda _: set_metadata(study, path))

    def _offer_opening(self) -> None:
        self._opening.visible = self.canvas.shows_foreign_layers

    def _go_on(self) -> None:
        self.workspace.panel_wanted.emit(next_step(self.workspace.study))

    def _show_an_image(self) -> None:
        """So that the canvas is not blank, and the study is known at a glance."""
        study = self.workspace.study
        name = next((entry.name for entry in study.images.values() if entry.present), None)
        if name is None or self.canvas.has_image:
            return
        load = self.workspace.pictures.load(name)

        def show(_: object) -> None:
            is_free = self.in_front and not self.canvas.has_image and self.importing is None
            if is_free and not (load.cancelled() or load.exception()):
                self.workspace.look_at(name, marks=False)

        self.workspace.run("", lambda _: wait([load]), show)

    def _refresh(self) -> None:
        self.workspace.change("Reading the study", self.workspace.study.reload)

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
        # Or a click or a drag on the preview would measure or box the image that these have chosen.
        for tool in (self.scale, self.boxes):
            tool.widget.collapse(animate=False)
        self.importing = ImportDialog(self, close=self._end_import)
        self._home.hide()
        self.widget.append(self.importing.widget)

    def _end_import(self) -> None:
        self.importing = None
        self.widget.pop()
        self._home.show()


def _give_up_canvas(section: QCollapsible, other_is_open: bool) -> None:
    if other_is_open:
        section.collapse(animate=False)
