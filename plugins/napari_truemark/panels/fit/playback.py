"""Play, pause and step through the moments of a fit."""

from collections.abc import Callable

import numpy as np
from qtpy.QtCore import Qt, QTimer
from qtpy.QtWidgets import QSlider

from aam.arrays import Floats
from napari_truemark.panel import Panel
from napari_truemark.widgets.controls import row

_FRAME_MILLISECONDS = 120
_STEPS_SHOWN_SINGLY = 15
"""Most of a fit happens in its first steps. After these, each frame takes more of them."""


class Playback:
    """A slider over some moments, with its buttons. It calls `moved` at each new moment."""

    def __init__(self, panel: Panel, moved: Callable[[], object]) -> None:
        self._moments: Floats = np.zeros(1)
        self.playing = False
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(0, 0)
        self.slider.setToolTip("The moment of the fit. You can also drag on the plot.")
        self.slider.valueChanged.connect(lambda _: panel.workspace.attempt(moved))
        self.slider.sliderPressed.connect(self.pause)
        self.slider.actionTriggered.connect(self.pause)
        # Started anew after each frame is drawn, so that slow drawing never piles up.
        self._timer = QTimer()
        self._timer.setSingleShot(True)
        self._timer.setInterval(_FRAME_MILLISECONDS)
        self._timer.timeout.connect(self._advance)
        self.play = panel.button("Play", self._play_or_pause, "Watch the fitters work")
        self.play.min_width = 60
        self.rewind = panel.button("|◀", lambda: self.go_to(0), "To the start, which you can drag")
        self.back = panel.button("◀", lambda: self.go_to(self.position - 1), "One step back")
        self.forward = panel.button("▶", lambda: self.go_to(self.position + 1), "One step on")
        self.finish = panel.button("▶|", lambda: self.go_to(self.last), "To the result")
        for button in (self.rewind, self.back, self.forward, self.finish):
            button.max_width = 32
        self.widget = row(self.play, self.rewind, self.back, self.forward, self.finish, self.slider)

    @property
    def position(self) -> int:
        """The number of the moment on show."""
        return self.slider.value()

    @property
    def last(self) -> int:
        """The number of the last moment."""
        return self.slider.maximum()

    @property
    def moment(self) -> float:
        """The iteration or the time on show."""
        return float(self._moments[self.position])

    def offer(self, moments: Floats, at_end: bool) -> None:
        """Other moments, in rising order, without calling `moved`."""
        self.pause()
        self._moments = moments
        self.slider.blockSignals(True)
        self.slider.setRange(0, len(moments) - 1)
        self.slider.setValue(self.last if at_end else 0)
        self.slider.blockSignals(False)

    def go_to(self, position: int) -> None:
        """Pause at the moment of this number."""
        self.pause()
        self.slider.setValue(position)

    def go_near(self, moment: float) -> None:
        """Pause at the nearest moment that there is."""
        self.go_to(int(np.abs(self._moments - moment).argmin()))

    def pause(self, *_: object) -> None:
        """Stop playing."""
        self._timer.stop()
        self.playing, self.play.text = False, "Play"

    def _play_or_pause(self) -> None:
        if self.playing or not self.last:
            self.pause()
            return
        if self.position == self.last:
            self.slider.setValue(0)
        self.playing, self.play.text = True, "Pause"
        self._timer.start()

    def _advance(self) -> None:
        self.slider.setValue(self.position + 1 + self.position // _STEPS_SHOWN_SINGLY)
        if self.position == self.last:
            self.pause()
        else:
            self._timer.start()
