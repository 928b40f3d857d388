"""The only place that knows napari's (row, column). Everywhere else a point is (x, y)."""

import numpy as np
from numpy.typing import ArrayLike

from aam.arrays import Floats


def to_napari(points: ArrayLike, plane: ArrayLike | None = None) -> Floats:
    """(..., 2) points as layer coordinates, after a leading image index if `plane` is given."""
    coordinates = np.asarray(points, float)[..., ::-1]
    if plane is None:
        return coordinates
    leading = np.broadcast_to(np.asarray(plane)[..., None], (*coordinates.shape[:-1], 1))
    return np.concatenate([leading, coordinates], -1)


def from_napari(coordinates: ArrayLike) -> Floats:
    """Layer coordinates as (..., 2) points, without any leading axes."""
    return np.asarray(coordinates, float)[..., :-3:-1]


def to_vectors(segments: Floats, plane: ArrayLike | None = None) -> Floats:
    """(N, 2, 2) pairs of ends as a Vectors layer's starts and directions."""
    ends = to_napari(segments, None if plane is None else np.asarray(plane)[..., None])
    return np.stack([ends[:, 0], ends[:, 1] - ends[:, 0]], 1)
