"""What the window shows until a study is open."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QFrame, QGridLayout, QHBoxLayout, QScrollArea, QVBoxLayout, QWidget
from superqt import QElidingLabel

from annotate.study.header import is_study
from napari_truemark.panel import Panel
from napari_truemark.panels.study.opening import ask_for_a_study, try_the_sample
from napari_truemark.preferences import read_preferences
from napari_truemark.widgets.controls import text
from napari_truemark.widgets.cover import Cover
from napari_truemark.workspace import Workspace

_WIDTH = 560
_WELCOME = (
    "Place landmarks on images, see how well people agree, and let a model do the rest. "
    "A study is a folder that holds every labelling of a set of images."
)


class StartPage(QScrollArea):
    """It lies over the empty canvas. `label(folder)` opens a study for labelling alone."""

    def __init__(self, workspace: Workspace, label: Callable[[Path], object]) -> None:
        super().__init__()
        self._workspace, self._label, self._button = workspace, label, Panel(workspace).button
        self._cover = Cover(self)
        self.recent: dict[Path, tuple[QWidget, QWidget]] = {}
        """By folder, the buttons that open each study, and that open it for labelling."""
        title, self._heading = text("Truemark"), text("Recent studies", bold=True)
        title.native.setStyleSheet("font-size: 24pt; font-weight: bold")
        self.open = self._button(
            "Open a study…", lambda: ask_for_a_study(workspace, self), primary=True
        )
        self.sample = self._button(
            "Try the sample…",
            lambda: try_the_sample(workspace, self),
            "A study of simulated insect wings, copied to a folder that you choose",
        )
        buttons = QHBoxLayout()
        for button in (self.open, self.sample):
            button.min_height = 36
            buttons.addWidget(button.native)
        self._rows = QWidget()
        page, outer = QWidget(), QWidget()
        page.setMaximumWidth(_WIDTH)
        self._layout = layout = QVBoxLayout(page)
        layout.setSpacing(10)
        layout.addStretch(1)
        layout.addWidget(title.native)
        layout.addWidget(text(_WELCOME).native)
        layout.addLayout(buttons)
        layout.addWidget(text("To begin with your own images, fill in “New study”.").native)
        layout.addSpacing(14)
        layout.addWidget(self._heading.native)
        layout.addWidget(self._rows)
        layout.addStretch(2)
        QHBoxLayout(outer).addWidget(page)
        self.setWidget(outer)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self._list([])

    def show_beside(self, docked: QWidget) -> None:
        """Cover the canvas of the window that a widget is docked in."""
        if self.parent() is None:
            self._cover.lay_over_canvas(docked)
            # In the background, as a folder on a drive that has gone may be slow to answer.
            self._workspace.run("", lambda _: _recent_studies(), self._list)

    def put_away(self) -> None:
        """Uncover the canvas."""
        self._cover.lift()

    def _list(self, folders: list[Path]) -> None:
        rows, self.recent = QWidget(), {}
        grid = QGridLayout(rows)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setColumnStretch(0, 1)
        for number, folder in enumerate(folders):
            place = QVBoxLayout()
            place.setSpacing(0)
            place.addWidget(text(folder.name, bold=True).native)
            place.addWidget(_path_label(folder.parent))
            grid.addLayout(place, number, 0)
            buttons = (
                self._button("Open", partial(self._workspace.open, folder), "With all its tabs"),
                self._button("Label", partial(self._label, folder), "Only to place landmarks"),
            )
            for column, button in enumerate(buttons, 1):
                button.min_width = 70
                grid.addWidget(button.native, number, column, Qt.AlignmentFlag.AlignVCenter)
            self.recent[folder] = buttons[0].native, buttons[1].native
        self._layout.replaceWidget(self._rows, rows)
        self._rows.hide()
        self._rows.deleteLater()
        self._rows, self._heading.visible = rows, bool(folders)


def _recent_studies() -> list[Path]:
    return [folder for folder in read_preferences().recent if is_study(folder)]


def _path_label(path: Path) -> QElidingLabel:
    label = QElidingLabel(str(path))
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setElideMode(Qt.TextElideMode.ElideMiddle)
    return label
