"""The Label panel: who is labelling, what to click next, and how far they are."""

from collections.abc import Callable
from functools import partial

from magicgui.widgets import CheckBox, PushButton
from qtpy.QtCore import QObject, Qt
from qtpy.QtGui import QKeySequence, QShortcut
from qtpy.QtWidgets import (
    QComboBox,
    QCompleter,
    QDialog,
    QLineEdit,
    QListWidget,
    QProgressBar,
    QSizePolicy,
    QVBoxLayout,
)

from aam.arrays import Floats
from annotate.images.pixels import load_image
from annotate.labelling.session import Session
from annotate.labels import ASSISTED, State
from napari_truemark.panel import Drag, Panel, Prerequisite
from napari_truemark.panels.label.assistance import Assistance
from napari_truemark.panels.label.point_editor import PointEditor
from napari_truemark.panels.label.reference_picture import ReferencePicture
from napari_truemark.shortcuts import SHORTCUTS, help_rows
from napari_truemark.widgets.controls import column, row, stretch, text
from napari_truemark.widgets.table_view import TableView
from napari_truemark.workspace import Workspace

_SIGNS = {State.UNPLACED: "·", State.PLACED: "○", State.OCCLUDED: "◇", State.ABSENT: "✕"}
_WITHOUT_AN_IMAGE = ("undo", "redo", "step_image")


