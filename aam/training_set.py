"""Labelled images as every fitter trains on them: read once, and kept small."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aam.arrays import Array, Floats, Ints, Mask
from aam.errors import TruemarkError
from aam.kernels import kernel
from aam.progress import Progress, silent
from aam.shape.procrustes import flipped, is_mirrored, mean_shape, radius
from aam.shape.shape_model import fill_missing
from aam.threads import cores, in_threads
from aam.views import View, box_around, checked_image, reduce

PIXEL_BUDGET = 300_000_000
"""For all the close views together, at four bytes each. The overviews get a quarter as many."""
CLOSE_RADIUS, OVERVIEW_RADIUS = 256, 32
"""The most pixels that the object's radius spans in each kind of view."""
CLOSE_MARGIN = 1.0
"""In radii, around the landmarks."""
MOST_READERS = 4
"""Each holds a whole decoded image."""


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """I labelled images with V landmarks, as a fitter's training is given them.

    Attributes
    ----------
    points : array
        (I, V, 2) x and y in pixels, as labelled on `image`; NaN for missing points.
    present : array of bool
        (I, V) the points that are not missing.
    subjects : array of int
        (I,) equal for images of one subject.
    assisted : array of bool
        (I,) the shapes that began as a model's proposal.
    sizes : array of int
        (I, 2) width and height.
    mirrored : array of bool
        (I,) the minority that show the object's mirror image. These are flipped left to right in
        `shapes`, `views` and `overviews`, so that all have one handedness.
    shapes : array
        (I, V, 2) in pixels, with missing points estimated.
    views, overviews : tuple of View
        In grey: the object and its surroundings as sharp as memory allows, and the whole image
        coarsely.
    source, indices
        The images that were given to `train`, and (I,) which of them these are.
    """

    views: tuple[View, ...]
    overviews: tuple[View, ...]
    shapes: Floats
    present: Mask
    sizes: Ints
    subjects: Ints
    mirrored: Mask
    assisted: Mask
    points: Floats
    source: Sequence[Array] | Array
    indices: Ints

    def __len__(self) -> int:
        return len(self.shapes)

    def image(self, row: int) -> Array:
        """Read one whole image: (height, width) or (height, width, 3), in its own number type."""
        return checked_image(self.source[int(self.indices[row])])

    def as_given(self, row: int) -> Floats:
        """(V, 2) one of `shapes`, on its `image`."""
        if self.mirrored[row]:
            return flipped(self.shapes[row], self.sizes[row, 0])
        return self.shapes[row]

    def folds(self, count: int) -> Ints:
        """(I,) a fold for each image, from 0 to at most `count` - 1.

        Subjects stay together, unless there are under three. So do neighbours in the given order,
        since those tend to share a session or a video even where nobody said so.
        """
        groups = np.unique(self.subjects, return_inverse=True)[1]
        if groups.max() < 2:
            groups = np.arange(len(self))
        return groups * min(count, groups.max() + 1) // (groups.max() + 1)

    def mean_error(self, found: Floats) -> float:
        """The mean distance of (I, V, 2) points from `points`, in the shapes' radii."""
        distances = np.linalg.norm(found - self.points, axis=-1)
        return float(np.nanmean(distances / radius(self.shapes)[:, None]))

    def take(self, rows: Ints) -> "TrainingSet":
        """Only these images."""
        return TrainingSet(
            tuple(self.views[i] for i in rows),
            tuple(self.overviews[i] for i in rows),
            self.shapes[rows],
            self.present[rows],
            self.sizes[rows],
            self.subjects[rows],
            self.mirrored[rows],
            self.assisted[rows],
            self.points[rows],
            self.source,
            self.indices[rows],
        )


def subject_numbers(subjects: Sequence[object] | Array | None, count: int) -> Ints:
    """A number for each image; one whose subject is None or empty is a subject of its own."""
    if subjects is None:
        return np.arange(count)
    if len(subjects) != count:
        raise TruemarkError(f"There are {count} images but {len(subjects)} subjects.")
    numbers: dict[object, int] = {}
    keys = (object() if subject in (None, "") else subject for subject in subjects)
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def folds(subjects: Ints, count: int, seed: int = 0) -> Ints:
    """A fold for each image, from 0 to at most `count` - 1, that keeps each subject together."""
    distinct, index = np.unique(subjects, return_inverse=True)
    return np.random.default_rng(seed).permutation(len(distinct))[index] % count


