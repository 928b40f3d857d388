"""The dock widget: the panels as tabs in working order, over one line for messages and progress."""

import time
from importlib import import_module

from napari.components import ViewerModel
from qtpy.QtCore import QEvent, QSize, Qt
from qtpy.QtWidgets import (
    QApplication,
    QFrame,
    QHBoxLayout,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QStackedWidget,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from annotate.colours import VERMILION
from napari_truemark.mouse import Mouse
from napari_truemark.panel import Panel, Prerequisite
from napari_truemark.panels import PANELS
from napari_truemark.widgets.controls import column, row, text
from napari_truemark.workspace import Workspace

# Each change redraws the whole window, which without a graphics card halves the work's speed.
_PROGRESS_SECONDS = 0.3
_MESSAGE_LENGTH = 600


class TruemarkWidget(QWidget):
    """The plugin's one dock widget."""

    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__()
        # napari hands plugins a proxy, through which no layer is ever identical to itself.
        self.workspace = workspace = Workspace(getattr(napari_viewer, "__wrapped__", napari_viewer))
        self._panels: dict[str, Panel] = {}
        self._front: Panel | None = None
        self._mouse: Mouse | None = Mouse(workspace, lambda: self._front)
        self.tabs = QTabWidget()
        self.tabs.setUsesScrollButtons(False)
        self.tabs.setStyleSheet("QTabBar::tab { padding: 4px 5px; min-width: 0 }")
        self._pages = {name: _Page(workspace) for name in PANELS}
        for name, page in self._pages.items():
            self.tabs.addTab(page, name)

        self.message = text()
        self.reveal = QPushButton("Show them")
        self.waive = QPushButton("Show them on every image")
        self.go_on = QPushButton("Go on without them")
        self._progress, self.cancel = QProgressBar(), QPushButton("Cancel")
        self._task, self._progress_shown = text(), 0.0
        self._busy = QWidget()
        busy = QHBoxLayout(self._busy)
        busy.setContentsMargins(0, 0, 0, 0)
        busy.addWidget(self._task.native, 2)
        busy.addWidget(self._progress, 1)
        busy.addWidget(self.cancel)
        advice = (
            "Marks are hidden, as this is still to be labelled blind. "
            "Whoever sees an image's marks can never label it blind again."
        )
        self._withheld = column(text(advice), row(self.reveal, self.waive))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(2, 2, 2, 2)
        layout.addWidget(self.tabs, 1)
        for widget in (self._withheld.native, self.message.native, self.go_on, self._busy):
            layout.addWidget(widget)
            widget.hide()

        self.tabs.currentChanged.connect(self._enter)
        self.reveal.clicked.connect(lambda: workspace.attempt(workspace.reveal))
        self.waive.clicked.connect(workspace.waive_blindness)
        self.go_on.clicked.connect(workspace.ignore_damage)
        workspace.found_damage.connect(lambda: self.go_on.show())
        self.cancel.clicked.connect(self._cancel)
        workspace.opened.connect(self._forget_panels)
        workspace.changed.connect(self._enter)
        workspace.notified.connect(self._show_message)
        workspace.panel_wanted.connect(self.go_to)
        workspace.withholding.connect(self._show_withholding)
        workspace.jobs.ticked.connect(self._show_progress)
        if application := QApplication.instance():
            application.aboutToQuit.connect(self.shut_down)
        self._enter()

    def go_to(self, name: str) -> Panel:
        """Bring a tab of `PANELS` to the front, and return its panel."""
        self.tabs.setCurrentWidget(self._pages[name])
        if name not in self._panels:  # It was in front already, for another study.
            self._enter()
        return self._panel(name)

    def show_only(self, name: str) -> Panel:
        """Put every other tab away for good, and return this one's panel."""
        panel = self.go_to(name)
        self.tabs.tabBar().hide()
        self.workspace.panel_wanted.disconnect(self.go_to)
        return panel

    def shut_down(self) -> None:
        """Seal the journal and hand the viewer back. Everything was saved long before."""
        if self._mouse is not None:
            self._leave()
            self._mouse.close()
            self.workspace.close()
            self._mouse = None

    def sizeHint(self) -> QSize:
        """Wide enough for every tab."""
        return QSize(max(self.tabs.tabBar().sizeHint().width() + 16, 380), 700)

    def event(self, event: QEvent) -> bool:
        """Shut down when the dock is closed."""
        # This is all that napari tells a widget when its dock is closed.
        if event.type() == QEvent.Type.ParentChange and self.parent() is None:
            self.shut_down()
        return super().event(event)

    def _panel(self, name: str) -> Panel:
        if name not in self._panels:
            module, panel_class = PANELS[name].split(":")
            panel = getattr(import_module(f"napari_truemark.panels.{module}"), panel_class)
            self._panels[name] = panel(self.workspace)
        return self._panels[name]

    def _forget_panels(self) -> None:
        self._leave()
        self._panels.clear()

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
            self.workspace.notify()
            self.workspace.withhold(False)
            canvas.draw()
            canvas.caption("")
            if canvas.has_image:
                canvas.show_all()
        self._pages[name].show_panel(panel, missing)
        if missing is None:
            self._front, panel.in_front = panel, True
            if self.workspace.has_study:
                canvas.hide_foreign_layers()
            self.workspace.attempt(panel.enter)

    def _show_message(self, message: str, error: bool) -> None:
        too_long = len(message) > _MESSAGE_LENGTH
        self.message.value = f"{message[:_MESSAGE_LENGTH]} …" if too_long else message
        style = f"border: 2px solid {VERMILION}; font-weight: bold; padding: 4px" if error else ""
        self.message.native.setStyleSheet(style)
        self.message.native.setVisible(bool(message))
        self.go_on.hide()

    def _show_withholding(self, withheld: bool) -> None:
        self._withheld.native.setVisible(withheld)
        self.reveal.setVisible(self.workspace.canvas.withheld)

    def _show_progress(self) -> None:
        shown = [job for job in self.workspace.jobs.running if job.title and not job.cancelled]
        self._busy.setVisible(bool(shown))
        if shown and time.monotonic() > self._progress_shown + _PROGRESS_SECONDS:
            task, done, total = shown[-1].step
            self._task.value = task or shown[-1].title
            self._progress.setRange(0, max(total, 1))  # A range of 0 would be animated.
            self._progress.setValue(done)
            self._progress.setTextVisible(total > 0)
            self._progress_shown = time.monotonic()
        elif not shown:
            self._progress_shown = 0.0

    def _cancel(self) -> None:
        for job in self.workspace.jobs.running:
            if job.title:
                job.cancel()
        self.workspace.notify("Cancelled.")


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
