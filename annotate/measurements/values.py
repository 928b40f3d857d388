"""Every measurement of every labelling, fit and final shape."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aam.arrays import Array, Floats, Ints, Mask
from annotate.geometry.quantities import Dimension, dimensions_of, evaluate
from annotate.labels import Labels

FINAL = "final"
"""The kind of a row that is an image's final shape."""
MM, PIXELS = "mm", "px"
_POINTS_AT_ONCE = 100_000


@dataclass(frozen=True, eq=False)
class Values:
    """The measurements of N shapes, ordered by image, with the final shape first on each.

    Attributes
    ----------
    image : (N,) array of int
        An index into the labels' images.
    rater, kind : (N,) arrays of str
        The kind is ``manual``, ``assisted``, ``algorithm`` or ``final``.
    round : (N,) array of int
    trained_on : (N,) array of bool
        Whether it is a fit by a model that was trained on the image.
    mm_per_pixel : (N,) array
        NaN where unknown.
    in_pixels : dict of str to (N,) array
        By the measurement's name: pixels, square pixels, degrees or a ratio.
    dimensions : dict of str to Dimension
    """

    image: Ints
    rater: Array
    round: Ints
    kind: Array
    trained_on: Mask
    mm_per_pixel: Floats
    in_pixels: dict[str, Floats]
    dimensions: dict[str, Dimension]
    _shapes: tuple[Floats, ...]
    _order: Ints

    def points_of(self, row: int) -> Floats:
        """(V, 2): the shape that a row was measured on, in pixels."""
        index, starts = self._order[row], np.cumsum([0, *map(len, self._shapes)])
        source = int(np.searchsorted(starts, index, "right")) - 1
        return self._shapes[source][index - starts[source]]

    def __len__(self) -> int:
        return len(self.image)

    def __getitem__(self, name: str) -> Floats:
        """(N,) in the measurement's `unit`; NaN where a point or the scale is lacking."""
        if self.length_unit == PIXELS:
            return self.in_pixels[name]
        return self.in_pixels[name] * self.mm_per_pixel ** self.dimensions[name].power

    @property
    def length_unit(self) -> str:
        """Millimetres, unless no image has a scale."""
        return MM if np.isfinite(self.mm_per_pixel).any() else PIXELS

    @property
    def unscaled(self) -> Mask:
        """(N,) the shapes whose lengths are known only in pixels, where others' are in mm."""
        return np.isnan(self.mm_per_pixel) & (self.length_unit == MM)

    def unit(self, name: str) -> str:
        """``mm``, ``mm2``, ``px``, ``px2`` or ``degrees``; empty for a ratio."""
        return self.dimensions[name].unit(self.length_unit)


def values_of(labels: Labels, fits: Sequence[Labels] = (), final: Floats | None = None) -> Values:
    """`fits` have the images and landmarks of `labels`. `final` is (I, V, 2), NaN where lacking."""
    sets = [x if x.finished.all() else x.take(x.finished) for x in (labels, *fits)]
    kinds = [x.kind for x in sets]
    if final is not None:
        image = np.flatnonzero(np.isfinite(final).any((1, 2)))
        sets.insert(0, Labels.of(labels.images, labels.landmarks, final[image], image, ""))
        kinds.insert(0, np.full(len(image), FINAL))
    order = np.argsort(np.concatenate([x.image for x in sets]), kind="stable")

    def joined(arrays: Sequence[Array]) -> Array:
        return np.concatenate(arrays)[order]

    step = max(1, _POINTS_AT_ONCE // len(labels.landmarks))
    blocks = [
        evaluate(x.points[start : start + step], labels.measurements, labels.curves)
        for x in sets
        for start in range(0, max(len(x), 1), step)
    ]
    image = joined([x.image for x in sets])
    return Values(
        image,
        joined([x.rater for x in sets]),
        joined([x.round for x in sets]),
        joined(kinds),
        joined([x.trained_on for x in sets]),
        labels.mm_per_pixel[image],
        {name: joined([block[name] for block in blocks]) for name in blocks[0]},
        dimensions_of(labels.measurements, labels.curves),
        tuple(x.points for x in sets),
        order,
    )
