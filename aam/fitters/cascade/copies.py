"""Making a training set out of one image, by warping and shading it."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter

from aam.arrays import Floats
from aam.shape.procrustes import as_complex, as_points, radius
from aam.training_set import TrainingSet
from aam.views import View

COPIES = 15
WARPS = ((1.0, 0.11), (0.3, 0.035))
"""Each smooth displacement's reach and deviation, in radii."""
SHADING, GRAIN = 0.5, 0.2
"""Deviations, as shares of the image's contrast."""


def with_warped_copies(data: TrainingSet, random: np.random.Generator) -> TrainingSet:
    """The one image of `data` and copies of it, each counted as a subject of its own."""
    copies = [_warped(data.views[0], data.shapes[0], random) for _ in range(COPIES)]
    views, shapes = zip((data.views[0], data.shapes[0]), *copies, strict=True)
    repeated = data.take(np.zeros(len(views), int))
    return replace(repeated, views=views, shapes=np.array(shapes), subjects=np.arange(len(views)))


def _warped(view: View, shape: Floats, random: np.random.Generator) -> tuple[View, Floats]:
    size = float(radius(shape))
    y, x = np.indices(view.pixels.shape)
    places = as_complex(view.to_image(np.stack([x, y], -1)))
    fields = [
        (deviation * size * axis, _smooth_noise(view, reach * size, random))
        for reach, deviation in WARPS
        for axis in (1, 1j)
    ]
    pixels = view.at(places + sum(unit * field.at(places) for unit, field in fields))
    # The pixel at z came from z + shift(z), so each landmark is where that leads to it.
    original = moved = as_complex(shape)
    for _ in range(10):
        moved = original - sum(unit * field.at(moved) for unit, field in fields)
    shading = SHADING * _smooth_noise(view, 0.3 * size, random).at(places)
    grain = GRAIN * _smooth_noise(view, 0.03 * size, random).at(places)
    pixels += pixels.std() * (shading + grain)
    return replace(view, pixels=pixels), as_points(moved)


def _smooth_noise(view: View, reach: float, random: np.random.Generator) -> View:
    """Of unit deviation over the view, and alike within `reach` image pixels."""
    scale, blur = min(4 / reach, view.scale), 3.0
    shape = np.array(view.pixels.shape) * scale / view.scale + 2
    noise = gaussian_filter(random.standard_normal(shape.astype(int) + 12), blur, mode="wrap")
    pixels = (2 * np.sqrt(np.pi) * blur * noise).astype(np.float32)
    return View(pixels, scale, view.offset * scale / view.scale)
