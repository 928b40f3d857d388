"""Notes as a short list: a line for each, which a click unfolds."""

from collections.abc import Iterable

from qtpy.QtCore import QEvent, QObject, QSize, Qt
from qtpy.QtGui import QMouseEvent, QResizeEvent
from qtpy.QtWidgets import QFrame, QLabel, QScrollArea, QSizePolicy, QVBoxLayout, QWidget

from aam.errors import Caveat, TruemarkError, worded
from annotate.colours import VERMILION
from napari_truemark.widgets.controls import FOLDED, UNFOLDED, as_tooltip
from napari_truemark.widgets.remedies import in_the_window

_MOST_LINES = 7
_MOST_NOTES = 100
_ALERT = f"NoteList {{ border: 2px solid {VERMILION} }}"


class NoteList(QScrollArea):
    """It is as high as its notes, up to a few lines, and takes no room while it has none.

    The first `unfolded` notes are whole from the start, and so is a note that is alone.
    """

    def __init__(self, unfolded: int = 0) -> None:
        super().__init__()
        self.notes: list[str] = []
        self._unfolded = unfolded
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.hide()

    @property
    def value(self) -> str:
        """All the notes, whole, a line each."""
        return "\n".join(self.notes)

    def show_notes(self, notes: Iterable[object], alert: bool = False) -> None:
        """Show text, caveats or errors in place of the last; with `alert`, in a red frame."""
        if bool(self.styleSheet()) != alert:
            self.setStyleSheet(_ALERT if alert else "")
        texts = note_lines(notes)
        if texts == self.notes:
            return
        self.notes, rows = texts, QWidget()
        layout = QVBoxLayout(rows)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.setAlignment(Qt.AlignmentFlag.AlignTop)
        if len(texts) > _MOST_NOTES:
            texts = [*texts[:_MOST_NOTES], f"And {len(texts) - _MOST_NOTES:,} more."]
        for number, text in enumerate(texts):
            is_alone = len(texts) == 1
            note = _Note(text, None if is_alone or number < self._unfolded else True)
            if alert and number == 0:
                note.setStyleSheet("font-weight: bold")
            layout.addWidget(note)
        self.setWidget(rows)
        self.setVisible(bool(texts))
        self.updateGeometry()

    def sizeHint(self) -> QSize:
        """The height that the notes need at the present width."""
        rows, most = self.widget(), _MOST_LINES * (self.fontMetrics().lineSpacing() + 4)
        if rows is None:
            return QSize(0, 0)
        needed = max(rows.heightForWidth(rows.width()), rows.minimumSizeHint().height())
        return QSize(0, min(needed + 2 * self.frameWidth(), most))

    def minimumSizeHint(self) -> QSize:
        """Less than a scroll area's usual."""
        return self.sizeHint()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Follow the height of the notes, which the scroll area is watching already."""
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize):
            self.updateGeometry()
        return super().eventFilter(watched, event)


def note_lines(notes: Iterable[object]) -> list[str]:
    """Text, caveats or errors as the window words them."""
    return [line for note in notes for line in _lines(note) if line]


def _lines(note: object) -> list[str]:
    """Of a message that lists its cases, the remedies go with the first line, where they show."""
    if not isinstance(note, Caveat | TruemarkError):
        return [str(note)]
    first, *cases = note.text.split("\n")
    return [worded(TruemarkError(first, *note.remedies), in_the_window), *map(str.strip, cases)]


class _Note(QLabel):
    """`folded` is None for one that is always whole."""

    def __init__(self, text: str, folded: bool | None) -> None:
        super().__init__()
        self._text, self._folded = text, folded
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setIndent(0)
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setSizePolicy(policy)
        if folded is None:
            self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        else:
            self.setToolTip(as_tooltip(text))
        self._write()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._folded is not None:
            self._folded = not self._folded
            self._write()
        super().mousePressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._write()

    def _write(self) -> None:
        self.setWordWrap(not self._folded)
        if self._folded is None:
            self.setText(self._text)
        elif self._folded:
            line = f"{FOLDED} {' '.join(self._text.split())}"
            elide = Qt.TextElideMode.ElideRight
            self.setText(self.fontMetrics().elidedText(line, elide, self.width() - 10))
        else:
            self.setText(f"{UNFOLDED} {self._text}")
