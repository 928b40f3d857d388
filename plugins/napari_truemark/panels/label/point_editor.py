"""What the keys and the mouse do to the labelling in hand, and how that labelling is drawn."""

from collections.abc import Sequence

import numpy as np

from aam.arrays import Floats
from aam.errors import TruemarkError
from annotate.colours import PURPLE, YELLOW
from annotate.geometry.curves import Curve
from annotate.labelling.session import Session
from annotate.labelling.shape_hints import guess, oddity
from annotate.labelling.tracing import following
from annotate.labels import State
from annotate.study.records import Labelling
from annotate.text.wording import listed
from napari_truemark.canvas.marks import (
    MARK_SIZE,
    Marks,
    Names,
    Overlay,
    connections,
    ellipses,
    in_doubt,
    in_hand,
    last_touched,
)
from napari_truemark.canvas.style import OWN
from napari_truemark.panel import Drag, Panel
from napari_truemark.panels.label.assistance import Assistance
from napari_truemark.panels.label.curve_editor import CurveEditor

_ZOOM_SHARE = 1 / 6


class PointEditor:
    """After any method, the panel redraws."""

    def __init__(self, panel: Panel, session: Session, proposals: Assistance) -> None:
        self.session, self._panel, self._proposals = session, panel, proposals
        self.curves = CurveEditor(panel, session, proposals)
        self.question = ""
        """Asked before finishing; finishing again answers yes."""
        self._swapped: Sequence[str] = ()
        self.asks_about_shape = True
        self._marks_hidden = self._zoomed = False
        self._last: int | None = None
        """The point that was last placed, moved or chosen: the one that corrections apply to."""
        self._visited: set[int] = set()
        self._dragged: tuple[int, Floats] | None = None
        self._chosen = False
        """The rater picked the current landmark, so a click may move it even if it is placed."""
        self._drawn_image: str | None = None
        self._drawn_landmark = 0

    def click(self, xy: Floats, occluded: bool) -> None:
        """Place the current landmark or a handle, or select the point under the mouse."""
        session, index = self.session, self.session.current
        curve = self.curves.in_hand
        if curve is not None and (session.state[index] != State.ABSENT or self._chosen):
            self.curves.click(curve, xy)
            self.question, self._last, self._chosen, self._marks_hidden = "", None, False, False
            return
        under = self._panel.nearest(self.shown_points(), xy)
        waiting = np.isnan(self.shown_points()[index, 0]) and session.state[index] == State.UNPLACED
        if under is not None and under != index and not waiting:
            self.select(under)
        elif waiting or self._chosen:
            self._editing().place(xy, occluded)
            self._last, self._chosen, self._marks_hidden = index, False, False
        elif under is not None:
            self.select(under)
        else:
            self._panel.workspace.notify("Drag a point to correct it, or press Enter to finish.")

    def grab(self, xy: Floats) -> Drag | None:
        """What a drag does to the point at `xy`, if there is one."""
        points = self.shown_points()
        if self._marks_hidden:
            return None
        points[self._on_traced_curves()] = np.nan
        index = self._panel.nearest(points, xy)
        if index is None:
            return self._grab_curve(xy)

        task = self.session.task

        def drag(offset: Floats, released: bool) -> None:
            if self.session.task != task:
                return
            place = np.clip(points[index] + offset, *self.session.edges)
            self._dragged = None if released else (index, place)
            self._last, self._chosen = index, False
            if released:
                self._editing().move(index, place)

        return drag

    def select(self, index: int) -> None:
        """Make a landmark current, and ready to be placed again."""
        self.session.select(index)
        self._last, self._chosen, self.question = self.session.current, True, ""
        self.curves.forget()

    def step_landmark(self, direction: int) -> None:
        """Select the next (1) or the previous (-1) landmark. A traced curve counts as one."""
        curve, index = self.curves.in_hand, self.session.current + direction
        while curve is not None and index in curve.sliding:
            index += direction
        self.select(index)

    def step_image(self, direction: int) -> None:
        """Go to the next (1) or the previous (-1) image of the round."""
        if not self.session.step_image(direction):
            end = "last" if direction > 0 else "first"
            self._panel.workspace.notify(f"This is the {end} image of the round.")

    def nudge(self, dx: float, dy: float) -> None:
        """Move the last point, in pixels of the image."""
        point = self.shown_points()[self._target]
        if curve := self._target_curve:
            self.curves.nudge(curve, (dx, dy))
        elif np.isfinite(point).all():
            self._editing().move(self._target, point + np.array([dx, dy]))

    def toggle_occluded(self) -> None:
        """Mark the last point as a guess, or as seen."""
        if curve := self._target_curve:
            was_occluded = self.session.state[self._target] == State.OCCLUDED
            self._editing().mark_curve(curve, State.PLACED if was_occluded else State.OCCLUDED)
        else:
            self._editing().toggle_occluded(self._target, self.shown_points()[self._target])

    def mark_absent(self) -> None:
        """Absent is for the landmark that is waiting, so an extra key press removes no point."""
        index = self.session.current
        if self.session.state[index] == State.UNPLACED or self._chosen:
            if curve := self.curves.in_hand:
                self._editing().mark_curve(curve, State.ABSENT)
            else:
                self._editing().mark_absent()
            self._last, self._chosen = index, False

    def clear(self) -> None:
        """Take the last point or handle away."""
        if curve := self._target_curve:
            self.question = ""
            self.curves.remove_handle(curve)
        else:
            self._editing().clear(self._target)

    def snap(self) -> None:
        """Move a curve onto the nearest edge."""
        self.curves.snap(self._curve_meant(), self.shown_points())
        self.question, self._last, self._chosen = "", None, False

    def toggle_tracing(self) -> None:
        """Trace a curve by handles, or place its points one by one."""
        self.curves.toggle_tracing(self._curve_meant(), self.shown_points())

    def undo(self) -> None:
        """Take back the last edit."""
        self.question, self._last, self._chosen = "", None, False
        if not self.session.undo():
            self._panel.workspace.notify("There is nothing to undo.")

    def redo(self) -> None:
        """Make the last undone edit again."""
        self.question, self._last, self._chosen = "", None, False
        if not self.session.redo():
            self._panel.workspace.notify("There is nothing to redo.")

    def finish(self) -> None:
        """Finish the image, after one question if points are missing or the shape is odd."""
        session = self.session
        if self.ends_a_curve:
            self._last, self._chosen = session.current, False
            session.move_on()
            session.select(session.current)
            return
        self.question = "" if self.question or session.labelling.finished else self._doubts()
        if not self.question:
            self._editing().finish(self._proposals.shape)
        elif self.questioned:
            self._marks_hidden = False
            self._panel.canvas.show_all()

    @property
    def questioned(self) -> list[int]:
        """The two landmarks that the question is about, if it is about a swap."""
        names = self.session.study.template.names
        return [v for v, name in enumerate(names) if self.question and name in self._swapped]

    @property
    def ends_a_curve(self) -> bool:
        """Whether Enter leaves the curve in hand for the next landmark, and does not finish."""
        curve, session = self.curves.in_hand, self.session
        if curve is None or self._proposals.shape is not None:
            return False
        is_open = (session.state == State.UNPLACED) & ~session.locked
        return bool(is_open.any() and not is_open[list(curve.sliding)].any())

    def dismiss(self) -> None:
        """Go back from the question."""
        self.question = ""

    def toggle_marks(self) -> None:
        """Hide or show the marks."""
        self._marks_hidden = not self._marks_hidden

    def toggle_zoom(self) -> None:
        """Follow the current landmark closely, or show the whole image."""
        self._zoomed = not self._zoomed
        if self._zoomed:
            self._zoom(closer=True)
        else:
            self._panel.canvas.show_all()

    def visit_doubtful(self) -> None:
        """Zoom to the least certain proposed point that has not been visited."""
        covariance = self._proposals.covariance
        open_points = set(np.flatnonzero(self.session.state == State.UNPLACED).tolist())
        if covariance is None or not open_points:
            self._panel.workspace.notify("There is no proposed point to visit.")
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
        self._drawn_image = None

    def settle(self) -> None:
        """Forget what belonged to another image, and be ready for the next click."""
        if self._drawn_image != self.session.image.id:
            self.question, self._last, self._chosen, self._dragged = "", None, False, None
            self._visited.clear()
            self._marks_hidden = False
            self.curves.forget()
            curve = self.curves.in_hand
            if curve and self.curves.is_begun(curve) and self.session.labelling.finished:
                self.session.current = curve.points[0]  # Or a stray click would bend it.
        if self._proposals.shape is None:
            curve = self.curves.in_hand
            if not (self._chosen or (curve and self.curves.is_begun(curve))):
                self.session.move_on()
            if not self._chosen or curve:
                self.curves.ask_for_ends()

    def draw(self) -> None:
        """Draw the labelling on its image, which is on the canvas already."""
        session, canvas = self.session, self._panel.canvas
        new_image = self._drawn_image != session.image.id
        if new_image:
            canvas.show_all()
        self._proposals.refit(self._own_points())
        if self._zoomed and (new_image or self._drawn_landmark != session.current):
            self._zoom(closer=new_image)
        self._drawn_image, self._drawn_landmark = session.image.id, session.current
        canvas.draw(*([] if self._marks_hidden else self._drawing()))

    def _drawing(self) -> list[Overlay]:
        own, points, state = self._own_points(), self.shown_points(), self.session.state
        proposed, occluded = np.isnan(own[:, 0]), state == State.OCCLUDED
        size = MARK_SIZE if len(points) < 100 else 8
        template, traced = self.session.study.template, self.curves.traced()
        spaced = np.isin(np.arange(len(points)), self._on_traced_curves())
        # A curve is straight edges until all its points are there.
        whole = (x for x in template.curves if np.isfinite(points[list(x.points)]).all())
        links = tuple(link for link in template.edges if not spaced[list(link)].any())
        drawing: list[Overlay] = [
            connections(points, links, [curve for curve in whole if curve not in traced], OWN),
            Marks(own[~occluded & ~spaced], OWN, size),
            Marks(own[occluded], PURPLE, size + 3, "diamond"),
            Marks(points[proposed], YELLOW, size, "square"),
        ]
        if traced:
            drawing.append(Marks(own[spaced], OWN, 6, filled=True))
            drawing += self.curves.drawing(self._own_labelling())
        current, questioned = self.session.current, self.questioned
        drawing.append(Names(points, template.names, template.curves, questioned))
        if questioned:
            drawing.append(in_doubt(points[questioned]))
        else:
            if not spaced[current]:
                drawing.append(in_hand(points[current]))
            if self._target != current and not spaced[self._target]:
                drawing.append(last_touched(points[self._target]))
        if self._proposals.covariance is not None:
            drawing.append(ellipses(points[proposed], self._proposals.covariance[proposed], YELLOW))
        return drawing

    @property
    def _target(self) -> int:
        if self._last is None or self._last >= len(self.session.study.template):
            return self.session.current
        return self._last

    @property
    def _target_curve(self) -> Curve | None:
        """The traced curve that corrections apply to, if they apply to no single point."""
        curve = self.session.study.template.curve_of(self._target)
        return curve if curve in self.curves.traced() else None

    def _curve_meant(self) -> Curve:
        """That of the current landmark, or of the last point, or the only one."""
        template = self.session.study.template
        only = template.curves[0] if len(template.curves) == 1 else None
        curve = template.curve_of(self.session.current) or template.curve_of(self._target) or only
        if curve is None:
            raise TruemarkError("Choose a point on a curve first.")
        return curve

    def _on_traced_curves(self) -> list[int]:
        return [point for curve in self.curves.traced() for point in curve.sliding]

    def _grab_curve(self, xy: Floats) -> Drag | None:
        drag = self.curves.grab(xy)
        if drag is None:
            return None

        def drag_and_hold(offset: Floats, released: bool) -> None:
            self.question, self._last, self._chosen = "", None, False
            drag(offset, released)

        return drag_and_hold

    def _own_labelling(self) -> Labelling:
        """As the drag in progress, if there is one, would leave it."""
        labelling = self.session.labelling
        if self._dragged is None:
            return self.curves.preview(labelling)
        index, place = self._dragged
        labelling.points[index] = place
        return following(labelling, self.session.study.template, {index})

    def _own_points(self) -> Floats:
        locked = self.session.locked
        return np.where(locked[:, None], np.nan, self._own_labelling().points[: len(locked)])

    def _editing(self) -> Session:
        self.question = ""
        return self.session

    def _doubts(self) -> str:
        points, template = self.shown_points(), self.session.study.template
        missing = (self.session.state == State.UNPLACED) & np.isnan(points[:, 0])
        doubts, self._swapped = [], ()
        if missing.any() and not missing.all():
            curve_names = {v: x.name for x in self.curves.traced() for v in x.sliding}
            names = (
                curve_names.get(v, template.names[v]) for v in np.flatnonzero(missing).tolist()
            )
            doubts.append(f"Not placed yet: {listed(list(dict.fromkeys(names)))}.")
        if self.asks_about_shape and (odd := oddity(template, points)):
            doubts.append(odd)
            self._swapped = odd.about
        return " ".join(doubts)

    def _zoom(self, closer: bool) -> None:
        session, canvas = self.session, self._panel.canvas
        size = session.image.size or (1, 1)
        if curve := self.curves.in_hand:
            points = self.shown_points()
            places = [guess(session.study.template, points, v, size) for v in curve.points]
            canvas.frame([np.array(places)], margin=0.2)
            return
        centre = guess(session.study.template, self.shown_points(), session.current, size)
        canvas.zoom_to(centre, max(size) * _ZOOM_SHARE if closer else None)
