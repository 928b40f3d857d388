"""Finding swapped points directly, where repeats are too few for a covariance to expose them."""

import numpy as np

from aam.arrays import Array, Floats, Ints, Mask
from annotate.truth.pooling import Design

_LEAST_GAP = 4.0
"""Between two labellings of a swapped point, in typical errors of one labelling."""
_MOST_LEFT = 0.25
"""The share of the two points' squared gaps that exchanging them may leave."""


def swap_gaps(design: Design, z: Array, present: Mask, typical: Floats, scale: Floats) -> Floats:
    """(V, I) how far apart a swap has put two labellings of a point; infinite where none has.

    z, present: (V, N). typical: (V,) the error of one labelling, and infinite for a landmark that
    need not be tested. scale: (N,) pixels of the image for each one at the mean pose, which is
    where `typical` and the result are measured.
    """
    first, second = _neighbours(design.image)
    both = present[:, first] & present[:, second]
    gaps = np.abs(z[:, first] - z[:, second]) / scale[first] * both
    found = np.full((len(z), design.images), np.inf)
    for a, pair in np.argwhere(gaps > _LEAST_GAP * typical[:, None]):
        mine, theirs = z[:, [first[pair], second[pair]]].T / scale[first[pair]]
        exchanged = np.abs(mine[a] - theirs) ** 2 + np.abs(mine - theirs[a]) ** 2
        left = np.where(both[:, pair], exchanged / (gaps[a, pair] ** 2 + gaps[:, pair] ** 2), 1)
        if left[b := left.argmin()] < _MOST_LEFT:
            found[[a, b], design.image[first[pair]]] = gaps[[a, b], pair].min()
    return found


def _neighbours(image: Ints) -> tuple[Ints, Ints]:
    """Each labelling with the next of its image. A swap shows between some two in that chain."""
    order = np.argsort(image, kind="stable")
    same = image[order[:-1]] == image[order[1:]]
    return order[:-1][same], order[1:][same]
