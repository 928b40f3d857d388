"""Finding each landmark of a jointed animal, and saying which are lost or absent."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from aam.arrays import Array, Floats, Mask
from aam.fitter import NOT_FOUND, SEVERAL, Fit
from aam.parts.framing import FramedImage, Framing, frame_image
from aam.parts.perceptron import Perceptron, predict
from aam.parts.skeleton import Skeleton, beliefs
from aam.shape.procrustes import as_complex, as_points, is_mirrored, poses_of

STRIDE, CANDIDATES = 6, 50
"""Pixels between the places that are scanned, and how many each landmark keeps."""
EVIDENCE, SCANNED_SHARE = 1.5, 0.1
"""The weight of a detector's log odds, and how much of them is from before its step."""
CLUSTER = 7.0
"""In pixels: candidates this near the chosen one are averaged with it."""
LEAST_SIMILARITY, DOUBLE_SIMILARITY = 0.45, 0.7
"""Of an animal that is found, and of a second one."""
ROTATIONS, SHORTLIST = 8, 3
"""The rotations that a rough scan tries, and how many of its best framings get a full one."""
MOST_PIXELS = 2_000_000
"""Of a framed image."""


@dataclass(frozen=True, eq=False)
class BodyBox:
    """The framing that follows the whole body."""

    mean: Array
    """(V,) the cascade's mean shape."""
    corner: Floats
    """x and y of the top left corner, in radii."""
    size: Floats
    """Width and height in framed pixels."""
    radius: float
    """Framed pixels to a radius."""

    def around(self, shape: Floats) -> Framing:
        points, mirrored = as_complex(shape), bool(is_mirrored(shape, as_points(self.mean)))
        mean, corner = self.mean, complex(*self.corner)
        if mirrored:
            mean, corner = mean.conj(), corner.conjugate()
        pose, (width, height) = complex(poses_of(points, mean)), map(int, self.size)
        return Framing(points.mean() + pose * corner, pose / self.radius, mirrored, width, height)


@dataclass(frozen=True, eq=False)
class PartTrust:
    """What the detectors' answers meant on held-out images. Lengths are in framed pixels."""

    usual: Floats
    """(V,) the median odds of a point that is there."""
    absent_below: Floats
    """(V,) odds."""
    lost_beyond: float
    """The expected error that alone makes a point lost."""
    covariance: Floats
    """(V, 2, 2) of a point that has one clear candidate."""
    inflation: float
    """What scales the ellipses to hold 95% of the labels."""
    lost_odds: float = 6.0
    """How far below their usual value the log odds alone make a point lost."""


@dataclass(frozen=True, eq=False)
class Parts:
    perceptrons: tuple[Perceptron, ...]
    """Their answers are averaged."""
    skeleton: Skeleton
    trust: PartTrust
    sides: Floats
    """The least, the median and the greatest side of the training images, in pixels."""
    coarseness: float
    """Their pixels to a framed pixel, where the framing is the whole image."""
    body: BodyBox | None = None
    """None for a fixed camera."""


class PartCandidates(NamedTuple):
    framing: Framing
    places: Array
    odds: Floats
    """Both (V, K)."""


class Located(NamedTuple):
    """For each of V landmarks."""

    places: Array
    odds: Floats
    risk: Floats
    """The expected distance from the truth."""
    scatter: Floats
    """(V, 2, 2) of the candidates, by their probability."""


def scan(
    perceptrons: tuple[Perceptron, ...], image: FramedImage, stride: int = STRIDE
) -> PartCandidates:
    """The best places of a grid, each after two steps towards its landmark."""
    grid = image.framing.grid(stride).ravel()
    chunks = np.array_split(grid, math.ceil(len(grid) / 1024))
    # Two of the perceptrons are enough to shortlist.
    answers = [predict(perceptrons[:2], image.features(chunk)) for chunk in chunks]
    scanned, offsets = (np.vstack(own) for own in zip(*answers, strict=True))
    best, landmark = np.argsort(-scanned, 0)[:CANDIDATES].T, np.arange(scanned.shape[1])[:, None]
    places = grid[best] + offsets[best, landmark]
    odds, offsets = predict(perceptrons, image.features(places.ravel()))
    rows = np.arange(places.size).reshape(places.shape)
    odds = (1 - SCANNED_SHARE) * odds[rows, landmark] + SCANNED_SHARE * scanned[best, landmark]
    return PartCandidates(image.framing, places + offsets[rows, landmark], odds.astype(float))


def locate(skeleton: Skeleton, places: Array, odds: Floats) -> Located:
    """For each landmark, the place of least expected error."""
    belief = beliefs(skeleton, places, EVIDENCE * odds)
    distances = abs(places[:, :, None] - places[:, None])
    risks = (distances * belief[:, None]).sum(2)
    chosen = np.arange(len(places)), risks.argmin(1)
    weights = belief * np.exp(-0.5 * (distances[chosen] / CLUSTER) ** 2) + 1e-300
    found, own_odds = (np.average(values, 1, weights) for values in (places, odds))
    offsets = as_points(places - found[:, None])
    scatter = np.einsum("vk,vkx,vky->vxy", belief, offsets, offsets)
    return Located(found, own_odds, risks[chosen], scatter)


