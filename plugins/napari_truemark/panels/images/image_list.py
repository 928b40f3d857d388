"""The list of all images. Its order and its selection are those of every view in the tab."""

from collections.abc import Callable, Sequence
from concurrent.futures import wait

import numpy as np
from psygnal import Signal
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QAbstractItemView, QComboBox, QLineEdit

from aam.arrays import Mask
from aam.errors import TruemarkError
from aam.progress import Progress
from annotate.dataset import DOUBTFUL, STATUSES, Dataset, DatasetEditor, Doubt, Edit, glance
from annotate.study.catalogue import ImageEntry
from annotate.tables import Column, Table
from annotate.text.wording import counted
from napari_truemark.jobs import Job
from napari_truemark.panel import Panel
from napari_truemark.widgets.controls import column, row, stretch, text
from napari_truemark.widgets.table_view import TableView

ALL, IN_DOUBT, UNSCALED = "all images", "doubtful", "without a scale"
_MANY_IMAGES = 500
"""Beyond this, slips and doubt take long enough to find that the images are shown first."""


class ImageList:
    """Holds the data set's `editor`, which every edit goes through, and the current `row`."""

    reordered = Signal()
    """Other images are listed, or in another order."""
    changed = Signal()
    """Another image is chosen, or one was edited."""

    def __init__(self, panel: Panel) -> None:
        self._panel, self._workspace = panel, panel.workspace
        self._editor: DatasetEditor | None = None
        self._doubt: Doubt | None = None
        self._job: Job | None = None
        self.row: int | None = None
        self.chosen: list[int] = []
        self.landmark = 0
        self.entries: list[ImageEntry] = []
        """The study's own entry for each row."""
        self.reading = False
        """Whether the study is ahead of what is on show."""
        self.read_button = panel.button("Read the shapes", panel.enter, primary=True)
        self.read_button.visible = False
        self._workspace.jobs.ticked.connect(self._offer_reading)
        self.counts = text("Reading the study…", bold=True)
        self.search = QLineEdit()
        self.search.setPlaceholderText("Search")
        self.search.setToolTip("Any words, or a column's value, such as sex=F or rater=Ann")
        self.search.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.filter = QComboBox()
        self.filter.addItems([ALL, IN_DOUBT, *STATUSES, UNSCALED])
        self.filter.setToolTip(
            "proposed: only a model has placed the points.\n"
            "labelled: a person has.\nchecked: someone has corrected or approved them.\n"
            "doubtful: unlike the other images, and worth a look"
        )
        self.table = TableView()
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.table.fill_spare_height()
        self.search.textChanged.connect(lambda: self._workspace.attempt(self.relist))
        self.filter.currentIndexChanged.connect(lambda: self._workspace.attempt(self.relist))
        self.table.reordered.connect(lambda: self._workspace.attempt(self._follow_order))
        panel.on(self.search.returnPressed, self.search.clearFocus)
        panel.on(self.table.chosen, self._follow_table)
        self.widget = column(self.read_button, row(self.search, self.filter), self.table)
        stretch(self.widget, 0, 0, 1)

    @property
    def ready(self) -> bool:
        """Whether there is a data set to show, if only at a first glance."""
        return self._doubt is not None

    @property
    def editor(self) -> DatasetEditor:
        """What every edit goes through."""
        if self._editor is None:
            raise TruemarkError("The study is still being read.")
        return self._editor

    @property
    def doubt(self) -> Doubt:
        """As it is on show, which work in the background leaves alone."""
        if self._doubt is None:
            raise TruemarkError("The study is still being read.")
        return self._doubt

    @property
    def data(self) -> Dataset:
        """As it is on show."""
        return self.doubt.data

    @property
    def order(self) -> list[int]:
        """The rows of `data` that are listed, from the top."""
        return self.table.order

    def names(self) -> list[str]:
        """Of the chosen images, of which there must be one."""
        if not self.chosen:
            raise TruemarkError("Choose an image first.")
        return [self.data.images[row] for row in self.chosen]

    @property
    def busy(self) -> bool:
        """Whether the editor is at work in the background, and so takes no edit."""
        return self._job in self._workspace.jobs.running

    def describe(self, row: int, landmark: int | None = None) -> str:
        """Where an image's shape comes from, and why it, or one of its points, is in doubt."""
        data, name = self.data, self.data.images[row]
        blind = self.entries[row].id in self._workspace.blindness.withheld()
        reason = "" if blind else self.doubt.reason(row, landmark)
        return f"{name}: {data.source[row] or data.status[row]}. {reason}"

    def read(self, then: Callable[[], object]) -> None:
        """Catch up with the study in the background; call `then` whenever there is more to show."""
        study, editor = self._workspace.study, self._editor
        earlier = self._job if self.busy else None

        def work(progress: Progress) -> DatasetEditor:
            if earlier is not None:
                wait([earlier.future])
            if editor is None:
                return DatasetEditor(study, progress=progress)
            editor.refresh(progress)
            return editor

        def done(editor: DatasetEditor) -> None:
            self._editor, self.reading = editor, False
            self._use(editor.doubt)
            then()

        def glanced(doubt: Doubt) -> None:
            if not self.ready:
                self._use(doubt)
                then()
                self.read(then)

        self.reading = True
        if not self.ready and len(study.images) > _MANY_IMAGES:
            self._job = self._workspace.run("", lambda _: glance(study), glanced)
        elif editor is None or editor.stale or earlier is not None:
            self._job = self._workspace.run("Reading the shapes", work, done)
        else:
            done(editor)

    @property
    def _stalled(self) -> bool:
        """Whether the reading was cancelled, or has failed."""
        return self.reading and not self.busy

    def _offer_reading(self) -> None:
        self.read_button.visible = self._stalled

    def _use(self, doubt: Doubt) -> None:
        self._doubt = doubt
        self.entries = list(map(self._workspace.study.image, doubt.data.images))
        data, name = doubt.data, self._workspace.image
        self.row = data.index(name) if name in data.images else None
        self.chosen = [] if self.row is None else [self.row]
        self.landmark = min(self.landmark, max(len(data.landmarks) - 1, 0))
        self._count()
        self.relist()

    def relist(self) -> None:
        """Search, filter and sort again. Edits do not, so that nothing moves under the mouse."""
        if self.ready:
            listed = self.data.matching(self.search.text()) & self._passes_filter()
            self.table.show_table(self._table(), rows=np.flatnonzero(listed).tolist())
            self._follow_order()

    def choose(self, row: int | None, together: Sequence[int] | None = None) -> None:
        """Make an image current, and choose it alone or else the rows `together`."""
        self.row = row
        self.chosen = list(together) if together is not None else [] if row is None else [row]
        self.table.select(self.chosen)
        if row is not None and self._panel.in_front:
            self._workspace.image = self.data.images[row]
        if row in self.order:
            self.table.scrollTo(self.table.model().index(self.order.index(row), 0))
        self.changed.emit()

    def step(self, order: list[int], direction: int) -> bool:
        """Choose the next (1) or the previous (-1) row of an order, if there is one."""
        place = order.index(self.row) + direction if self.row in order else 0
        if 0 <= place < len(order):
            self.choose(order[place])
        return 0 <= place < len(order)

    def edit(self, action: Callable[[DatasetEditor], Edit]) -> None:
        """Make a small edit at once, and show its result."""
        self._show_edit(action(self._idle_editor()))

    def edit_in_background(self, action: Callable[[DatasetEditor], Edit]) -> None:
        """Make an edit that may touch thousands of images."""
        editor = self._idle_editor()
        self._job = self._workspace.run("", lambda _: action(editor), self._show_edit)

    def _idle_editor(self) -> DatasetEditor:
        if self._stalled:
            self._panel.enter()
            raise TruemarkError("Nothing was changed: the shapes are read first. Do it again.")
        if self.busy or self.reading:
            raise TruemarkError("Nothing was changed, as the last action is still under way.")
        return self.editor

    def _show_edit(self, edit: Edit) -> None:
        self._doubt = self.editor.doubt
        self._workspace.notify(edit.text, *edit.caveats)
        self.table.show_changes(self._table())
        self._count()
        # An undo may reach back to another image, and must not do so unseen.
        if len(edit.images) == 1 and (row := self.data.index(*edit.images)) != self.row:
            self.choose(row)
        else:
            self.changed.emit()

    def _count(self) -> None:
        counts = self.data.counts()
        if doubtful := int((self.doubt.image > DOUBTFUL).sum()):
            counts.append(f"{doubtful:,} doubtful")
        self.counts.value = f"{counted(len(self.data.images), 'image')}: {', '.join(counts)}"

    def _passes_filter(self) -> Mask:
        wanted, data = self.filter.currentText(), self.data
        if wanted == IN_DOUBT:
            return self.doubt.image > DOUBTFUL
        if wanted == UNSCALED:
            return np.isnan(data.mm_per_pixel)
        return (data.status == wanted) | (wanted == ALL)

    def _table(self) -> Table:
        data = self.data
        columns = (
            Column("image", "Image", data.images),
            Column("status", "Status", data.status.tolist()),
            Column("doubt", "Doubt", self.doubt.image.tolist(), ".1f"),
            Column("mm_per_pixel", "mm/px", data.mm_per_pixel.tolist(), ".4g"),
            Column("subject", "Subject", data.subject.tolist()),
            *(Column(f"own {x}", x, values.tolist()) for x, values in data.metadata.items()),
            Column("raters", "Raters", [", ".join(names) for names in data.raters]),
        )
        # The table would find them empty too, but cell by cell.
        filled = {
            "doubt": np.isfinite(self.doubt.image).any(),
            "mm_per_pixel": np.isfinite(data.mm_per_pixel).any(),
            "subject": any(data.subject.tolist()),
        }
        return Table("images", "Images", "", tuple(x for x in columns if filled.get(x.key, True)))

    def _follow_order(self) -> None:
        listed = set(self.order)
        chosen = [row for row in self.chosen if row in listed]
        self.reordered.emit()
        if self.row in listed:
            self.choose(self.row, chosen or None)
        else:
            self.choose(next(iter(self.order), None))

    def _follow_table(self) -> None:
        if (chosen := self.table.selection) and set(chosen) != set(self.chosen):
            at_cursor = self.order[max(self.table.currentIndex().row(), 0)]
            self.row, self.chosen = at_cursor if at_cursor in chosen else chosen[0], chosen
            self._workspace.image = self.data.images[self.row]
            self.changed.emit()
