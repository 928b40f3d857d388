"""What a fitter is, and what it gives."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from aam.arrays import Array, Floats, Mask
from aam.layouts import Tree
from aam.progress import Progress
from aam.settings import Settings
from aam.shape.procrustes import flipped, mirror_fits_better
from aam.shape.shape_model import products_with
from aam.training_set import TrainingSet

NOT_FOUND = "The object was not found: it is not in the image, or is unlike the training images."
SEVERAL = "There is more than one such object in the image."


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
    lost, absent : array of bool, or None
        (V,) the points that could not be found, and those judged not to be there at all. `shape`
        holds a guess for them, and `points` does not. `fit` never leaves these None.
    """

    shapes: Floats
    failure: str | None = None
    covariance: Floats | None = None
    fitter: str = ""
    seconds: float = 0.0
    costs: Floats | None = None
    search_seconds: float = 0.0
    similarity: float = 1.0
    lost: Mask | None = None
    absent: Mask | None = None

    def __repr__(self) -> str:
        verdict = f": {self.failure}" if self.failure else ""
        for word, points in (("lost", self.lost), ("absent", self.absent)):
            if points is not None and points.any() and not self.failure:
                verdict += f", {points.sum()} {word}"
        took = f"{1000 * self.seconds:.1f} ms"
        return f"<Fit of {len(self.shape)} landmarks by {self.fitter} in {took}{verdict}>"

    @property
    def shape(self) -> Floats:
        """(V, 2) in image pixels: the result."""
        return self.shapes[-1]

    @property
    def points(self) -> Floats:
        """(V, 2) as `shape`, but NaN for lost and absent points, and for all of a failed fit."""
        points = self.shape.copy()
        for unknown in (self.lost, self.absent, bool(self.failure)):
            if unknown is not None:
                points[unknown] = np.nan
        return points

    @property
    def flagged(self) -> bool:
        """Whether the fit failed or lost a point."""
        return bool(self.failure) or bool(np.any(self.lost))

    @property
    def times(self) -> Floats:
        """When each of `shapes` was reached. Without `costs`, the iterations share time evenly."""
        if len(self.shapes) == 1:
            return np.array([self.seconds])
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
    """Fitters know one handedness, so a mirrored start is fitted in the flipped image.

    `mean` is centred and `start` is whole, which spares the masking that is a third of a fast fit.
    """
    if not mirror_fits_better(*products_with(start, mean)):
        return fit(image, start, pinned)

    flip = partial(flipped, width=image.shape[1])
    result = fit(image[:, ::-1], flip(start), None if pinned is None else flip(pinned))
    covariance = None if result.covariance is None else result.covariance * [[1, -1], [-1, 1]]
    return replace(result, shapes=flip(result.shapes), covariance=covariance)


@dataclass(frozen=True)
class Fitter:
    """A way to learn landmarks and to find them.

    A package adds one by naming it under the entry point group ``truemark.fitters``.

    Parameters
    ----------
    train : callable
        ``train(data, settings, progress)`` gives the parameters, of any type, from a `TrainingSet`.
        Fitters that name the same function share one result.
    fit : callable
        ``fit(parameters, image, start)`` gives a `Fit`, in which a NaN point counts as lost. The
        image is (height, width) or (height, width, 3). It may be called on several threads at once.
    save : callable
        ``save(parameters)`` gives a dictionary of arrays of numbers or text, and of further such
        dictionaries.
    load : callable
        The inverse of `save`.
    needs_start : bool
        If so, `fit` always gets a whole (V, 2) start, from the user or from Truemark's search, and
        in an image flipped to the training set's usual handedness. If not, it gets the image as it
        is, and None unless the user gave a start.
    refit : callable, optional
        ``refit(parameters, image, start, pinned)`` fits around (V, 2) points, NaN where free.
        Without it, the shape model moves a free fit to them.
    least_images : int
        That training needs.
    baseline : bool
        Whether it is trained only when named, as suits one that is slow or for comparison.
    """

    train: Callable[[TrainingSet, Settings, Progress], Any]
    fit: Callable[[Any, Array, Any], Fit]
    save: Callable[[Any], Tree]
    load: Callable[[Tree], Any]
    needs_start: bool = True
    refit: Callable[[Any, Array, Any, Floats], Fit] | None = None
    least_images: int = 1
    baseline: bool = False
