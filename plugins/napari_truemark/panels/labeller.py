"""What the keys and the mouse do to the labelling in hand, and how that labelling is drawn."""

import numpy as np

from aam.arrays import Floats
from annotate.colours import ORANGE, PURPLE, SKY, YELLOW
from annotate.labelling.session import Session
from annotate.labelling.shape_hints import guess, oddity
from annotate.labels import State
from napari_truemark.canvas.marks import Drawn, Marks, edges, ellipses
from napari_truemark.panel import Drag, Panel
from napari_truemark.panels.assistance import Assistance

_ZOOM_SHARE = 1 / 6
_NAMES_IN_A_QUESTION = 6


class Labeller:
    """After any method, the panel redraws."""

    def __init__(self, panel: Panel, session: Session, proposals: Assistance) -> None:
        self.session, self._panel, self._proposals = session, panel, proposals
        self.question = ""
        """Asked before finishing; finishing again answers yes."""
        self.asks_about_shape = True
        self._marks_hidden = self._zoomed = False
        self._last: int | None = None
        """The point that was last placed, moved or chosen: the one that corrections apply to."""
        self._visited: set[int] = set()
        self._dragged: tuple[int, Floats] | None = None
        self._chosen = False
        """The rater picked the current landmark, so a click may move it even if it is placed."""
        self._seen: tuple[object, int] | None = None

    def click(self, xy: Floats, occluded: bool) -> None:
        session, index = self.session, self.session.current
        under = self._panel.nearest(self.shown_points(), xy)
        waiting = np.isnan(self.shown_points()[index, 0]) and session.state[index] != State.ABSENT
        if under is not None and under != index and not waiting:
            self.select(under)
        elif waiting or self._chosen:
            self._editing().place(xy, occluded)
            self._last, self._chosen, self._marks_hidden = index, False, False
        elif under is not None:
            self.select(under)
        else:
            self._panel.workspace.say("Drag a point to correct it, or press Enter to finish.")

    def grab(self, xy: Floats) -> Drag | None:
        points = self.shown_points()
        index = None if self._marks_hidden else self._panel.nearest(points, xy)
        if index is None:
            return None

        task = self.session.task

        def drag(offset: Floats, released: bool) -> None:
            if self.session.task != task:  # A key took the rater on while the button was down.
                return
            place = np.clip(points[index] + offset, -0.5, np.array(self.session.image.size) - 0.5)
            self._dragged = None if released else (index, place)
            self._last, self._chosen = index, False
            if released:
                self._editing().move(index, place)

        return drag

    def select(self, index: int) -> None:
        self.session.select(index)
        self._last, self._chosen, self.question = self.session.current, True, ""

    def step_landmark(self, direction: int) -> None:
        self.select(self.session.current + direction)

    def step_image(self, direction: int) -> None:
        if not self.session.step_image(direction):
            end = "last" if direction > 0 else "first"
            self._panel.workspace.say(f"This is the {end} image of the round.")

    def nudge(self, dx: float, dy: float) -> None:
        point = self.shown_points()[self._target]
        if np.isfinite(point).all():
            self._editing().move(self._target, point + np.array([dx, dy]))

    def toggle_occluded(self) -> None:
        self._editing().toggle_occluded(self._target, self.shown_points()[self._target])

    def mark_absent(self) -> None:
        """Absent is for the landmark that is waiting, so an extra key press removes no point."""
        index = self.session.current
        if self.session.state[index] == State.UNPLACED or self._chosen:
            self._editing().mark_absent()
            self._last, self._chosen = index, False

    def clear(self) -> None:
        self._editing().clear(self._target)

    def undo(self) -> None:
        self.question, self._last, self._chosen = "", None, False
        if not self.session.undo():
            self._panel.workspace.say("There is nothing to undo.")

    def redo(self) -> None:
        self.question, self._last, self._chosen = "", None, False
        if not self.session.redo():
            self._panel.workspace.say("There is nothing to redo.")

    def finish(self) -> None:
        session = self.session
        self.question = "" if self.question or session.labelling.finished else self._doubts()
        if not self.question:
            self._editing().finish(self._proposals.shape)

    def dismiss(self) -> None:
        self.question = ""

    def toggle_marks(self) -> None:
        self._marks_hidden = not self._marks_hidden

    def toggle_zoom(self) -> None:
        self._zoomed = not self._zoomed
        if self._zoomed:
            self._zoom(closer=True)
        else:
            self._panel.canvas.show_all()

    def visit_doubtful(self) -> None:
        covariance = self._proposals.covariance
        open_points = set(np.flatnonzero(self.session.state == State.UNPLACED).tolist())
        if covariance is None or not open_points:
            self._panel.workspace.say("There is no proposed point to visit.")
            return
        if open_points <= self._visited:
            self._visited.clear()
        index = max(open_points - self._visited, key=lambda index: np.trace(covariance[index]))
        self._visited.add(index)
        self.select(index)
        self._zoom(closer=not self._zoomed)

    def shown_points(self) -> Floats:
        """The rater's own points, with the proposal's wherever they have placed none."""
        points, proposal = self._own_points(), self._proposals.shape
        if proposal is not None:
            proposed = (self.session.state == State.UNPLACED) & np.isnan(points[:, 0])
            points[proposed] = proposal[proposed]
        return points

    def resume(self) -> None:
        """After another panel has had the canvas."""
        self._seen = None

    def settle(self) -> None:
        """Forget what belonged to another image, and be ready for the next click."""
        if self._seen is None or self._seen[0] != self.session.image.id:
            self.question, self._last, self._chosen, self._dragged = "", None, False, None
            self._visited.clear()
            self._marks_hidden = False
        if not self._chosen and self._proposals.shape is None:
            self.session.move_on()

    def draw(self) -> None:
        """Draw the labelling on its image, which is on the canvas already."""
        session, canvas = self.session, self._panel.canvas
        image = session.image.id
        if self._seen is None or self._seen[0] != image:
            canvas.show_all()
        self._proposals.refit(self._own_points())
        if self._zoomed and self._seen != (image, session.current):
            self._zoom(closer=self._seen is None or self._seen[0] != image)
        self._seen = image, session.current
        canvas.draw(*() if self._marks_hidden else self._drawing())

    def _drawing(self) -> list[Drawn]:
        own, points, state = self._own_points(), self.shown_points(), self.session.state
        proposed, occluded = np.isnan(own[:, 0]), state == State.OCCLUDED
        size = 11 if len(points) < 100 else 8
        drawing: list[Drawn] = [
            edges(points, self.session.study.template.edges),
            Marks(own[~occluded], SKY, size),
            Marks(own[occluded], PURPLE, size + 3, "diamond"),
            Marks(points[proposed], YELLOW, size, "square"),
            Marks(points[self._target], ORANGE, 22),
        ]
        if self._proposals.covariance is not None:
            drawing.append(ellipses(points[proposed], self._proposals.covariance[proposed], YELLOW))
        return drawing

    @property
    def _target(self) -> int:
        if self._last is None or self._last >= len(self.session.study.template):
            return self.session.current
        return self._last

    def _own_points(self) -> Floats:
        points = self.session.points
        if self._dragged is not None:
            points[self._dragged[0]] = self._dragged[1]
        return points

    def _editing(self) -> Session:
        self.question = ""
        if self._panel.canvas.shows_foreign_marks():
            self.session.see_marks(self.session.image.id)
        return self.session

    def _doubts(self) -> str:
        points, template = self.shown_points(), self.session.study.template
        missing = (self.session.state == State.UNPLACED) & np.isnan(points[:, 0])
        doubts = []
        if missing.any() and not missing.all():
            names = [template.names[index] for index in np.flatnonzero(missing)]
            more = " …" * (len(names) > _NAMES_IN_A_QUESTION)
            doubts.append(f"Not placed yet: {', '.join(names[:_NAMES_IN_A_QUESTION])}{more}.")
        if self.asks_about_shape and (odd := oddity(template, points)):
            doubts.append(odd)
        return " ".join(doubts)

    def _zoom(self, closer: bool) -> None:
        session, canvas = self.session, self._panel.canvas
        size = session.image.size or (1, 1)
        centre = guess(session.study.template, self.shown_points(), session.current, size)
        canvas.zoom_to(centre, max(size) * _ZOOM_SHARE if closer else None)
