"""Iterative error bound minimisation (Saragih and Goecke): fitting with the trained stages."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from aam.appearance.appearance_model import TextureCheck
from aam.appearance.warp import Frame, Mesh, place, project, sample
from aam.arrays import Array, Floats, Ints
from aam.fitter import Fit
from aam.fitters.crop import crop_for
from aam.kernels import kernel


class Stages(NamedTuple):
    """Eq. 6 for each stage: update = gains * (matrix @ texture) + biases."""

    matrices: Ints
    """(stages, P, N) int16, because reading them is most of a fit's time."""
    gains: Floats
    biases: Floats


@dataclass(frozen=True, eq=False)
class Iebm:
    frame: Frame
    texture_check: TextureCheck
    reach: float
    """How far from its start a fit may need to look, in radii."""
    stages: Stages
    bounds: Floats
    """(1 + stages, P) each parameter's error bound, at the start and after each stage."""
    point_bounds: Floats
    """(1 + stages,) the training samples' greatest point-to-point error, in radii."""
    regularisation: Floats
    """(stages,) the C that was chosen."""


def fit_iebm(iebm: Iebm, image: Array, start: Floats) -> Fit:
    mesh, stages = iebm.frame.mesh, iebm.stages
    parameters = np.empty(4 + len(mesh.modes))
    project(mesh, start.ravel().view(complex), parameters)
    crop = crop_for(image, iebm.frame, parameters, iebm.reach)
    shapes = np.empty((1 + len(stages.biases), len(start), 2))
    texture = np.empty(len(iebm.frame.grid), np.float32)
    shapes[0] = start
    run_stages(mesh, *stages, crop.pixels, crop.scale, crop.offset, parameters, shapes, texture)
    return Fit(shapes, iebm.texture_check.failure(texture))


@kernel
def run_stages(
    mesh: Mesh,
    matrices: Ints,
    gains: Floats,
    biases: Floats,
    pixels: Floats,
    scale: float,
    offset: Floats,
    parameters: Floats,
    shapes: Floats,
    texture: Floats,
) -> None:
    """Update the parameters (eqs. 3 and 4), and record the landmarks in `shapes[1:]`.

    Both are in the image; `scale` and `offset` carry them into `pixels`.
    """
    vertices, update = np.empty(len(mesh.mean), np.complex128), np.empty(len(parameters))
    place(mesh, parameters, vertices)
    for stage in range(len(matrices)):
        for k in range(len(vertices)):
            vertices[k] = vertices[k] * scale + complex(offset[0], offset[1])
        sample(mesh, vertices, pixels, texture)
        for i in range(len(update)):
            total = np.float32(0)
            for x in range(len(texture)):
                total += np.float32(matrices[stage, i, x]) * texture[x]
            update[i] = total * gains[stage, i] + biases[stage, i]
        apply_update(parameters, update)
        place(mesh, parameters, vertices)
        for k in range(shapes.shape[1]):
            shapes[stage + 1, k, 0], shapes[stage + 1, k, 1] = vertices[k].real, vertices[k].imag


@kernel
def apply_update(parameters: Floats, update: Floats) -> None:
    """Add an update that is given in the shape's own frame."""
    pose = complex(parameters[0], parameters[1])
    for i in range(0, 4, 2):
        rotated = pose * complex(update[i], update[i + 1])
        parameters[i] += rotated.real
        parameters[i + 1] += rotated.imag
    for i in range(4, len(update)):
        parameters[i] += update[i]
