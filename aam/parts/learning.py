"""Training the part detectors, and keeping them only where they beat the cascade."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from aam.arrays import Array
from aam.fitter import Fit
from aam.fitters.cascade.cascade_fitting import Cascade
from aam.fitters.cascade.confidence import absence_thresholds, coverage_scale
from aam.parts.framing import FEATURES, FramedImage, Framing, frame_image
from aam.parts.locating import (
    BodyBox,
    Located,
    Parts,
    PartTrust,
    absent_and_lost,
    ellipses,
    locate,
    scan,
)
from aam.parts.perceptron import PerceptronLearner
from aam.parts.sampling import draw_cuts, draw_samples
from aam.parts.skeleton import learn_skeleton
from aam.progress import Progress
from aam.settings import Settings
from aam.shape.procrustes import as_complex, as_points, poses_of, radius, without_pose
from aam.threads import in_threads
from aam.training_set import MOST_READERS, TrainingSet

LEAST_IMAGES, MOST_IMAGES, MOST_LANDMARKS = 5, 300, 100
LOOSE_SHAPE, LOOSE_TAIL = 0.09, 1.6
"""Parts are tried if a point's place on the object varies by this many radii, and the cascade's
mean error is this many times its median."""
TRIED_IMAGES = 12
FOLDS, STEPS, ROUNDS = 4, 1080, 6
IMAGE_SIDE, BODY_SIDE, BODY_MARGIN = 400, 280, 0.5
"""The most framed pixels along the side of a square of the same area; and radii."""
LOST_ERRORS = 8.0
"""The expected error of a lost point, in median errors."""
LOST_MARGIN, LOST_ODDS = 1.3, (2.5, 6.5)
"""A lost point's log odds fall this much further short than the worst point's of nine held-out
images in ten, within these bounds."""


def learn_parts(
    data: TrainingSet,
    cascade: Cascade,
    fit: Callable[[Array], Fit],
    settings: Settings,
    progress: Progress,
) -> Parts | None:
    """None if the object is rigid enough for the cascade, whose unaided `fit` is given."""
    if len(data) < LEAST_IMAGES or len(cascade.mean) > MOST_LANDMARKS:
        return None
    shapes = as_complex(data.shapes)
    own = without_pose(shapes, poses_of(shapes, cascade.mean))
    if abs(own - own.mean(0)).mean() < LOOSE_SHAPE:
        return None
    # The cascade's own figure is from starts near the truth, which a search may never give.
    to_beat = max(cascade.mean_error, _unaided_error(data, fit))
    if to_beat < LOOSE_TAIL * cascade.median_error:
        return None
    rows = np.linspace(0, len(data) - 1, min(len(data), MOST_IMAGES)).round().astype(int)
    data = data.take(rows)
    sides = np.quantile(np.sqrt(data.sizes.prod(1)), (0, 0.5, 1))
    body, coarseness = _body_box(data, cascade.mean), max(float(sides[1]) / IMAGE_SIDE, 1.0)

    def framed(i: int) -> FramedImage:
        image = data.image(i)
        if body is None:
            return frame_image(image, Framing.of_image(image, coarseness))
        return frame_image(image, body.around(data.as_given(i)))

    with threadpool_limits(1, "blas"):
        images = list(in_threads(framed, range(len(data)), MOST_READERS))
        shapes = np.array(
            [
                own.framing.from_image(points)
                for own, points in zip(images, data.points, strict=True)
            ]
        )
        fold = data.folds(FOLDS)
        learners = _train(images, shapes, fold, settings.seed, progress)
        perceptrons = tuple(learner.perceptron for learner in learners)
        skeletons = [learn_skeleton(shapes[fold != k]) for k in range(len(learners))]

        def held_out(i: int) -> Located:
            _, places, odds = scan((perceptrons[fold[i]],), images[i])
            return locate(skeletons[fold[i]], places, odds)

        found = Located(*map(np.array, zip(*in_threads(held_out, range(len(data))), strict=True)))
    pixels = np.array([abs(image.framing.pose) for image in images])
    errors = abs(found.places - shapes) * (pixels / radius(data.shapes))[:, None]
    if np.nanmean(errors) > 1.15 * to_beat:
        # With an allowance: one perceptron stood for four, and the cascade began near the truth.
        return None
    trust = _learn_trust(found, shapes, data)
    return Parts(perceptrons, learn_skeleton(shapes), trust, sides, coarseness, body)


def _unaided_error(data: TrainingSet, fit: Callable[[Array], Fit]) -> float:
    """The mean error in radii, on a few of the training images."""

    def error(i: int) -> float:
        distances = np.linalg.norm(fit(data.image(i)).shape - data.points[i], axis=1)
        return float(np.nanmean(distances) / radius(data.shapes[i]))

    rows = np.linspace(0, len(data) - 1, min(len(data), TRIED_IMAGES)).astype(int).tolist()
    return float(np.mean(list(in_threads(error, rows, MOST_READERS))))


def _body_box(data: TrainingSet, mean: Array) -> BodyBox | None:
    """None where the landmarks keep their places in the image about as well as on the body."""
    shapes = as_complex(data.shapes)
    poses = poses_of(shapes, mean)
    own, size = without_pose(shapes, poses), float(np.median(abs(poses)))
    given = np.where(data.present, as_complex(data.points), np.nan)
    in_image = np.nanmedian(abs(given - np.nanmean(given, 0)), 0) / size
    if np.quantile(in_image, 0.25) < max(0.6, 2 * np.median(abs(own - mean))):
        return None
    low, high = np.quantile(as_points(own).reshape(-1, 2), (0.002, 0.998), 0)
    extent = high - low + 2 * BODY_MARGIN
    sharpness = min(BODY_SIDE / math.sqrt(extent.prod()), max(size, 40))
    return BodyBox(mean, low - BODY_MARGIN, np.ceil(extent * sharpness), sharpness)


def _train(
    images: list[FramedImage], shapes: Array, fold: Array, seed: int, progress: Progress
) -> list[PerceptronLearner]:
    (features, offsets), cuts = draw_samples(images, shapes, seed), draw_cuts(len(images), seed)
    each, count = len(features) // len(images), fold.max() + 1
    learners = [
        PerceptronLearner(FEATURES, shapes.shape[1], STEPS, [seed, k]) for k in range(count)
    ]

    def learn(k: int) -> None:
        rows = np.flatnonzero(fold.repeat(each) != k)
        learners[k].learn(features, offsets, rows, cuts, STEPS // ROUNDS)

    for done in range(ROUNDS):
        progress("Training a detector for each landmark", done, ROUNDS)
        list(in_threads(learn, range(count)))
    return learners


def _learn_trust(found: Located, shapes: Array, data: TrainingSet) -> PartTrust:
    """From (I, V) answers, each by the perceptron that never saw its image."""
    present = np.isfinite(shapes)
    errors = np.where(present, found.places - shapes, 0)
    usual = np.nanmedian(np.where(present, found.odds, np.nan), 0)
    # A landmark that few images have is seldom found by the folds without them.
    usual = np.maximum(usual, np.median(usual) - 2)
    typical = max(float(np.median(abs(errors[present]))), 0.3)
    clipped = as_points(errors * np.minimum(1, 3 * typical / np.maximum(abs(errors), 1e-9)))
    scatter = np.einsum("ivx,ivy->vxy", clipped, clipped) + 4 * typical**2 * np.eye(2)
    worst = np.where(present, usual - found.odds, 0).max(1)
    trust = PartTrust(
        usual,
        absence_thresholds(found.odds, present),
        LOST_ERRORS * typical,
        scatter / (present.sum(0) + 4)[:, None, None],
        inflation=1.0,
        lost_odds=float(np.clip(LOST_MARGIN * np.quantile(worst, 0.9), *LOST_ODDS)),
    )
    offsets = as_points(errors)
    squares = np.einsum("ivx,ivxy,ivy->iv", offsets, np.linalg.inv(ellipses(trust, found)), offsets)
    shown = present & ~np.logical_or(*absent_and_lost(trust, found))
    return replace(
        trust, inflation=coverage_scale(squares, shown if shown.any() else present, data.assisted)
    )
