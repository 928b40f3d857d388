"""The ordered landmarks of a study, with its curves and measurements."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from aam.arrays import Floats
from aam.errors import TruemarkError
from annotate.geometry.curves import Curve, semilandmark_names
from annotate.geometry.quantities import CENTROID_SIZE, Measurement, dimensions_of, usable
from annotate.geometry.splines import resampled
from annotate.labels import MAX_LANDMARKS, Links, name_key
from annotate.text.wording import counted, listed

MAX_MEASUREMENTS = 500


@dataclass(frozen=True)
class Landmark:
    """One point that raters place on every image.

    Parameters
    ----------
    name : str
    hint : str
        How to find it; raters see this.
    place : (float, float), optional
        Its (x, y) in pixels on the reference picture, or on a sketch if there is none.
    id : str
        Given by the study; labels stay with it through any renaming.
    """

    name: str
    hint: str = ""
    place: tuple[float, float] | None = None
    id: str = ""


@dataclass(frozen=True)
class Template:
    """A study's landmarks, in the order in which raters place them.

    Parameters
    ----------
    landmarks : tuple of Landmark
    edges : tuple of (int, int)
        Landmarks to draw a line between, by index.
    pairs : tuple of (int, int)
        Landmarks that change places in a mirror.
    picture : path, optional
        The reference picture.
    curves : tuple of Curve
        Runs of landmarks that lie along an outline. `with_curve` adds one with its points.
    measurements : tuple of Measurement
        Distances, angles and so on, for `measure`.

    Examples
    --------
    >>> from annotate import Template
    >>> Template.of(["snout", "left eye", "right eye"], pairs=[(1, 2)])
    <Template of 3 landmarks: 'snout', 'left eye', 'right eye'>
    """

    landmarks: tuple[Landmark, ...] = ()
    edges: Links = ()
    pairs: Links = ()
    picture: Path | None = None
    curves: tuple[Curve, ...] = ()
    measurements: tuple[Measurement, ...] = ()

    @classmethod
    def of(
        cls,
        names: Iterable[str],
        edges: Links = (),
        pairs: Links = (),
        curves: Iterable[Curve] = (),
        measurements: Iterable[Measurement] = (),
    ) -> "Template":
        """A template from the landmarks' names alone."""
        landmarks = tuple(map(Landmark, names))
        return cls(landmarks, tuple(edges), tuple(pairs), None, tuple(curves), tuple(measurements))

    def __repr__(self) -> str:
        return f"<Template of {counted(len(self), 'landmark')}: {listed(self.names)}>"

    def __len__(self) -> int:
        return len(self.landmarks)

    @property
    def names(self) -> tuple[str, ...]:
        """Of the landmarks, in order."""
        return tuple(landmark.name for landmark in self.landmarks)

    @cached_property
    def ids(self) -> tuple[str, ...]:
        """Of the landmarks, in order."""
        return tuple(landmark.id for landmark in self.landmarks)

    @property
    def shape(self) -> Floats:
        """(V, 2) places, NaN where there is none."""
        places = [landmark.place or (np.nan, np.nan) for landmark in self.landmarks]
        return np.array(places, float).reshape(-1, 2)

    def changed(self, index: int, **fields: Any) -> "Template":
        """A copy in which one landmark has another name, hint or place."""
        landmarks = list(self.landmarks)
        landmarks[index] = replace(landmarks[index], **fields)
        return replace(self, landmarks=tuple(landmarks))

    def selected(self, order: Iterable[int]) -> "Template":
        """Only these landmarks, in this order, with whatever is made of them alone.

        A curve outlives the loss of some of its semilandmarks.
        """
        new = {old: index for index, old in enumerate(order)}
        edges, pairs = (
            tuple((new[a], new[b]) for a, b in links if a in new and b in new)
            for links in (self.edges, self.pairs)
        )
        curves = tuple(
            replace(curve, points=tuple(new[v] for v in curve.points if v in new))
            for curve in self.curves
            if new.keys() >= set(curve.ends)
        )
        curves = tuple(curve for curve in curves if len(curve.sliding) > int(curve.closed))
        whole = (x for x in self.measurements if new.keys() >= set(x.landmarks))
        measurements = (measurement.renumbered(new) for measurement in whole)
        landmarks = tuple(self.landmarks[old] for old in new)
        return Template(landmarks, edges, pairs, self.picture, curves, usable(measurements, curves))

    def with_curve(
        self,
        name: str,
        start: int,
        end: int,
        count: int,
        via: Sequence[tuple[float, float]] = (),
        hint: str = "",
    ) -> "Template":
        """A copy with a traced curve, whose semilandmarks follow the other landmarks.

        Parameters
        ----------
        name : str
            The semilandmarks are called ``name.1``, ``name.2`` and so on.
        start, end : int
            Landmarks by index; the same one for a closed outline.
        count : int
            How many semilandmarks lie between them.
        via : sequence of (float, float)
            Places on the reference picture that the curve passes through: the semilandmarks'
            own, if there are `count` of them.
        hint : str
            How to find it; raters see this.

        Returns
        -------
        Template
        """
        if not 1 <= count <= MAX_LANDMARKS - len(self):
            raise TruemarkError(
                f"The curve {name!r} can have from 1 to {MAX_LANDMARKS - len(self):,} points."
            )
        through = np.array([self.shape[start], *via, self.shape[end]])
        if len(via) != count:
            through = resampled(through, count + 2, start == end)
        places = through[1:-1]
        added = tuple(
            Landmark(point, hint, None if np.isnan(x) else (x, y))
            for point, (x, y) in zip(semilandmark_names(name, count), places.tolist(), strict=True)
        )
        curve = Curve(name, (start, *range(len(self), len(self) + count), end), traced=True)
        return replace(self, landmarks=self.landmarks + added, curves=(*self.curves, curve))

    def curve_of(self, landmark: int) -> Curve | None:
        """The curve along which this landmark slides, if any."""
        return self._curves_by_point.get(landmark)

    @cached_property
    def _curves_by_point(self) -> dict[int, Curve]:
        return {point: curve for curve in self.curves for point in curve.sliding}

    def check(self) -> None:
        """Raise if a study could not use it."""
        if len(self) > MAX_LANDMARKS:
            raise TruemarkError(
                f"{len(self):,} landmarks are too many; the limit is {MAX_LANDMARKS:,}."
            )
        _check_names("landmark", self.names)
        for end in (end for link in (*self.edges, *self.pairs) for end in link):
            if not 0 <= end < len(self):
                raise TruemarkError(
                    f"An edge or a pair ends at {end}, which is no landmark's index."
                )
        for index, partners in Counter(index for pair in self.pairs for index in pair).items():
            if partners > 1:
                raise TruemarkError(f"{self.names[index]!r} can have only one mirror partner.")
        self._check_curves()
        self._check_measurements()

    def _check_curves(self) -> None:
        _check_names("curve", [curve.name for curve in self.curves])
        sliding: set[int] = set()
        fixed: set[int] = set()
        for curve in self.curves:
            if not all(0 <= point < len(self) for point in curve.points):
                raise TruemarkError(f"The curve {curve.name!r} has a point that is no landmark.")
            if len(curve.points) < 3 or (curve.closed and len(curve.sliding) < 2):
                raise TruemarkError(
                    f"The curve {curve.name!r} needs a point between its ends, or two if closed."
                )
            if (point := claim_points(curve, sliding, fixed)) is not None:
                raise TruemarkError(
                    f"{self.names[point]!r} slides along a curve, so {curve.name!r} cannot use it "
                    "again. Curves can share only their ends."
                )

    def _check_measurements(self) -> None:
        if len(self.measurements) > MAX_MEASUREMENTS:
            raise TruemarkError(f"A template can have up to {MAX_MEASUREMENTS} measurements.")
        names = [measurement.name for measurement in self.measurements]
        if CENTROID_SIZE in map(name_key, names):
            raise TruemarkError("Centroid size is always measured; choose another name.")
        _check_names("measurement", names)
        for measurement in self.measurements:
            if not all(0 <= point < len(self) for point in measurement.landmarks):
                raise TruemarkError(f"{measurement.name!r} uses a point that is no landmark.")
        dimensions_of(self.measurements, self.curves)


def _check_names(noun: str, names: Sequence[str]) -> None:
    seen = set()
    for number, name in enumerate(names, 1):
        if not name_key(name):
            raise TruemarkError(f"{noun.capitalize()} {number} needs a name.")
        if name_key(name) in seen:
            raise TruemarkError(f"Two {noun}s are called {name!r}.")
        seen.add(name_key(name))


def claim_points(curve: Curve, sliding: set[int], fixed: set[int]) -> int | None:
    """Add a curve's points to those in use; or else give one that it would use a second time."""
    uses = Counter([*set(curve.ends), *curve.sliding])
    for point, times in uses.items():
        if times > 1 or point in sliding or (point in fixed and point not in curve.ends):
            return point
    sliding.update(curve.sliding)
    fixed.update(curve.ends)
    return None


def default_name(template: Template, used: Iterable[str]) -> str:
    """A new name: never a used one, since a removed landmark returns with its name."""
    taken = set(map(name_key, used))
    names = (f"point {number}" for number in count(len(template) + 1))
    return next(name for name in names if name not in taken)


def is_default_name(name: str) -> bool:
    """Whether a click gave this name, and no person."""
    return re.fullmatch(r"point \d+", name_key(name)) is not None
