"""Points that the user has placed. The others follow as far as their errors go together."""

from dataclasses import dataclass

import numpy as np

from aam.arrays import Array, Floats, Mask
from aam.fitters.cascade.stage import as_real, as_shapes, frames
from aam.shape.procrustes import as_complex

LOST = 0.6
"""In radii: pins this far from a start, on average, show that it is not on the object at all."""
SURPRISE = 3.0
"""In deviations. A pin further off is a point gone astray alone, and drags the rest no further."""
MOST_LEADERS = 60
"""Of more pins, only those nearest to a free point lead, which keeps a refit quick."""


@dataclass(frozen=True, eq=False)
class Pins:
    known: Mask
    """(V,)."""
    points: Array
    """One for each known landmark."""
    leading: Mask
    """(V,) the known landmarks that the free ones follow."""

    @staticmethod
    def at(pinned: Floats, mean: Array) -> "Pins":
        known = np.isfinite(pinned[:, 0] + pinned[:, 1])
        distances = abs(mean[known, None] - mean[~known]).min(1, initial=np.inf)
        leading = known.copy()
        leading[np.flatnonzero(known)[distances.argsort()[MOST_LEADERS:]]] = False
        return Pins(known, as_complex(pinned[known]), leading)

    def place(self, start: Array, mean: Array, errors: Floats) -> Array:
        """`hold` for a start, which may be anywhere."""
        if abs(self.points - start[self.known]).mean() > LOST * start.std():
            start = start - start[self.known].mean()
            base, spread = start[self.known], self.points - self.points.mean()
            if base.std() > 0.1 * start.std() and spread.any():
                start = start * np.vdot(base, spread) / np.vdot(base, base)
            start = start + self.points.mean()
        return self.hold(start, mean, errors)

    def hold(self, shape: Array, mean: Array, errors: Floats) -> Array:
        """The likeliest shape through the pins, if `shape` errs with this covariance in radii."""
        pose, rows = frames(shape, mean)[0], self.leading.repeat(2)
        gaps = (self.points[self.leading[self.known]] - shape[self.leading]) / pose
        shared = errors[rows]
        slack = np.maximum(abs(gaps).repeat(2) ** 2 / SURPRISE**2 - errors.diagonal()[rows], 0)
        amounts = np.linalg.solve(shared[:, rows] + np.diag(slack), as_real(gaps))
        shape = shape + pose * as_shapes(amounts @ shared)
        shape[self.known] = self.points
        return shape

    def remaining(self, errors: Floats) -> Floats:
        """(V,) the share of each landmark's variance that the pins leave."""
        rows = self.leading.repeat(2)
        shared = errors[rows]
        explained = (np.linalg.solve(shared[:, rows], shared) * shared).sum(0)
        share = 1 - explained.reshape(-1, 2).sum(1) / errors.diagonal().reshape(-1, 2).sum(1)
        return np.where(self.known, 1e-6, share)
