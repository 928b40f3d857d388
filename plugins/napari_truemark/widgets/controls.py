"""The small widgets that panels are made of. Users' text in them is always plain text."""

from collections.abc import Callable, Sequence
from html import escape
from pathlib import Path
from typing import Any

from magicgui.widgets import Container, Label, Widget
from qtpy.QtCore import QSize, Qt
from qtpy.QtGui import QIcon, QPixmap
from qtpy.QtWidgets import (
    QComboBox,
    QFileDialog,
    QInputDialog,
    QLabel,
    QMessageBox,
    QSizePolicy,
    QWidget,
)
from superqt import QCollapsible

FOLDED, UNFOLDED = "▸", "▾"


def as_tooltip(text: str) -> str:
    """Plain text as a tooltip that wraps."""
    return f'<p style="white-space: pre-wrap">{escape(text)}</p>' if text else ""


def text(value: str = "", bold: bool = False) -> Label:
    """A wrapping label. Set its `.value`."""
    label = Label(value=value)
    label.native.setTextFormat(Qt.TextFormat.PlainText)
    label.native.setWordWrap(True)
    label.native.setIndent(0)
    policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    policy.setHeightForWidth(True)
    label.native.setSizePolicy(policy)
    if bold:
        label.native.setStyleSheet("font-weight: bold")
    return label


def column(*widgets: Widget | QWidget, labels: bool = False, layout: str = "vertical") -> Container:
    """A container of magicgui widgets and, if it has no labels, of Qt widgets too."""
    box: Container = Container(layout=layout, labels=labels)
    box.margins = (0, 0, 0, 0)
    for widget in widgets:
        if isinstance(widget, QWidget):
            holder: Container = Container(labels=False)
            holder.margins = (0, 0, 0, 0)
            holder.native.layout().addWidget(widget)
            widget = holder
        elif isinstance(widget.native, QComboBox):
            # Or one long image name would widen the whole panel.
            adjust = QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
            widget.native.setSizeAdjustPolicy(adjust)
            widget.native.setMinimumContentsLength(6)
        box.append(widget)
    return box


def stretch(box: Container, *shares: int) -> None:
    """Share a column's spare height among its widgets; one more share leaves a gap below them."""
    layout = box.native.layout()
    if len(shares) > len(box):
        layout.addStretch()
    for index, share in enumerate(shares):
        layout.setStretch(index, share)


def row(*widgets: Widget | QWidget) -> Container:
    """Widgets side by side."""
    return column(*widgets, layout="horizontal")


def form(*widgets: Widget) -> Container:
    """Widgets beside their labels."""
    box = column(*widgets, labels=True)
    for label in box.native.findChildren(QLabel):
        label.setIndent(0)
        # magicgui measured them before napari's larger font was applied.
        label.setMinimumWidth(round(1.12 * label.minimumWidth()))
    return box


class Section(QCollapsible):
    """A part of a panel that folds away. Its arrow is text, and so in the theme's colour."""

    def __init__(self, title: str, contents: Container) -> None:
        blank = QIcon(QPixmap(1, 1))  # superqt insists on an icon.
        super().__init__(expandedIcon=blank, collapsedIcon=blank)
        self.toggleButton().setIconSize(QSize(0, 0))
        self.contents = contents
        self.setDuration(0)
        self.toggleButton().setFocusPolicy(Qt.FocusPolicy.TabFocus)
        layouts: Any = self.layout(), self.content().layout()
        for layout in layouts:
            layout.setContentsMargins(0, 0, 0, 0)
        self.setText(title)
        self.toggled.connect(self._follow)

    def setText(self, title: str) -> None:
        """Change the title."""
        self._title = title
        super().setText(f"{UNFOLDED if self.isExpanded() else FOLDED}  {title}")

    def _follow(self, is_open: bool) -> None:
        self.setText(self._title)
        # Only now, as styling widgets that nobody sees is half the time that a tab takes.
        if is_open and self.contents.native.parent() is None:
            self.addWidget(self.contents.native)


def section(
    title: str, *widgets: Widget | QWidget, opened: Callable[[bool], Any] | None = None
) -> Section:
    """A part of a panel that starts folded away."""
    box = Section(title, column(*widgets))
    if opened is not None:
        box.toggled.connect(opened)
    return box


def outermost(widget: QWidget) -> QWidget:
    """The main window that a widget is docked in, even while its dock floats."""
    while (parent := widget.parentWidget()) is not None:
        widget = parent
    return widget


def ask_text(parent: QWidget, question: str, suggestions: Sequence[str] = ()) -> str | None:
    """A line that the user types, or picks from `suggestions`; None if they cancel."""
    label = f"<p>{escape(question)}</p>"
    if suggestions:
        answer, accepted = QInputDialog.getItem(parent, "Truemark", label, list(suggestions))
    else:
        answer, accepted = QInputDialog.getText(parent, "Truemark", label)
    return answer if accepted else None


def ask_choice(question: str, *answers: str) -> str | None:
    """The answer whose button the user presses; None if they cancel, which is the default."""
    box = QMessageBox(QMessageBox.Icon.Question, "Truemark", question)
    box.setTextFormat(Qt.TextFormat.PlainText)
    role = QMessageBox.ButtonRole.AcceptRole
    buttons = {box.addButton(answer.replace("&", "&&"), role): answer for answer in answers}
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.exec()
    return next((x for button, x in buttons.items() if button is box.clickedButton()), None)


def ask_folder(parent: QWidget, title: str) -> Path | None:
    """A folder that the user picks; None if they cancel."""
    chosen = QFileDialog.getExistingDirectory(parent, title)
    return Path(chosen) if chosen else None


def ask_file(parent: QWidget, title: str, kinds: str) -> Path | None:
    """A file that the user picks; None if they cancel. `kinds` is a Qt file filter."""
    chosen, _ = QFileDialog.getOpenFileName(parent, title, filter=kinds)
    return Path(chosen) if chosen else None


def ask_new_file(parent: QWidget, title: str, suggestion: Path, kinds: str) -> Path | None:
    """`Workspace.save` asks about replacing, since it knows of every file that is written."""
    unasked = QFileDialog.Option.DontConfirmOverwrite
    chosen, _ = QFileDialog.getSaveFileName(parent, title, str(suggestion), kinds, options=unasked)
    return Path(chosen) if chosen else None


def ask_to_replace(reason: str) -> bool:
    """Whether the user wants a file replaced, despite `reason`."""
    return ask_choice(reason, "Replace it") is not None
