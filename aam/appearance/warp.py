"""The piecewise affine warp from a reference frame, at the mean shape, into an image."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from aam.arrays import Array, Floats, Ints
from aam.kernels import kernel
from aam.shape.procrustes import as_complex, as_points
from aam.shape.shape_model import ShapeModel
from aam.views import interpolate

MARGIN = 0.3
"""In radii. Landmarks sit on edges, which show only if the texture reaches past them."""


class Mesh(NamedTuple):
    """K vertices, the landmarks first and then a ring around them, and N pixels between them."""

    mean: Array
    """(K,) complex, in radii."""
    modes: Array
    """(n, K) complex: the shape modes, carried over to the ring."""
    triangles: Ints
    """(T, 3)."""
    first: Ints
    """(T + 1,): triangle t holds pixels first[t] to first[t + 1]."""
    corner_weights: Floats
    """(3, N) barycentric coordinates."""


@dataclass(frozen=True, eq=False)
class Frame:
    mesh: Mesh
    radius: float
    """Frame pixels to the object's radius."""
    grid: Ints
    """(N, 2) x and y of each pixel in a picture of the frame."""


def make_frame(shape: ShapeModel, pixels: int) -> Frame:
    from scipy.spatial import ConvexHull, Delaunay

    ring = _ring(shape.mean, MARGIN)
    nearness = 1 / abs(ring[:, None] - shape.mean) ** 4
    mean = np.concatenate([shape.mean, ring])
    modes = np.hstack([shape.modes, shape.modes @ (nearness / nearness.sum(1, keepdims=True)).T])

    radius = math.sqrt(pixels / ConvexHull(as_points(ring)).volume)
    vertices = as_points(mean) * radius
    vertices -= vertices.min(0)
    delaunay = Delaunay(vertices)
    width, height = np.ceil(vertices.max(0)).astype(int) + 1
    grid = np.mgrid[:height, :width].reshape(2, -1)[::-1].T
    triangle = delaunay.find_simplex(grid)
    order = np.argsort(triangle, kind="stable")[(triangle < 0).sum() :]
    grid, triangle = grid[order], triangle[order]
    transform = delaunay.transform[triangle]
    two = np.einsum("nij,nj->in", transform[:, :2], grid - transform[:, 2])
    mesh = Mesh(
        mean,
        np.ascontiguousarray(modes),
        delaunay.simplices.astype(np.uint32),
        np.searchsorted(triangle, np.arange(len(delaunay.simplices) + 1)).astype(np.uint32),
        np.ascontiguousarray([*two, 1 - two.sum(0)], np.float32),
    )
    return Frame(mesh, radius, grid.astype(np.int32))


def _ring(points: Array, margin: float) -> Array:
    """Points around the landmarks' convex hull, `margin` away from it."""
    from scipy.spatial import ConvexHull

    cloud = (points[:, None] + margin * np.exp(2j * np.pi * np.arange(24) / 24)).ravel()
    outline = as_complex(as_points(cloud)[ConvexHull(as_points(cloud)).vertices])
    ring = [outline[0]]
    for point in outline[1:]:
        if min(abs(point - ring[-1]), abs(point - ring[0])) > margin:
            ring.append(point)
    return np.array(ring)


@kernel
def place(mesh: Mesh, parameters: Floats, vertices: Array) -> None:
    """The mesh's complex vertices under the parameters of `ShapeModel.project`."""
    for k in range(len(vertices)):
        vertices[k] = mesh.mean[k]
    coordinates, modes = vertices.view(np.float64), mesh.modes.view(np.float64)
    for i in range(len(modes)):
        weight = parameters[4 + i]
        for k in range(len(coordinates)):
            coordinates[k] += weight * modes[i, k]
    pose, centre = complex(parameters[0], parameters[1]), complex(parameters[2], parameters[3])
    for k in range(len(vertices)):
        vertices[k] = pose * vertices[k] + centre


@kernel
def project(mesh: Mesh, landmarks: Array, parameters: Floats) -> None:
    """The inverse of `place`, from one shape's complex landmarks, for use inside a fit."""
    centre = pose = 0j
    for k in range(len(landmarks)):
        centre += landmarks[k] * (1 / len(landmarks))
        pose += landmarks[k] * mesh.mean[k].conjugate() * (1 / len(landmarks))
    parameters[0], parameters[1] = pose.real, pose.imag
    parameters[2], parameters[3] = centre.real, centre.imag
    inverse = pose.conjugate() * (1 / (pose.real * pose.real + pose.imag * pose.imag))
    for i in range(len(mesh.modes)):
        total = 0j
        for k in range(len(landmarks)):
            total += landmarks[k] * mesh.modes[i, k].conjugate()
        parameters[4 + i] = (total * inverse).real


@kernel
def sample(mesh: Mesh, vertices: Array, pixels: Floats, texture: Floats) -> None:
    """The (N,) texture under the vertices, with mean 0 and length 1 unless it is blank.

    Beyond the edge of `pixels` the edge continues.
    """
    count = len(texture)
    xs, ys = np.empty(count, np.float32), np.empty(count, np.float32)
    for t in range(len(mesh.triangles)):
        a = vertices[mesh.triangles[t, 2]]
        b, c = vertices[mesh.triangles[t, 0]] - a, vertices[mesh.triangles[t, 1]] - a
        ax, bx, cx = np.float32(a.real), np.float32(b.real), np.float32(c.real)
        ay, by, cy = np.float32(a.imag), np.float32(b.imag), np.float32(c.imag)
        for i in range(np.uint64(mesh.first[t]), np.uint64(mesh.first[t + 1])):
            u, v = mesh.corner_weights[0, i], mesh.corner_weights[1, i]
            xs[i], ys[i] = ax + u * bx + v * cx, ay + u * by + v * cy
    interpolate(pixels, xs, ys, texture)
    _normalise(texture)


@kernel
def _normalise(texture: Floats) -> None:
    total, energy = np.float32(0), np.float32(0)
    for i in range(len(texture)):
        total += texture[i]
    mean = np.float32(total / len(texture))
    for i in range(len(texture)):
        texture[i] -= mean
        energy += texture[i] * texture[i]
    blank = energy <= 1e-10 * len(texture) * mean * mean
    gain = np.float32(0 if blank else 1 / math.sqrt(energy))
    for i in range(len(texture)):
        texture[i] *= gain
