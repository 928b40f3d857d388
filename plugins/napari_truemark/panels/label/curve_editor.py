"""What the keys and the mouse do to a curve that is being traced."""

import numpy as np

from aam.arrays import Floats
from aam.errors import TruemarkError
from annotate.colours import ORANGE
from annotate.geometry.curves import Curve
from annotate.geometry.splines import spline
from annotate.labelling.session import Session
from annotate.labelling.tracing import (
    distances_from,
    handles_along,
    handles_of,
    place_for,
    with_handles,
)
from annotate.labels import State
from annotate.study.records import Labelling
from napari_truemark.canvas.marks import Marks, Overlay, last_touched, paths
from napari_truemark.canvas.style import OWN
from napari_truemark.panel import PICK_PIXELS, Drag, Panel
from napari_truemark.panels.label.assistance import Assistance


class CurveEditor:
    """The curve in hand is the one that the session's current landmark slides along."""

    def __init__(self, panel: Panel, session: Session, proposals: Assistance) -> None:
        self._session, self._panel, self._proposals = session, panel, proposals
        self._switched: set[str] = set()
        """The curves that this rater does the other way than the template says."""
        self._handle: int | None = None
        """The handle that was last added, moved or chosen."""
        self._dragged: tuple[Curve, Floats] | None = None
        self._awaiting: Curve | None = None

    @property
    def in_hand(self) -> Curve | None:
        """The curve to which a click adds a handle."""
        curve = self._session.study.template.curve_of(self._session.current)
        return curve if curve in self.traced() else None

    def traced(self) -> list[Curve]:
        """The curves that are edited by handles. A proposed one is corrected point by point."""
        curves = self._session.study.template.curves
        curves = tuple(x for x in curves if x.traced != (x.name in self._switched))
        if not curves:
            return []
        others, proposal = self._session.locked, self._proposals.shape
        if proposal is not None:
            others |= (self._session.state == State.UNPLACED) & np.isfinite(proposal[:, 0])
        return [x for x in curves if not others[list(x.sliding)].any()]

    def is_begun(self, curve: Curve) -> bool:
        """Whether any of its semilandmarks has a place."""
        return bool(np.isfinite(self._session.points[list(curve.sliding)]).any())

    def forget(self) -> None:
        """Let go of what belonged to another image or another curve."""
        self._handle = self._dragged = self._awaiting = None

    def ask_for_ends(self) -> None:
        """Have the rater place a curve's ends before tracing it, and then come back to it."""
        session, awaiting, self._awaiting = self._session, self._awaiting, None
        if awaiting in self.traced() and session.state[awaiting.sliding[0]] == State.UNPLACED:
            session.current = awaiting.sliding[0]
        if (curve := self.in_hand) is not None and not self.is_begun(curve):
            is_open = (session.state == State.UNPLACED) & ~session.locked
            if lacking := [end for end in curve.ends if is_open[end]]:
                session.current, self._awaiting = lacking[0], curve

    def click(self, curve: Curve, xy: Floats) -> None:
        """Add a handle, or choose the one under the mouse."""
        handles, index = self._with_handle_at(curve, xy)
        if len(handles) > len(self._session.handles(curve)):
            self._trace(curve, handles)
        self._handle = index

    def grab(self, xy: Floats) -> Drag | None:
        """A drag moves the handle at `xy`, or pulls a new one out of the curve there."""
        session, labelling = self._session, self._session.labelling
        reach, task = PICK_PIXELS / self._panel.canvas.zoom, session.task
        near = {x: distances_from(_path(labelling, x), xy[None])[0] for x in self._whole(labelling)}
        if not near or min(near.values()) > reach:
            return None
        curve = min(near, key=near.__getitem__)
        handles, index = self._with_handle_at(curve, xy)

        def drag(offset: Floats, released: bool) -> None:
            if session.task != task:
                return
            moved = handles.copy()
            moved[index] = np.clip(handles[index] + offset, *session.edges)
            self._dragged, self._handle = None if released else (curve, moved), index
            if released:
                self._trace(curve, moved)

        return drag

    def nudge(self, curve: Curve, offset: tuple[float, float]) -> None:
        """Move the last handle."""
        if len(handles := self._session.handles(curve)):
            handles[self._last_of(handles)] += offset
            self._trace(curve, handles)

    def remove_handle(self, curve: Curve) -> None:
        """Take the last handle away. Without any, the curve is unplaced."""
        handles = self._session.handles(curve)
        last = self._last_of(handles)
        self._trace(curve, np.delete(handles, last, 0) if len(handles) else handles)
        self._handle = max(last - 1, 0)

    def snap(self, curve: Curve, shown: Floats) -> None:
        """Move a curve onto the nearest edge. `shown` is (V, 2), with any proposed points."""
        session = self._session
        session.snap(curve, self._panel.workspace.pictures.get(session.image.name).cutout, shown)
        self._switch(curve, traced=True)
        self._handle = None

    def toggle_tracing(self, curve: Curve, shown: Floats) -> None:
        """Change between handles and single points, for this curve on every image."""
        was_traced, through = curve in self.traced(), shown[list(curve.points)]
        self._switch(curve, not was_traced)
        through = through[np.isfinite(through[:, 0])]
        is_proposed = not was_traced and curve not in self.traced()
        if is_proposed and len(through) > 2:
            handles = handles_along(spline(through, curve.closed), through[[0, -1]], curve.closed)
            self._trace(curve, handles)

    def preview(self, labelling: Labelling) -> Labelling:
        """The labelling as the drag in progress would leave it."""
        if self._dragged is None:
            return labelling
        return with_handles(labelling, self._session.study.template, *self._dragged)

    def drawing(self, labelling: Labelling) -> list[Overlay]:
        """Each traced curve, and the handles of the one in hand or under the mouse."""
        active = self.in_hand if self._dragged is None else self._dragged[0]
        locked, drawing = self._session.locked, list[Overlay]()
        for curve in self._whole(labelling):
            path = _path(labelling, curve)
            # The way to an end that is hidden would show where it is.
            for end, neighbour, way in ((0, 1, 1), (-1, -2, -1)):
                if locked[curve.points[end]]:
                    hidden = _nearest_on(path, labelling.points[curve.points[neighbour]])
                    (path[:hidden] if way > 0 else path[hidden + 1 :]).fill(np.nan)
            drawing.append(paths(path, ORANGE if curve == active else OWN))
        if active is not None and len(handles := handles_of(labelling, active)):
            drawing.append(Marks(handles, ORANGE, 12, "square"))
            drawing.append(last_touched(handles[self._last_of(handles)]))
        return drawing

    def _whole(self, labelling: Labelling) -> list[Curve]:
        return [x for x in self.traced() if np.isfinite(labelling.points[list(x.points)]).all()]

    def _switch(self, curve: Curve, traced: bool) -> None:
        self._switched.discard(curve.name)
        if traced != curve.traced:
            self._switched.add(curve.name)

    def _last_of(self, handles: Floats) -> int:
        return len(handles) - 1 if self._handle is None else min(self._handle, len(handles) - 1)

    def _with_handle_at(self, curve: Curve, xy: Floats) -> tuple[Floats, int]:
        """The curve's handles, with a new one unless `xy` is on one, and which that is."""
        handles = self._session.handles(curve)
        if (under := self._panel.nearest(handles, xy)) is not None:
            return handles, under
        ends = self._session.labelling.points[list(curve.ends)]
        if self._panel.nearest(self._session.points[list(curve.ends)], xy) is not None:
            raise TruemarkError("The curve ends there already. Press Enter when it is done.")
        latest = self._handle if curve == self.in_hand else None
        index = place_for(np.vstack([ends[0], handles, ends[1]]), xy, latest)
        return np.insert(handles, index, xy, 0), index

    def _trace(self, curve: Curve, handles: Floats) -> None:
        self._session.trace(curve, handles, self._proposals.shape)


def _path(labelling: Labelling, curve: Curve) -> Floats:
    start, end = labelling.points[list(curve.ends)]
    return spline(np.vstack([start, handles_of(labelling, curve), end]), curve.closed)


def _nearest_on(path: Floats, xy: Floats) -> int:
    return int(np.nanargmin(np.hypot(*(path - xy).T)))
