"""How far to trust a fit: whether it looks like the object at all, and each point's ellipse."""

import math
from dataclasses import dataclass, replace

import numpy as np

from aam.arrays import Array, Floats, Ints, Mask
from aam.fitters.cascade.covariances import TINY, blocks
from aam.fitters.cascade.examples import Examples
from aam.fitters.cascade.patches import LENGTH, axes_of
from aam.shape.procrustes import as_coordinates, from_coordinates, poses_of

STEP = 0.03
"""In radii, of the patches that are judged."""
CONTEXT_STEP, CONTEXT_LANDMARKS = 0.08, 30
"""With up to this many, neighbours do not hold a point in place, so a wider patch checks it too."""
COVERAGE = 0.95
CHI_SQUARE = -2 * np.log(1 - COVERAGE)
USUAL_TAIL, TAIL_POINTS = 3.5, 150
"""The squared errors' quantile as a multiple of their mean, and how many points that is worth."""
COPY_SIMILARITY, COPY_ERROR = 0.55, 2.2
"""Copies of one image flatter a model: what another image's similarity and error are to theirs."""
ASTRAY, CONTEXT_ASTRAY = 4.0, 3.0
"""In deviations of the held-out similarity."""
LEAST_SHORTFALL = 0.5
"""As a share of the usual similarity. Less is no reason for doubt, however seldom it was seen."""
BACKGROUND_PATCHES = 2000
WHITENING_FLOOR = 0.1
"""As a share of the mean variance, so that rare directions are not blown up."""


@dataclass(frozen=True, eq=False)
class PatchAppearance:
    """What each landmark's patch looks like, against patches from anywhere around the object."""

    background: Floats
    """(LENGTH,) the mean descriptor of those."""
    whitening: Floats
    """(LENGTH, LENGTH) removes the correlations that any image has."""
    expected: Floats
    """(V, LENGTH) whitened, of unit length."""

    def whiten(self, descriptors: Floats) -> Floats:
        return _unit((descriptors - self.background) @ self.whitening)

    def similarity(self, descriptors: Floats, landmarks: Ints | slice = slice(None)) -> Floats:
        """(..., V) from -1 to 1, near 0 for a patch of anything else."""
        return (self.whiten(descriptors) * self.expected[landmarks]).sum(-1)


@dataclass(frozen=True, eq=False)
class Context:
    """The wider patches, and `usual` and `lowest` for the mean of both patches' similarities."""

    appearance: PatchAppearance
    usual: Floats
    lowest: Floats


@dataclass(frozen=True, eq=False)
class Confidence:
    appearance: PatchAppearance
    usual: Floats
    """(V,) the mean similarity of fits to held-out images."""
    lowest: Floats
    """(V,) the similarity below which a point is hidden or has gone astray."""
    covariance: Floats
    """(V, 2, 2) in radii, for a fit of the usual similarity."""
    widening: Floats
    """(2,) how the log of an ellipse's size grows as its own and the mean similarity fall short."""
    absent_below: Floats | float = -np.inf
    """(V,) the similarity below which a landmark that some images lack is taken to be absent."""
    context: Context | None = None

    @property
    def lost_below(self) -> Floats:
        """(V,) the similarity of a point that is no more like its landmark than anything else."""
        return np.minimum(self.lowest, 0)

    @property
    def least(self) -> float:
        """The `relative` similarity of a failed fit. Few landmarks match by chance more."""
        return 0.39 + 0.35 / math.sqrt(len(self.usual))

    def weakness(self, similarity: Floats, wider: Floats | None) -> Floats:
        """(V,) 0 for a point that looks as usual, and over 1 for one that may be astray.

        `wider` is the similarity of the context, if there is one.
        """
        if self.context is None or wider is None:
            return (self.usual - similarity) / (self.usual - self.lowest)
        usual, lowest = self.context.usual, self.context.lowest
        return (usual - (similarity + wider) / 2) / (usual - lowest)

    def relative(self, similarity: Floats) -> float:
        """The mean of (V,) similarities, as a share of the usual one."""
        return float(similarity.sum() / max(self.usual.sum(), TINY))

    def ellipses(self, similarity: Floats, pose: complex) -> Floats:
        """(V, 2, 2) covariances in image pixels."""
        rotation = np.array([[pose.real, -pose.imag], [pose.imag, pose.real]])
        growth = np.exp(2 * _shortfalls(similarity, self.usual) @ self.widening)
        return growth[:, None, None] * (rotation @ self.covariance @ rotation.T)


def learn_confidence(examples: Examples, fits: Array, random: np.random.Generator) -> Confidence:
    """From (I, V) fits, each made without its image's fold."""
    appearance, similarity = _learn_appearance(examples, fits, STEP, random)
    usual = np.average(similarity, 0, examples.present)
    errors = examples.errors(fits[:, None])
    offsets = as_coordinates(errors).reshape(*fits.shape, 2)
    squares = np.empty(fits.shape)
    for fold in examples.folds:
        precision = np.linalg.inv(blocks(examples.error_covariance(errors, fold)))
        squares[fold] = np.einsum("ivx,vxy,ivy->iv", offsets[fold], precision, offsets[fold])
    shortfalls = _shortfalls(similarity, usual)[examples.present]

    # With a prior, since a few images say little, and a worse similarity is never good news.
    sizes = 0.5 * np.log(squares[examples.present] + 0.3)
    prior, weight = np.array([0.7, 0.7]), 0.5 * np.eye(2)
    widening = np.linalg.solve(
        shortfalls.T @ shortfalls + weight, shortfalls.T @ (sizes - sizes.mean()) + weight @ prior
    ).clip(0.2, 4)

    squares[examples.present] /= np.exp(2 * shortfalls @ widening)
    scale = coverage_scale(squares, examples.present, examples.assisted, examples.labelled)
    covariance = scale * blocks(examples.error_covariance(errors))
    absent_below = absence_thresholds(similarity, examples.present)
    if examples.labelled == 1:
        usual, covariance = COPY_SIMILARITY * usual, COPY_ERROR**2 * covariance
    lowest = usual - np.maximum(ASTRAY * _deviations(similarity), 0.25)
    few = len(usual) <= CONTEXT_LANDMARKS
    context = _learn_context(examples, fits, similarity, random) if few else None
    return Confidence(appearance, usual, lowest, covariance, widening, absent_below, context)


