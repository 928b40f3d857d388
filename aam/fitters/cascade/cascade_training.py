"""Training the cascade.

Beside the training samples, a few probes per image pass through the stages, each moved only by
regressions that never saw its image. What they get wrong sets the next stage's patch sizes and
displacements, and in the end the uncertainty: nothing is judged on an image that it memorised.
"""

from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from aam.arrays import Array, Floats
from aam.fitters.cascade.cascade_fitting import Cascade
from aam.fitters.cascade.confidence import STEP, learn_confidence
from aam.fitters.cascade.covariances import deformation, draw, pose_covariance
from aam.fitters.cascade.examples import Examples, gather_examples
from aam.fitters.cascade.patches import STRIDE
from aam.fitters.cascade.stage import Stage
from aam.fitters.cascade.stage_training import FEW_LANDMARKS, train_stage
from aam.progress import Progress
from aam.settings import Settings
from aam.training_set import OVERVIEW_RADIUS, TrainingSet

WHOLE_STAGES = 2
"""Four local stages follow the whole-shape ones, or six where few landmarks make them cheap."""
START_SHIFT, START_ROTATION = 0.13, 0.1
"""Deviations of the starts' poses: in radii, and in radians or as a share of the size."""
FIRST_SPREAD, LAST_SPREAD = 1.25, 0.45
"""From the second stage on, the samples' displacements as multiples of the probes' errors."""
LEAST_SAMPLES, MOST_SAMPLES, SAMPLED_POINTS = 2400, 6000, 50_000
"""Per stage. Few landmarks can afford more samples."""
MOST_SAMPLES_EACH = 80
COPY_MISS, COPY_DECAY = 0.07, 0.8
"""How far off a new image is taken to start when there is one to learn from, and each stage's
share of the last one's, in radii."""
DOUBT = 0.3
"""The share of the shapes' variance by which a start's own shape is taken to be noise."""
JITTER = 0.05
"""Each point also moves by itself, by this share of the usual variance."""


def train_cascade(
    data: TrainingSet, settings: Settings, progress: Progress, local_stages: int | None = None
) -> Cascade:
    random = np.random.default_rng(settings.seed)
    total = WHOLE_STAGES + (local_stages or (6 if data.shapes.shape[1] <= FEW_LANDMARKS else 4))

    def report(number: int, share: float) -> None:
        progress("Training the cascade", round(100 * (number + share)), 100 * total)

    # The work is many small problems side by side, on which a threaded BLAS only gets in the way.
    with threadpool_limits(1, "blas"):
        report(0, 0)
        examples = gather_examples(data, random)
        mean = examples.mean
        start_errors = pose_covariance(mean, START_SHIFT, START_ROTATION)
        start_errors += 0.5 * examples.variance * deformation(mean)
        probes = _first_probes(examples, random)
        stages: list[Stage] = []
        for number in range(total):
            local = number >= WHOLE_STAGES
            if stages:
                spread = np.interp(number, (1, max(total - 1, 5)), (FIRST_SPREAD, LAST_SPREAD))
                own = examples.own[:, None] + spread * _displacements(
                    examples, stages[-1].errors, random
                )
            else:
                # Half start from the mean shape, as after a search, and half from near their own.
                own = examples.own[:, None] + _displacements(examples, start_errors, random)
                own[:, ::2] += (mean - examples.own)[:, None]
            if examples.labelled == 1 and number:
                # Copies are fitted too well to tell how far off a new image will be.
                unseen = (COPY_MISS * COPY_DECAY**number) ** 2 * deformation(mean)
                probes = probes + examples.poses[:, None, None] * draw(
                    unseen, len(probes), probes.shape[1], random
                )
                own += draw(unseen, len(own), own.shape[1], random)
            stage, probes = train_stage(
                examples, examples.placed(own), probes, local, random, partial(report, number)
            )
            stages.append(stage)

        shapes = examples.shape_covariance()
        doubt = DOUBT * examples.variance * np.eye(len(shapes))
        errors = abs(examples.errors(probes)).mean(1)[examples.present]
        return Cascade(
            mean=mean,
            start_errors=start_errors + shapes,
            plausible=np.linalg.solve(shapes + doubt, shapes),
            stages=tuple(stages),
            sharpness=_needed_sharpness(float(examples.sharpness.max()), stages),
            confidence=learn_confidence(examples, probes[:, 0], random),
            mean_error=float(errors.mean()),
            median_error=float(np.median(errors)),
        )


def _first_probes(examples: Examples, random: np.random.Generator) -> Array:
    images = len(examples.shapes)
    poses = pose_covariance(examples.mean, 0.8 * START_SHIFT, 0.8 * START_ROTATION)
    own = draw(poses, images, int(np.clip(200 // images, 1, 4)), random)
    for fold in examples.folds:
        own[fold] += examples.mean_without(fold)
    return examples.placed(own)


def _displacements(examples: Examples, errors: Floats, random: np.random.Generator) -> Array:
    """Drawn afresh for each stage: left where the last stage put them, the samples of an image
    would all coincide, and the next stage would learn that image's own mistake."""
    images, count = examples.shapes.shape
    total = np.clip(SAMPLED_POINTS // count, LEAST_SAMPLES, MOST_SAMPLES)
    pairs = max(
        1,
        min(total, MOST_SAMPLES_EACH * (examples.labelled if examples.labelled > 1 else images))
        // (2 * images),
    )
    jitter = JITTER * np.median(errors.diagonal()) * np.eye(len(errors))
    return draw(errors + jitter, images, 2 * pairs, random)


def _needed_sharpness(available: float, stages: list[Stage]) -> float:
    """The coarsest halving of the `available` pixels per radius that some patch is read from."""
    shortest = min(STEP, *(stage.steps.min() for stage in stages))
    while available * shortest > STRIDE and available > 2 * OVERVIEW_RADIUS:
        available /= 2
    return available
