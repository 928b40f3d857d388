"""The part of an image that a fit can reach, reduced to the resolution of a reference frame."""

import math
from dataclasses import dataclass

import numpy as np

from aam.appearance.warp import Frame, Mesh, place
from aam.arrays import Array, Floats
from aam.kernels import kernel
from aam.views import Box, View, reduce

REACH = 0.5
"""How far the crop extends beyond the mesh, in radii."""


@dataclass(frozen=True, eq=False)
class Crop(View):
    """A view that also carries the parameters of `ShapeModel.project` in and out."""

    def enter(self, parameters: Floats) -> Floats:
        inside, (x, y) = parameters.copy(), self.offset.tolist()
        real, imaginary, left, top = (self.scale * value for value in parameters[:4].tolist())
        inside[:4] = real, imaginary, left + x, top + y
        return inside

    def leave(self, parameters: Floats) -> Floats:
        outside = parameters.copy()
        outside[..., 2:4] -= self.offset
        outside[..., :4] /= self.scale
        return outside


def crop_for(image: Array | View, frame: Frame, parameters: Floats, reach: float = REACH) -> Crop:
    size = math.hypot(parameters[0], parameters[1])
    scale = max(frame.radius / size, 1e-4) if 0 < size < math.inf else 1.0
    box = _bounds(frame.mesh, parameters, reach * size)
    view = image.reduced(scale, box) if isinstance(image, View) else reduce(image, scale, box)
    return Crop(view.pixels, view.scale, view.offset)


@kernel
def _bounds(mesh: Mesh, parameters: Floats, margin: float) -> Box:
    vertices = np.empty(len(mesh.mean), np.complex128)
    place(mesh, parameters, vertices)
    left = top = 1e9
    right = bottom = -1e9
    for k in range(len(vertices)):
        x, y = vertices[k].real, vertices[k].imag
        # A fit that has diverged must still give a box.
        if abs(x) + abs(y) + margin < 1e9:
            left, right = min(left, x - margin), max(right, x + margin)
            top, bottom = min(top, y - margin), max(bottom, y + margin)
    return left, top, right, bottom
