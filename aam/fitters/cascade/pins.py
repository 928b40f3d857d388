"""Points that the user has placed. The others follow as far as their errors go together."""

from dataclasses import dataclass

import numpy as np

from aam.arrays import Array, Floats, Mask
from aam.shape.prediction import PointGaussian
from aam.shape.procrustes import as_complex, as_points, poses_of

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

    def place(self, start: Array, mean: Array, errors: PointGaussian) -> Array:
        """`hold` for a start, which may be anywhere."""
        if abs(self.points - start[self.known]).mean() > LOST * start.std():
            start = start - start[self.known].mean()
            base, spread = start[self.known], self.points - self.points.mean()
            if base.std() > 0.1 * start.std() and spread.any():
                start = start * np.vdot(base, spread) / np.vdot(base, base)
            start = start + self.points.mean()
        return self.hold(start, mean, errors)

    def hold(self, shape: Array, mean: Array, errors: PointGaussian) -> Array:
        """The likeliest shape through the pins, if `shape` errs with this covariance in radii."""
        pose = poses_of(shape, mean)
        gaps = (self.points[self.leading[self.known]] - shape[self.leading]) / pose
        usual = (errors.basis[:, self.leading.repeat(2)] ** 2).sum(0)
        slack = np.maximum(abs(gaps).repeat(2) ** 2 / SURPRISE**2 - usual, 0)
        shape = shape + pose * as_complex(errors.predict(self.leading, as_points(gaps), slack))
        shape[self.known] = self.points
        return shape

    def remaining(self, errors: PointGaussian) -> Floats:
        """(V,) the share of each landmark's variance that the pins leave."""
        share = errors.variances(self.leading) / errors.variances(np.zeros_like(self.known))
        return np.where(self.known, 1e-6, share)
