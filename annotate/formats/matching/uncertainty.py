"""Carrying the confidences and covariances that predictions state along with their points."""

from collections.abc import Mapping, Sequence

import numpy as np

from aam.arrays import Floats
from annotate.formats.matching.conventions import Convention, ImageFacts
from annotate.formats.parsing.contents import Specimen
from annotate.labels import UNCERTAINTY

Stated = dict[str, Floats]
"""Whichever of `confidence` (L, V) and `covariance` (L, V, 2, 2) any labelling has."""


def stated_by(records: Sequence[Specimen]) -> Stated:
    """Of records that have the same number of points; NaN for one that states none."""
    stated = {}
    for name, shape in UNCERTAINTY.items():
        own = [getattr(record, name) for record in records]
        if any(values is not None for values in own):
            unknown = np.full((len(records[0].points), *shape), np.nan)
            stated[name] = np.array([unknown if values is None else values for values in own])
    return stated


def in_pixels(stated: Stated, convention: Convention, facts: ImageFacts) -> Stated:
    """A covariance is in the file's own units and axes, so it is converted as the points are."""
    if "covariance" not in stated:
        return stated
    corners = np.tile([[0.0, 0], [1, 0], [0, 1]], (len(stated["covariance"]), 1, 1))
    moved = convention.to_pixels(corners, facts)
    axes = (moved[:, 1:] - moved[:, :1])[:, None]
    return stated | {"covariance": axes.swapaxes(-1, -2) @ stated["covariance"] @ axes}


def joined(parts: Sequence[tuple[Mapping[str, Floats], Floats]]) -> Stated:
    """End to end, from each part's own and its (L, V, 2) points."""
    return {
        name: np.concatenate(
            [own.get(name, np.full((*points.shape[:2], *shape), np.nan)) for own, points in parts]
        )
        for name, shape in UNCERTAINTY.items()
        if any(name in own for own, _ in parts)
    }
