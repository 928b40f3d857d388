"""The simultaneous and regulated fitters of Mercier et al.: one loop, and two kinds of step."""

import time
from dataclasses import dataclass

import numpy as np

from aam.appearance.warp import Mesh, place, sample
from aam.arrays import Array, Floats
from aam.fitter import Fit
from aam.fitters.gauss_newton import compare, compose, newton_step, shape_hessian, shape_pull
from aam.fitters.levels import Derivatives, Level, Levels
from aam.fitters.window import window
from aam.kernels import kernel
from aam.shape.procrustes import radius
from aam.shape.shape_model import ShapeModel

MOST_DEVIATIONS = 3.0
INDEPENDENT_PIXELS = 150
"""Neighbouring errors are alike, so against the prior a texture counts as this many."""
MOST_TRAVEL = 1.0
"""In radii."""
SHAPE_RATES, APPEARANCE_RATES = (1.2, 2.3), (2.7, 6.0)
"""The paper's factors up and down."""


@dataclass(frozen=True)
class Method:
    regulated: bool
    iterations: int
    """At most, on each level."""
    settled: float
    """A level ends when a step moves the landmarks by less, in frame pixels."""


SIMULTANEOUS = Method(regulated=False, iterations=20, settled=0.01)
REGULATED = Method(regulated=True, iterations=50, settled=0.003)


def fit_simultaneous(learnt: Levels, image: Array, start: Floats) -> Fit:
    return descend(learnt, image, start, SIMULTANEOUS)


def fit_regulated(learnt: Levels, image: Array, start: Floats) -> Fit:
    return descend(learnt, image, start, REGULATED)


def descend(learnt: Levels, image: Array, start: Floats, method: Method) -> Fit:
    parameters, traces, costs = learnt.shape.project(start), [], []
    for level in learnt.levels:
        began = time.perf_counter()
        seen = window(image, level.appearance.frame, parameters)
        trace, texture = iterate(learnt.shape, level, seen.pixels, seen.enter(parameters), method)
        traces.append(seen.leave(trace))
        parameters = traces[-1][-1]
        costs += [(time.perf_counter() - began) / len(trace)] * len(trace)
    shapes = np.concatenate([start[None], learnt.shape.shapes(np.concatenate(traces))])
    failure = strayed(shapes) or level.appearance.likeness.failure(texture)
    return Fit(shapes, failure, costs=np.array(costs))


def strayed(shapes: Floats) -> str | None:
    """A descent sees only the surroundings of its start, so far from there it has lost its way."""
    if np.linalg.norm(shapes[-1] - shapes[0], axis=1).mean() < MOST_TRAVEL * radius(shapes[0]):
        return None
    return "The fit diverged: it ended far from its start."


def iterate(
    shape: ShapeModel, level: Level, pixels: Floats, parameters: Floats, method: Method
) -> tuple[Floats, Floats]:
    """The parameters after each iteration on one level, and the last texture seen."""
    appearance = level.appearance
    trace = np.empty((method.iterations, len(parameters)))
    texture = np.empty_like(appearance.mean)
    done = _iterate(
        appearance.frame.mesh,
        level.derivatives,
        appearance.mean,
        appearance.modes,
        shape.deviations,
        len(shape.mean),
        pixels,
        parameters.copy(),
        method.regulated,
        method.settled / appearance.frame.radius,
        trace,
        texture,
    )
    return trace[:done], texture


@kernel
def _iterate(
    mesh: Mesh,
    terms: Derivatives,
    mean: Floats,
    modes: Floats,
    deviations: Floats,
    landmarks: int,
    pixels: Floats,
    parameters: Floats,
    regulated: bool,
    settled: float,
    trace: Floats,
    texture: Floats,
) -> int:
    count, unknowns = len(parameters), len(parameters) + len(modes)
    vertices = np.empty(len(mesh.mean), np.complex128)
    template, slope = np.empty(len(mean), np.float32), np.empty((2, len(mean)), np.float32)
    weights, pull = np.zeros(len(modes), np.float32), np.zeros(unknowns, np.float32)
    step, regulator = np.zeros(unknowns, np.float32), np.zeros((3, unknowns), np.float32)
    for done in range(len(trace)):
        place(mesh, parameters, vertices)
        sample(mesh, vertices, pixels, texture)
        noise = compare(mean, modes, weights, texture, template, pull[count:]) / INDEPENDENT_PIXELS
        shape_pull(mesh, terms, template, texture, slope, pull[:count])
        for i in range(4, count):
            pull[i] += noise * parameters[i] / (deviations[i - 4] * deviations[i - 4])

        if regulated and done:
            regulate(count, pull, regulator, step)
        else:
            hessian = shape_hessian(mesh, terms.moves, slope)
            for i in range(4, count):
                hessian[i, i] += noise / (deviations[i - 4] * deviations[i - 4])
            newton_step(hessian, terms.cross, weights, pull, step)
            if regulated:
                start_regulator(hessian, pull, regulator, step)

        moved = compose(mesh, terms, landmarks, vertices, step, parameters)
        for i in range(len(modes)):
            weights[i] += step[count + i]
        for i in range(4, count):
            limit = MOST_DEVIATIONS * deviations[i - 4]
            parameters[i] = min(max(parameters[i], -limit), limit)
        for i in range(count):
            trace[done, i] = parameters[i]
        if done and not moved >= settled:
            break
    for x in range(len(texture)):
        texture[x] += template[x]
    return done + 1


@kernel
def start_regulator(hessian: Floats, pull: Floats, regulator: Floats, step: Floats) -> None:
    """Section 4.2, from Newton's step, but kept near the inverse of the Hessian's diagonal.

    The regulator's rows are the coefficients, their ceilings and the last pull.
    """
    for i in range(len(pull)):
        is_shape = i < len(hessian)
        natural = 1 / (hessian[i, i] + 1e-12) if is_shape else 1.0
        regulator[1, i] = 10 * natural if is_shape else natural
        ratio = abs(step[i] / pull[i]) if pull[i] else natural
        regulator[0, i] = min(max(ratio, 0.25 * natural), min(2 * natural, regulator[1, i]))
        regulator[2, i] = pull[i]


@kernel
def regulate(shape_count: int, pull: Floats, regulator: Floats, step: Floats) -> None:
    """Section 4.1: a coefficient grows while its parameter keeps its direction, else shrinks."""
    for i in range(len(pull)):
        up, down = SHAPE_RATES if i < shape_count else APPEARANCE_RATES
        if pull[i] * regulator[2, i] > 0:
            regulator[0, i] = min(regulator[0, i] * up, regulator[1, i])
        else:
            regulator[0, i] /= down
        regulator[2, i] = pull[i]
        step[i] = regulator[0, i] * pull[i]
