"""Aligning shapes by similarity. Points that are NaN drop out; leading axes broadcast."""

from dataclasses import dataclass

import numpy as np

from aam.arrays import Array, Floats


@dataclass(frozen=True)
class Similarity:
    """points -> linear @ point + shift, with linear (..., 2, 2) and shift (..., 2)."""

    linear: Floats
    shift: Floats

    def __call__(self, shapes: Floats) -> Floats:
        """shapes: (..., V, 2)."""
        return shapes @ np.swapaxes(self.linear, -1, -2) + self.shift[..., None, :]


def as_complex(shapes: Floats) -> Array:
    return shapes[..., 0] + 1j * shapes[..., 1]


def as_points(z: Array) -> Floats:
    """Complex x + iy (...) as (..., 2)."""
    return np.stack([z.real, z.imag], -1)


def align(source: Floats, target: Floats, *, reflect: bool = False) -> Similarity:
    """The similarity that carries `source` onto `target`, both (..., V, 2).

    Rotation is by least squares and scale by centroid size, over the points that both have, so
    that the inverse is the alignment the other way round. With `reflect`, the source is mirrored
    where that fits better. Fewer than two distinct shared points give a pure translation.
    """
    z, w = np.broadcast_arrays(as_complex(source), as_complex(target))
    shared = np.isfinite(z) & np.isfinite(w)
    count = np.maximum(shared.sum(-1), 1)
    z_centre, w_centre = (np.where(shared, v, 0).sum(-1) / count for v in (z, w))
    z = np.where(shared, z - z_centre[..., None], 0)
    w = np.where(shared, w - w_centre[..., None], 0)

    direct, mirrored = (z.conj() * w).sum(-1), (z * w).sum(-1)
    # Points on one line fit equally well both ways; rounding must not decide.
    flip = reflect & (np.abs(mirrored) > np.abs(direct) * (1 + 1e-9))
    z_size, w_size = np.linalg.norm(z, axis=-1), np.linalg.norm(w, axis=-1)
    spread = (z_size > 0) & (w_size > 0)
    scale = np.where(spread, w_size, 1) / np.where(spread, z_size, 1)
    turn = scale * np.exp(1j * np.angle(np.where(flip, mirrored, direct)))

    sign = np.where(flip, -1, 1)
    linear = np.stack([turn.real, -sign * turn.imag, turn.imag, sign * turn.real], -1)
    shift = w_centre - turn * np.where(flip, np.conj(z_centre), z_centre)
    return Similarity(linear.reshape(*turn.shape, 2, 2), np.stack([shift.real, shift.imag], -1))


def radius(shapes: Floats) -> Floats:
    """The size of a shape: its points' root mean square distance from their centroid."""
    z = as_complex(shapes)
    present = np.isfinite(z)
    count = np.maximum(present.sum(-1, keepdims=True), 1)
    centred = np.where(present, z - np.where(present, z, 0).sum(-1, keepdims=True) / count, 0)
    return np.linalg.norm(centred, axis=-1) / np.sqrt(count[..., 0])


def mean_shape(shapes: Floats, *, reflect: bool = False) -> Floats:
    """Generalised Procrustes mean of (I, V, 2) shapes: centred, radius 1, NaN where none has it.

    It lies the way that the most complete shape does.
    """
    present = np.isfinite(shapes).all(-1, keepdims=True)
    count = np.where(present.any(0), present.sum(0), np.nan)
    mean = shapes[present.sum((1, 2)).argmax()]
    for _ in range(50):
        aligned = align(shapes, mean, reflect=reflect)(shapes)
        update = np.where(present, aligned, 0).sum(0) / count
        update = (update - np.nanmean(update, 0)) / (float(radius(update)) or 1)
        settled = np.allclose(update, mean, rtol=0, atol=1e-10, equal_nan=True)
        mean = update
        if settled:
            break
    return mean
