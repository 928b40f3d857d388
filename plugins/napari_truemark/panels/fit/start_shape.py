"""The shape that a fit starts from: drag inside it to move it, or its handle to rotate it."""

from collections.abc import Callable

import numpy as np

from aam.arrays import Floats
from aam.shape.procrustes import align, radius
from annotate.study.template import Template
from napari_truemark.canvas.marks import Lines, Marks, Overlay, connections
from napari_truemark.panel import Drag, Panel

_SMALLEST_RADIUS = 2
_COLOUR = "white"


def overlays(start: Floats, template: Template) -> list[Overlay]:
    """A (V, 2) start with its handle."""
    arm = _arm(start)
    return [
        connections(start, template.edges, template.curves, _COLOUR),
        Marks(start, _COLOUR, 7),
        Lines(arm, _COLOUR),
        Marks(arm[1], _COLOUR, 14, "square", filled=True),
    ]


def grab(
    panel: Panel, start: Floats, xy: Floats, moved: Callable[[Floats, bool], None]
) -> Drag | None:
    """What a drag from `xy` does to the start. `moved` gets each shape, and if it is the last."""
    arm = _arm(start)

    def rotate(offset: Floats, released: bool) -> None:
        rotated = align(arm, np.array([arm[0], arm[1] + offset]))(start)
        moved(rotated if radius(rotated) > _SMALLEST_RADIUS else start, released)

    if panel.nearest(arm[1:], xy) is not None:
        return rotate
    inside = (start.min(0) <= xy).all() and (xy <= start.max(0)).all()
    if inside or panel.nearest(start, xy) is not None:
        return lambda offset, released: moved(start + offset, released)
    return None


def _arm(start: Floats) -> Floats:
    """From the centre to the handle, a little beyond the farthest point."""
    centre = start.mean(0)
    # Rounded, so that rotating a symmetric shape does not make the handle jump to its twin.
    reach = np.linalg.norm(start - centre, axis=1)
    farthest = start[(reach / reach.max()).round(6).argmax()]
    return np.array([centre, centre + 1.12 * (farthest - centre)])
