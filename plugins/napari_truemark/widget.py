"""The dock widget: the panels as tabs in working order, over the lines for messages."""

import threading
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path

from napari.components import ViewerModel
from qtpy.QtCore import QEvent, QSize, Qt, QTimer
from qtpy.QtGui import QShowEvent
from qtpy.QtWidgets import (
    QApplication,
    QDockWidget,
    QFrame,
    QMainWindow,
    QPushButton,
    QScrollArea,
    QStackedWidget,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from annotate.pack import packed_for
from annotate.study.view import Study, open_study
from napari_truemark.frame.footer import Footer
from napari_truemark.frame.napari_window import NapariWindow
from napari_truemark.frame.start_page import StartPage
from napari_truemark.mouse import Mouse
from napari_truemark.panel import Panel, Prerequisite
from napari_truemark.panels import PANELS, Tab
from napari_truemark.widgets.controls import outermost, text
from napari_truemark.workspace import Workspace

_SETTLING_MILLISECONDS = 1500
"""The window's first picture comes before any work for later."""


class TruemarkWidget(QWidget):
    """The plugin's one dock widget."""

    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__()
        # napari hands plugins a proxy, through which no layer is ever identical to itself.
        self.workspace = workspace = Workspace(getattr(napari_viewer, "__wrapped__", napari_viewer))
        self.napari_window: NapariWindow | None = None
        """From when the widget is first shown in one."""
        self._panels: dict[str, Panel] = {}
        self._front: Panel | None = None
        self._mouse: Mouse | None = Mouse(workspace, lambda: self._front)
        self.tabs, self.footer = QTabWidget(), Footer(workspace)
        self.tabs.setUsesScrollButtons(False)
        self.tabs.tabBar().setStyleSheet("QTabBar::tab { padding: 5px 7px; min-width: 0 }")
        self._pages = {name: _Page(workspace) for name in PANELS}
        for name, page in self._pages.items():
            self.tabs.setTabToolTip(self.tabs.addTab(page, name), PANELS[name].purpose)
        self.all_tabs = QPushButton("Show all tabs")
        self.all_tabs.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.tabs.setCornerWidget(self.all_tabs)
        self.all_tabs.hide()
        self.start_page = StartPage(workspace, self._open_to_label)
        self._settled = QTimer(self)
        self._settled.setSingleShot(True)
        self._settled.timeout.connect(self._warm_up)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(2, 2, 2, 2)
        layout.setSpacing(2)
        layout.addWidget(self.tabs, 1)
        layout.addWidget(self.footer)

        self.tabs.currentChanged.connect(self._enter)
        self.all_tabs.clicked.connect(self._show_all_tabs)
        workspace.opened.connect(self._forget_panels)
        workspace.changed.connect(self._enter)
        workspace.panel_wanted.connect(self.go_to)
        workspace.canvas.foreign_changed.connect(self._offer_start_page)
        if application := QApplication.instance():
            application.aboutToQuit.connect(self.shut_down)
        self._enter()

    def go_to(self, name: str) -> Panel:
        """Bring a tab of `PANELS` to the front, and return its panel."""
        if not self.tabs.isTabVisible(self.tabs.indexOf(self._pages[name])):
            self._show_all_tabs()
        self.tabs.setCurrentWidget(self._pages[name])
        if name not in self._panels:  # It was in front already, for another study.
            self._enter()
        return self._panel(name)

    def show_only(self, name: str, for_good: bool = False) -> Panel:
        """Put the other tabs away, behind a button or for good, and return this one's panel."""
        panel = self.go_to(name)
        for index, other in enumerate(self._pages):
            self.tabs.setTabVisible(index, other == name)
        self.tabs.tabBar().setVisible(not for_good)
        self.all_tabs.setVisible(not for_good)
        return panel

    def shut_down(self) -> None:
        """Seal the journal and hand the viewer back. Everything was saved long before."""
        if self._mouse is not None:
            self.workspace.canvas.close()
            self._leave()
            self._mouse.close()
            self._mouse = None
            self.workspace.close()
            # A window that has closed is gone already.
            with suppress(RuntimeError):
                self.start_page.put_away()
                if self.napari_window is not None:
                    self.napari_window.restore()

    def sizeHint(self) -> QSize:
        """Wide enough for every tab."""
        return QSize(max(self.tabs.tabBar().sizeHint().width() + 16, 400), 700)

    def showEvent(self, event: QShowEvent) -> None:
        """Settle into napari's window."""
        window, dock = outermost(self), self.parent()
        if self.napari_window is not None:
            return
        if isinstance(window, QMainWindow) and isinstance(dock, QDockWidget):
            self.napari_window = NapariWindow(window, dock, self.workspace, self.shut_down)
            self._offer_start_page()
            self._settled.start(_SETTLING_MILLISECONDS)

    def event(self, event: QEvent) -> bool:
        """Shut down when the dock is closed."""
        # This is all that napari tells a widget when its dock is closed.
        if event.type() == QEvent.Type.ParentChange and self.parent() is None:
            self.shut_down()
        return super().event(event)

    def _panel(self, name: str) -> Panel:
        if name not in self._panels:
            self._panels[name] = _panel_class(PANELS[name])(self.workspace)
        return self._panels[name]

    def _warm_up(self) -> None:
        workspace = self.workspace
        is_a_pack = workspace.has_study and packed_for(workspace.study.folder) is not None
        if self._mouse is not None and not is_a_pack:
            threading.Thread(target=self._load_ahead).start()

    def _load_ahead(self) -> None:
        """The kernels, and the tabs, whose imports would each hold the window up."""
        self.workspace.warm_up.start()
        for tab in PANELS.values():
            if self._mouse is not None:
                _panel_class(tab)

    def _open_to_label(self, folder: Path) -> None:
        def label(study: Study) -> None:
            self.workspace.use(study, "Label")
            self.show_only("Label")

        self.workspace.run("Opening the study", partial(open_study, folder), label)

    def _show_all_tabs(self) -> None:
        for index in range(self.tabs.count()):
            self.tabs.setTabVisible(index, True)
        self.tabs.tabBar().show()
        self.all_tabs.hide()

    def _offer_start_page(self) -> None:
        if self.workspace.has_study or self.workspace.canvas.shows_foreign_layers:
            self.start_page.put_away()
        elif self.napari_window is not None:
            self.start_page.show_beside(self)

    def _forget_panels(self) -> None:
        self._leave()
        self._panels.clear()
        self._show_all_tabs()
        self._offer_start_page()

    def _leave(self) -> None:
        if self._front is not None:
            self._front.in_front = False
            self._front.leave()
            self._front = None

    def _enter(self, *_: object) -> None:
        name = self.tabs.tabText(self.tabs.currentIndex())
        panel, canvas = self._panel(name), self.workspace.canvas
        missing = panel.prerequisite()
        if panel is not self._front or missing is not None:
            self._leave()
            self.footer.purpose.value = PANELS[name].purpose
            self.workspace.notify()
            self.workspace.clear_marks()
            if canvas.has_image:
                canvas.show_all()
        self._pages[name].show_panel(panel, missing)
        if missing is None:
            self._front, panel.in_front = panel, True
            if self.workspace.has_study:
                canvas.hide_foreign_layers()
            self.workspace.attempt(panel.enter)


def _panel_class(tab: Tab) -> type[Panel]:
    module, name = tab.panel.split(":")
    return getattr(import_module(f"napari_truemark.panels.{module}"), name)


class _Page(QStackedWidget):
    """A panel, or what to do before it has anything to show."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._scroll, self._empty = QScrollArea(), QWidget()
        self._scroll.setWidgetResizable(True)
        self._scroll.setFrameShape(QFrame.Shape.NoFrame)
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self._advice, self._go, self._target = text(), QPushButton(), ""
        self._go.clicked.connect(lambda: workspace.panel_wanted.emit(self._target))
        layout = QVBoxLayout(self._empty)
        layout.addWidget(self._advice.native)
        layout.addWidget(self._go)
        layout.addStretch()
        self.addWidget(self._scroll)
        self.addWidget(self._empty)

    def show_panel(self, panel: Panel, missing: Prerequisite | None) -> None:
        if missing is not None:
            self._advice.value, self._target = missing
            self._go.setText(f"Go to {missing.panel}")
        elif self._scroll.widget() is not panel.widget.native:
            if (old := self._scroll.takeWidget()) is not None:
                old.hide()
            panel.widget.margins = (4, 6, 4, 4)
            if not panel.fills_its_tab:
                panel.widget.native.layout().addStretch()
            self._scroll.setWidget(panel.widget.native)
        self.setCurrentWidget(self._scroll if missing is None else self._empty)
