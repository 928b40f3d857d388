"""Running a trained cascade, freely or around pinned points."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from aam.arrays import Array, Floats, Mask
from aam.fitter import NOT_FOUND, Fit
from aam.fitters.cascade.confidence import CONTEXT_STEP, STEP, Confidence
from aam.fitters.cascade.covariances import TINY
from aam.fitters.cascade.patches import LONGEST_STEP, Pyramid, build_pyramid
from aam.fitters.cascade.pins import Pins
from aam.fitters.cascade.stage import Stage, advance, describe_shape
from aam.shape.prediction import PointGaussian
from aam.shape.procrustes import (
    align,
    as_complex,
    as_coordinates,
    as_points,
    from_coordinates,
    poses_of,
    without_pose,
)
from aam.shape.shape_model import size_of
from aam.training_set import CLOSE_MARGIN
from aam.views import box_around, reduce

LEAST_SOUND = 3
"""Fewer points say too little about the rest."""
IMPLAUSIBLE = 1.5
"""In deviations of a point, given the others. Less will do for one that looks very wrong."""
ROUGH_PATCHES = 16


@dataclass(frozen=True, eq=False)
class Cascade:
    mean: Array
    """(V,)."""
    start_errors: Floats
    """(2V, 2V) the covariance of the starts that it was trained for."""
    plausible: Floats
    """(2V, 2V) keeps of a start's difference from the mean what the training shapes make likely."""
    stages: tuple[Stage, ...]
    sharpness: float
    """The pixels per radius that the stages need."""
    confidence: Confidence
    mean_error: float = 0.0
    median_error: float = 0.0
    """Both of a point on held-out images, in radii."""

    @cached_property
    def start_gaussian(self) -> PointGaussian:
        return PointGaussian.from_covariance(self.start_errors)

    def scale_for(self, radius: float) -> float:
        """How far an image of an object this large can be reduced. A little would only blur it."""
        scale = self.sharpness / max(radius, 1.0)
        return 1.0 if scale > 0.7 else scale


def fit_cascade(cascade: Cascade, image: Array, start: Floats, pinned: Floats | None = None) -> Fit:
    """pinned: (V, 2), NaN for the points that are free."""
    mean, confidence = cascade.mean, cascade.confidence
    path = [as_complex(start)]
    pose = poses_of(path[0], mean)
    own = without_pose(path[0], pose)
    pins = None if pinned is None else Pins.at(pinned, mean)
    # A start that is being corrected is the cascade's own earlier answer, not further evidence.
    expected = (
        mean if pins else mean + from_coordinates(as_coordinates(own - mean) @ cascade.plausible)
    )
    shape = path[0].mean() + pose * expected
    if pins:
        path[0] = shape = pins.place(shape, mean, cascade.start_gaussian)

    size = max(size_of(as_points(shape)), 1.0)
    view = reduce(image, cascade.scale_for(size), box_around(as_points(shape), CLOSE_MARGIN * size))
    pyramid = build_pyramid(view, LONGEST_STEP * size)

    free = np.ones(len(mean), bool) if pins is None else ~pins.known

    def run(shape: Array, stages: Iterable[Stage]) -> tuple[Floats, Floats]:
        """Extend the path, and give the similarity and the weakness at its end."""
        for stage in stages:
            shape = advance(stage, mean, expected, pyramid, shape)
            if pins:
                shape = pins.hold(shape, mean, stage.error_gaussian)
            path.append(shape)
        seen = partial(describe_shape, pyramid, shape, complex(poses_of(shape, mean)))
        similarity, wider = confidence.appearance.similarity(seen(np.full(len(mean), STEP))), None
        if context := confidence.context:
            wider = context.appearance.similarity(seen(np.full(len(mean), CONTEXT_STEP)))
        return similarity, confidence.weakness(similarity, wider) * free

    (similarity, weakness), unseen = run(shape, cascade.stages), None
    # Stray points start again from where the others imply. Those that then look no better, or
    # stray again, are hidden.
    if strays := _without_strays(cascade, path[-1], weakness):
        restart, variances = strays
        local = (stage for stage in cascade.stages if stage.shape_prior is not None)
        similarity, weakness = run(restart, local)
        if strays := _without_strays(cascade, path[-1], weakness, strayed=variances > 0):
            path[-1], unseen = strays

    pose = poses_of(path[-1], mean)
    ellipses, score = (
        confidence.ellipses(similarity, complex(pose)),
        confidence.relative(similarity),
    )
    if unseen is not None:
        ellipses += abs(pose) ** 2 * unseen[:, None, None] * np.eye(2)
    if pins:
        ellipses *= pins.remaining(cascade.stages[-1].error_gaussian)[:, None, None]
    # Whoever pins a point has seen the object.
    failure = None if pins or score > confidence.least else NOT_FOUND
    absent = free & (similarity < confidence.absent_below)
    lost = similarity < confidence.lost_below
    if unseen is not None:
        lost |= unseen > 0
    shapes = as_points(np.array(path))
    return Fit(
        shapes, failure, ellipses, similarity=score, lost=lost & free & ~absent, absent=absent
    )


def rough_fit(
    cascade: Cascade, pyramid: Pyramid, centre: complex, pose: complex
) -> tuple[float, complex, complex]:
    """The similarity, centre and pose after the whole-shape stages alone."""
    mean, confidence = cascade.mean, cascade.confidence
    shape = centre + pose * mean
    for stage in cascade.stages:
        if stage.shape_prior is None:
            shape = advance(stage, mean, mean, pyramid, shape)
    pose, judged = (
        complex(poses_of(shape, mean)),
        np.arange(0, len(mean), -(-len(mean) // ROUGH_PATCHES)),
    )
    patches = describe_shape(pyramid, shape[judged], pose, np.full(len(judged), STEP))
    similarity = confidence.appearance.similarity(patches, judged).sum()
    return (
        float(similarity / max(confidence.usual[judged].sum(), TINY)),
        complex(shape.sum() / len(mean)),
        pose,
    )


def _without_strays(
    cascade: Cascade, shape: Array, weakness: Floats, strayed: Mask | bool = False
) -> tuple[Array, Floats] | None:
    """A stray looks weak, and lies far from where the sound points imply or has `strayed` before.

    Gives the shape with the strays put there, and their (V,) variances in radii; or None.
    """
    sound = weakness < 1
    if not max(LEAST_SOUND, len(shape) / 3) <= sound.sum() < len(shape):
        return None
    mean, prior = cascade.mean, cascade.start_gaussian
    points = np.where(sound[:, None], as_points(shape), np.nan)
    others, posed = Pins.at(points, mean), align(as_points(mean), points)(as_points(mean))
    implied = others.hold(as_complex(posed), mean, prior)
    variances = others.remaining(prior) * cascade.start_errors.diagonal()[::2]
    far = weakness * abs(shape - implied) > IMPLAUSIBLE * implied.std() * np.sqrt(variances)
    stray = ~sound & (far | strayed)
    return (np.where(stray, implied, shape), stray * variances) if stray.any() else None
