"""Driving a real napari window with the mouse and key events that a user's hands would make."""

import time
from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
from napari.settings import get_settings
from qtpy.QtCore import QEvent, QPoint, QPointF, Qt
from qtpy.QtGui import QKeySequence, QMouseEvent
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication, QDialog

from napari_truemark.canvas.style import MarkStyle
from napari_truemark.launch import dock
from napari_truemark.warm_up.background import record_warm_cache

LEFT, NO_BUTTON = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton
PLAIN = Qt.KeyboardModifier.NoModifier


@contextmanager
def private_settings(folder):
    """Keep what napari and the plugin remember in a folder, and out of the user's own files.

    No process is started to compile the kernels, either.
    """
    settings = get_settings()
    with (
        patch("napari_truemark.preferences.user_config_path", lambda *_, **__: folder),
        patch.object(settings, "config_path", None),
        patch("napari_truemark.warm_up.background.user_cache_path", lambda _: folder),
    ):
        record_warm_cache()
        yield


class User:
    def __init__(self, viewer):
        self.viewer = viewer
        self.window = viewer.window._qt_window
        self.surface = viewer.window._qt_viewer.canvas.native
        self.open_plugin()

    def open_plugin(self):
        self.dock_widget = dock(self.viewer)
        self.workspace = self.dock_widget.workspace
        self.window.activateWindow()
        self.wait()

    def start_afresh(self):
        """As if the window had just been opened, at a tenth of the cost."""
        for dialog in self.window.findChildren(QDialog):
            if dialog.isVisible() and self.dock_widget.isAncestorOf(dialog.parent()):
                dialog.close()
        if self.dock_widget.parent() is None:
            self.open_plugin()
        canvas = self.workspace.canvas
        for layer in [x for x in self.viewer.layers if not canvas.owns(x)]:
            self.viewer.layers.remove(layer)
        self.workspace.close_study()
        canvas.restyle(MarkStyle())
        self.workspace.protocol = "fair"
        self.window.activateWindow()
        self.surface.setFocus()
        self.wait()

    def close_plugin(self):
        self.viewer.window.remove_dock_widget(self.dock_widget.parent())
        self.wait()

    def open(self, folder, panel="Label"):
        self.workspace.open(folder)
        self.wait()
        return self.go_to(panel)

    def go_to(self, name):
        panel = self.dock_widget.go_to(name)
        self.wait()
        return panel

    def sign_in(self, rater):
        panel = self.go_to("Label")
        panel.sign_in.rater.setCurrentText(rater)
        self.push(panel.sign_in.start)
        if self.workspace.session is None:
            self.push(panel.sign_in.confirm)
        return panel

    @property
    def message(self):
        return self.dock_widget.footer.message.value

    @property
    def marks(self):
        """The (x, y) of every mark on show, without the casings that come before them."""
        points = (
            self.viewer.layers["marks"].data if "marks" in self.viewer.layers else np.empty((0, 2))
        )
        return points[len(points) // 2 :, ::-1]

    @property
    def lines(self):
        """The (x, y) of both ends of every line on show, without their casings."""
        vectors = self.viewer.layers["lines"].data
        return vectors[len(vectors) * 2 // 3 :, :, ::-1].cumsum(1)

    @property
    def names(self):
        """What is written beside the marks."""
        return [tag.text for tag in self.dock_widget.napari_window.name_tags.tags()]

    @property
    def caption(self):
        """What the canvas's two corners say."""
        corners = self.workspace.canvas.caption_text, self.viewer.canvas.overlays.text.text
        return "\n".join(filter(None, corners))

    def wait(self, seconds=180, until=lambda: False):
        """Until the background work is done, or sooner if `until` says so."""
        deadline = time.monotonic() + seconds
        QApplication.processEvents()
        while self.workspace.jobs.running and not until():
            assert time.monotonic() < deadline
            QApplication.processEvents()
            time.sleep(0.005)
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def push(self, button):
        QTest.mouseClick(getattr(button, "native", button), LEFT)
        self.wait()

    def press(self, *keys):
        for key in keys:
            combination = QKeySequence(key)[0]
            target = QApplication.focusWidget() or self.surface
            QTest.keyClick(target, combination.key(), combination.keyboardModifiers())
            self.wait()

    def type_in(self, table, row, column, text):
        table.edit(table.model().index(row, column))
        editor = table.indexWidget(table.model().index(row, column))
        QTest.keyClicks(editor, text)
        QTest.keyClick(editor, Qt.Key.Key_Return)
        self.wait()

    def on_canvas(self, xy):
        """From vispy's own transform, which is what decides where a pixel is painted."""
        view = self.viewer.window._qt_viewer.canvas.view
        to_canvas = view.scene.node_transform(view.canvas.scene)
        return QPointF(*to_canvas.map(np.array(xy, float))[:2].round())

    def reachable(self, xy):
        """The nearest place in the image that a mouse, on whole screen pixels, can point at."""
        view = self.viewer.window._qt_viewer.canvas.view
        spot = self.on_canvas(xy)
        return view.scene.node_transform(view.canvas.scene).imap((spot.x(), spot.y()))[:2]

    def click(self, xy, button=LEFT, modifiers=PLAIN):
        place = self.on_canvas(xy)
        self._send(QEvent.Type.MouseButtonPress, place, button, button, modifiers)
        self._send(QEvent.Type.MouseButtonRelease, place, button, NO_BUTTON, modifiers)
        self.wait()

    def drag(self, start, end, modifiers=PLAIN):
        with self.holding(start, end, modifiers):
            pass

    @contextmanager
    def holding(self, start, end, modifiers=PLAIN):
        """Drag, and let go only when the block ends."""
        start, end = self.on_canvas(start), self.on_canvas(end)
        self._send(QEvent.Type.MouseButtonPress, start, LEFT, LEFT, modifiers)
        for place in ((start + end) / 2, end):
            self._send(QEvent.Type.MouseMove, place, NO_BUTTON, LEFT, modifiers)
            QTest.qWait(15)
        yield
        self._send(QEvent.Type.MouseButtonRelease, end, LEFT, NO_BUTTON, modifiers)
        self.wait()

    def click_tile(self, grid, place, modifiers="No", drag=(0, 0)):
        held = getattr(Qt.KeyboardModifier, f"{modifiers}Modifier")
        start = grid.rectangle(place).center()
        end = start + QPoint(*map(int, drag))
        QTest.mousePress(grid.viewport(), LEFT, held, start)
        QTest.mouseMove(grid.viewport(), end)
        QTest.mouseRelease(grid.viewport(), LEFT, held, end)
        self.wait()

    def picture_of(self, grid, place):
        """A tile as it is painted, in blue, green, red and alpha."""
        image = grid.viewport().grab(grid.rectangle(place)).toImage()
        bits = image.constBits()
        if hasattr(bits, "setsize"):  # PyQt gives a bare pointer.
            bits.setsize(image.sizeInBytes())
        return np.frombuffer(bits, np.uint8).reshape(image.height(), image.width(), 4).copy()

    def screenshot(self, path):
        QTest.qWait(300)
        QApplication.primaryScreen().grabWindow(0).save(str(path))

    def _send(self, kind, place, button, held, modifiers):
        event = QMouseEvent(kind, place, self.surface.mapToGlobal(place), button, held, modifiers)
        QApplication.sendEvent(self.surface, event)
