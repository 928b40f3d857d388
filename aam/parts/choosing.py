"""Finding out, on held-out images, whether part detectors beat the cascade, and in what framing."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np
from threadpoolctl import threadpool_limits

from aam.arrays import Array, Floats, evenly
from aam.fitter import Fit
from aam.fitters.cascade.cascade_fitting import Cascade
from aam.fitters.cascade.cascade_training import train_cascade
from aam.parts.learning import FOLDS, PartsLearner
from aam.parts.locating import BodyBox, Parts
from aam.progress import Progress, silent
from aam.search.finding import find_objects, learn_search
from aam.settings import Settings
from aam.shape.procrustes import as_complex, as_points, poses_of, without_pose
from aam.threads import in_threads
from aam.training_set import MOST_READERS, TrainingSet

LEAST_IMAGES, MOST_IMAGES, MOST_LANDMARKS = 3, 300, 100
POOR_ERROR, JOINTED_SHAPE = 0.07, 0.15
"""Parts are tried if the cascade's mean error is this many radii, or a point's place on the object
varies by this many."""
LOOSE_SHAPE, LOOSE_TAIL = 0.09, 1.6
"""So they are if its place varies by only this many, but the mean error is this many medians."""
TRIED_IMAGES = 12
ALLOWANCE = 1.15
"""Held out, one perceptron stands for four, while the cascade begins near the truth."""
BOXED_SHARE = 0.8
"""Of the whole image's error. A box must win clearly, since a limb outside it is never found."""
BODY_SIDE, BODY_MARGIN = 280, 0.5
"""The most framed pixels along the side of a square of the same area; and radii."""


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
    # The cascade's own figure is from starts near the truth, which a search may never give.
    few = data.take(evenly(len(data), TRIED_IMAGES))
    found = in_threads(lambda i: fit(few.image(i)).shape, range(len(few)), MOST_READERS)
    least_error = max(cascade.mean_error, few.mean_error(np.array(list(found))))
    if not _may_be_jointed(data, cascade, least_error):
        return None

    data = data.take(evenly(len(data), MOST_IMAGES))
    bodies = cache(partial(_held_out_bodies, data, settings, progress))
    with threadpool_limits(1, "blas"):
        learner = PartsLearner(data, None, settings.seed, progress)
        error = learner.error
        if body := _body_box(data, cascade.mean):
            # A box is only as good as the search that places it.
            boxed = PartsLearner(data, body, settings.seed, progress)
            boxed_error = boxed.error_around(bodies())
            if boxed_error < BOXED_SHARE * error:
                learner, error = boxed, boxed_error
        if error > ALLOWANCE * least_error and error > data.mean_error(bodies()):
            return None
        return learner.finish()


def _may_be_jointed(data: TrainingSet, cascade: Cascade, error: float) -> bool:
    """Saves rigid objects the time of a trial."""
    shapes = as_complex(data.shapes)
    own = without_pose(shapes, poses_of(shapes, cascade.mean))
    variation = abs(own - own.mean(0)).mean()
    has_tail = error > LOOSE_TAIL * cascade.median_error
    # From a few images, a rigid object is fitted less well too.
    is_poor = error > POOR_ERROR * math.sqrt(1 + 4 / len(data))
    return bool(is_poor or variation > (LOOSE_SHAPE if has_tail else JOINTED_SHAPE))


def _held_out_bodies(data: TrainingSet, settings: Settings, progress: Progress) -> Floats:
    """(I, V, 2) the unaided fits of cascades that never saw the image's fold."""
    bodies, fold = np.empty_like(data.shapes), data.folds(FOLDS)
    for k in range(fold.max() + 1):
        progress("Trying the cascade on held-out images", k, fold.max() + 1)
        others = data.take(np.flatnonzero(fold != k))
        # A landmark that only this fold has is learnt from its estimated places.
        others = replace(others, present=others.present | ~others.present.any(0))
        cascade = train_cascade(others, settings, silent)
        search = learn_search(others, cascade.mean, settings)
        for i in np.flatnonzero(fold == k).tolist():
            bodies[i] = find_objects(search, cascade, data.image(i), None, False, 1)[0].shape
    return bodies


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