class LabelPanel(Panel):
    """The Label tab."""

    fills_its_tab = True

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.editor: PointEditor | None = None
        self.assistance = Assistance(self, self.redraw)
        self._shortcuts: list[QShortcut] = []
        self._picture_shown: object = None

        self.rater = QComboBox()
        name = QLineEdit()
        name.setPlaceholderText("Your name")
        self.rater.setLineEdit(name)
        self.rater.setCompleter(QCompleter([]))  # Or typing Ann would sign in as Anna.
        self.on(name.returnPressed, self._start_as_typed)
        self.start = self.button("Start", self._start_as_typed)
        advice = "Who is labelling? You will see nobody's marks, and every click is saved at once."
        self._sign_in = column(text(advice), row(self.rater, self.start))

        self._who, self._progress = text(bold=True), QProgressBar()
        self._progress.setTextVisible(False)
        self._progress.setFixedHeight(6)
        self.change_rater = self.button("Change rater", self._sign_out)
        self.change_rater.max_width = 110
        self.name, self.hint, self.question = text(bold=True), text(), text(bold=True)
        self.name.native.setStyleSheet("font-weight: bold; font-size: 13pt")
        self._picture, self.landmarks = ReferencePicture(), QListWidget()
        self.landmarks.setMinimumHeight(50)
        self.landmarks.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.landmarks.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.landmarks.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.landmarks.setStyleSheet("QListWidget::item { padding: 0; margin: 0 }")
        self.on(self.landmarks.clicked, lambda: self.act("select", self.landmarks.currentRow()))
        self._picture_box = column(self._picture)
        self._any_shape = CheckBox(text="Stop asking about the shape")
        self._asking = column(
            self.question,
            row(self._action("Finish anyway", "finish"), self._action("Go back", "dismiss")),
            self._any_shape,
        )
        self._working = column(
            self.name,
            self.hint,
            self._picture_box,
            self.landmarks,
            self._asking,
            row(
                self._action("Occluded", "toggle_occluded"),
                self._action("Absent", "mark_absent"),
                self._action("Zoom", "toggle_zoom"),
                self._action("Finish", "finish"),
            ),
        )
        self._all_done = column(
            text("Nothing is left in your queue.", bold=True),
            self.button("See the ground truth", lambda: workspace.panel_wanted.emit("Truth")),
        )
        self._signed_in = column(
            row(self._who, self.change_rater),
            self._progress,
            self._working,
            self._all_done,
            row(
                self._action("◀", "step_image", -1),
                self._action("▶", "step_image", 1),
                self._action("Undo", "undo"),
                self._action("Redo", "redo"),
                self.button("Keys", self._show_keys),
            ),
            self.assistance.widget,
        )
        self.widget = column(self._sign_in, self._signed_in)
        stretch(self._sign_in, 0, 0, 1)
        stretch(self._all_done, 0, 0, 1)
        stretch(self._working, 0, 0, 1, 1)
        stretch(self._signed_in, 0, 0, 1, 1)

    def prerequisite(self) -> Prerequisite | None:
        """Images, and landmarks to place on them."""
        if missing := super().prerequisite():
            return missing
        study = self.workspace.study
        if not any(entry.present for entry in study.images.values()):
            return Prerequisite("None of the study's images is here. Say where they are.", "Study")
        if not study.template.landmarks:
            return Prerequisite(
                "First say which landmarks to place, by clicking on one image.", "Template"
            )
        return None

    def enter(self) -> None:
        """Ask who is labelling, or carry on with the session."""
        study, session = self.workspace.study, self.workspace.session
        if session is None:
            self.rater.clear()
            self.rater.addItems(study.people())
            self.rater.setCurrentText("")
        elif self.editor is not None:
            session.requeue(self.assistance.doubt)
            self.editor.resume()
            self._bind_keys()
        picture = study.template.picture
        if picture is not None and picture != self._picture_shown:
            self._picture_shown = picture
            self.workspace.run("", lambda _: load_image(picture), self._picture.show_pixels)
        self.redraw()

    def leave(self) -> None:
        """Release the keys."""
        for shortcut in self._shortcuts:
            shortcut.setEnabled(False)
            shortcut.deleteLater()
        self._shortcuts.clear()

    def begin(self, rater: str) -> None:
        """Sign a rater in, and show their first image."""
        session = self.workspace.blindness.sign_in(rater)
        self.editor = PointEditor(self, session, self.assistance)
        self.assistance.begin(session)
        self.rater.clearFocus()
        self._bind_keys()
        self.redraw()

    def act(self, action: str, *arguments: object) -> None:
        """Call a method of the editor, and show what is then on the disk, even if it failed."""
        editor = self.editor
        if editor is not None and (editor.session.task or action in _WITHOUT_AN_IMAGE):
            editor.asks_about_shape = not self._any_shape.value
            try:
                getattr(editor, action)(*arguments)
            finally:
                self.redraw()

    def click(self, xy: Floats, shift: bool) -> None:
        """Place a point; with Shift, as occluded."""
        if self.canvas.has_image:
            self.act("click", xy, shift)

    def grab(self, xy: Floats) -> Drag | None:
        """Move a point."""
        editor = self.editor
        drag = editor.grab(xy) if editor and editor.session.task else None
        if editor is None or drag is None:
            return None

        def drag_and_show(offset: Floats, released: bool) -> None:
            try:
                drag(offset, released)
            finally:
                if released or not editor.session.task:
                    self.redraw()
                else:
                    editor.draw()

        return drag_and_show

    def redraw(self) -> None:
        """Bring the widgets and the canvas up to date with the session."""
        editor = self.editor
        self._sign_in.visible, self._signed_in.visible = editor is None, editor is not None
        if not self.in_front:
            return
        if editor is None or editor.session.task is None:
            self.canvas.show(None)
            self.canvas.caption("")
        if editor is None:
            return
        session, task = editor.session, editor.session.task
        self._working.visible, self._all_done.visible = task is not None, task is None
        self._show_progress(session)
        self.assistance.follow()
        if task is not None:
            editor.settle()
            self._show_landmarks(session)
            self.workspace.look_at(session.image.name, marks=False)
            editor.draw()
            self.question.value, self._asking.visible = editor.question, bool(editor.question)
            self._show_caption(editor)
            images = session.study.images_by_id
            self.workspace.pictures.expect(
                images[t.image].name for t in session.queue.after(task, 2)
            )

    def _show_progress(self, session: Session) -> None:
        done, total = session.progress()
        self._progress.setRange(0, max(total, 1))
        self._progress.setValue(done)
        task, where = session.task, ""
        if task is not None:
            where = f"round {task.round} of {session.study.rounds}, "
            where = "assisted, " if task.kind == ASSISTED else where
        self._who.value = f"{session.rater}: {where}{done} of {total} done"

    def _show_landmarks(self, session: Session) -> None:
        template, current = session.study.template, session.current
        self.name.value = f"{template.names[current]}  ({current + 1} of {len(template)})"
        self.hint.value = template.landmarks[current].hint
        self._picture.show_landmark(template, current)
        self._picture_box.visible = any(landmark.place for landmark in template.landmarks)
        if self.landmarks.count() != len(template):
            self.landmarks.clear()
            self.landmarks.addItems(template.names)
        for index, (name, state) in enumerate(zip(template.names, session.state, strict=True)):
            self.landmarks.item(index).setText(f"{_SIGNS[state]}  {name}")
        self.landmarks.setCurrentRow(current)
        self.landmarks.scrollToItem(self.landmarks.item(current))

    def _show_caption(self, editor: PointEditor) -> None:
        session = editor.session
        if editor.question:
            self.canvas.caption("See the question in the panel: Enter finishes, Esc goes back")
        elif self.assistance.shape is not None:
            self.canvas.caption("Drag what is off; U visits the least certain point; Enter accepts")
        elif session.state.all():
            self.canvas.caption("Enter finishes this image")
        else:
            self.canvas.caption(self.name.value)

    def _action(self, label: str, action: str, *arguments: int) -> PushButton:
        item = next(s for s in SHORTCUTS if (s.action, s.arguments) == (action, arguments))
        return self.button(
            label, partial(self.act, action, *arguments), f"{item.meaning} ({item.keys[0]})"
        )

    def _start_as_typed(self) -> None:
        self.begin(self.rater.currentText())

    def _sign_out(self) -> None:
        self.leave()
        self.assistance.begin(None)
        self.editor = None
        self.workspace.blindness.sign_out()
        self.enter()

    def _bind_keys(self) -> None:
        # Qt's shortcuts, as napari's lose keys to whichever layer or button has the focus.
        self.leave()
        window: QObject = self.widget.native
        while (parent := window.parent()) is not None:
            window = parent
        for item in SHORTCUTS:
            for key in item.keys:
                shortcut = QShortcut(QKeySequence(key), window)
                shortcut.setAutoRepeat(item.repeats)
                action: Callable[[], None] = partial(self.act, item.action, *item.arguments)
                self.on(shortcut.activated, action)
                self._shortcuts.append(shortcut)

    def _show_keys(self) -> None:
        dialog, table = QDialog(self.widget.native), TableView()
        dialog.setWindowTitle("Truemark: mouse and keys")
        table.show_rows(("Do", "To"), help_rows())
        QVBoxLayout(dialog).addWidget(table)
        dialog.resize(640, 560)
        dialog.show()
