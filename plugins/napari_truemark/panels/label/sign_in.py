"""Asking who is labelling."""

from collections.abc import Callable

from magicgui.widgets import CheckBox
from qtpy.QtWidgets import QComboBox, QCompleter, QLineEdit

from annotate.labels import name_key, tidy_name
from annotate.study.sightings import unclaimed_looks
from annotate.text.wording import counted, listed
from napari_truemark.panel import Panel
from napari_truemark.widgets.controls import column, row, stretch, text

_HOW = """
1. This panel names a landmark. Click where it is on the image.
2. Scroll to zoom, and drag the image to move it.
3. Drag a point to correct it. Ctrl+Z undoes.
4. Press Enter when the image is done, and the next one comes.

You can close the window at any time, and carry on later."""


class SignIn:
    """Calls `begin(rater, was_watching)`. A new name, which may be a typing slip, is confirmed."""

    def __init__(self, panel: Panel, begin: Callable[[str, bool], object]) -> None:
        self._workspace, self._begin = panel.workspace, begin
        self._people: list[str] = []
        self.rater, name = QComboBox(), QLineEdit()
        name.setPlaceholderText("Your name")
        self.rater.setLineEdit(name)
        self.rater.setCompleter(QCompleter([]))  # Or typing Ann would sign in as Anna.
        self.rater.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.start = panel.button("Start", self._start, primary=True)
        self.question, self._looks_advice = text(bold=True), text()
        self.confirm = panel.button("Yes, start under this name", self._sign_in)
        self.not_me = CheckBox(text="That was not me")
        self._confirming = column(self.question, self.confirm)
        self._looks = column(self._looks_advice, self.not_me)
        panel.on(name.returnPressed, self._start)
        panel.on(name.textChanged, self._confirming.hide)
        self.widget = column(
            text(
                "Who is labelling? You will see nobody's marks, and every click is saved at once."
            ),
            row(self.rater, self.start),
            self._confirming,
            self._looks,
            text(_HOW),
        )
        self.start.max_width = 110
        stretch(self.widget, 0, 0, 0, 0, 0, 1)

    def refresh(self) -> None:
        """Offer the study's raters, and tell of marks that were shown with nobody signed in."""
        self._people = self._workspace.study.people()
        self.rater.clear()
        self.rater.addItems(self._people)
        self.rater.setCurrentText("")
        looks = len(unclaimed_looks(self._workspace.study))
        self._looks_advice.value = (
            f"Marks on {counted(looks, 'image')} were shown here while nobody was signed in. "
            "Whoever saw them cannot label those images blind."
        )
        self._looks.visible, self._confirming.visible = looks > 0, False
        self.not_me.value = False

    def suggest(self, rater: str) -> None:
        """Fill in a name, and start if there is nothing to ask."""
        self.rater.setCurrentText(rater)
        if not unclaimed_looks(self._workspace.study, rater):
            self._start()

    def _start(self) -> None:
        name = tidy_name(self.rater.currentText())
        if not name or name_key(name) in map(name_key, self._people):
            self._sign_in()
            return
        others = f" Its raters so far: {listed(self._people)}." if self._people else ""
        self.question.value = f"“{name}” is new to this study.{others} Is the name right?"
        self._confirming.visible = True
        self.confirm.native.setFocus()

    def _sign_in(self) -> None:
        self._begin(self.rater.currentText(), not self.not_me.value)
        self.rater.clearFocus()
