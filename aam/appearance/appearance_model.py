"""The linear model of the texture that the warp brings into the reference frame."""

from dataclasses import dataclass

import numpy as np

from aam.appearance.warp import Frame, make_frame, place, sample
from aam.arrays import Array, Floats, evenly
from aam.pca import principal_components
from aam.progress import Progress
from aam.shape.procrustes import as_complex, radius
from aam.shape.shape_model import ShapeModel
from aam.training_set import TrainingSet
from aam.views import View

MOST_MODES = 100
LEAST_CORRELATION = 0.4
"""As a share of the correlation with the mean that 95% of the training textures reach."""
MOST_TEXTURES = 1500
"""More images than this add nothing to so few modes, and their PCA takes cubic time."""


@dataclass(frozen=True, eq=False)
class TextureCheck:
    """Tells a fit that has lost the object, by how little its texture resembles the mean one."""

    mean: Floats
    least: float

    def failure(self, texture: Floats) -> str | None:
        if texture @ self.mean > self.least:
            return None
        return "The fit diverged: what lies under it does not look like the training images."


@dataclass(frozen=True, eq=False)
class Appearance:
    frame: Frame
    mean: Floats
    """(N,) float32."""
    modes: Floats
    """(m, N) float32, orthonormal."""
    deviations: Floats
    texture_check: TextureCheck


def learn_appearance(
    data: TrainingSet, shape: ShapeModel, pixels: int, keep: float, progress: Progress
) -> Appearance:
    frame = make_frame(shape, pixels)
    chosen = evenly(len(data), MOST_TEXTURES)
    textures = np.empty((len(chosen), len(frame.grid)), np.float32)
    for row, i in enumerate(chosen):
        progress("Learning the appearance", row, len(chosen))
        view = data.views[i].reduced(frame.radius / float(radius(data.shapes[i])))
        textures[row] = texture_under(frame, shape, view, data.shapes[i])
    mean = textures.mean(0)
    texture_check = TextureCheck(
        mean, LEAST_CORRELATION * max(float(np.quantile(textures @ mean, 0.05)), 0)
    )
    modes, deviations = principal_components(textures - mean, keep, MOST_MODES)
    return Appearance(frame, mean, modes, deviations, texture_check)


def mesh_through(frame: Frame, model: ShapeModel, shape: Floats) -> Array:
    """Complex vertices that pass through the landmarks, with the ring where the model puts it."""
    vertices = np.empty_like(frame.mesh.mean)
    place(frame.mesh, model.project(shape), vertices)
    vertices[: len(shape)] = as_complex(shape)
    return vertices


def texture_under(frame: Frame, model: ShapeModel, view: View, shape: Floats) -> Floats:
    texture = np.empty(len(frame.grid), np.float32)
    sample(frame.mesh, mesh_through(frame, model, view.from_image(shape)), view.pixels, texture)
    return texture
