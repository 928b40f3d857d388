"""What the Scores and Measure tabs share: tables about the truth and any files of predictions."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from qtpy.QtWidgets import QMenu

from aam.arrays import Floats
from aam.errors import Caveat
from aam.progress import Progress
from annotate.tables import Table
from annotate.truth import GroundTruth
from napari_truemark.panel import Panel, Prerequisite
from napari_truemark.widgets.controls import ask_file, ask_folder, ask_new_file, row, section
from napari_truemark.widgets.menu import Menu
from napari_truemark.widgets.note_list import NoteList
from napari_truemark.widgets.reading_controls import ReadingControls
from napari_truemark.widgets.wide_table import WideTable
from napari_truemark.workspace import Workspace

if TYPE_CHECKING:
    from annotate.report.drawing import Drawing

_NOTE_LINES = 4
_TABLE_FILES = {".csv": "CSV", ".md": "Markdown", ".tex": "LaTeX"}
_FIGURE_FILES = {".pdf": "PDF", ".svg": "SVG"}


class ResultsPanel(Panel):
    """A subclass lays out the widgets that are made here; it computes and shows the tables."""

    fills_its_tab = True
    titles: Mapping[str, str] = {}
    """By their keys, for tables whose own titles would say little in a menu."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._files: tuple[Path, ...] = ()
        self._tables: dict[str, Table] = {}
        self.which = Menu("The table to show")
        self.which.native.setMaxVisibleItems(25)
        self.on(self.which.changed, self.show_table)
        self.save = self.button("Save", lambda: None, "This table, or its figure")
        self.save.max_width = 70
        self._save_menu = QMenu(self.save.native)
        self._save_menu.aboutToShow.connect(self._offer_files)
        self.save.native.setMenu(self._save_menu)
        self.choice = row(self.which, self.save)
        self.wide_table = WideTable()
        self.table = self.wide_table.view
        self.notes = NoteList()
        self.notes.setMaximumHeight(_NOTE_LINES * (self.notes.fontMetrics().lineSpacing() + 3))
        self._notes: list[str] = []
        self.reading = ReadingControls()
        self.on(self.reading.changed, self.enter)
        self.unload = self.button("Unload", lambda: self.load(), "Put the predictions away")
        self.predictions = row(
            self.button("Load predictions…", self._ask_file, "They are not stored."),
            self.button("Folder…", self._ask_folder, "Predictions in a file for each image."),
            self.unload,
        )
        self.how_to_read = section("How to read the predictions", self.reading.widget)

    def prerequisite(self) -> Prerequisite | None:
        """Labellings."""
        return self.labels_prerequisite()

    def enter(self) -> None:
        """Compute the tables again, with the files that are loaded."""
        self.load(*self._files)

    def load(self, *files: Path) -> None:
        """Take these predictions beside the study's own. A file that fails changes nothing."""
        self.unload.enabled = bool(self._files)
        self.with_truth(lambda truth: self.compute(truth, files))

    def compute(self, truth: GroundTruth, files: tuple[Path, ...]) -> None:
        """Begin the work with `wait_for`, and give what it finds to `offer`."""
        raise NotImplementedError

    def show_table(self) -> None:
        """Show the `chosen` table."""
        raise NotImplementedError

    def table_to_save(self) -> Table | None:
        """The chosen table, with any rows that the window leaves out."""
        return self.chosen

    def figure_to_save(self) -> "Callable[[], Drawing | None] | None":
        """What draws the chosen table's figure, if it has one."""
        return None

    def offer(self, tables: Iterable[Table], notes: Iterable[str], files: tuple[Path, ...]) -> None:
        """Let the user choose among the tables that these files gave."""
        self._files, self._tables = files, {table.key: table for table in tables}
        self._notes = sorted(notes, key=_lateness)
        self.unload.enabled = bool(files)
        self.which.offer([(self.titles.get(key, x.title), key) for key, x in self._tables.items()])
        self.show_table()

    @property
    def chosen(self) -> Table | None:
        """The table that the user has chosen, once there is one."""
        return self._tables.get(self.which.value)

    def show_wide(self, table: Table | None, kept: Sequence[str], first: Sequence[str]) -> None:
        """Show a table as `WideTable` does, with its caption as the first note."""
        self.wide_table.show_table(table, kept, first)
        self.notes.show_notes([table.caption if table else "", *self._notes])

    def example(self, truth: GroundTruth) -> int:
        """The image for a row that names none: the last looked at, or one with a truth."""
        names, points = truth.labels.images, np.isfinite(truth.best_means[..., 0]).sum(1)
        if self.workspace.image in names and points[index := names.index(self.workspace.image)]:
            return index
        return int(points.argmax())

    def show_bare(self, truth: GroundTruth, hint: str) -> None:
        """The example without marks, since seeing them unasked could end blind work on it."""
        name = truth.labels.images[self.example(truth)]
        self.workspace.look_at(name, marks=False)
        self.canvas.draw()
        self.canvas.show_all()
        self.canvas.caption(f"{name}: {hint}")

    def look_at(self, name: str, points: Floats, caption: str, margin: float = 0.1) -> None:
        """Put an image on the canvas, with (..., 2) points in view unless they must be hidden."""
        may_draw = self.workspace.look_at(name)
        if may_draw:
            self.canvas.frame(points, margin)
        self.canvas.caption(f"{name}: {caption}" if may_draw and caption else name)

    def save_as(self, suffix: str) -> None:
        """Ask where, and write the chosen table or its figure."""
        table, draw = self.table_to_save(), self.figure_to_save()
        if table is None:
            return
        kinds = f"{(_TABLE_FILES | _FIGURE_FILES)[suffix]} (*{suffix})"
        suggestion = self.workspace.study.folder / f"{table.key}{suffix}"
        if (path := ask_new_file(self.widget.native, "Save", suggestion, kinds)) is None:
            return
        path = path if path.suffix else path.with_suffix(suffix)

        def write(overwrite: bool, _: Progress) -> list[str] | None:
            if suffix in _TABLE_FILES:
                table.save(path, overwrite)
            elif draw and (drawing := draw()):
                drawing.save(path, overwrite)
            else:
                return ["There is too little in this table for a figure."]
            return None

        self.workspace.save("Saving", write, path)

    def _offer_files(self) -> None:
        self._save_menu.clear()
        for what, files in (("Table", _TABLE_FILES), ("Figure", _FIGURE_FILES)):
            for suffix, name in files.items():
                action = self._save_menu.addAction(f"{what} as {name}…")
                action.setEnabled(what == "Table" or self.figure_to_save() is not None)
                self.on(action.triggered, partial(self.save_as, suffix))

    def _ask_file(self) -> None:
        if path := ask_file(self.widget.native, "Predictions", "Landmark files (*)"):
            self.load(*self._files, path)

    def _ask_folder(self) -> None:
        if path := ask_folder(self.widget.native, "A folder of predictions"):
            self.load(*self._files, path)


def _lateness(note: str) -> int:
    """What bears on the figures comes first, and what merely describes the reading last."""
    if not isinstance(note, Caveat):
        return 2
    return 1 if note.kind.startswith("assumed-") else 0
