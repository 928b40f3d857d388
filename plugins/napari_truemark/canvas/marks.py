"""What panels ask the canvas to draw. Points that are NaN are simply not drawn."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from aam.arrays import Floats
from annotate.colours import ORANGE, SKY
from annotate.geometry.curves import Curve
from annotate.geometry.quantities import KINDS, Measurement, path_of
from annotate.geometry.splines import spline
from annotate.labels import Links
from annotate.truth import ellipse_outlines

_CURVE_STEPS = 4

SOURCE = "truemark"
"""The key, in a layer's metadata, of the study or export that the layer shows."""


@dataclass(frozen=True, eq=False)
class Marks:
    """(..., 2) points. They are hollow unless `filled`, so that the feature shows through."""

    points: ArrayLike
    colour: str = SKY
    size: float = 11
    """On the screen, in pixels."""
    symbol: str = "disc"
    filled: bool = False


@dataclass(frozen=True, eq=False)
class Lines:
    """(..., 2, 2) pairs of ends."""

    segments: ArrayLike
    colour: str = SKY


Overlay = Marks | Lines


def edges(points: Floats, links: Links, colour: str = SKY) -> Lines:
    """The edges of (..., V, 2) shapes, stopping short of the landmarks."""
    ends = points[..., np.array(links, int).reshape(-1, 2), :]
    return Lines(0.88 * ends + 0.12 * ends[..., ::-1, :], colour)


def paths(points: Floats, colour: str = SKY) -> Lines:
    """Lines through (..., N, 2) points."""
    return Lines(np.stack([points[..., :-1, :], points[..., 1:, :]], -2), colour)


def connections(
    points: Floats, links: Links, curves: Sequence[Curve] = (), colour: str = SKY
) -> Lines:
    """The edges and the curves of (..., V, 2) shapes. An edge along a curve gives way to it."""
    along = {frozenset(pair) for curve in curves for pair in pairwise(curve.points)}
    straight = edges(points, tuple(link for link in links if frozenset(link) not in along))
    lines = [np.asarray(straight.segments)]
    alike = defaultdict(list)
    for curve in curves:
        alike[len(curve.points), curve.closed].append(curve.points)
    for (_, closed), runs in alike.items():
        drawn = paths(spline(points[..., np.array(runs), :], closed, _CURVE_STEPS))
        lines.extend(np.moveaxis(np.asarray(drawn.segments), -4, 0))
    return Lines(np.concatenate(lines, -3), colour)


def shape(
    points: Floats, links: Links, colour: str = SKY, curves: Sequence[Curve] = ()
) -> list[Overlay]:
    """The edges, the curves and the points of (..., V, 2) shapes."""
    return [connections(points, links, curves, colour), Marks(points, colour)]


def ellipses(centres: Floats, covariances: Floats, colour: str = ORANGE) -> Lines:
    """The 95% ellipses of (..., 2) centres with (..., 2, 2) covariances."""
    return paths(ellipse_outlines(centres, covariances), colour)


def measurement_marks(
    points: Floats, measurements: Sequence[Measurement], curves: Sequence[Curve]
) -> list[Overlay]:
    """The lines that measurements are taken along, and their landmarks, on a (V, 2) shape."""
    lines, by_name = [], {curve.name: curve for curve in curves}
    for x in measurements:
        used = points[x.landmarks]
        if KINDS[x.kind].of_path and x.parts:
            path = path_of(points, x.parts, by_name)
            lines.append(np.vstack([path, path[:1]]) if x.kind == "area" else path)
        elif x.kind.endswith("perpendicular") and len(used) >= 3:
            point, a, b = used[:3]
            foot = a + (b - a) * ((point - a) @ (b - a)) / max((b - a) @ (b - a), 1e-12)
            lines.append(np.array([a, b, foot, point]))
        elif len(used) == 4 or x.kind == "ratio":
            lines += used[:2], used[2:]
        else:
            lines.append(used)
    landmarks = sorted({point for x in measurements for point in x.landmarks})
    return [*(paths(line, ORANGE) for line in lines), Marks(points[landmarks], ORANGE, 14)]
