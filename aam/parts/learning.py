"""Training the part detectors, and learning from held-out images how far to trust them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from aam.arrays import Array, Floats, Ints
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
from aam.shape.procrustes import as_points
from aam.threads import in_threads
from aam.training_set import MOST_READERS, TrainingSet

FOLDS, ROUND_STEPS = 4, 180
ROUNDS, LAST_ROUNDS = 6, 4
"""Without a fold, and then on every image."""
IMAGE_SIDE = 400
"""The most framed pixels along the side of a square of the same area."""
LOST_ERRORS = 8.0
"""The expected error of a lost point, in median errors."""
LOST_MARGIN, LOST_ODDS = 1.3, (2.5, 6.5)
"""A lost point's log odds fall this much further short than the worst point's of nine held-out
images in ten, within these bounds."""


class PartsLearner:
    """Trains a perceptron without each fold, in a box around the `body` or in the whole image.

    Attributes
    ----------
    error : float
        The mean error on held-out images in radii, with any box placed by the labels.
    """

    def __init__(
        self, data: TrainingSet, body: BodyBox | None, seed: int, progress: Progress
    ) -> None:
        self.body, self._data, self._seed, self._progress = body, data, seed, progress
        self._sides = np.quantile(np.sqrt(data.sizes.prod(1)), (0, 0.5, 1))
        self._coarseness = max(float(self._sides[1]) / IMAGE_SIDE, 1.0)
        self._fold, rows = data.folds(FOLDS), range(len(data))
        self._images = list(
            in_threads(lambda i: self._framed(i, data.as_given(i)), rows, MOST_READERS)
        )
        self._shapes = np.array([self._images[i].framing.from_image(data.points[i]) for i in rows])

        kept = [np.flatnonzero(self._fold != k) for k in range(self._fold.max() + 1)]
        self._skeletons = [learn_skeleton(self._shapes[own]) for own in kept]
        self._learners = [
            PerceptronLearner(FEATURES, data.shapes.shape[1], [seed, k]) for k in range(len(kept))
        ]
        self._train("Training a detector for each landmark", kept, ROUNDS, seed)

        found, points = zip(
            *in_threads(lambda i: self._held_out(i, self._images[i]), rows), strict=True
        )
        self.error = data.mean_error(np.array(points))
        located = Located(*map(np.array, zip(*found, strict=True)))
        self._trust = _learn_trust(located, self._shapes, data)

    def error_around(self, bodies: Floats) -> float:
        """`error` with the boxes placed by (I, V, 2) other shapes."""

        def points(i: int) -> Floats:
            return self._held_out(i, self._framed(i, bodies[i]))[1]

        found = in_threads(points, range(len(bodies)), MOST_READERS)
        return self._data.mean_error(np.array(list(found)))

    def finish(self) -> Parts:
        """Go on training with fresh samples of every image, after which none is held out."""
        kept = [np.arange(len(self._data))] * len(self._learners)
        self._train("Training the detectors on every image", kept, LAST_ROUNDS, self._seed + 1)
        perceptrons = tuple(learner.perceptron for learner in self._learners)
        skeleton = learn_skeleton(self._shapes)
        return Parts(perceptrons, skeleton, self._trust, self._sides, self._coarseness, self.body)

    def _framed(self, i: int, around: Floats) -> FramedImage:
        image = self._data.image(i)
        if self.body is None:
            return frame_image(image, Framing.of_image(image, self._coarseness))
        return frame_image(image, self.body.around(around))

    def _held_out(self, i: int, image: FramedImage) -> tuple[Located, Floats]:
        """The answer of the perceptron that never saw the image, and its (V, 2) pixels there."""
        _, places, odds = scan((self._learners[self._fold[i]].perceptron,), image)
        found = locate(self._skeletons[self._fold[i]], places, odds)
        return found, image.framing.to_image(found.places)

    def _train(self, task: str, kept: Sequence[Ints], rounds: int, seed: int) -> None:
        """Each perceptron on its `kept` images."""
        features, offsets = draw_samples(self._images, self._shapes, seed)
        cuts = draw_cuts(len(self._images), seed)
        samples = np.arange(len(features)).reshape(len(self._images), -1)

        def learn(k: int) -> None:
            self._learners[k].learn(features, offsets, samples[kept[k]].ravel(), cuts, ROUND_STEPS)

        for learner in self._learners:
            learner.plan(rounds * ROUND_STEPS)
        for done in range(rounds):
            self._progress(task, done, rounds)
            list(in_threads(learn, range(len(kept))))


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
