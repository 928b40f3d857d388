"""Learning IEBM's stages, each of which narrows the error bounds that the last one left."""

import numpy as np

from aam.appearance.appearance_model import learn_appearance
from aam.arrays import Floats, Ints
from aam.fitters.displacements import displaced, update_between
from aam.fitters.iebm import Iebm, Stages, apply_update, run_stages
from aam.fitters.samples import Samples, make_samples
from aam.fitters.svr import NU, nu_svr
from aam.progress import Progress
from aam.settings import Settings
from aam.shape.shape_model import learn_shape_model
from aam.training_set import TrainingSet, folds

STAGES = 10
PIXEL_SHARE = 0.2
"""Of `Settings.pixels`. A finer frame is slower and hardly more accurate."""
FIRST_CAPACITY, CAPACITY_STEP, CAPACITIES = 100.0, 2.5, (1.0, 2000.0)
"""C times nu: where the search begins, how it steps, and its limits."""


def train_iebm(data: TrainingSet, settings: Settings, progress: Progress) -> Iebm:
    shape = learn_shape_model(data.shapes, settings.shape_modes)
    pixels = max(round(PIXEL_SHARE * settings.pixels), 200)
    appearance = learn_appearance(data, shape, pixels, 1, progress)
    # Held-out images come last, so that the rest are a corner of the same Gram matrix.
    subjects = data.subjects if len(set(data.subjects)) > 1 else np.arange(len(data))
    held_out = folds(subjects, 4, settings.seed) == 0
    order = np.argsort(held_out, kind="stable")
    samples = make_samples(data, order, shape, appearance.frame, settings, progress)
    kept = int(np.clip((~held_out[samples.image]).sum(), 1, len(samples.image) - 1))

    random = np.random.default_rng(settings.seed)
    current = displaced(shape, samples.truths, settings, random)
    needed = update_between(current, samples.truths)
    size = STAGES, current.shape[1]
    stages = Stages(
        np.zeros((*size, len(appearance.mean)), np.int16), np.zeros(size), np.zeros(size)
    )
    bounds, point_bounds = [abs(needed).max(0)], [samples.point_errors(needed).max()]
    capacities = [FIRST_CAPACITY]
    for stage in range(STAGES):
        progress("Training iebm", 2 * stage, 2 * STAGES)
        textures = samples.textures(current)
        textures -= appearance.mean
        gram = textures @ textures.T
        needed = update_between(current, samples.truths)
        spread = needed.std(0) + 1e-9
        capacities.append(_best_capacity(samples, gram, needed, spread, kept, capacities[-1]))
        progress("Training iebm", 2 * stage + 1, 2 * STAGES)
        solved = nu_svr(gram, (needed / spread).T, capacities[-1])
        matrix, bias = spread[:, None] * (solved.duals @ textures), spread * solved.bias
        _store(stages, stage, matrix, bias, appearance.mean)

        updates = textures @ matrix.T.astype(np.float32) + bias
        for parameters, update in zip(current, updates, strict=True):
            apply_update(parameters, update)
        bounds.append(spread * solved.bound)
        # The solver is stopped early, so this takes in many samples that lie on the bound too.
        outliers = (abs(needed - updates) > bounds[-1]).any(1)
        left = samples.point_errors(needed - updates)
        point_bounds.append(left.max() if outliers.all() else left[~outliers].max())
        current[outliers] = displaced(shape, samples.truths[outliers], settings, random)
        _catch_up(samples, np.flatnonzero(outliers), current, stages, stage + 1)
    return Iebm(
        appearance.frame,
        appearance.texture_check,
        samples.reach,
        stages,
        np.array(bounds),
        np.array(point_bounds),
        np.array(capacities[1:]) / NU,
    )


def _best_capacity(
    samples: Samples, gram: Floats, needed: Floats, spread: Floats, kept: int, last: float
) -> float:
    """Of the last stage's value and its neighbours, the one that does best on held-out images."""

    def error(capacity: float) -> float:
        solved = nu_svr(gram, (needed[:kept] / spread).T, capacity, tolerance=0.3)
        updates = (gram[kept:, :kept] @ solved.duals.T + solved.bias) * spread
        return float(samples.point_errors(needed[kept:] - updates).mean())

    candidates = np.clip([last / CAPACITY_STEP, last, last * CAPACITY_STEP], *CAPACITIES)
    return float(min(np.unique(candidates), key=error))


def _store(stages: Stages, stage: int, matrix: Floats, bias: Floats, mean: Floats) -> None:
    """Round a regression on centred textures to 16 bits, and fold the centring into its bias."""
    gains = stages.gains[stage] = abs(matrix).max(1) / np.iinfo(np.int16).max + 1e-30
    stages.matrices[stage] = np.round(matrix / gains[:, None])
    stages.biases[stage] = bias - gains * (stages.matrices[stage] @ mean)


def _catch_up(samples: Samples, rows: Ints, current: Floats, stages: Stages, count: int) -> None:
    """Run these samples, which have new starts, through the first `count` stages."""
    mesh, so_far = samples.frame.mesh, [part[:count] for part in stages]
    shapes, texture = np.empty((1 + count, 0, 2)), np.empty(len(samples.frame.grid), np.float32)
    for row in rows:
        pixels = samples.crops[row].pixels
        run_stages(mesh, *so_far, pixels, 1.0, np.zeros(2), current[row], shapes, texture)
