"""The two older fitters that the papers compare with. Each has one fixed update matrix."""

from dataclasses import dataclass

import numpy as np

from aam.appearance.appearance_model import Appearance, learn_appearance
from aam.appearance.warp import place, sample
from aam.arrays import Array, Floats
from aam.fitter import Fit
from aam.fitters.crop import crop_for
from aam.fitters.descent import MOST_DEVIATIONS, strayed
from aam.fitters.displacements import displaced, update_between
from aam.fitters.gauss_newton import compose
from aam.fitters.iebm import apply_update
from aam.fitters.levels import Level, make_level, steepest_descent
from aam.fitters.samples import make_samples
from aam.progress import Progress
from aam.settings import Settings
from aam.shape.shape_model import ShapeModel, learn_shape_model
from aam.training_set import TrainingSet

ITERATIONS = 30
STEP_SIZES = (1, 1.5, 0.5, 0.25)
"""Tried in turn by `linear`, until one lowers the error."""


@dataclass(frozen=True, eq=False)
class FixedUpdate:
    shape: ShapeModel
    level: Level
    matrix: Floats
    """(P, N) from the error image to the update."""


def train_project_out(data: TrainingSet, settings: Settings, progress: Progress) -> FixedUpdate:
    """The simultaneous step with the template held at the mean texture."""
    shape, level = _one_level(data, settings, progress)
    (images,) = steepest_descent(level.appearance, level.appearance.mean[None])
    return FixedUpdate(shape, level, np.linalg.pinv(_unexplained(level.appearance, images.T).T))


def train_linear(data: TrainingSet, settings: Settings, progress: Progress) -> FixedUpdate:
    """Edwards et al.: a least-squares regression of the displacement on the error image."""
    shape, level = _one_level(data, settings, progress)
    appearance = level.appearance
    samples = make_samples(data, np.arange(len(data)), shape, appearance.frame, settings, progress)
    starts = displaced(shape, samples.truths, settings, np.random.default_rng(settings.seed))
    errors = _unexplained(appearance, samples.textures(starts) - appearance.mean)
    gram = errors @ errors.T
    # There are fewer samples than pixels, so a ridge must stop it from interpolating them.
    gram[np.diag_indices_from(gram)] += gram.diagonal().mean() + 1e-9
    duals = np.linalg.solve(gram, update_between(starts, samples.truths).astype(np.float32))
    return FixedUpdate(shape, level, duals.T @ errors)


def fit_project_out(model: FixedUpdate, image: Array, start: Floats) -> Fit:
    appearance, parameters = model.level.appearance, model.shape.project(start)
    crop, mesh = crop_for(image, appearance.frame, parameters), appearance.frame.mesh
    parameters, trace = crop.enter(parameters), []
    limits = MOST_DEVIATIONS * model.shape.deviations
    for _ in range(ITERATIONS):
        vertices, texture = _sample_at(appearance, crop.pixels, parameters)
        step = model.matrix @ (texture - appearance.mean)
        compose(mesh, model.level.derivatives, len(start), vertices, step, parameters)
        parameters[4:] = parameters[4:].clip(-limits, limits)
        trace.append(crop.leave(parameters))
    return _result(model, start, trace, texture)


def fit_linear(model: FixedUpdate, image: Array, start: Floats) -> Fit:
    appearance, parameters = model.level.appearance, model.shape.project(start)
    crop = crop_for(image, appearance.frame, parameters)
    parameters = crop.enter(parameters)

    def error_at(parameters: Floats) -> Floats:
        texture = _sample_at(appearance, crop.pixels, parameters)[1]
        return _unexplained(appearance, texture - appearance.mean)

    trace, error = [crop.leave(parameters)], error_at(parameters)
    for _ in range(ITERATIONS):
        update = (model.matrix @ error).astype(float)
        for size in STEP_SIZES:
            trial = parameters.copy()
            apply_update(trial, size * update)
            if np.linalg.norm(trial_error := error_at(trial)) < np.linalg.norm(error):
                parameters, error = trial, trial_error
                trace.append(crop.leave(parameters))
                break
        else:
            break
    return _result(
        model, start, trace[1:] or trace, _sample_at(appearance, crop.pixels, parameters)[1]
    )


def _one_level(
    data: TrainingSet, settings: Settings, progress: Progress
) -> tuple[ShapeModel, Level]:
    shape = learn_shape_model(data.shapes, settings.shape_modes)
    appearance = learn_appearance(data, shape, settings.pixels, settings.appearance_modes, progress)
    return shape, make_level(appearance)


def _unexplained(appearance: Appearance, images: Floats) -> Floats:
    return images - (images @ appearance.modes.T) @ appearance.modes


def _sample_at(appearance: Appearance, pixels: Floats, parameters: Floats) -> tuple[Array, Floats]:
    mesh = appearance.frame.mesh
    vertices, texture = np.empty_like(mesh.mean), np.empty_like(appearance.mean)
    place(mesh, parameters, vertices)
    sample(mesh, vertices, pixels, texture)
    return vertices, texture


def _result(model: FixedUpdate, start: Floats, trace: list[Floats], texture: Floats) -> Fit:
    shapes = np.concatenate([start[None], model.shape.shapes(np.array(trace))])
    return Fit(shapes, strayed(shapes) or model.level.appearance.texture_check.failure(texture))
