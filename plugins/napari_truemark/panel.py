"""What every tab is: some widgets, and the canvas and the mouse while it is in front."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np
from magicgui.widgets import Container, PushButton
from qtpy.QtCore import Qt

from aam.arrays import Floats
from aam.progress import Progress
from annotate.colours import BLUE
from annotate.truth import GroundTruth
from napari_truemark.jobs import Job
from napari_truemark.workspace import Workspace

Result = TypeVar("Result")
PICK_PIXELS = 9
_PRIMARY = (
    f"QPushButton:enabled {{ background: {BLUE}; color: white }}"
    "QPushButton:hover:enabled { background: #1A8CCC }"
)

Drag = Callable[[Floats, bool], None]
"""Called with how far the mouse has moved in the image, and whether it has been let go."""


class Prerequisite(NamedTuple):
    """What to do before a panel has anything to show, and in which panel."""

    advice: str
    panel: str


class Panel:
    """The base of every tab. A subclass sets `widget`, and overrides what it has a use for."""

    widget: Container
    fills_its_tab = False
    """Whether the widget takes up spare height itself."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.canvas = workspace.canvas
        self.in_front = False
        self._awaited: Job | None = None

    def prerequisite(self) -> Prerequisite | None:
        """What must be done before this panel is of use, if anything."""
        if not self.workspace.has_study:
            return Prerequisite("Open a study first, or make one from a folder of images.", "Study")
        return None

    def enter(self) -> None:
        """Come to the front, or follow a change in the study."""

    def leave(self) -> None:
        """Give up the canvas, and stop work that only this panel waits for."""
        self.stop_waiting()

    def click(self, xy: Floats, shift: bool) -> None:
        """A left click at this place in the image."""

    def grab(self, xy: Floats) -> Drag | None:
        """What a drag from this place does; None leaves it to pan the view."""
        return None

    def labels_prerequisite(self) -> Prerequisite | None:
        """The `prerequisite` of a panel that shows labellings."""
        if self.workspace.has_study and not self.workspace.study.has_labellings():
            return Prerequisite(
                "Nothing is labelled yet. Label some images, or import labels.", "Label"
            )
        return Panel.prerequisite(self)

    def wait_for(
        self, title: str, work: Callable[[Progress], Result], show: Callable[[Result], object]
    ) -> None:
        """Do `work` in the background and `show` its result, unless that is out of date by then.

        It is, once the panel has been left or waits for something else.
        """
        self.stop_waiting()
        self._awaited = self.workspace.run(title, work, show)

    def with_truth(self, show: Callable[[GroundTruth], object]) -> None:
        """Call `show` with the current ground truth, waiting for it as `wait_for` does."""
        self.stop_waiting()
        if job := self.workspace.with_truth(show):
            self._awaited = job

    def stop_waiting(self) -> None:
        """Cancel the work of `wait_for` or `with_truth`."""
        if self._awaited is not None:
            self._awaited.cancel()

    def button(
        self, label: str, action: Callable[[], object], tooltip: str = "", primary: bool = False
    ) -> PushButton:
        """A button that leaves the keyboard where it is, and whose errors reach the user.

        A `primary` one stands out, as the thing to do next.
        """
        button = PushButton(text=label, tooltip=tooltip)
        button.native.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        if primary:
            button.native.setStyleSheet(_PRIMARY)
        self.on(button.clicked, action)
        return button

    def on(self, signal: Any, action: Callable[[], object]) -> None:
        """Connect a magicgui or Qt signal, so that the action's errors reach the user."""

        def run(*_: object) -> None:
            self.workspace.notify()
            self.workspace.attempt(action)

        signal.connect(run)

    def nearest(self, points: Floats, xy: Floats) -> int | None:
        """Which of (V, 2) points is under the mouse."""
        distances = np.nan_to_num(np.linalg.norm(points - xy, axis=-1), nan=np.inf)
        reach = PICK_PIXELS * max(self.canvas.style.size, 1)
        close = len(points) and distances.min() * self.canvas.zoom <= reach
        return int(distances.argmin()) if close else None
