"""Telling clicks from drags, and handing them to the panel in front."""

import math
from collections.abc import Callable, Iterator
from typing import Any

from annotate.text.wording import listed
from napari_truemark.panel import Panel
from napari_truemark.workspace import Workspace

_CLICK_PIXELS = 5


class Mouse:
    """Sends the left button on the canvas to the panel that `front` gives."""

    def __init__(self, workspace: Workspace, front: Callable[[], Panel | None]) -> None:
        self._workspace, self._front = workspace, front
        self._viewer = workspace.canvas.viewer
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
        covers = workspace.canvas.foreign_pictures() if workspace.canvas.has_image else []
        drag, origin, moved = None if covers else panel.grab(start), tuple(event.pos), False
        camera, picture = self._viewer.scene.camera, workspace.canvas.picture
        pans, camera.mouse_pan = camera.mouse_pan, camera.mouse_pan and drag is None
        try:
            while event.type != "mouse_release":
                yield
                moved = moved or math.dist(event.pos, origin) > _CLICK_PIXELS
                now = workspace.canvas.position(event.position)
                if moved and drag is not None and now is not None:
                    released = event.type == "mouse_release"
                    workspace.attempt(lambda: drag(now - start, released))  # noqa: B023
        finally:
            camera.mouse_pan = pans
        if moved or workspace.canvas.picture is not picture:  # A key may have brought the next.
            return
        if covers:
            names = listed([layer.name for layer in covers])
            advice = f"No click is taken while {names} lies over the image. Hide that layer."
            workspace.notify(advice, error=True)
        else:
            workspace.notify()
            workspace.attempt(lambda: panel.click(start, "Shift" in modifiers))