def find_candidates(
    parts: Parts, image: Array, body: Floats | None, any_way_round: bool
) -> PartCandidates:
    """Around the (V, 2) `body`, or for a fixed camera in the whole image."""
    if parts.body is not None and body is not None:
        return scan(parts.perceptrons, frame_image(image, parts.body.around(body)))
    # An image of a new size may be a crop, or a copy at another resolution.
    side, (least, median, greatest) = math.sqrt(image.shape[0] * image.shape[1]), parts.sides
    scales = [max(parts.coarseness, side / math.sqrt(MOST_PIXELS))]
    if not least / 1.15 < side < greatest * 1.15:
        scales.append(parts.coarseness * side / median)
    angles = np.exp(2j * np.pi * np.arange(ROTATIONS) / ROTATIONS) if any_way_round else [1]
    framed = [
        frame_image(image, Framing.of_image(image, scale * angle, mirrored))
        for scale in scales
        for angle in angles
        for mirrored in ((False, True) if any_way_round else (False,))
    ]
    if len(framed) == 1:
        return scan(parts.perceptrons, framed[0])
    if len(framed) > SHORTLIST:
        framed.sort(key=lambda own: -scan(parts.perceptrons[:1], own, 2 * STRIDE).odds.max(1).sum())

    def merit(candidates: PartCandidates) -> float:
        """A detector knows a swung limb too, so it takes the skeleton to tell which way is up."""
        found = locate(parts.skeleton, candidates.places, candidates.odds)
        first, second = found.places[parts.skeleton.bones.T]
        bones = parts.skeleton.offsets.log_density(second - first)
        return float(EVIDENCE * found.odds.sum() + bones.sum())

    return max((scan(parts.perceptrons, own) for own in framed[:SHORTLIST]), key=merit)


def fit_parts(
    parts: Parts, candidates: PartCandidates, start: Floats | None, pinned: Floats | None
) -> Fit:
    """A start takes the place of the landmarks' usual places, and a pin that of its candidates."""
    (framing, places, odds), skeleton, trust = candidates, parts.skeleton, parts.trust
    if start is not None:
        skeleton = replace(
            skeleton, places=replace(skeleton.places, means=framing.from_image(start))
        )
    known = np.zeros(len(places), bool)
    if pinned is not None:
        known = np.isfinite(pinned[:, 0])
        places = np.where(known[:, None], framing.from_image(pinned)[:, None], places)
    found = locate(skeleton, places, odds)
    absent, lost = absent_and_lost(trust, found)
    shape = framing.to_image(found.places)
    if pinned is not None:
        shape[known] = pinned[known]

    axes = (framing.to_image(np.array([1, 1j])) - framing.to_image(np.zeros(1))).T
    covariance = trust.inflation * axes @ ellipses(trust, found) @ axes.T
    covariance[known] *= 1e-6
    similarity = _similarity(trust, found.odds, np.isinf(trust.absent_below) | ~absent)
    failure = None
    if pinned is None and similarity < LEAST_SIMILARITY:
        failure = NOT_FOUND
    elif pinned is None and parts.body is None and _has_double(trust, candidates, found):
        failure = SEVERAL
    first = framing.to_image(skeleton.places.means)
    return Fit(
        np.array([first, shape]),
        failure,
        covariance,
        similarity=similarity,
        lost=lost & ~known,
        absent=absent & ~known,
    )


def absent_and_lost(trust: PartTrust, found: Located) -> tuple[Mask, Mask]:
    absent = found.odds < trust.absent_below
    shortfall = (trust.usual - found.odds).clip(0)
    doubt = np.hypot(shortfall / trust.lost_odds, found.risk / trust.lost_beyond)
    return absent, ~absent & (doubt > 1)


def ellipses(trust: PartTrust, found: Located) -> Floats:
    """(..., V, 2, 2) before their inflation: wider for a weak answer, and for a divided one."""
    weakness = np.exp(0.5 * np.clip(trust.usual - found.odds, -1, 6))
    return weakness[..., None, None] * trust.covariance + 0.25 * found.scatter


def _similarity(trust: PartTrust, odds: Floats, expected: Mask) -> float:
    """The mean, over the `expected` landmarks, of the root of their odds against the usual ones."""
    shares = np.exp(0.5 * np.minimum(odds - trust.usual, 0.5))
    return float(shares[expected].sum() / max(expected.sum(), 1))


def _has_double(trust: PartTrust, candidates: PartCandidates, found: Located) -> bool:
    """Whether the landmarks are seen about as well again, far from all that were found."""
    elsewhere = abs(candidates.places[..., None] - found.places).min(-1) > 3 * CLUSTER
    second = np.where(elsewhere, candidates.odds, -np.inf).max(1)
    expected = np.isinf(trust.absent_below) | (second > trust.absent_below)
    most = expected.mean() > 0.5
    return bool(most and _similarity(trust, second, expected) > DOUBLE_SIMILARITY)
