"""What panels ask the canvas to draw. Points that are NaN are simply not drawn."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from aam.arrays import Floats
from annotate.colours import ORANGE, SKY, VERMILION
from annotate.geometry.curves import Curve, semilandmark_names
from annotate.geometry.quantities import KINDS, Measurement, path_of
from annotate.geometry.splines import spline
from annotate.labels import Links
from annotate.truth import ellipse_outlines

MARK_SIZE = 12
RING_SIZE = 24
_CURVE_STEPS = 4

SOURCE = "truemark"
"""The key, in a layer's metadata, of the study or export that the layer shows."""


@dataclass(frozen=True, eq=False)
class Marks:
    """(..., 2) points. They are hollow unless `filled`, so that the feature shows through."""

    points: ArrayLike
    colour: str = SKY
    size: float = MARK_SIZE
    """On the screen, in pixels."""
    symbol: str = "disc"
    filled: bool = False


@dataclass(frozen=True, eq=False)
class Lines:
    """(..., 2, 2) pairs of ends."""

    segments: ArrayLike
    colour: str = SKY
    joins_marks: ArrayLike = False
    """For all or for each: whether it stops at the rims of the marks at its ends."""


@dataclass(frozen=True, eq=False)
class Spread:
    """Outlines of how far points stray. They are small, so the canvas may enlarge them."""

    outline: Callable[[float], Lines]
    """At so many times the true size."""
    radii: ArrayLike
    """The true reach of each from its centre, in pixels of the image."""


@dataclass(frozen=True, eq=False)
class Names:
    """The names or the numbers of (V, 2) points, as the user prefers."""

    points: Floats
    names: Sequence[str]
    curves: Sequence[Curve] = ()
    stressed: Sequence[int] = ()
    """Those that a question is about, which are named whatever the user prefers."""

    @property
    def named(self) -> list[int]:
        """All but the points that were made for a curve, and are only counted along it."""
        made = {name for x in self.curves for name in semilandmark_names(x.name, len(x.sliding))}
        return [index for index, name in enumerate(self.names) if name not in made]


Overlay = Marks | Lines | Spread | Names


def in_hand(point: ArrayLike) -> Marks:
    """The orange ring, which on every picture is round the landmark that is being worked on."""
    return Marks(point, ORANGE, RING_SIZE)


def last_touched(point: ArrayLike) -> Marks:
    """The white ring, round a point that the keys still correct after the work has moved on."""
    return Marks(point, "white", 0.85 * RING_SIZE)


def in_doubt(points: ArrayLike) -> Marks:
    """A red box round each point that may be wrong."""
    return Marks(points, VERMILION, 0.85 * RING_SIZE, "square")


def paths(points: Floats, colour: str = SKY) -> Lines:
    """Lines through (..., N, 2) points."""
    return Lines(np.stack([points[..., :-1, :], points[..., 1:, :]], -2), colour)


def connections(
    points: Floats, links: Links, curves: Sequence[Curve] = (), colour: str = SKY
) -> Lines:
    """The edges and the curves of (..., V, 2) shapes. An edge along a curve gives way to it."""
    along = {frozenset(pair) for curve in curves for pair in pairwise(curve.points)}
    straight = [link for link in links if frozenset(link) not in along]
    lines = [points[..., np.array(straight, int).reshape(-1, 2), :]]
    alike = defaultdict(list)
    for curve in curves:
        alike[len(curve.points), curve.closed].append(curve.points)
    for (_, closed), runs in alike.items():
        drawn = paths(spline(points[..., np.array(runs), :], closed, _CURVE_STEPS))
        lines.extend(np.moveaxis(np.asarray(drawn.segments), -4, 0))
    segments = np.concatenate(lines, -3)
    return Lines(segments, colour, joins_marks=np.arange(segments.shape[-3]) < len(straight))


def shape(
    points: Floats, links: Links, colour: str = SKY, curves: Sequence[Curve] = ()
) -> list[Overlay]:
    """The edges, the curves and the points of (..., V, 2) shapes."""
    return [connections(points, links, curves, colour), Marks(points, colour)]


def ellipses(centres: Floats, covariances: Floats, colour: str = ORANGE) -> Spread:
    """The 95% ellipses of (..., 2) centres with (..., 2, 2) covariances."""
    middles = centres[..., None, :]
    offsets = ellipse_outlines(centres, covariances) - middles
    radii = np.linalg.norm(offsets, axis=-1).max(-1)
    return Spread(lambda times: paths(middles + times * offsets, colour), radii)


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
