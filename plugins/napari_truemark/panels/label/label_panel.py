"""The Label panel: who is labelling, what to click next, and how far they are."""

from datetime import datetime
from functools import partial

from magicgui.widgets import CheckBox, PushButton
from qtpy.QtCore import Qt
from qtpy.QtWidgets import (
    QListWidget,
    QProgressBar,
    QSizePolicy,
)

from aam.arrays import Floats
from annotate.colours import ORANGE, VERMILION
from annotate.images.pixels import load_image
from annotate.labelling.session import Session
from annotate.labels import ASSISTED, State
from annotate.pack import packed_for
from annotate.text.wording import counted
from napari_truemark.panel import Drag, Panel, Prerequisite
from napari_truemark.panels.label.assistance import Assistance
from napari_truemark.panels.label.point_editor import PointEditor
from napari_truemark.panels.label.reference_picture import ReferencePicture
from napari_truemark.panels.label.sign_in import SignIn
from napari_truemark.shortcuts import SHORTCUTS, Shortcut, help_rows
from napari_truemark.widgets.controls import column, row, stretch, text
from napari_truemark.widgets.keys import Keys, show_keys
from napari_truemark.workspace import Workspace

_STATES = {
    State.UNPLACED: "",
    State.PLACED: "✓",
    State.OCCLUDED: "✓ occluded",
    State.ABSENT: "✕ absent",
}
_PLAINLY = {
    "toggle_occluded": "The last point is hidden in the image, and its place is your guess",
    "mark_absent": "The current landmark is not on this specimen at all",
}
_LATE = "You have finished this image. Only new landmarks are open; your other points are hidden."
_NEXT_ROUND = (
    "Round {} is done. Round {} brings images again, and is best left for another day, when you "
    "have forgotten your clicks."
)
_WITHOUT_AN_IMAGE = ("undo", "redo", "step_image")