def coverage_scale(
    squares: Floats, counted: Mask, assisted: Mask, images: int | None = None
) -> float:
    """What makes ellipses hold 95% of (I, V) squared Mahalanobis distances, where `counted`.

    Errors have heavier tails than a Gaussian, so it goes by the quantile that users see drawn.
    """
    # An accepted proposal agrees with the next model far better than a person would.
    judges = ~assisted if counted[~assisted].any() else assisted
    squares = squares[counted & judges[:, None]]
    quantile = np.quantile(squares, COVERAGE)
    # Of a few points the quantile is nearly the worst one, and the mean is a steadier guide.
    usual = USUAL_TAIL * np.minimum(squares, quantile).mean()
    weight = TAIL_POINTS / (TAIL_POINTS + len(squares))
    bound = quantile ** (1 - weight) * usual**weight
    # Points of one image err together, so a few images understate the worst that a new one does.
    seen = (images or len(counted)) * judges.mean()
    bound *= 1 + 2 / seen + 4 / seen**3
    return max(float(bound) / CHI_SQUARE, TINY)


def absence_thresholds(scores: Floats, present: Mask) -> Floats:
    """(V,) the held-out score below which each landmark is mostly missing, or minus infinity.

    A landmark that was merely left unlabelled scores as well as ever, and gets no threshold.
    """
    thresholds = np.full(scores.shape[1], -np.inf)
    for landmark in np.flatnonzero(~present.all(0)):
        order = scores[:, landmark].argsort()
        ordered = np.append(scores[order, landmark], scores[:, landmark].max())
        gains = np.where(present[order, landmark], -1.5, 1).cumsum()
        if gains.max() >= 2:
            thresholds[landmark] = ordered[gains.argmax() : gains.argmax() + 2].mean()
    return thresholds


def whitening_for(descriptors: Floats) -> PatchAppearance:
    """From (N, LENGTH) patches of anything, and without any landmark's expected patch yet."""
    variances, directions = np.linalg.eigh(np.cov(descriptors.T))
    whitening = directions / np.sqrt(variances + WHITENING_FLOOR * variances.mean() + 1e-9)
    return PatchAppearance(descriptors.mean(0), whitening.astype(np.float32), np.empty(0))


def _learn_context(
    examples: Examples, fits: Array, similarity: Floats, random: np.random.Generator
) -> Context:
    appearance, wider = _learn_appearance(examples, fits, CONTEXT_STEP, random)
    both = (similarity + wider) / 2
    usual = np.average(both, 0, examples.present)
    if examples.labelled == 1:
        usual = COPY_SIMILARITY * usual
    shortfall = np.maximum(CONTEXT_ASTRAY * _deviations(both), LEAST_SHORTFALL * usual)
    # A few images understate how much a sound point's looks vary.
    shortfall *= 1 + 3 / max(examples.labelled, 5)
    return Context(appearance, usual, usual - np.maximum(shortfall, 0.2))


def _deviations(similarity: Floats) -> Floats:
    """(V,) of (I, V) similarities. None is trusted to be under that of all the landmarks."""
    return np.maximum(similarity.std(0), (similarity - similarity.mean(0)).std())


def _learn_appearance(
    examples: Examples, fits: Array, step: float, random: np.random.Generator
) -> tuple[PatchAppearance, Floats]:
    """The appearance, and the (I, V) similarity of each fit by the other folds' images alone."""
    images, count = fits.shape
    scattered = (images, -(-BACKGROUND_PATCHES // images), 1)
    nearby = 0.3 * from_coordinates(random.standard_normal((*scattered[:2], 2)))
    places = examples.placed(random.choice(examples.mean, scattered) + nearby)
    poses = examples.poses[:, None] * np.exp(2j * np.pi * random.random(scattered[:2]))
    anywhere = examples.describe(places, axes_of(poses), np.array([step])).reshape(-1, LENGTH)
    appearance = whitening_for(anywhere)

    def seen(fold: slice, shapes: Array) -> Floats:
        part = replace(examples, pyramids=examples.pyramids[fold])
        axes = axes_of(poses_of(shapes[fold, None], examples.mean))
        return appearance.whiten(
            part.describe(shapes[fold, None], axes, np.full(count, step))[:, 0]
        )

    folds, present = examples.folds, examples.present[..., None]
    sums = np.array([(seen(fold, examples.shapes) * present[fold]).sum(0) for fold in folds])
    others = _unit(sums.sum(0) - sums)
    similarity = [(seen(fold, fits) * others[k]).sum(-1) for k, fold in enumerate(folds)]
    return replace(appearance, expected=_unit(sums.sum(0))), np.concatenate(similarity)


def _shortfalls(similarity: Floats, usual: Floats) -> Floats:
    shortfalls = np.empty((*similarity.shape, 2))
    shortfalls[..., 0] = own = usual - similarity
    shortfalls[..., 1] = own.sum(-1, keepdims=True) / len(usual)
    return shortfalls


def _unit(vectors: Floats) -> Floats:
    return vectors / np.sqrt((vectors * vectors).sum(-1, keepdims=True) + 1e-12)
