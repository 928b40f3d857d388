"""The simultaneous and regulated fitters of Mercier et al.: one loop, and two kinds of step."""

import time
from dataclasses import dataclass

import numpy as np

from aam.appearance.warp import Mesh, place, sample
from aam.arrays import Array, Floats
from aam.fitter import Fit
from aam.fitters.crop import crop_for
from aam.fitters.gauss_newton import compare, compose, newton_step, shape_gradient, shape_hessian
from aam.fitters.levels import Derivatives, Level, Levels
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


def fit_simultaneous(model: Levels, image: Array, start: Floats) -> Fit:
    return descend(model, image, start, SIMULTANEOUS)


def fit_regulated(model: Levels, image: Array, start: Floats) -> Fit:
    return descend(model, image, start, REGULATED)


def descend(model: Levels, image: Array, start: Floats, method: Method) -> Fit:
    parameters, traces, costs = model.shape.project(start), [], []
    for level in model.levels:
        began = time.perf_counter()
        crop = crop_for(image, level.appearance.frame, parameters)
        trace, texture = iterate(model.shape, level, crop.pixels, crop.enter(parameters), method)
        traces.append(crop.leave(trace))
        parameters = traces[-1][-1]
        costs += [(time.perf_counter() - began) / len(trace)] * len(trace)
    shapes = np.concatenate([start[None], model.shape.shapes(np.concatenate(traces))])
    failure = strayed(shapes) or level.appearance.texture_check.failure(texture)
    return Fit(shapes, failure, costs=np.array(costs))


def strayed(shapes: Floats) -> str | None:
    """A descent sees only the surroundings of its start, so far from there it has lost its way."""
    if np.linalg.norm(shapes[-1] - shapes[0], axis=1).mean() < MOST_TRAVEL * radius(shapes[0]):
        return None
    return "The fit diverged: it ended far from its start."


def iterate(
    shape: ShapeModel, level: Level, pixels: Floats, parameters: Floats, method: Method
) -> tuple[Floats, Floats]:
    """The parameters after each iteration on one level, and the last texture sampled."""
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
    weights, gradient = np.zeros(len(modes), np.float32), np.zeros(unknowns, np.float32)
    step, regulator = np.zeros(unknowns, np.float32), np.zeros((3, unknowns), np.float32)
    for done in range(len(trace)):
        place(mesh, parameters, vertices)
        sample(mesh, vertices, pixels, texture)
        noise = (
            compare(mean, modes, weights, texture, template, gradient[count:]) / INDEPENDENT_PIXELS
        )
        shape_gradient(mesh, terms, template, texture, slope, gradient[:count])
        for i in range(4, count):
            gradient[i] += noise * parameters[i] / (deviations[i - 4] * deviations[i - 4])

        if regulated and done:
            regulate(count, gradient, regulator, step)
        else:
            hessian = shape_hessian(mesh, terms.moves, slope)
            for i in range(4, count):
                hessian[i, i] += noise / (deviations[i - 4] * deviations[i - 4])
            newton_step(hessian, terms.cross, weights, gradient, step)
            if regulated:
                start_regulator(hessian, gradient, regulator, step)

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
def start_regulator(hessian: Floats, gradient: Floats, regulator: Floats, step: Floats) -> None:
    """Section 4.2, from Newton's step, but kept near the inverse of the Hessian's diagonal.

    The regulator's rows are the coefficients, their ceilings and the last gradient.
    """
    for i in range(len(gradient)):
        is_shape = i < len(hessian)
        natural = 1 / (hessian[i, i] + 1e-12) if is_shape else 1.0
        regulator[1, i] = 10 * natural if is_shape else natural
        ratio = abs(step[i] / gradient[i]) if gradient[i] else natural
        regulator[0, i] = min(max(ratio, 0.25 * natural), min(2 * natural, regulator[1, i]))
        regulator[2, i] = gradient[i]


@kernel
def regulate(shape_count: int, gradient: Floats, regulator: Floats, step: Floats) -> None:
    """Section 4.1: a coefficient grows while its parameter keeps its direction, else shrinks."""
    for i in range(len(gradient)):
        up, down = SHAPE_RATES if i < shape_count else APPEARANCE_RATES
        if gradient[i] * regulator[2, i] > 0:
            regulator[0, i] = min(regulator[0, i] * up, regulator[1, i])
        else:
            regulator[0, i] /= down
        regulator[2, i] = gradient[i]
        step[i] = regulator[0, i] * gradient[i]
