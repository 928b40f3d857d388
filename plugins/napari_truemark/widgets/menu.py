"""A drop-down list whose entries change."""

from collections.abc import Sequence
from typing import Any

from magicgui.widgets import ComboBox

from napari_truemark.widgets.controls import as_tooltip


class Menu(ComboBox):
    """Its entries keep the order in which they are offered; magicgui's own puts new ones last."""

    def __init__(self, about: str, label: str = "") -> None:
        offered: list[tuple[str, Any]] = []
        super().__init__(choices=lambda _: offered, label=label, tooltip=as_tooltip(about))
        self._offered = offered

    def offer(self, entries: Sequence[tuple[str, Any]]) -> None:
        """List (title, value) pairs without a signal, and keep the value if it is among them."""
        if list(entries) == self._offered:
            return
        before, self._offered[:] = self.value, entries
        with self.changed.blocked():
            self.choices = ()
            self.reset_choices()
            if before in self.choices:
                self.value = before
