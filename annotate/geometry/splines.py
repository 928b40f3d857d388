"""The smooth curve through some points, and even spacing along it. All work on stacks of curves."""

import numpy as np

from aam.arrays import Floats

STEPS = 16
"""Straight pieces between neighbouring points: a quarter circle's length is then 0.04% short."""
_TINY = 1e-9


def spline(points: Floats, closed: bool = False, steps: int = STEPS) -> Floats:
    """A cubic spline through (..., K, 2) points, as a (..., (K - 1) * steps + 1, 2) path.

    The direction at each point is that of the circle through it and its neighbours, so a point
    moves the curve only near itself, and points on a circle give that circle however they are
    spaced. A closed curve has its first point again as its last.
    """
    z = points[..., 0] + 1j * points[..., 1]
    chords = np.diff(z)
    lengths = np.abs(chords)
    heading = _unit(chords)
    if closed:
        direction = _between(np.roll(chords, 1, -1), chords)
        direction = np.concatenate([direction, direction[..., :1]], -1)
    elif chords.shape[-1] == 1:
        direction = np.concatenate([heading, heading], -1)
    else:
        inner = _between(chords[..., :-1], chords[..., 1:])
        # An arc meets its chord at the same angle at both ends.
        first = heading[..., :1] ** 2 * inner[..., :1].conj()
        last = heading[..., -1:] ** 2 * inner[..., -1:].conj()
        direction = np.concatenate([first, inner, last], -1)
    leaving, arriving = direction[..., :-1], direction[..., 1:]
    bend = np.maximum(((leaving + arriving) * heading.conj()).real / 2, 0)
    reach = lengths * 2 / (3 * (1 + bend))  # Of the Bezier control points that best give an arc.
    start, end = z[..., :-1], z[..., 1:]
    controls = np.stack([start, start + reach * leaving, end - reach * arriving, end], -1)
    t = np.arange(steps) / steps
    bernstein = np.array([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    path = (controls.reshape(-1, 4) @ bernstein).reshape(*z.shape[:-1], chords.shape[-1] * steps)
    path = np.concatenate([path, z[..., -1:]], -1)
    return np.stack([path.real, path.imag], -1)


def arc_lengths(path: Floats) -> Floats:
    """(..., N): how far along a (..., N, 2) path each of its points lies."""
    pieces = np.diff(path, axis=-2, prepend=path[..., :1, :])
    return np.cumsum(np.hypot(pieces[..., 0], pieces[..., 1]), -1)


def evenly_spaced(path: Floats, count: int) -> Floats:
    """(..., count, 2) points at equal distances along a path, ends included; NaN if it has any."""
    paths = path.reshape(-1, *path.shape[-2:])
    whole = np.isfinite(paths).all((1, 2))
    spaced = np.full((len(paths), count, 2), np.nan)
    if whole.any():
        paths, along = paths[whole], arc_lengths(paths[whole])
        # With each path in a stretch of its own, one interpolation serves them all.
        stretch = 2.0 * np.arange(len(paths))[:, None]
        known = stretch + along / np.maximum(along[:, -1:], _TINY)
        wanted = stretch + np.linspace(0, 1, count) * (along[:, -1:] > _TINY)
        axes = [np.interp(wanted, known.ravel(), paths[..., axis].ravel()) for axis in (0, 1)]
        spaced[whole] = np.stack(axes, -1)
    return spaced.reshape(*path.shape[:-2], count, 2)


def resampled(points: Floats, count: int, closed: bool = False) -> Floats:
    """`count` evenly spaced points on the spline through (..., K, 2) points, ends included."""
    return evenly_spaced(spline(points, closed), count)


def _between(before: Floats, after: Floats) -> Floats:
    """The direction of the circle on which one chord follows the other, where they meet."""
    return _unit(_unit(before) * np.abs(after) + _unit(after) * np.abs(before))


def _unit(z: Floats) -> Floats:
    return z * (1 / np.maximum(np.abs(z), _TINY))
