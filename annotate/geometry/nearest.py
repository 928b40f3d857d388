"""The nearest place on a curve to each semilandmark, and the distance across to it."""

from typing import NamedTuple

import numpy as np

from aam.arrays import Array, Floats, Ints
from aam.shape.procrustes import as_complex, from_coordinates
from annotate.geometry.splines import spline

_STEPS = 8
_MOST_MOVES = 30
_SLIDE = 1 / 3
"""The share of its curve that a point may slide by. Else points heaped at an end would be right."""


class Projection(NamedTuple):
    """(N, K - 2) each. Feet and distances are NaN where a point or its own node is."""

    feet: Array
    """Complex: the nearest places on the curves."""
    distances: Floats
    """Positive where the point is to the curve's right, with y down."""
    shares: Floats
    """How far each foot is from one node to the next, from 0 to 1."""


def project(points: Floats, nodes: Floats, which: Ints, closed: bool) -> Projection:
    """Drop semilandmarks onto splines, each starting from its own node and going downhill.

    So a point on one side of a thin outline is never measured to the other side.

    Parameters
    ----------
    points : ndarray, (N, K - 2, 2)
        The semilandmarks of N shapes.
    nodes : ndarray, (M, K, 2)
        Curves, ends included. Each runs through those of its nodes that are not NaN.
    which : ndarray of int, (N,)
        Each shape's curve.
    """
    z, known = as_complex(points), np.isfinite(nodes[..., 0])
    feet, heading = as_complex(nodes[which, 1:-1]), np.ones(z.shape, complex)
    shares = np.zeros(z.shape)
    packed, pattern = np.ascontiguousarray(np.packbits(known, 1)), np.zeros(len(nodes), int)
    gaps = ~known.all(1)
    pattern[gaps] = (
        1 + np.unique(packed[gaps].view(f"V{packed.shape[1]}")[:, 0], return_inverse=True)[1]
    )
    pattern = pattern[which]
    order = np.argsort(pattern, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(pattern[order])) + 1) if len(z) else ():
        has = known[which[rows[0]]]
        if has.sum() < 2:
            continue
        curves, curve = np.unique(which[rows], return_inverse=True)
        paths = spline(nodes[curves][:, has], closed and has[0] and has.sum() > 2, _STEPS)
        row, column = np.nonzero(np.isfinite(z[rows]) & has[1:-1])
        start, at = _STEPS * (np.cumsum(has) - 1)[column + 1], (rows[row], column)
        feet[at], heading[at], shares[at] = _walk(
            z[at], from_coordinates(paths)[..., 0], curve[row], start
        )
    offsets = z - feet
    distances = np.copysign(np.abs(offsets), (offsets * heading.conj()).imag)
    return Projection(np.where(np.isnan(distances), offsets, feet), distances, shares)


def _walk(z: Array, paths: Array, path: Ints, start: Ints) -> tuple[Array, Array, Floats]:
    """Each point's foot on its path (M, P), by Newton's steps; the heading there; and its share."""
    pieces, vertices = paths.shape[1] - 1, paths.ravel()
    first, reach = path * paths.shape[1], max(_STEPS, round(_SLIDE * pieces))
    low, high = first + np.maximum(start - reach, 0), first + np.minimum(start + reach, pieces) - 1
    piece = np.minimum(first + start, high)
    before, share, moving = piece.copy(), np.zeros(len(z)), np.arange(len(z))
    for _ in range(_MOST_MOVES):
        here = piece[moving]
        chord = vertices[here + 1] - vertices[here]
        along = ((z[moving] - vertices[here]) * chord.conj()).real / (np.abs(chord) ** 2 + 1e-18)
        share[moving] = along
        step = np.floor(along.clip(-_STEPS, _STEPS)).astype(int)
        there = np.clip(here + step, low[moving], high[moving])
        # Outside a corner, each of its two pieces sends the point to the other.
        moves = (there != here) & ((there != before[moving]) | (np.abs(step) > 1))
        moving = moving[moves]
        before[moving], piece[moving] = here[moves], there[moves]
        if not len(moving):
            break
    chord = vertices[piece + 1] - vertices[piece]
    share = share.clip(0, 1)
    return vertices[piece] + share * chord, chord, (piece - first + share) / _STEPS % 1
