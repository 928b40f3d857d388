"""The Images tab: one list and one set of buttons, over several views of the data set."""

from functools import cached_property, partial
from typing import TypeVar

from qtpy.QtCore import QSignalBlocker, Qt
from qtpy.QtWidgets import QTabBar

from aam.arrays import Floats
from annotate.truth import GroundTruth
from napari_truemark.panel import Drag, Panel
from napari_truemark.panels.images.conflicts_view import ConflictsView
from napari_truemark.panels.images.contact_sheet import ContactSheet
from napari_truemark.panels.images.image_actions import ImageActions
from napari_truemark.panels.images.image_list import ALL, ImageList
from napari_truemark.panels.images.image_view import ImageView
from napari_truemark.panels.images.landmark_sheet import LandmarkSheet
from napari_truemark.panels.images.suspects_view import SuspectsView
from napari_truemark.panels.images.tile_cutter import TileCutter
from napari_truemark.panels.images.tile_sheet import TileSheet
from napari_truemark.shortcuts import IMAGES_SHORTCUTS, Shortcut
from napari_truemark.widgets.caveat_list import CaveatList
from napari_truemark.widgets.controls import column, stretch, text
from napari_truemark.widgets.keys import Keys
from napari_truemark.workspace import Workspace

View = TypeVar("View", bound=Panel)
_PURPOSES = {
    "Sheet": "Every listed image, small (C)",
    "Landmark": "One landmark on every listed image, the most doubtful first (L)",
    "Image": "The chosen image, large, to correct (Enter)",
    "Suspects": "Labellings that look like slips, such as two points swapped",
    "Conflicts": "Where two copies of the study differ",
}


