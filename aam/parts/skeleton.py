"""Where the landmarks lie in relation to each other, and choosing candidates that agree."""

from dataclasses import dataclass

import numpy as np

from aam.arrays import Array, Floats, Ints, Mask
from aam.shape.procrustes import as_points

DOF = 15
"""Of the Student distributions. Their heavy tails let a limb be where training never saw it."""
PLACE_WEIGHT = 0.2
"""How much a landmark's usual place counts beside its neighbours."""
LOOSE, LOOSE_WIDENING = 20.0, 2.0
"""A deviation well over this many pixels is of parts that move freely, and go further than
training saw. Its variance grows by up to this multiple."""
TOUCHING, COINCIDENCE = 6.0, 0.05
"""Landmarks that never came this near, in pixels, are this unlikely to be on one spot."""
SWEEPS = 4
_STRONG = 10


@dataclass(frozen=True, eq=False)
class Spreads:
    """N Student distributions in the plane."""

    means: Array
    precisions: Floats
    """(N, 2, 2)."""

    def log_density(self, values: Array) -> Floats:
        """Of (N, ...) values, less that of the mean."""
        x = (values.T - self.means).T
        xx, xy, _, yy = self.precisions.reshape(-1, 4).T
        squares = (xx * x.real.T**2 + 2 * xy * x.real.T * x.imag.T + yy * x.imag.T**2).T
        return -(DOF + 2) / 2 * np.log1p(squares / DOF)


@dataclass(frozen=True, eq=False)
class Skeleton:
    places: Spreads
    """Of each landmark."""
    bones: Ints
    """(V - 1, 2) the tree that joins the landmarks whose offsets vary least."""
    offsets: Spreads
    """From each bone's first landmark to its second."""
    apart: Mask
    """(V, V) the landmarks that never touch."""


def learn_skeleton(shapes: Array) -> Skeleton:
    """From (I, V) complex shapes with NaN for missing points."""
    from scipy.sparse.csgraph import minimum_spanning_tree  # Slow to load, and fits do without.

    count, present = shapes.shape[1], np.isfinite(shapes)
    first, second = np.triu_indices(count, 1)
    pairs = _spreads(shapes[:, second] - shapes[:, first], least=2.0)
    # A bone to a landmark that is often missing alone would leave its neighbour unsupported.
    unshared = (present[:, first] != present[:, second]).mean(0)
    costs = np.zeros((count, count))
    costs[first, second] = 6 * unshared - np.log(np.linalg.det(pairs.precisions))
    chosen = minimum_spanning_tree(costs).toarray()[first, second] > 0
    touching = (abs(shapes[:, :, None] - shapes[:, None]) < 1.3 * TOUCHING).any(0)
    return Skeleton(
        _spreads(shapes, least=5.0),
        np.column_stack([first, second])[chosen],
        Spreads(pairs.means[chosen], pairs.precisions[chosen]),
        np.asarray(~touching),
    )


def _spreads(values: Array, least: float) -> Spreads:
    """Of each column of (I, N) values, wider and rounder the fewer they are."""
    known = np.isfinite(values)
    values, counts = np.nan_to_num(values), known.sum(0)
    weights = known.astype(float)
    for _ in range(4):
        means = (weights * values).sum(0) / np.maximum(weights.sum(0), 1e-9)
        x = as_points(values - means)
        scatter = (
            np.einsum("in,inx,iny->nxy", weights, x, x) / np.maximum(counts - 1, 1)[:, None, None]
        )
        unseen = (0.3 * np.trace(scatter, axis1=1, axis2=2) + 400 / counts.clip(1)) / counts.clip(1)
        unseen[counts < 2] = 1e5
        precisions = np.linalg.inv(scatter + (least**2 + unseen)[:, None, None] * np.eye(2))
        weights = known * (DOF + 2) / (DOF + np.einsum("inx,nxy,iny->in", x, precisions, x))
    variances, axes = np.linalg.eigh(np.linalg.inv(precisions))
    variances *= 1 + LOOSE_WIDENING * variances / (variances + LOOSE**2)
    return Spreads(means, (axes / variances[:, None]) @ axes.swapaxes(1, 2))


def beliefs(skeleton: Skeleton, places: Array, evidence: Floats) -> Floats:
    """(V, K) the probability of each candidate, given the others, by belief propagation.

    places, evidence: (V, K) each landmark's candidates, and their log likelihoods.
    """
    evidence = evidence + PLACE_WEIGHT * skeleton.places.log_density(places)
    belief = np.exp(evidence - evidence.max(1, keepdims=True))
    first, second = skeleton.bones.T
    along = np.exp(skeleton.offsets.log_density(places[second, None] - places[first, :, None]))
    links = dict(zip(map(tuple, skeleton.bones.tolist()), along, strict=True))
    for a, b in _rivals(skeleton, places, evidence):
        touching = abs(places[b] - places[a, :, None]) < TOUCHING
        links.setdefault((a, b), np.where(touching, COINCIDENCE, 1))
    links |= {(b, a): link.T for (a, b), link in reversed(links.items())}

    messages = {pair: np.ones(places.shape[1]) for pair in links}
    for _ in range(SWEEPS):
        for (a, b), link in links.items():
            message = (belief[a] / messages[b, a]) @ link
            message = message / message.max() + 1e-30
            belief[b] *= message / messages[a, b]
            belief[b] /= belief[b].sum()
            messages[a, b] = message
    return belief


def _rivals(skeleton: Skeleton, places: Array, evidence: Floats) -> list[list[int]]:
    """The pairs of landmarks that belong apart, but have strong candidates on one spot."""
    strong = np.take_along_axis(places, np.argsort(-evidence, 1)[:, :_STRONG], 1)
    nearest = abs(strong[:, None, :, None] - strong[:, None]).min((2, 3))
    return np.argwhere(np.triu(skeleton.apart & (nearest < TOUCHING))).tolist()
