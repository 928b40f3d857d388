"""Displaced starts, and updates in the shape's own frame, where they do not depend on its pose."""

import numpy as np

from aam.arrays import Floats
from aam.errors import TruemarkError
from aam.settings import Settings
from aam.shape.procrustes import as_complex, as_points, is_mirrored
from aam.shape.shape_model import ShapeModel

LEAST_EXAMPLES = 5


def update_between(current: Floats, wanted: Floats) -> Floats:
    """The update that turns (..., P) parameters into others."""
    pose, gap = as_complex(current[..., :2]), wanted - current
    rotation, shift = as_complex(gap[..., :2]) / pose, as_complex(gap[..., 2:4]) / pose
    return np.concatenate([as_points(rotation), as_points(shift), gap[..., 4:]], -1)


def displaced(
    shape: ShapeModel, truths: Floats, settings: Settings, random: np.random.Generator
) -> Floats:
    """A start for each of (S, P) true parameters: uniform in the ranges, or like the examples."""
    count = len(truths)
    if settings.start_examples is not None:
        offsets = _like_examples(shape, *settings.start_examples, count, random)
    else:
        ranges, draws = settings.displacement, random.uniform(-1, 1, truths.shape)
        rotation = np.exp(1j * np.radians(ranges.turn) * draws[:, 1])
        offsets = np.hstack(
            [
                as_points((1 + ranges.scale * draws[:, 0]) * rotation - 1),
                ranges.shift * draws[:, 2:4],
                ranges.modes * shape.deviations * draws[:, 4:],
            ]
        )
    pose = as_complex(truths[:, :2])
    rotation, shift = pose * as_complex(offsets[:, :2]), pose * as_complex(offsets[:, 2:4])
    return truths + np.hstack([as_points(rotation), as_points(shift), offsets[:, 4:]])


def starts_near(
    shape: ShapeModel, truth: Floats, count: int, settings: Settings, random: np.random.Generator
) -> Floats:
    """`count` displaced starts for a true shape, or for 0 Mercier's: its pose on the mean shape."""
    flip = np.array([-1 if is_mirrored(truth, shape.points) else 1, 1])
    parameters = shape.project(shape.complete(truth * flip))[None]
    if count:
        parameters = displaced(shape, parameters.repeat(count, 0), settings, random)
    else:
        parameters[:, 4:] = 0
    return shape.shapes(parameters) * flip


def _like_examples(
    shape: ShapeModel, starts: Floats, truths: Floats, count: int, random: np.random.Generator
) -> Floats:
    """Drawn from the examples' offsets, each blurred so that a few examples cover their range."""
    if np.shape(starts) != np.shape(truths) or np.shape(starts)[1:] != (len(shape.mean), 2):
        raise TruemarkError(f"Example starts and truths must both be (S, {len(shape.mean)}, 2).")
    with np.errstate(all="ignore"):
        offsets = update_between(shape.project(truths), shape.project(starts))
    offsets = offsets[np.isfinite(offsets).all(1)]
    if len(offsets) < LEAST_EXAMPLES:
        raise TruemarkError(
            f"Learning from starts takes at least {LEAST_EXAMPLES} whole ones, not {len(offsets)}."
        )
    blur = 0.5 * offsets.std(0) * random.standard_normal((count, offsets.shape[1]))
    return random.choice(offsets, count) + blur
