"""What a fitter is, and what it gives."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from aam.arrays import Array, Floats
from aam.layouts import Tree
from aam.progress import Progress
from aam.settings import Settings
from aam.shape.procrustes import is_mirrored
from aam.training_set import LEAST_IMAGES, TrainingSet


@dataclass(frozen=True, eq=False)
class Fit:
    """The landmarks that a fitter found in one image, and how far to trust them.

    Attributes
    ----------
    shapes : array
        (1 + iterations, V, 2) in image pixels: the start, then the shape after each iteration.
    failure : str or None
        Why the points are not to be trusted, as a sentence.
    covariance : array or None
        (V, 2, 2) in square pixels: each point's uncertainty, from fitters that know it.
    fitter : str
        Its name.
    seconds, search_seconds : float
        The whole time, and the part of it that went to finding a start.
    costs : array or None
        (iterations,) in seconds, from fitters whose iterations differ much in cost.
    similarity : float
        How like the training images the result looks, from ``cascade``: 1 is usual for a new
        image, and 0 for anything else.
    """

    shapes: Floats
    failure: str | None = None
    covariance: Floats | None = None
    fitter: str = ""
    seconds: float = 0.0
    costs: Floats | None = None
    search_seconds: float = 0.0
    similarity: float = 1.0

    def __repr__(self) -> str:
        verdict = f": {self.failure}" if self.failure else ""
        took = f"{1000 * self.seconds:.1f} ms"
        return f"<Fit of {len(self.shape)} landmarks by {self.fitter} in {took}{verdict}>"

    @property
    def shape(self) -> Floats:
        """(V, 2) in image pixels: the result."""
        return self.shapes[-1]

    @property
    def times(self) -> Floats:
        """When each of `shapes` was reached. Without `costs`, the iterations share time evenly."""
        costs = np.ones(len(self.shapes) - 1) if self.costs is None else self.costs
        shares = np.append(0, costs.cumsum() / costs.sum())
        return self.search_seconds + shares * (self.seconds - self.search_seconds)


def either_handed(
    fit: Callable[[Array, Floats, Floats | None], Fit],
    mean: Floats,
    image: Array,
    start: Floats,
    pinned: Floats | None,
) -> Fit:
    """Fitters know one handedness, so a mirrored start is fitted in the flipped image."""
    if not is_mirrored(start, mean):
        return fit(image, start, pinned)

    def flip(points: Floats) -> Floats:
        return points * [-1, 1] + [image.shape[1] - 1, 0]

    result = fit(image[:, ::-1], flip(start), None if pinned is None else flip(pinned))
    covariance = None if result.covariance is None else result.covariance * [[1, -1], [-1, 1]]
    return replace(result, shapes=flip(result.shapes), covariance=covariance)


@dataclass(frozen=True)
class Fitter:
    """A way to learn landmarks and to find them."""

    train: Callable[[TrainingSet, Settings, Progress], Any]
    """Fitters that name the same function share one result."""
    fit: Callable[[Any, Array, Floats], Fit]
    """(parameters, image, start). The image is checked; the start is whole and not mirrored."""
    save: Callable[[Any], Tree]
    load: Callable[[Tree], Any]
    refit: Callable[[Any, Array, Floats, Floats], Fit] | None = None
    """The same with pinned points. Without it, the shape model pulls a free fit to the pins."""
    least_images: int = LEAST_IMAGES
    baseline: bool = False
    """Trained only when asked for."""
