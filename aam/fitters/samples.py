"""Displaced samples of the training images, which the learnt update rules are regressed on."""

import math
from dataclasses import dataclass

import numpy as np

from aam.appearance.warp import Frame, place, sample
from aam.arrays import Floats, Ints, evenly
from aam.fitters.crop import Crop, crop_for
from aam.fitters.displacements import displaced, update_between
from aam.progress import Progress
from aam.settings import Settings
from aam.shape.shape_model import ShapeModel
from aam.training_set import TrainingSet

PER_IMAGE = 20
LEAST_SAMPLES, MOST_SAMPLES = 1000, 4000
MOST_IMAGES = 2000


@dataclass(frozen=True, eq=False)
class Samples:
    """S samples. Parameters are in each one's own crop."""

    shape: ShapeModel
    frame: Frame
    reach: float
    crops: tuple[Crop, ...]
    truths: Floats
    """(S, P)."""
    image: Ints
    """(S,) index among the training images."""

    def textures(self, parameters: Floats) -> Floats:
        """(S, N) under (S, P) parameters."""
        mesh = self.frame.mesh
        textures = np.empty((len(parameters), len(self.frame.grid)), np.float32)
        vertices = np.empty_like(mesh.mean)
        for seen, own, texture in zip(self.crops, parameters, textures, strict=True):
            place(mesh, own, vertices)
            sample(mesh, vertices, seen.pixels, texture)
        return textures

    def point_errors(self, updates: Floats) -> Floats:
        """The mean distance, in radii, that the landmarks move under each of (..., P) updates."""
        return abs(updates @ self.shape.moves).mean(-1)


def make_samples(
    data: TrainingSet,
    order: Ints,
    shape: ShapeModel,
    frame: Frame,
    settings: Settings,
    progress: Progress,
) -> Samples:
    """The same number for each of the images that `order` names, in that order."""
    order = order[evenly(len(order), MOST_IMAGES)]
    each = min(max(PER_IMAGE, math.ceil(LEAST_SAMPLES / len(order))), MOST_SAMPLES // len(order))
    truths = shape.project(data.shapes[order])
    trial = truths[np.arange(500) % len(truths)]
    offsets = update_between(trial, displaced(shape, trial, settings, np.random.default_rng(0)))
    reach = max(float(np.quantile(abs((offsets @ shape.moves).view(float)), 0.99)), 0.1)
    crops = []
    for row, image in enumerate(order):
        progress("Displacing the training shapes", row, len(order))
        crops.append(crop_for(data.views[image], frame, truths[row], reach))
        truths[row] = crops[-1].enter(truths[row])
    repeated = tuple(seen for seen in crops for _ in range(each))
    return Samples(shape, frame, reach, repeated, truths.repeat(each, 0), order.repeat(each))
