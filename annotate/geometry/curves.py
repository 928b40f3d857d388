"""Curves: runs of landmarks whose place along an outline is arbitrary."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from aam.arrays import Floats, Ints
from annotate.geometry.splines import resampled


@dataclass(frozen=True)
class Curve:
    """An outline between two landmarks, described by the semilandmarks along it.

    Parameters
    ----------
    name : str
    points : tuple of int
        Landmarks by index, in order along the curve. The first and last are fixed, and those
        between may slide. A closed outline ends at the landmark where it begins.
    traced : bool
        Raters trace the outline and the semilandmarks are spaced evenly along it. Otherwise they
        place each one.
    """

    name: str
    points: tuple[int, ...]
    traced: bool = False

    @property
    def sliding(self) -> tuple[int, ...]:
        """The semilandmarks, by index."""
        return self.points[1:-1]

    @property
    def ends(self) -> tuple[int, int]:
        """The fixed landmarks at which it begins and ends, by index."""
        return self.points[0], self.points[-1]

    @property
    def closed(self) -> bool:
        """Whether it ends where it begins."""
        return self.points[0] == self.points[-1]


def semilandmark_names(curve: str, count: int) -> list[str]:
    """What the points that a curve adds to a template are called."""
    return [f"{curve}.{number}" for number in range(1, count + 1)]


def sliders(curves: Iterable[Curve]) -> Ints:
    """(N, 3): each semilandmark between its neighbours, counted from 1, as geomorph takes them."""
    rows = [c.points[n : n + 3] for c in curves for n in range(len(c.sliding))]
    return np.array(rows, int).reshape(-1, 3) + 1


def respaced(points: Floats, curves: Iterable[Curve]) -> Floats:
    """(..., V, 2) shapes with the semilandmarks of each whole traced curve evenly spaced."""
    points = np.array(points, float)
    for curve in curves:
        if curve.traced:
            even = resampled(points[..., curve.points, :], len(curve.points), curve.closed)
            own = points[..., curve.sliding, :]
            lacking = np.isnan(even[..., :1, :])
            points[..., curve.sliding, :] = np.where(lacking, own, even[..., 1:-1, :])
    return points