class ImagesPanel(Panel):
    """Each view is a `Panel` too, and the one in front has the canvas, the mouse and the keys."""

    fills_its_tab = True

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.images, cutter = ImageList(self), TileCutter(workspace)
        self.contact_sheet = ContactSheet(workspace, self.images, cutter)
        self.landmark_sheet = LandmarkSheet(workspace, self.images, cutter)
        self.image_view = ImageView(workspace, self.images)
        self._views: dict[str, Panel] = {
            "Sheet": self.contact_sheet,
            "Landmark": self.landmark_sheet,
            "Image": self.image_view,
        }
        """Those that have been made. The queues are made on demand, which opens the tab sooner."""
        self.view: Panel = self.contact_sheet
        self._sheet: TileSheet = self.contact_sheet
        """The sheet that was last in front, whose order the next image follows."""
        self._new_proposals = False
        self.actions = ImageActions(self, self.images, self._expect_proposals)
        self._keys = Keys(IMAGES_SHORTCUTS, self._pressed)
        self.caveats, self.about = CaveatList(), text()
        self.about.native.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.about.min_height = round(3.2 * self.about.native.fontMetrics().lineSpacing())
        self.bar = QTabBar()
        self.bar.setUsesScrollButtons(False)
        self.bar.setElideMode(Qt.TextElideMode.ElideMiddle)
        self.bar.setStyleSheet("QTabBar::tab { padding: 4px 2px; min-width: 0 }")
        self.bar.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for name, purpose in _PURPOSES.items():
            self.bar.setTabToolTip(self.bar.addTab(name), purpose)
        for view in self._views.values():
            view.widget.visible = False
        self._browsing = column(
            self.actions.widget,
            self.landmark_sheet.widget,
            self.images.widget,
            self.about,
            self.image_view.widget,
            self.contact_sheet.widget,
        )
        stretch(self._browsing, 0, 0, 1)
        self.widget = column(self.images.counts, self.caveats.widget, self.bar, self._browsing)
        stretch(self.widget, 0, 0, 0, 1)
        self._count_in_tab("Conflicts", 0)
        self.on(self.bar.currentChanged, self._follow_bar)
        self.on(self.images.table.doubleClicked, self.open_image)
        for sheet in (self.contact_sheet, self.landmark_sheet):
            self.on(sheet.grid.opened, self.open_image)
        self.images.reordered.connect(self._reorder)
        self.images.changed.connect(self._follow)

    @cached_property
    def suspects(self) -> SuspectsView:
        """The queue of slips."""
        return self._add_view("Suspects", SuspectsView(self.workspace))

    @cached_property
    def conflicts(self) -> ConflictsView:
        """The queue of differences between copies."""
        return self._add_view("Conflicts", ConflictsView(self.workspace))

    def enter(self) -> None:
        """Catch up with the study, and bring back the view that was last in front."""
        self._leave_view()
        if not self._browses:
            self.show_view(self.view)
        self.images.read(self._show)

    def leave(self) -> None:
        """Release the canvas and the keys."""
        super().leave()
        self._leave_view()

    def click(self, xy: Floats, shift: bool) -> None:
        """The view's."""
        if self.view.in_front:
            self.view.click(xy, shift)

    def grab(self, xy: Floats) -> Drag | None:
        """The view's."""
        return self.view.grab(xy) if self.view.in_front else None

    def show_view(self, view: Panel) -> None:
        """Bring one of the tab's views to the front."""
        self._leave_view()
        self.view = view
        with QSignalBlocker(self.bar):
            for name, other in self._views.items():
                other.widget.visible = other is view
                if other is view:
                    self.bar.setCurrentIndex(list(_PURPOSES).index(name))
        self._browsing.visible = self._browses
        if isinstance(view, TileSheet):
            if view is not self._sheet:
                self.landmark_sheet.rank_afresh()
            self._sheet = view
        elif view is self.image_view:
            self._order_image_view()
        waits = not self.images.ready if view is self.contact_sheet else self.images.reading
        if self.in_front and not (self._browses and waits):
            if self._browses:  # A queue's own table needs the arrow keys.
                self._keys.bind(self.widget.native)
            view.in_front = True
            view.enter()
            self._describe()

    def open_image(self) -> None:
        """Show the current image large."""
        self.show_view(self.image_view)

    def show_contact_sheet(self) -> None:
        """Show every listed image, small."""
        self.show_view(self.contact_sheet)

    def show_landmark_sheet(self) -> None:
        """Show one landmark on every listed image: the ringed one, if there is one."""
        if self.view is self.image_view and self.image_view.ringed is not None:
            self.images.landmark = self.image_view.ringed
        self.landmark_sheet.rank_afresh()
        self.show_view(self.landmark_sheet)

    def back_to_sheet(self) -> None:
        """Leave a version of the history, or else the image."""
        if self.view is self.image_view and self.image_view.history.selected is not None:
            self.image_view.history.table.clearSelection()
        else:
            self.show_view(self._sheet)

    def find(self) -> None:
        """Put the keyboard in the search box."""
        self.images.search.setFocus()
        self.images.search.selectAll()

    def toggle_order(self) -> None:
        """Sort by doubt, or by name if that is done."""
        by_doubt = self.images.table.sorted_by != "doubt"
        self.images.table.sort_by("doubt" if by_doubt else "image", descending=by_doubt)

    def step_image(self, direction: int) -> None:
        """Choose the next (1) or the previous (-1) image."""
        order = self.image_view.order if self.view is self.image_view else self._sheet.order
        self.images.step(order, direction)

    @property
    def _browses(self) -> bool:
        """Whether the view in front goes by the list, and not by a queue of its own."""
        return isinstance(self.view, TileSheet | ImageView)

    def _pressed(self, item: Shortcut) -> None:
        self.workspace.key_pressed.emit()
        takers = self.view, self.actions, self
        action = next((getattr(x, item.action) for x in takers if hasattr(x, item.action)), None)
        if action is not None:
            self.workspace.notify()
            self.workspace.attempt(partial(action, *item.arguments))

    def _show(self) -> None:
        if not self.in_front:
            return
        images = self.images
        self.caveats.show(images.data.caveats)
        if self._new_proposals and not images.reading:
            self._leave_view()
            self._new_proposals, self.view = False, self.contact_sheet
            images.search.clear()
            images.filter.setCurrentText(ALL)
            images.table.sort_by("doubt", descending=True)
            images.choose(next(iter(images.order), None))
        self.image_view.truth = None
        if not self.view.in_front:
            self.show_view(self.view)
        conflicts = sum(len(x.about) for x in images.data.caveats if x.kind == "conflict")
        self._count_in_tab("Conflicts", conflicts)
        if any(images.data.raters) and not images.reading:
            self.with_truth(self._use_truth)

    def _use_truth(self, truth: GroundTruth) -> None:
        self.image_view.truth = truth
        self.image_view.draw()
        self._count_in_tab("Suspects", int(truth.suspect.sum()))

    def _add_view(self, name: str, view: View) -> View:
        self._views[name], view.widget.visible = view, False
        self.widget.append(view.widget)
        self.widget.native.layout().setStretch(len(self.widget) - 1, 1)
        return view

    def _count_in_tab(self, name: str, count: int) -> None:
        index = list(_PURPOSES).index(name)
        self.bar.setTabText(index, f"{name} ({count:,})" if count else name)
        is_wanted = name == "Suspects" or self._views.get(name) is self.view
        self.bar.setTabVisible(index, bool(count) or is_wanted)

    def _expect_proposals(self) -> None:
        self._new_proposals = True

    def _leave_view(self) -> None:
        if self.view.in_front:
            self._keys.release()
            self.view.in_front = False
            self.view.leave()
            self.workspace.clear_marks()

    def _follow_bar(self) -> None:
        name = list(_PURPOSES)[self.bar.currentIndex()]
        if name in self._views:
            self.show_view(self._views[name])
        else:
            self.show_view(self.suspects if name == "Suspects" else self.conflicts)

    def _order_image_view(self) -> None:
        by_landmark = self._sheet is self.landmark_sheet
        self.image_view.order = self._sheet.order if by_landmark else self.images.order
        self.image_view.arrive_at(self.images.landmark if by_landmark else None)

    def _reorder(self) -> None:
        if isinstance(self.view, TileSheet) and self.view.in_front:
            self.view.reorder()
        elif self.view is self.image_view:
            self._sheet = self.contact_sheet
            self._order_image_view()

    def _follow(self) -> None:
        self.actions.follow()
        if isinstance(self.view, TileSheet | ImageView) and self.view.in_front:
            self.view.follow()
            self._describe()

    def _describe(self) -> None:
        images = self.images
        if len(images.chosen) > 1:
            self.about.value = f"{len(images.chosen):,} images are chosen."
        elif images.row is not None:
            describe = self.view.describe if isinstance(self.view, TileSheet) else images.describe
            self.about.value = describe(images.row)
        else:
            self.about.value = "No image matches."
