"""What a template can measure on a shape, and the formula for each kind."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum
from typing import NamedTuple

import numpy as np

from aam.arrays import Floats
from aam.errors import TruemarkError
from annotate.geometry.curves import Curve
from annotate.geometry.splines import arc_lengths, spline

CENTROID_SIZE = "centroid size"


@dataclass(frozen=True)
class Measurement:
    """A number that is worked out from each shape.

    Parameters
    ----------
    name : str
    kind : str
        ``distance``, ``angle``, ``perpendicular``, ``length``, ``area``, ``ratio``, ``sum``,
        ``difference``, ``signed_distance`` or ``signed_perpendicular``.
    parts : tuple of int or str
        What it is made of: landmarks by index, and curves or earlier measurements by name.

    Examples
    --------
    >>> from annotate import Measurement, Template
    >>> template = Template.of("abc", measurements=[Measurement("gape", "angle", (0, 1, 2))])
    >>> template.check()
    """

    name: str
    kind: str
    parts: tuple[int | str, ...]

    @property
    def landmarks(self) -> list[int]:
        """The parts that are landmarks."""
        return [part for part in self.parts if not isinstance(part, str)]

    @property
    def named(self) -> list[str]:
        """The parts that are curves or measurements."""
        return [part for part in self.parts if isinstance(part, str)]

    def renumbered(self, new: Mapping[int, int]) -> "Measurement":
        """A copy for landmarks in another order; `new` gives each old index its new one."""
        return replace(self, parts=tuple(p if isinstance(p, str) else new[p] for p in self.parts))


class Dimension(Enum):
    """What sort of number a measurement is."""

    LENGTH = "length"
    AREA = "area"
    ANGLE = "angle"
    RATIO = "ratio"

    @property
    def power(self) -> int:
        """Of the image's scale, by which a value grows."""
        return {Dimension.LENGTH: 1, Dimension.AREA: 2}.get(self, 0)

    def unit(self, length: str) -> str:
        """Its unit where lengths are in `length`."""
        units = {Dimension.LENGTH: length, Dimension.AREA: f"{length}2", Dimension.ANGLE: "degrees"}
        return units.get(self, "")


def _cross(u: Floats, v: Floats) -> Floats:
    return u[..., 0] * v[..., 1] - u[..., 1] * v[..., 0]


def _norm(u: Floats) -> Floats:
    return np.hypot(u[..., 0], u[..., 1])


def _quotient(above: Floats, below: Floats) -> Floats:
    return above / np.where(below == 0, np.nan, below)


def _distance(a: Floats, b: Floats) -> Floats:
    return _norm(b - a)


def _signed_distance(a: Floats, b: Floats, back: Floats, front: Floats) -> Floats:
    ahead = ((b - a) * (front - back)).sum(-1)
    return np.where(np.isnan(ahead), np.nan, np.where(ahead < 0, -1, 1) * _distance(a, b))


def _angle(*points: Floats) -> Floats:
    a, b, c, d = points if len(points) == 4 else (points[1], points[0], points[1], points[2])
    u, v = b - a, d - c
    degrees = np.degrees(np.arctan2(np.abs(_cross(u, v)), (u * v).sum(-1)))
    return np.where(_norm(u) * _norm(v) > 0, degrees, np.nan)


def _perpendicular(point: Floats, a: Floats, b: Floats) -> Floats:
    return _quotient(np.abs(_cross(b - a, point - a)), _distance(a, b))


def _signed_perpendicular(point: Floats, a: Floats, b: Floats, behind: Floats) -> Floats:
    side = -np.sign(_cross(b - a, behind - a))
    return _quotient(_cross(b - a, point - a), side * _distance(a, b))


def _ratio_of_distances(a: Floats, b: Floats, c: Floats, d: Floats) -> Floats:
    return _quotient(_distance(a, b), _distance(c, d))


def _length(path: Floats) -> Floats:
    return arc_lengths(path)[..., -1]


def _area(path: Floats) -> Floats:
    path = path - path[..., :1, :]
    return np.abs(_cross(path, np.roll(path, -1, -2)).sum(-1)) / 2


class Kind(NamedTuple):
    """One kind of measurement. It has a formula for each sort of part that it can be made of."""

    needs: str
    """Its parts in words, in their order."""
    dimension: Dimension | None
    """None where it is that of the measurements that it combines."""
    counts: tuple[int, ...] = ()
    """How many landmarks `of_points` takes."""
    of_points: Callable[..., Floats] | None = None
    of_path: Callable[[Floats], Floats] | None = None
    of_values: Callable[[Floats, Floats], Floats] | None = None


