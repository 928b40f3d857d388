"""What the plugin changes in napari's own window, and puts back when it leaves."""

from collections.abc import Callable
from typing import Any

from qtpy.QtCore import QEvent, QObject, Qt, QTimer
from qtpy.QtWidgets import QDockWidget, QMainWindow, QOpenGLWidget

from napari_truemark.canvas.name_tags import NameTags
from napari_truemark.frame.display_bar import DisplayBar
from napari_truemark.preferences import read_preferences, remember
from napari_truemark.widgets.cover import Cover
from napari_truemark.workspace import Workspace

_LAYER_DOCKS = ("layer controls", "layer list")
_DOCK_SHARE = 0.35
_DOCK_WIDTHS = (400, 640)


class NapariWindow(QObject):
    """Gives the room of napari's layer docks to the image and the tabs.

    The docks come back on request, and whenever the user has a layer of their own on show.
    """

    def __init__(
        self,
        window: QMainWindow,
        dock: QDockWidget,
        workspace: Workspace,
        shut_down: Callable[[], object],
    ) -> None:
        super().__init__()
        self._jobs, self._shut_down = workspace.jobs, shut_down
        self._window, self._dock, self._canvas = window, dock, workspace.canvas
        self._layer_docks = [
            x for x in window.findChildren(QDockWidget) if x.objectName() in _LAYER_DOCKS
        ]
        self.bar, self.name_tags = DisplayBar(self._canvas), NameTags(self._canvas)
        self._cover = Cover(self.name_tags)
        middle: Any = window.centralWidget()
        middle.layout().setMenuBar(self.bar)  # Qt's way to put a widget above a layout.
        if surface := middle.findChild(QOpenGLWidget):
            self._cover.lay_over(surface)
            self.name_tags.lower()  # Beneath napari's notifications.
        self.bar.layers.clicked.connect(self._choose)
        self._canvas.foreign_changed.connect(self._follow_foreign_layers)
        workspace.opened.connect(self._follow_preference)
        window.installEventFilter(self)
        self._rearrange = QTimer(self)
        self._rearrange.setSingleShot(True)
        self._rearrange.timeout.connect(self._arrange)
        self._rearrange.start()

    def share_width(self) -> None:
        """Make the plugin's dock as wide as its tables need, if the window has the room."""
        narrowest, widest = _DOCK_WIDTHS
        width = min(max(round(_DOCK_SHARE * self._window.width()), narrowest), widest)
        self._window.resizeDocks([self._dock], [width], Qt.Orientation.Horizontal)

    def restore(self) -> None:
        """Leave the window as napari made it."""
        self._rearrange.stop()
        self._window.removeEventFilter(self)
        self._cover.lift()
        self._show_layer_docks(True)
        self.bar.setParent(None)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Make ready for the window to close."""
        if event.type() != QEvent.Type.Close:
            return False
        is_busy = any(job.title for job in self._jobs.running)
        if not is_busy and all(map(self._canvas.owns, self._canvas.viewer.layers)):
            self._shut_down()  # All is saved, and without our layers napari asks no question.
        else:
            # napari saves its layout, and must not open next time without its docks.
            self._show_layer_docks(True)
            self._rearrange.start()  # In case the user thinks better of closing.
        return False

    def _arrange(self) -> None:
        self._follow_preference()
        self.share_width()

    def _follow_preference(self) -> None:
        self._show_layer_docks(read_preferences().layer_docks or self._canvas.shows_foreign_layers)

    def _choose(self, shown: bool) -> None:
        self._show_layer_docks(shown)
        remember(layer_docks=shown)

    def _follow_foreign_layers(self) -> None:
        if self._canvas.shows_foreign_layers:
            self._show_layer_docks(True)

    def _show_layer_docks(self, shown: bool) -> None:
        self.bar.layers.setChecked(shown)
        for dock in self._layer_docks:
            dock.setVisible(shown)
