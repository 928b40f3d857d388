"""Learning one stage from displaced samples, and moving the probes by it."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import starmap

import numpy as np

from aam.arrays import Array, Floats, Ints, Mask
from aam.fitters.cascade.covariances import TINY, landmark_medians, pose_covariance
from aam.fitters.cascade.examples import Examples
from aam.fitters.cascade.patches import LONGEST_STEP, axes_of
from aam.fitters.cascade.ridge import fold_ridge
from aam.fitters.cascade.stage import Stage
from aam.shape.procrustes import as_coordinates, from_coordinates, poses_of, without_pose
from aam.threads import in_threads

STEP_PER_ERROR = 0.6
SHORTEST_STEP = 0.7
"""In pixels."""
WHOLE_PATCHES = 10
FEW_LANDMARKS = 30
SPARSE_SCALES, DENSE_SCALES = (0.45, 1.0, 3.2), (0.45, 1.3)
"""Of each landmark's patches. Among many landmarks, the neighbours give the wider context."""
PENALTIES = (17.0, 4.0)
"""Times the cube root of the number of images. The lighter suits labels with little noise."""
CHOOSING_IMAGES = 10
"""Fewer cannot tell which penalty is better, and get the first."""
SKEW = 0.07
"""The deviation of the random distortion under which each sample is seen."""
FRAMED = 0.3
"""The share of samples that see a flat colour beyond the image, as around a turned photograph."""
SPOILT = 0.2
SLIP = 8.0
"""A label that held-out fits miss by this many times the usual error counts half."""
GAINS, STRENGTHS = (0.3, 2.0), (0.0, 1.5)


@dataclass(frozen=True)
class _Layout:
    """B regressions, each from Q patches."""

    landmarks: Ints
    steps: Floats
    """Both (B, Q)."""
    trust: Floats
    """(B, I) how much each image counts."""


@dataclass(frozen=True)
class _Trial:
    """The stage at one penalty, and what it does for the probes."""

    error: float
    weights: Floats
    bias: Array
    shape_prior: Floats | None
    moves: Array


def train_stage(
    examples: Examples,
    samples: Array,
    probes: Array,
    local: bool,
    random: np.random.Generator,
    report: Callable[[float], None],
) -> tuple[Stage, Array]:
    """The stage, and the probes after it. Samples and probes are (I, ..., V) in image pixels."""
    layout = (_local_layout if local else _whole_layout)(examples, abs(examples.errors(probes)))
    poses = poses_of(probes, examples.mean)
    own = without_pose(probes, poses)
    regressions = _regress(examples, layout, samples, probes, random, report)

    wanted = (examples.shapes[:, None] - probes) / poses[..., None]

    def tried(weights: Floats, bias: Array, moves: Array) -> _Trial:
        # Ridge regression stops short, by a factor that only held-out images can tell.
        gain, shape_prior = _best_multiple(moves, wanted, examples.present, GAINS), None
        if local:
            gain, shape_prior, moves = _learn_shape_prior(examples, own, moves, wanted, gain)
        else:
            moves = gain * moves
        error = abs(wanted - moves).mean(1)[examples.present].mean()
        return _Trial(float(error), gain * weights, gain * bias, shape_prior, moves)

    best = min(starmap(tried, regressions), key=lambda trial: trial.error)
    probes = probes + poses[..., None] * best.moves
    errors = examples.error_covariance(examples.errors(probes))
    patches = layout.landmarks.ravel(), layout.steps.ravel()
    return Stage(*patches, best.weights, best.bias, errors, best.shape_prior), probes


def _whole_layout(examples: Examples, wrong: Floats) -> _Layout:
    """One regression for the whole shape, from a few large patches spread over it."""
    mean = examples.mean
    anchors = [int(abs(mean).argmax())]
    while len(anchors) < min(WHOLE_PATCHES, len(mean)):
        anchors.append(int(abs(mean[:, None] - mean[anchors]).min(1).argmax()))
    scales = np.array([1.0] if 2 * len(mean) > WHOLE_PATCHES else [1.0, 0.5])
    typical = np.median(landmark_medians(wrong, examples.present), keepdims=True)
    steps = np.tile(_step_for(examples, typical) * scales, (1, len(anchors)))
    return _Layout(np.repeat([anchors], len(scales), 1), steps, np.ones((1, len(wrong))))


def _local_layout(examples: Examples, wrong: Floats) -> _Layout:
    """A regression for each landmark, from patches sized to how far off it tends to be."""
    usual = np.maximum(landmark_medians(wrong, examples.present), TINY)
    typical = np.median(usual)
    scales = SPARSE_SCALES if len(usual) <= FEW_LANDMARKS else DENSE_SCALES
    steps = _step_for(examples, typical**0.25 * usual**0.75)[:, None] * scales
    trust = examples.present / (1 + (wrong.mean(1) / (SLIP * np.maximum(usual, typical))) ** 2)
    landmarks = np.indices(steps.shape)[0]
    return _Layout(landmarks, np.minimum(steps, LONGEST_STEP), trust.T)


def _step_for(examples: Examples, error: Floats) -> Floats:
    shortest = SHORTEST_STEP / np.median(examples.sharpness)
    return np.minimum(np.maximum(STEP_PER_ERROR * error, shortest), LONGEST_STEP)


