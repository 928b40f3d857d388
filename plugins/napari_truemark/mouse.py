"""Telling clicks from drags, and handing them to the panel in front."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from aam.arrays import Floats
from aam.errors import TruemarkError
from annotate.text.wording import listed
from napari_truemark.panel import Panel
from napari_truemark.workspace import Workspace

_CLICK_PIXELS = 5


class Mouse:
    """Sends the left button on the canvas to the panel that `front` gives."""

    def __init__(self, workspace: Workspace, front: Callable[[], Panel | None]) -> None:
        self._workspace, self._front = workspace, front
        self._viewer = workspace.canvas.viewer
        self._press: _Press | None = None
        workspace.key_pressed.connect(self._let_go)
        self._viewer.mouse_drag_callbacks.append(self._pressed)
        # A double click would zoom, just as the rater aims for the next landmark.
        self._double_clicks = list(self._viewer.mouse_double_click_callbacks)
        self._viewer.mouse_double_click_callbacks.clear()

    def close(self) -> None:
        """Give the mouse back to napari."""
        self._viewer.mouse_drag_callbacks.remove(self._pressed)
        self._viewer.mouse_double_click_callbacks.extend(self._double_clicks)

    def _pressed(self, viewer: Any, event: Any) -> Iterator[None]:
        workspace, panel = self._workspace, self._front()
        start = workspace.canvas.position(event.position)
        modifiers = {modifier.name for modifier in event.modifiers}
        if panel is None or start is None or event.button != 1 or modifiers - {"Shift"}:
            return
        press = self._press = _Press(panel, start, "Shift" in modifiers)
        camera, origin, moved = self._viewer.scene.camera, tuple(event.pos), False
        pans, camera.mouse_pan = camera.mouse_pan, camera.mouse_pan and press.drag is None
        try:
            while event.type != "mouse_release":
                yield
                moved = moved or math.dist(event.pos, origin) > _CLICK_PIXELS
                now = workspace.canvas.position(event.position)
                if moved and now is not None and self._press is press:
                    press.move(now)
        finally:
            camera.mouse_pan = pans
        self._let_go()

    def _let_go(self) -> None:
        press, self._press = self._press, None
        if press is not None and press.panel.in_front:
            self._workspace.attempt(press.finish)


class _Press:
    """The left button while it is down: a click until the mouse moves, and then a drag."""

    def __init__(self, panel: Panel, start: Floats, shift: bool) -> None:
        canvas = panel.canvas
        self.panel, self._start, self._shift, self._picture = panel, start, shift, canvas.picture
        self._covers = canvas.foreign_pictures() if canvas.has_image else []
        self.drag = None if self._covers else panel.grab(start)
        self._offset: Floats | None = None

    def move(self, xy: Floats) -> None:
        self._offset = xy - self._start
        if self.drag is not None:
            self.panel.workspace.attempt(partial(self.drag, self._offset, False))

    def finish(self) -> None:
        if self._offset is not None:
            if self.drag is not None:
                self.drag(self._offset, True)
        elif self._covers:
            names = listed([layer.name for layer in self._covers])
            raise TruemarkError(
                f"No click is taken while {names} lies over the image. Hide that layer."
            )
        elif self.panel.canvas.picture is self._picture:
            self.panel.workspace.notify()
            self.panel.click(self._start, self._shift)