def is_trainable(shapes: Floats) -> Mask:
    """Whether each of (I, V, 2) shapes has enough distinct points to give the object's pose."""
    return (np.isfinite(shapes).all(-1).sum(-1) >= min(3, shapes.shape[1])) & (radius(shapes) > 0)


def read_training_set(
    images: Sequence[Array] | Array,
    shapes: Floats,
    subjects: Sequence[object] | Array | None = None,
    progress: Progress = silent,
    assisted: Mask | None = None,
) -> TrainingSet:
    """`images` may be lazy: each is asked for once, from a worker thread, and let go at once.

    Those with too few points are left out.
    """
    shapes = _checked_shapes(shapes, len(images))
    source = np.flatnonzero(is_trainable(shapes))
    if not len(source):
        raise TruemarkError("Too few images to train: none has three different points.")
    numbers = subject_numbers(subjects, len(images))[source]
    present = np.isfinite(shapes[source, :, 0])
    if not present.any(0).all():
        raise TruemarkError(
            f"Landmark {present.any(0).argmin()} (counting from 0) is in no training image."
        )
    mirrored = _mirrored(shapes[source])
    filled = fill_missing(
        np.where(mirrored[:, None, None], shapes[source] * [-1, 1], shapes[source])
    )
    helped = np.zeros(len(source), bool) if assisted is None else np.asarray(assisted, bool)[source]
    budget = PIXEL_BUDGET / len(source)

    def read(i: int) -> tuple[View, View, Floats, tuple[int, int]]:
        image, shape = checked_image(images[source[i]]), filled[i]
        height, width = image.shape[:2]
        if mirrored[i]:
            image, shape = image[:, ::-1], shape + np.array([width - 1, 0])
        if is_outside(shape, image.shape):
            raise ShapeOutsideError(int(source[i]), width, height)
        size = float(radius(shape))
        left, top, right, bottom = box = box_around(shape, CLOSE_MARGIN * size)
        area = (min(right, width) - max(left, 0)) * (min(bottom, height) - max(top, 0))
        view = reduce(image, min(CLOSE_RADIUS / size, math.sqrt(budget / max(area, 1))), box)
        coarse = min(OVERVIEW_RADIUS / size, math.sqrt(min(budget / 4, 500_000) / (width * height)))
        return view, reduce(image, coarse), shape, (width, height)

    rows = []
    for row in in_threads(read, range(len(source)), min(cores(), MOST_READERS)):
        rows.append(row)
        progress("Reading the images", len(rows), len(source))
    views, overviews, placed, sizes = zip(*rows, strict=True)
    return TrainingSet(
        views,
        overviews,
        np.array(placed),
        present,
        np.array(sizes),
        numbers,
        mirrored,
        helped,
        shapes[source],
        images,
        source,
    )


class ShapeOutsideError(TruemarkError):
    """A training shape that does not lie on its image, so that a caller can name the file."""

    def __init__(self, index: int, width: int, height: int) -> None:
        self.index = index
        self.cause = f"most of its landmarks lie outside its {width} x {height} pixels"
        super().__init__(f"Training image {index} (counting from 0): {self.cause}.")


def is_outside(shape: Floats, image_shape: tuple[int, ...]) -> bool:
    """Whether most of the points are off the image."""
    return 2 * _count_inside(np.array(shape, float, order="C"), *image_shape[:2]) < len(shape)


@kernel
def _count_inside(shape: Floats, height: int, width: int) -> int:
    count = 0
    for i in range(len(shape)):
        count += -1 <= shape[i, 0] <= width and -1 <= shape[i, 1] <= height
    return count


def _checked_shapes(shapes: Floats, count: int) -> Floats:
    try:
        shapes = np.asarray(shapes, float)
    except (TypeError, ValueError) as error:
        raise TruemarkError(
            f"The shapes must be numbers, as many for each image: {error}"
        ) from error
    if shapes.ndim != 3 or shapes.shape[0] != count or shapes.shape[2] != 2:
        raise TruemarkError(f"{count} images need shapes of ({count}, V, 2), not {shapes.shape}.")
    if shapes.shape[1] < 2:
        raise TruemarkError("A model needs at least 2 landmarks, to give the object a size.")
    return np.where(np.isfinite(shapes).all(-1, keepdims=True), shapes, np.nan)


def _mirrored(shapes: Floats) -> Mask:
    """The minority, where some shapes mirror the rest, as left and right wings do."""
    mean = mean_shape(shapes, reflect=True)
    one_way, other_way = is_mirrored(shapes, mean), is_mirrored(shapes, mean * [-1, 1])
    return one_way if one_way.sum() <= other_way.sum() else other_way
