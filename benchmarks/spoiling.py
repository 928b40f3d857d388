"""Spoilt copies of real data: wrong labellings to train on, and images that should be flagged."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from aam.arrays import Array, Floats
from aam.fitters.cascade.symmetry import mirror_partners
from aam.shape.procrustes import radius
from aam.training_set import read_training_set
from benchmarks.datasets import Part

MISTAKE_SHARE = 0.03


def with_mistakes(images: list[Array], shapes: Floats) -> tuple[Floats, set[int]]:
    """3% of the shapes, and at least three: swapped, mirrored and on the wrong image by turns."""
    random, spoilt = np.random.default_rng(1), shapes.copy()
    partners = mirror_partners(read_training_set(images[:30], shapes[:30]))
    rows = random.choice(len(shapes), max(round(MISTAKE_SHARE * len(shapes)), 3), replace=False)
    for row in rows[::3]:
        pair = random.choice(shapes.shape[1], 2, replace=False)
        spoilt[row, pair] = shapes[row, pair[::-1]]
    for row in rows[1::3]:
        flipped = shapes[row] * [-1, 1] + [images[row].shape[1] - 1, 0]
        spoilt[row] = flipped if partners is None else shapes[row, partners]
    for row in rows[2::3]:
        spoilt[row] = shapes[(row + len(shapes) // 2) % len(shapes)]
    return spoilt, set(rows.tolist())


def composites(part: Part, others: list[Array]) -> Iterator[tuple[str, Array, Floats | None]]:
    """Their kind, their pixels and the true shape, which is None unless there is one object.

    `others` are images of other things.
    """
    images, others = list(map(_grey, part.images())), list(map(_grey, others))
    yield from (("another thing", other, None) for other in others)
    for number, (image, shape) in enumerate(zip(images, part.shapes, strict=True)):
        height, width = image.shape
        other = np.asarray(Image.fromarray(others[number % len(others)]).resize((width, height)))
        second = next(own for own in images[number - 1 :] + images if own.shape == image.shape)
        yield "two objects", np.hstack([image, second]), None
        yield "beside clutter", np.hstack([image, other]), shape
        yield "upside down", image[::-1, ::-1], [width - 1, height - 1] - shape

        y, x = np.indices(image.shape)
        points = shape[np.isfinite(shape[:, 0])]
        (left, top), (right, bottom) = points.min(0), points.max(0)
        margin = 0.3 * radius(shape)
        level = (y > top - margin) & (y < bottom + margin) & (x > left - margin)
        yield "removed", np.where(level & (x < right + margin), other, image), None
        yield "covered", np.where(level & (x < (2 * left + right) / 3), other, image), shape


def _grey(image: Array) -> Array:
    return np.asarray(Image.fromarray(image).convert("L"))