KINDS = {
    "distance": Kind("two landmarks", Dimension.LENGTH, (2,), _distance),
    "angle": Kind(
        "three landmarks with the vertex in the middle, or four for two lines",
        Dimension.ANGLE,
        (3, 4),
        _angle,
    ),
    "ratio": Kind(
        "four landmarks for two distances, or two earlier measurements in the same unit",
        Dimension.RATIO,
        (4,),
        _ratio_of_distances,
        of_values=_quotient,
    ),
    "perpendicular": Kind("a landmark, then two on a line", Dimension.LENGTH, (3,), _perpendicular),
    "length": Kind("a curve, or the landmarks along a path", Dimension.LENGTH, of_path=_length),
    "area": Kind("the curves and landmarks around it, in order", Dimension.AREA, of_path=_area),
    "sum": Kind("two earlier measurements in the same unit", None, of_values=np.add),
    "difference": Kind("two earlier measurements in the same unit", None, of_values=np.subtract),
    "signed_distance": Kind(
        "two landmarks, then two that point in the positive direction",
        Dimension.LENGTH,
        (4,),
        _signed_distance,
    ),
    "signed_perpendicular": Kind(
        "a landmark, two on a line, then one on the line's negative side",
        Dimension.LENGTH,
        (4,),
        _signed_perpendicular,
    ),
}


def dimension_of(
    measurement: Measurement, curves: Mapping[str, Curve], earlier: Mapping[str, Dimension]
) -> Dimension:
    """What sort of number it gives. Raises if its parts do not suit its kind."""
    name, landmarks, named = measurement.name, measurement.landmarks, measurement.named
    if (kind := KINDS.get(measurement.kind)) is None:
        raise TruemarkError(f"The measurement {name!r} must be one of: {', '.join(KINDS)}.")
    if kind.of_path:
        corners = {
            *landmarks,
            *(v for part in named if part in curves for v in curves[part].points),
        }
        least = 3 if kind.dimension == Dimension.AREA else 2
        fits = curves.keys() >= set(named) and len(corners) >= least
    elif named:
        alike = earlier.keys() >= set(named) and len({earlier[part] for part in named}) == 1
        fits = bool(kind.of_values) and not landmarks and len(named) == 2 and alike
    else:
        lines = [landmarks[:2], landmarks[2:]] if len(landmarks) == 4 else [landmarks]
        fits = len(landmarks) in kind.counts and all(len(set(x)) == len(x) for x in lines)
    if not fits:
        raise TruemarkError(f"The {measurement.kind} {name!r} needs {kind.needs}.")
    return kind.dimension or earlier[named[0]]


def dimensions_of(
    measurements: Sequence[Measurement], curves: Sequence[Curve]
) -> dict[str, Dimension]:
    """Each measurement's dimension by its name, with centroid size's first."""
    found, by_name = {CENTROID_SIZE: Dimension.LENGTH}, {curve.name: curve for curve in curves}
    for measurement in measurements:
        found[measurement.name] = dimension_of(measurement, by_name, found)
    return found


def usable(measurements: Iterable[Measurement], curves: Sequence[Curve]) -> tuple[Measurement, ...]:
    """Those whose curves and earlier measurements are all still there."""
    found, by_name = {CENTROID_SIZE: Dimension.LENGTH}, {curve.name: curve for curve in curves}
    kept = []
    for measurement in measurements:
        with suppress(TruemarkError):
            found[measurement.name] = dimension_of(measurement, by_name, found)
            kept.append(measurement)
    return tuple(kept)


def evaluate(
    points: Floats, measurements: Sequence[Measurement], curves: Sequence[Curve]
) -> dict[str, Floats]:
    """Each measurement of (..., V, 2) shapes by its name, with centroid size first.

    Lengths are in the points' unit and angles in degrees. A value that lacks a point is NaN.
    """
    centred = points - points.mean(-2, keepdims=True)
    values = {CENTROID_SIZE: np.sqrt((centred**2).sum((-2, -1)))}
    by_name = {curve.name: curve for curve in curves}
    for measurement in measurements:
        values[measurement.name] = value_of(measurement, points, by_name, values)
    return values


def value_of(
    measurement: Measurement,
    points: Floats,
    curves: Mapping[str, Curve],
    earlier: Mapping[str, Floats],
) -> Floats:
    """One measurement of (..., V, 2) shapes, given the values of those before it."""
    kind = KINDS[measurement.kind]
    if kind.of_path:
        return kind.of_path(path_of(points, measurement.parts, curves))
    if kind.of_points and not measurement.named:
        return kind.of_points(*(points[..., v, :] for v in measurement.landmarks))
    assert kind.of_values is not None
    return kind.of_values(*(earlier[name] for name in measurement.named))


def path_of(points: Floats, parts: Sequence[int | str], curves: Mapping[str, Curve]) -> Floats:
    """(..., N, 2): straight to each landmark in turn, and along each curve.

    A curve is followed backwards where that joins it to the part before or after it.
    """
    runs = [curves[part].points if isinstance(part, str) else (part,) for part in parts]
    pieces = []
    for number, run in enumerate(runs):
        before = runs[number - 1][-1:] if number else ()
        after = (runs[number + 1][0], runs[number + 1][-1]) if number + 1 < len(runs) else ()
        if run[0] not in before and (
            run[-1] in before or (run[0] in after and run[-1] not in after)
        ):
            run = runs[number] = run[::-1]
        along = points[..., run, :]
        pieces.append(spline(along, run[0] == run[-1], 8) if len(run) > 1 else along)
    return np.concatenate(pieces, -2)