class LabelPanel(Panel):
    """The Label tab."""

    fills_its_tab = True

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.editor: PointEditor | None = None
        self.assistance = Assistance(self, self.redraw)
        self._keys = Keys(SHORTCUTS, self._pressed)
        self._turn: object = None

        self.sign_in = SignIn(self, self.begin)
        self._who, self._progress = text(bold=True), QProgressBar()
        self._progress.setTextVisible(False)
        self._progress.setFixedHeight(6)
        self.change_rater = self.button("Change rater", self._sign_out)
        self.change_rater.max_width = 110
        self.name, self.hint, self.question = text(bold=True), text(), text(bold=True)
        self.name.native.setStyleSheet("font-weight: bold; font-size: 13pt")
        self.hint.min_height = 2 * self.hint.native.fontMetrics().lineSpacing() + 4
        self.hint.native.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.question.native.setStyleSheet(
            f"border: 2px solid {VERMILION}; font-weight: bold; padding: 4px"
        )
        self._picture, self.landmarks = ReferencePicture(), QListWidget()
        self.landmarks.setMinimumHeight(50)
        self.landmarks.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.landmarks.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.landmarks.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.landmarks.setStyleSheet(
            "QListWidget::item { padding: 0; margin: 0 }"
            f"QListWidget::item:selected {{ background: {ORANGE}; color: black }}"
        )
        self.on(self.landmarks.clicked, lambda: self.act("select", self.landmarks.currentRow()))
        self._picture_box = column(self._picture)
        self._any_shape = CheckBox(text="Stop asking about the shape")
        self._asking = column(
            self.question,
            row(self._action("Finish anyway", "finish"), self._action("Go back", "dismiss")),
            self._any_shape,
        )
        self._tracing = self._action("Trace", "toggle_tracing")
        self._on_a_curve = row(self._action("Snap to the edge", "snap"), self._tracing)
        self._working = column(
            self.name,
            self.hint,
            self._picture_box,
            self.landmarks,
            self._asking,
            self._on_a_curve,
            row(
                self._action("Occluded", "toggle_occluded"),
                self._action("Absent", "mark_absent"),
                self._action("Zoom", "toggle_zoom"),
                self._action("Finish", "finish"),
            ),
        )
        self.nothing_left = text(bold=True)
        self._onward = self.button(
            "See all the images", lambda: workspace.panel_wanted.emit("Images")
        )
        self._all_done = column(self.nothing_left, self._onward)
        self._signed_in = column(
            row(self._who, self.change_rater),
            self._progress,
            self._working,
            self._all_done,
            row(
                self._action("◀ Image", "step_image", -1),
                self._action("Image ▶", "step_image", 1),
                self._action("Undo", "undo"),
                self._action("Redo", "redo"),
                self.button(
                    "Keys",
                    lambda: show_keys(self.widget.native, help_rows()),
                    "What the mouse and the keys do",
                ),
            ),
            self.assistance.widget,
        )
        self.widget = column(self.sign_in.widget, self._signed_in)
        stretch(self._all_done, 0, 0, 1)
        stretch(self._working, 0, 0, 3, 2)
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
        study, session, self._turn = self.workspace.study, self.workspace.session, None
        if session is not (self.editor and self.editor.session):
            self._take_up(session)
        if session is None:
            self.sign_in.refresh()
        elif self.editor is not None:
            session.requeue(self.assistance.doubt)
            self.editor.resume()
            self._keys.bind(self.widget.native)
        if (path := study.template.picture) != self._picture.path:
            self._picture.forget_picture()
            if path is not None:
                self.wait_for(
                    "", lambda _: load_image(path), partial(self._picture.show_picture, path)
                )
        self.redraw()

    def leave(self) -> None:
        """Release the keys."""
        super().leave()
        self._keys.release()

    def begin(self, rater: str, was_watching: bool = True) -> None:
        """Sign a rater in with no question, and show their first image."""
        self._take_up(self.workspace.blindness.sign_in(rater, was_watching))
        self._keys.bind(self.widget.native)
        self.redraw()

    def act(self, action: str, *arguments: object) -> None:
        """Call a method of the editor, and show what is then on the disk, even if it failed."""
        editor = self.editor
        if editor is not None and (editor.session.task or action in _WITHOUT_AN_IMAGE):
            editor.asks_about_shape = not self._any_shape.value
            before = editor.session.task
            try:
                getattr(editor, action)(*arguments)
            finally:
                self.redraw()
            after = editor.session.task
            if action == "finish" and before and after and after.round > before.round:
                self.workspace.notify(_NEXT_ROUND.format(before.round, after.round))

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
        self.sign_in.widget.visible, self._signed_in.visible = editor is None, editor is not None
        if not self.in_front:
            return
        if editor is None or editor.session.task is None:
            self.canvas.show(None)
            self.canvas.caption("")
        if editor is None:
            self.canvas.caption("Type your name in the panel to begin")
            return
        session, task = editor.session, editor.session.task
        self._working.visible, self._all_done.visible = task is not None, task is None
        # Going through a queue of thousands is too slow for every click.
        turn = session.queue, task, task is not None and session.queue.is_done(task)
        is_new_turn, self._turn = turn != self._turn, turn
        if is_new_turn:
            self._show_progress(session)
        self.assistance.follow()
        if task is None:
            self._show_nothing_left(session)
        else:
            editor.settle()
            self._show_landmarks(editor)
            self.workspace.look_at(session.image.name, marks=False)
            editor.draw()
            self.question.value, self._asking.visible = editor.question, bool(editor.question)
            self._show_caption(editor)
            if is_new_turn:
                images, coming = session.study.images_by_id, session.queue.after(task, 2)
                self.workspace.pictures.expect(images[x.image].name for x in coming)

    def _show_nothing_left(self, session: Session) -> None:
        due = session.queue.next_due
        self.nothing_left.value = "Nothing is left in your queue. All your work is saved."
        if due is not None:
            when = datetime.fromtimestamp(due)
            self.nothing_left.value = (
                "That is all for now, but you are not finished. Your next round opens on "
                f"{when.day} {when:%B %Y at %H:%M}. Until then, look at nobody's marks."
            )
        self._onward.visible = due is None and packed_for(session.study.folder) is None

    def _show_progress(self, session: Session) -> None:
        if (task := session.task) is None:
            done = total = sum(map(session.queue.is_done, session.queue.tasks))
            self._who.value = f"{session.rater}: {counted(done, 'labelling')} done"
        else:
            done, total = session.progress()
            where = f"round {task.round} of {session.study.rounds}"
            where = "assisted" if task.kind == ASSISTED else where
            self._who.value = f"{session.rater}: {where}, {done} of {total} done"
        self._progress.setRange(0, max(total, 1))
        self._progress.setValue(done)

    def _show_landmarks(self, editor: PointEditor) -> None:
        session, in_hand = editor.session, editor.curves.in_hand
        template, names = session.study.template, list(session.study.template.names)
        folded = set[int]()
        for curve in editor.curves.traced():
            names[curve.sliding[0]] = f"{curve.name} (curve)"
            folded.update(curve.sliding[1:])
        current = session.current if in_hand is None else in_hand.sliding[0]
        number = current + 1 - sum(index < current for index in folded)
        self.name.value = f"{names[current]}  ({number} of {len(names) - len(folded)})"
        hint = template.landmarks[current].hint
        self.hint.value = f"{_LATE}\n{hint}".strip() if session.locked.any() else hint
        self._picture.show_landmark(template, current, in_hand, editor.questioned)
        self._picture_box.visible = any(landmark.place for landmark in template.landmarks)
        self._on_a_curve.visible = template.curve_of(current) is not None
        self._tracing.text = "Point by point" if in_hand else "Trace"
        if self.landmarks.count() != len(template):
            self.landmarks.clear()
            self.landmarks.addItems(names)
        for index, (name, state) in enumerate(zip(names, session.state, strict=True)):
            numbered = name if name.isdecimal() else f"{index + 1:\u2007>2}  {name}"
            self.landmarks.item(index).setText(f"{numbered}   {_STATES[state]}")
            self.landmarks.setRowHidden(index, index in folded)
        self.landmarks.setCurrentRow(current)
        self.landmarks.scrollToItem(self.landmarks.item(current))

    def _show_caption(self, editor: PointEditor) -> None:
        session = editor.session
        if editor.question:
            self.canvas.caption("See the question in the panel: Enter finishes, Esc goes back")
        elif (curve := editor.curves.in_hand) and not editor.curves.is_begun(curve):
            self.canvas.caption(f"{self.name.value}: click a few points along it")
        elif curve:
            then = "goes on" if editor.ends_a_curve else "finishes this image"
            self.canvas.caption(f"Click or drag to refine; S snaps to the edge; Enter {then}")
        elif self.assistance.shape is not None:
            self.canvas.caption("Drag what is off; U visits the least certain point; Enter accepts")
        elif session.state.all():
            self.canvas.caption("Enter finishes this image")
        else:
            self.canvas.caption(self.name.value)

    def _action(self, label: str, action: str, *arguments: int) -> PushButton:
        item = next(s for s in SHORTCUTS if (s.action, s.arguments) == (action, arguments))
        tooltip = f"{_PLAINLY.get(action, item.meaning)} ({item.keys[0]})"
        press = partial(self.act, action, *arguments)
        return self.button(label, press, tooltip, primary=label == "Finish")

    def _take_up(self, session: Session | None) -> None:
        self._turn = None
        self.assistance.begin(session)
        # A pack's rater is there to label blind, and has no other tab.
        in_a_pack = session is not None and packed_for(session.study.folder) is not None
        self.assistance.widget.visible = not in_a_pack
        self.editor = None if session is None else PointEditor(self, session, self.assistance)

    def _sign_out(self) -> None:
        self.leave()
        self.workspace.blindness.sign_out()
        self.enter()

    def _pressed(self, item: Shortcut) -> None:
        self.workspace.key_pressed.emit()
        self.workspace.notify()
        self.workspace.attempt(partial(self.act, item.action, *item.arguments))
