"""What the inverse compositional fitters precompute, for each level from coarse to fine."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from aam.appearance.appearance_model import Appearance, learn_appearance
from aam.arrays import Array, Floats, Ints
from aam.progress import Progress
from aam.settings import Settings
from aam.shape.shape_model import ShapeModel, learn_shape_model, parameter_moves
from aam.training_set import TrainingSet

LEVEL_PIXELS = (1 / 16, 1 / 4, 1)
"""As shares of `Settings.pixels`."""
LEAST_PIXELS = 150


class Derivatives(NamedTuple):
    """For N pixels, K vertices, T triangles, m appearance modes and P = 4 + n parameters."""

    neighbours: Ints
    """(4, N) left, right, above and below; the pixel itself where one of a pair is missing."""
    moves: Floats
    """(2 K, P) the change of each vertex's x and y with each parameter, in half frame pixels."""
    cross: Floats
    """(1 + m, m * P) the Hessian's cross block for the mean texture and for each mode."""
    slopes: Array
    """(T, 3) complex gradient of each corner's barycentric coordinate, times the area."""
    areas: Floats
    """(K,) of the triangles around each vertex."""


@dataclass(frozen=True, eq=False)
class Level:
    appearance: Appearance
    derivatives: Derivatives


@dataclass(frozen=True, eq=False)
class Levels:
    shape: ShapeModel
    levels: tuple[Level, ...]


def train_levels(data: TrainingSet, settings: Settings, progress: Progress) -> Levels:
    shape = learn_shape_model(data.shapes, settings.shape_modes)
    sizes = (max(round(settings.pixels * share), LEAST_PIXELS) for share in LEVEL_PIXELS)
    appearances = (
        learn_appearance(data, shape, pixels, settings.appearance_modes, progress)
        for pixels in sizes
    )
    return Levels(shape, tuple(map(make_level, appearances)))


def make_level(appearance: Appearance) -> Level:
    mesh = appearance.frame.mesh
    corners = mesh.mean[mesh.triangles]
    opposite = np.roll(corners, -2, 1) - np.roll(corners, -1, 1)
    signed_area = (opposite[:, 0].conj() * opposite[:, 1]).imag / 2
    areas = np.bincount(mesh.triangles.ravel(), abs(signed_area).repeat(3), len(mesh.mean))
    moves = _vertex_moves(appearance)

    textures = np.vstack([appearance.mean, appearance.modes])
    cross = [appearance.modes @ images for images in steepest_descent(appearance, textures)]
    derivatives = Derivatives(
        _neighbours(appearance.frame.grid),
        np.stack([moves.real, moves.imag], 1).reshape(2 * len(moves), -1).astype(np.float32),
        np.array(cross, np.float32).reshape(len(textures), -1),
        0.5j * opposite * np.sign(signed_area)[:, None],
        areas.astype(float),
    )
    return Level(appearance, derivatives)


def steepest_descent(appearance: Appearance, textures: Floats) -> Iterator[Floats]:
    """The (N, P) steepest descent images of each texture (Mercier et al., eq. 3)."""
    mesh = appearance.frame.mesh
    corners = mesh.triangles.repeat(np.diff(mesh.first), 0)
    jacobian = np.einsum("cn,ncp->np", mesh.corner_weights, _vertex_moves(appearance)[corners])
    along_x, along_y = jacobian.real.astype(np.float32), jacobian.imag.astype(np.float32)
    neighbours = _neighbours(appearance.frame.grid)
    for texture in textures:
        left, right, above, below = texture[neighbours, None]
        yield (right - left) * along_x + (below - above) * along_y


def _vertex_moves(appearance: Appearance) -> Array:
    """(K, P) complex. Halved, so that differences across two pixels can stand for gradients."""
    mesh = appearance.frame.mesh
    moves = parameter_moves(mesh.mean, mesh.modes)
    return np.ascontiguousarray(moves.T) * appearance.frame.radius / 2


def _neighbours(grid: Ints) -> Ints:
    x, y = grid.T + 1
    own = np.arange(len(grid))
    index = np.full((y.max() + 2, x.max() + 2), -1)
    index[y, x] = own
    pairs = np.array([[index[y, x - 1], index[y, x + 1]], [index[y - 1, x], index[y + 1, x]]])
    return np.where((pairs < 0).any(1, keepdims=True), own, pairs).reshape(4, -1).astype(np.uint32)
