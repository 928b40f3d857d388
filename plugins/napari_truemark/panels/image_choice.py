"""Choosing one of the study's images, the same way in every panel."""

from collections.abc import Callable, Sequence

from qtpy.QtCore import QStringListModel
from qtpy.QtWidgets import QComboBox, QListView

from napari_truemark.panel import Panel
from napari_truemark.widgets.controls import row


class ImageChoice:
    """A box of image names between two arrows. It calls `chosen` when the user picks one."""

    def __init__(self, panel: Panel, chosen: Callable[[], object]) -> None:
        self._workspace = panel.workspace
        self._names: list[str] = []
        # A model and a plain list, as filling a magicgui box with thousands of names takes seconds.
        self.box, self._model, view = QComboBox(), QStringListModel(), QListView()
        view.setUniformItemSizes(True)
        self.box.setView(view)
        self.box.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.box.setModel(self._model)
        panel.on(self.box.currentIndexChanged, chosen)
        self.box.currentIndexChanged.connect(lambda _: self._workspace.attempt(self._read_ahead))
        back = panel.button("◀", lambda: self._step(-1), "Previous image")
        on = panel.button("▶", lambda: self._step(1), "Next image")
        back.max_width = on.max_width = 32
        self.widget = row(back, self.box, on)

    @property
    def name(self) -> str | None:
        """The chosen image; None if none is offered."""
        return self.box.currentText() or None

    def offer(self, names: Sequence[str]) -> None:
        """Keep to the image that was last looked at, if it is among these."""
        wanted, self._names = self._workspace.image, list(names)
        self.box.blockSignals(True)
        self._model.setStringList(self._names)
        self.box.setCurrentIndex(self._names.index(wanted) if wanted in self._names else 0)
        self.box.blockSignals(False)
        self._read_ahead()

    def _step(self, direction: int) -> None:
        if self._names:
            self.box.setCurrentIndex((self.box.currentIndex() + direction) % len(self._names))

    def _read_ahead(self) -> None:
        at = self.box.currentIndex()
        self._workspace.pictures.expect(self._names[at + 1 : at + 2])