def _regress(
    examples: Examples,
    layout: _Layout,
    samples: Array,
    probes: Array,
    random: np.random.Generator,
    report: Callable[[float], None],
) -> list[tuple[Floats, Array, Array]]:
    """For each penalty: the weights and bias from all images, and each probe's move from the
    other folds alone."""
    images, count = samples.shape[:2]
    shapes = np.concatenate([samples, probes], 1)
    noise = SKEW * from_coordinates(random.standard_normal((*shapes.shape[:2], 4)))
    beyond = random.uniform(-0.4, 1.3, shapes.shape[:2]).clip(0, 1.1)
    beyond[random.random(beyond.shape) > FRAMED] = np.nan
    noise[:, count:], beyond[:, count:] = 0, np.nan

    # A sample's frame is z -> a z + b conj(z); its targets are the inverse of that.
    poses = poses_of(shapes, examples.mean)[..., None]
    a, b = poses * (1 + noise[..., :1]), poses * noise[..., 1:]
    axes = axes_of(a[..., 0]) + b * [1, -1j]
    gaps = examples.shapes[:, None] - shapes
    gaps = (a.conj() * gaps - b * gaps.conj()) / (abs(a) ** 2 - abs(b) ** 2)
    targets = as_coordinates(gaps[:, :count]).reshape(images, count, len(layout.steps), -1)

    penalties = np.array(PENALTIES) * images ** (1 / 3)
    if examples.labelled < CHOOSING_IMAGES:
        penalties = penalties[:1]

    def solve(chunk: Ints) -> list[tuple[Floats, Floats, Floats]]:
        centres, steps = shapes[:, :, layout.landmarks[chunk].ravel()], layout.steps[chunk].ravel()
        features = examples.describe(centres, axes, steps, beyond)
        if len(layout.steps) == 1:
            _spoil(features[:, :count], random)
        results = []
        for block, x in zip(
            chunk, np.moveaxis(features.reshape(*beyond.shape, len(chunk), -1), 2, 0), strict=True
        ):
            weights, biases = fold_ridge(
                x[:, :count], targets[:, :, block], layout.trust[block], examples.folds, penalties
            )
            held = [
                x[fold, count:] @ weights[:, k, None] + biases[:, k, None, None]
                for k, fold in enumerate(examples.folds)
            ]
            whole = weights[:, -1].swapaxes(1, 2).copy()
            results.append((whole, biases[:, -1], np.concatenate(held, 1)))
        return results

    # A few landmarks at a time, so that memory does not grow with their number.
    blocks = np.arange(len(layout.steps))
    solved = []
    for results in in_threads(
        solve, np.array_split(blocks, min(len(blocks), 2 + 2 * (len(blocks) // 16)))
    ):
        solved += results
        report(len(solved) / len(blocks))
    weights, biases, moves = zip(*solved, strict=True)
    return list(
        zip(
            np.ascontiguousarray(np.stack(weights, 1)),
            from_coordinates(np.concatenate(biases, -1)),
            from_coordinates(np.concatenate(moves, -1)),
            strict=True,
        )
    )


def _spoil(features: Floats, random: np.random.Generator) -> None:
    """Scramble some of (I, S, P, LENGTH) patches, so that the whole shape hangs on none of them."""
    chosen = random.random(features.shape[:-1]) < SPOILT
    fading = np.sqrt(random.random((chosen.sum(), 1)))
    features[chosen] = fading * random.permutation(features[chosen], axis=1)


def _learn_shape_prior(
    examples: Examples, own: Array, moves: Array, wanted: Array, gain: float
) -> tuple[float, Floats, Array]:
    """The regressed shape is a noisy measurement of one with the training shapes' covariance. Pull
    it towards the Gaussian posterior, as far as helps the probes. Gives gain, prior and moves."""
    noise = examples.error_covariance(wanted - gain * moves)
    unbound = noise + pose_covariance(examples.mean, 1, 1)
    towards, damped = np.empty_like(moves), np.empty_like(moves)
    for fold in examples.folds:
        shape_prior = np.linalg.solve(examples.shape_covariance(fold) + unbound, noise)
        towards[fold] = from_coordinates(
            as_coordinates(examples.mean_without(fold) - own[fold]) @ shape_prior
        )
        damped[fold] = from_coordinates(as_coordinates(moves[fold]) @ shape_prior)
    present = examples.present
    for _ in range(3):
        strength = _best_multiple(
            towards - gain * damped, wanted - gain * moves, present, STRENGTHS
        )
        gain = _best_multiple(
            moves - strength * damped, wanted - strength * towards, present, GAINS
        )
    shape_prior = strength * np.linalg.solve(examples.shape_covariance() + unbound, noise)
    return gain, shape_prior, gain * moves + strength * (towards - gain * damped)


def _best_multiple(
    moves: Array, wanted: Array, present: Mask, bounds: tuple[float, float]
) -> float:
    """The multiple of (I, S, V) `moves` that comes nearest to `wanted`, by mean distance."""
    along, lengths = (moves.conj() * wanted).real, abs(moves) ** 2
    multiple, softening = bounds[0], 0.15 * abs(wanted).mean() + TINY
    for _ in range(5):
        weights = present[:, None] / (abs(wanted - multiple * moves) + softening)
        multiple = (weights * along).sum() / max((weights * lengths).sum(), TINY**4)
    return float(np.clip(multiple, *bounds))
