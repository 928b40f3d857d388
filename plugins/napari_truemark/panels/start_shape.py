"""The shape that a fit starts from: drag inside it to move it, or its handle to turn and scale."""

from collections.abc import Callable

import numpy as np

from aam.arrays import Floats
from aam.shape.procrustes import align, radius
from annotate.colours import GREEN
from annotate.labels import Links
from napari_truemark.canvas.marks import Drawn, Lines, Marks, edges
from napari_truemark.panel import Drag, Panel

_SMALLEST_RADIUS = 2


def drawn(start: Floats, links: Links) -> list[Drawn]:
    arm = _arm(start)
    return [
        edges(start, links, GREEN),
        Marks(start, GREEN, 7),
        Lines(arm, GREEN),
        Marks(arm[1], GREEN, 14, "square", filled=True),
    ]


def grab(panel: Panel, start: Floats, xy: Floats, moved: Callable[[Floats], None]) -> Drag | None:
    arm = _arm(start)

    def turn(offset: Floats, released: bool) -> None:
        turned = align(arm, np.array([arm[0], arm[1] + offset]))(start)
        if radius(turned) > _SMALLEST_RADIUS:
            moved(turned)

    if panel.nearest(arm[1:], xy) is not None:
        return turn
    inside = (start.min(0) <= xy).all() and (xy <= start.max(0)).all()
    if inside or panel.nearest(start, xy) is not None:
        return lambda offset, released: moved(start + offset)
    return None


def _arm(start: Floats) -> Floats:
    """From the centre to the handle, a little beyond the farthest point."""
    centre = start.mean(0)
    # Rounded, so that turning a symmetric shape does not make the handle jump to its twin.
    reach = np.linalg.norm(start - centre, axis=1)
    farthest = start[(reach / reach.max()).round(6).argmax()]
    return np.array([centre, centre + 1.12 * (farthest - centre)])
