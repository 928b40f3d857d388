"""Finding the object with no start: a detector proposes poses, and a cascade tries the best."""

import math
from dataclasses import dataclass

import numpy as np

from aam.arrays import Array, Floats
from aam.fitters.cascade.cascade_fitting import Cascade, judged_fit
from aam.fitters.cascade.patches import build_pyramid
from aam.search.detector import (
    ROTATION_STEP,
    SCALE_STEP,
    STEP,
    Detector,
    best_places,
    learn_detector,
)
from aam.settings import Settings
from aam.shape.procrustes import as_complex, as_points, poses_of
from aam.training_set import OVERVIEW_RADIUS, TrainingSet
from aam.views import reduce

SPARE_ROTATION, SPARE_SCALE = math.radians(30), 1.3
"""How far the search goes beyond the poses of the training images."""
CANDIDATES = 6
SMALLEST, SMALLEST_SHARE, LARGEST_SHARE = 8, 1 / 40, 0.6
"""The radii of the wider search: in pixels, and as shares of the image's side."""
MIRROR_DISCOUNT = 0.88
"""A symmetric object fits both ways, and must keep its left on the left."""


@dataclass(frozen=True, eq=False)
class Search:
    detector: Detector
    rotations: Floats
    """The angles to try, in radians."""
    radii: Floats
    """The least and the greatest size of the object in the training images, in pixels."""
    shares: Floats
    """The same as shares of the image's side."""
    mirrors: bool
    """Whether the training images show the object both ways."""


@dataclass(frozen=True, eq=False)
class Detection:
    start: Floats
    """(V, 2) the mean shape, or its mirror image, on the object."""
    failure: str | None
    similarity: float


def learn_search(data: TrainingSet, mean: Array, settings: Settings) -> Search:
    poses = poses_of(as_complex(data.shapes), mean)
    # The arc that holds every training angle is what the widest gap between them leaves.
    angles = np.sort(np.angle(poses))
    gaps = np.diff(angles, append=angles[0] + 2 * np.pi)
    arc = 2 * np.pi - gaps.max()
    middle = angles[gaps.argmax()] - arc / 2
    # Specimens strewn over more than a right angle may lie any way round.
    steps = round((arc / 2 + SPARE_ROTATION) / ROTATION_STEP)
    rotations = (
        _all_rotations(middle)
        if arc > np.pi / 2
        else middle + ROTATION_STEP * np.arange(-steps, steps + 1)
    )
    radii, shares = abs(poses), abs(poses) / np.sqrt(data.sizes.prod(1))
    detector = learn_detector(data, mean, np.random.default_rng(settings.seed))
    radii, shares = (np.array([sizes.min(), sizes.max()]) for sizes in (radii, shares))
    return Search(detector, rotations, radii, shares, bool(data.mirrored.any()))


def find_object(
    search: Search, cascade: Cascade, image: Array, pinned: Floats | None, any_way_round: bool
) -> Detection:
    """At the sizes seen in training, relative to the image; while in doubt, at those sizes in
    pixels, and then at the rest."""
    side = math.sqrt(image.shape[0] * image.shape[1])
    spare = np.array([1 / SPARE_SCALE, SPARE_SCALE])
    relative, absolute = (
        _size_steps(search.shares * side * spare),
        _size_steps(search.radii * spare),
    )
    possible = _size_steps(np.array([max(SMALLEST, SMALLEST_SHARE * side), LARGEST_SHARE * side]))
    rotations = (
        _all_rotations(search.rotations[len(search.rotations) // 2])
        if any_way_round
        else search.rotations
    )

    def among(steps: set[int]) -> Detection:
        radii = SCALE_STEP ** np.array(sorted(steps), float)
        view = reduce(image, cascade.scale_for(radii[0]))
        pins = None if pinned is None else view.from_image(pinned)
        poses = view.scale * radii[:, None] * np.exp(1j * rotations)
        found = _find(search.detector, cascade, view.pixels, poses, pins)
        if any_way_round or search.mirrors:
            flip, edge = np.array([-1, 1]), np.array([view.pixels.shape[1] - 1, 0])
            flipped = np.ascontiguousarray(view.pixels[:, ::-1])
            other = _find(
                search.detector,
                cascade,
                flipped,
                poses,
                None if pins is None else pins * flip + edge,
            )
            if MIRROR_DISCOUNT * other.similarity > found.similarity:
                found = Detection(other.start * flip + edge, other.failure, other.similarity)
        return Detection(view.to_image(found.start), found.failure, found.similarity)

    found = among(relative)
    for steps in (absolute - relative, possible - absolute - relative):
        if steps and found.similarity < cascade.confidence.doubtful:
            found = max(found, among(steps), key=lambda result: result.similarity)
    return found


def _find(
    detector: Detector, cascade: Cascade, pixels: Floats, poses: Array, pinned: Floats | None
) -> Detection:
    """poses: (radii, rotations), smallest first."""
    size, mean = np.array(pixels.shape[::-1]), cascade.mean
    coarse = reduce(pixels, OVERVIEW_RADIUS / abs(poses[0, 0]))
    pyramid = build_pyramid(coarse, STEP * abs(poses[-1, 0]))
    proposals = [
        (score, centre, pose)
        for pose in poses.ravel().tolist()
        for score, centre in best_places(detector, pyramid, size, pose, 2)
    ]
    tried: list[Array] = []
    results = []
    for _, centre, pose in sorted(proposals, key=lambda proposal: -proposal[0]):
        start = centre + pose * mean
        if any(abs(start - other).mean() < 0.35 * abs(pose) for other in tried):
            continue
        tried.append(start)
        fit, similarity = judged_fit(cascade, pixels, as_points(start), pinned)
        points = as_complex(fit.shape)
        posed = points.mean() + poses_of(points, mean) * mean
        results.append(Detection(as_points(posed), fit.failure, similarity))
        if len(results) == CANDIDATES:
            break
    return max(results, key=lambda result: result.similarity)


def _all_rotations(first: float) -> Floats:
    return first + ROTATION_STEP * np.arange(round(2 * np.pi / ROTATION_STEP))


def _size_steps(radii: Floats) -> set[int]:
    """The powers of SCALE_STEP that cover a range of radii."""
    low, high = np.round(np.log(np.maximum(radii, 2)) / math.log(SCALE_STEP)).astype(int).tolist()
    return set(range(low, high + 1))
