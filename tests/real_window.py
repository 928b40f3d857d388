"""Driving a real napari window with the mouse and key events that a user's hands would make."""

import time

import numpy as np
from qtpy.QtCore import QEvent, QPoint, QPointF, Qt
from qtpy.QtGui import QKeySequence, QMouseEvent
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication

from napari_truemark.launch import dock

LEFT, NO_BUTTON = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton
PLAIN = Qt.KeyboardModifier.NoModifier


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
        return self.dock_widget.message.value

    @property
    def marks(self):
        """The (x, y) of every mark on show."""
        return self.viewer.layers["marks"].data[:, ::-1] if "marks" in self.viewer.layers else []

    def wait(self, seconds=180):
        """Until the background work is done."""
        deadline = time.monotonic() + seconds
        QApplication.processEvents()
        while self.workspace.jobs.running:
            assert time.monotonic() < deadline
            QApplication.processEvents()
            time.sleep(0.005)
        QApplication.processEvents()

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
        return view.scene.node_transform(view.canvas.scene).imap(self.on_canvas(xy).toTuple())[:2]

    def click(self, xy, button=LEFT, modifiers=PLAIN):
        place = self.on_canvas(xy)
        self._send(QEvent.Type.MouseButtonPress, place, button, button, modifiers)
        self._send(QEvent.Type.MouseButtonRelease, place, button, NO_BUTTON, modifiers)
        self.wait()

    def drag(self, start, end, modifiers=PLAIN):
        start, end = self.on_canvas(start), self.on_canvas(end)
        self._send(QEvent.Type.MouseButtonPress, start, LEFT, LEFT, modifiers)
        for place in ((start + end) / 2, end):
            self._send(QEvent.Type.MouseMove, place, NO_BUTTON, LEFT, modifiers)
            QTest.qWait(15)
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
        return np.array(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4)

    def screenshot(self, path):
        QTest.qWait(300)
        QApplication.primaryScreen().grabWindow(0).save(str(path))

    def _send(self, kind, place, button, held, modifiers):
        event = QMouseEvent(kind, place, self.surface.mapToGlobal(place), button, held, modifiers)
        QApplication.sendEvent(self.surface, event)
