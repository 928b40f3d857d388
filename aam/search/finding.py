"""Finding objects with no start: a detector proposes poses, and a cascade tries the best."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from aam.arrays import Array, Floats
from aam.fitter import Fit, either_handed
from aam.fitters.cascade.cascade_fitting import Cascade, fit_cascade, rough_fit
from aam.fitters.cascade.patches import LONGEST_STEP, build_pyramid
from aam.search.detector import (
    ROTATION_STEP,
    SCALE_STEP,
    Detector,
    DetectorBank,
    learn_detector,
    make_bank,
)
from aam.settings import Settings
from aam.shape.procrustes import align, as_complex, as_points, is_mirrored, poses_of
from aam.training_set import OVERVIEW_RADIUS, TrainingSet
from aam.views import View, reduce

SPARE_ROTATION, SPARE_SCALE = math.radians(22.5), 1.2
"""How far the search goes beyond the poses of the training images."""
SMALLEST, SMALLEST_SHARE, LARGEST_SHARE = 8, 1 / 40, 0.6
"""The radii of the wider search: in pixels, and as shares of the image's side."""
CANDIDATES = 8
"""Are tried, and as many more for each object that is found."""
RIVAL_SCORE, RIVAL_SIMILARITY = 0.55, 0.8
"""As shares of a found object's: what a candidate needs to be tried, and to be fitted over it."""
PROMISING = 0.3
"""The similarity of a rough fit that may be on an object."""
DOUBTFUL = 0.75
"""The similarity below which a better fit is worth looking for."""
FURTHER_OBJECT = 0.62
"""The similarity that counts as an object where none is expected."""
POOR_POSE = 2.0
"""In the cascade's median errors."""
MIRROR_DISCOUNT = 0.88
"""A symmetric object fits both ways, and must keep its left on the left."""
SAME_POSE, SAME_PLACE = 0.6, 0.7
"""In radii: between two candidates' points, and between two objects' centres."""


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

    @cached_property
    def as_trained(self) -> DetectorBank:
        return make_bank(self.detector, self.rotations, self.mirrors)

    @cached_property
    def any_way_round(self) -> DetectorBank:
        return make_bank(self.detector, _all_rotations(float(np.median(self.rotations))), True)


class _Candidate(NamedTuple):
    """The mean shape at a pose. If mirrored, that is in the image in which x has become -x."""

    merit: float
    centre: complex
    pose: complex
    mirrored: bool

    def points(self, mean: Array) -> Floats:
        shape = self.centre + self.pose * mean
        return as_points(-shape.conj() if self.mirrored else shape)

    def overlaps(self, other: "_Candidate") -> bool:
        centre = other.centre if other.mirrored == self.mirrored else -other.centre.conjugate()
        return abs(self.centre - centre) < SAME_PLACE * max(abs(self.pose), abs(other.pose))

    def distance(self, other: "_Candidate") -> float:
        """The root mean square distance between their points, in radii."""
        return math.hypot(abs(self.centre - other.centre), abs(self.pose - other.pose)) / abs(
            self.pose
        )

    def repeats(self, other: "_Candidate") -> bool:
        return self.mirrored == other.mirrored and self.distance(other) < SAME_POSE / 2


class _Detection(NamedTuple):
    candidate: _Candidate
    fit: Fit
    settled: _Candidate
    """At the fit's own pose. Candidates far apart may end on one object."""

    @property
    def merit(self) -> float:
        return _discounted(self.fit.similarity, self.candidate.mirrored)


def learn_search(data: TrainingSet, mean: Array, settings: Settings) -> Search:
    poses = poses_of(as_complex(data.shapes), mean)
    # The arc that holds every training angle is what the widest gap between them leaves.
    angles = np.sort(np.angle(poses))
    gaps = np.diff(angles, append=angles[0] + 2 * np.pi)
    arc = 2 * np.pi - gaps.max()
    middle = angles[gaps.argmax()] - arc / 2
    steps = round((arc / 2 + SPARE_ROTATION) / ROTATION_STEP)
    rotations = middle + ROTATION_STEP * np.arange(-steps, steps + 1)
    if arc > np.pi / 2:
        # Specimens strewn over more than a right angle may lie any way round.
        rotations = _all_rotations(middle)
    radii, shares = abs(poses), abs(poses) / np.sqrt(data.sizes.prod(1))
    detector = learn_detector(data, mean, np.random.default_rng(settings.seed))
    radii, shares = (np.array([sizes.min(), sizes.max()]) for sizes in (radii, shares))
    return Search(detector, rotations, radii, shares, bool(data.mirrored.any()))


def find_objects(
    search: Search,
    cascade: Cascade,
    image: Array,
    pinned: Floats | None,
    any_way_round: bool,
    most: int,
) -> list[Fit]:
    """The cascade's fits to at most `most` objects, best first; or one fit that has failed.

    It looks at the sizes seen in training, relative to the image; at those sizes in pixels, unless
    it is sure of an object of another size; and while in doubt at the rest.
    """
    bank = search.any_way_round if any_way_round else search.as_trained
    side = math.sqrt(image.shape[0] * image.shape[1])
    spare = np.array([1 / SPARE_SCALE, SPARE_SCALE])
    possible = np.array([max(SMALLEST, SMALLEST_SHARE * side), LARGEST_SHARE * side])
    found: list[_Detection] = []
    searched: set[int] = set()
    in_pixels = search.radii * spare
    for sizes in (search.shares * side * spare, in_pixels, possible):
        if found and found[0].fit.similarity > DOUBTFUL:
            # An object as large as in training, in a larger image, may well have company.
            as_trained = in_pixels[0] < abs(found[0].settled.pose) < in_pixels[1]
            if sizes is possible or not as_trained:
                break
        steps = _size_steps(sizes) - searched
        searched |= steps
        if steps:
            radii = [SCALE_STEP**step for step in sorted(steps)]
            new = _detect(bank, cascade, image, radii, pinned, most)
            if sizes is possible:
                # Among so many poses, something in a cluttered image always looks half right.
                new = [detection for detection in new if detection.fit.similarity > FURTHER_OBJECT]
            found = _best_apart(found + new)
    best, *others = (detection.fit for detection in found)
    if pinned is not None:
        return [best]
    return [best, *(fit for fit in others if fit.similarity > FURTHER_OBJECT)][:most]


def posed_mean(cascade: Cascade, shape: Floats) -> Floats:
    """(V, 2) the mean shape, or its mirror image, on a fitted shape."""
    mean = as_points(cascade.mean)
    return align(mean, shape, reflect=bool(is_mirrored(shape, mean)))(mean)


def _detect(
    bank: DetectorBank,
    cascade: Cascade,
    image: Array,
    radii: list[float],
    pinned: Floats | None,
    most: int,
) -> list[_Detection]:
    """Each step costs several times the one before, and is spent on fewer candidates."""
    view = reduce(image, OVERVIEW_RADIUS / radii[0])

    views = (view, view.flipped()) if bank.mirrored.any() else (view,)
    pyramids = [build_pyramid(own, LONGEST_STEP * radii[-1]) for own in views]

    tried: list[_Candidate] = []
    promising: list[_Candidate] = []
    best_score = None
    for score, centre, pose, mirrored in _proposals(bank, view, pyramids[0].contrast, radii):
        best_score = score if best_score is None else best_score
        if len(tried) >= CANDIDATES * max(min(len(promising), most - 1), 1):
            break
        if promising and score < RIVAL_SCORE * best_score:
            break
        similarity, centre, pose = rough_fit(cascade, pyramids[mirrored], centre, pose)
        tried.append(_Candidate(_discounted(similarity, mirrored), centre, pose, mirrored))
        if similarity > PROMISING and not any(map(tried[-1].overlaps, promising)):
            promising.append(tried[-1])

    found: list[_Detection] = []
    for candidate in sorted(tried, key=lambda candidate: -candidate.merit):
        if not found or _worth_fitting(candidate, found):
            found.append(_settled_fit(cascade, image, candidate, pinned))
    return found


def _settled_fit(
    cascade: Cascade, image: Array, candidate: _Candidate, pinned: Floats | None
) -> _Detection:
    """Fitted once more from its own pose, if the candidate's proves to have been poor."""
    run = partial(either_handed, partial(fit_cascade, cascade), as_points(cascade.mean), image)

    def fitted_from(start: _Candidate) -> _Detection:
        fit = run(start.points(cascade.mean), pinned)
        shape = as_complex(fit.shape * [-1, 1] if start.mirrored else fit.shape)
        centre, pose = complex(shape.sum() / len(shape)), complex(poses_of(shape, cascade.mean))
        return _Detection(candidate, fit, start._replace(centre=centre, pose=pose))

    first = fitted_from(candidate)
    if first.settled.distance(candidate) < POOR_POSE * cascade.median_error:
        return first
    return fitted_from(first.settled)


def _worth_fitting(candidate: _Candidate, found: list[_Detection]) -> bool:
    here = [other for other in found if candidate.overlaps(other.candidate)]
    if any(candidate.repeats(other.candidate) for other in here):
        return False
    if all(other.fit.similarity < DOUBTFUL for other in found) and len(found) < 3:
        return candidate.merit > RIVAL_SCORE * found[0].candidate.merit
    if here:
        return candidate.merit > RIVAL_SIMILARITY * here[0].candidate.merit
    return candidate.merit > PROMISING


def _proposals(
    bank: DetectorBank, view: View, contrast: float, radii: list[float]
) -> Iterator[_Candidate]:
    """The detector's peaks, best first, without those that repeat a better one."""
    peaks = []
    for size in radii:
        # Large sizes need few pixels, and are quicker to reach from a view that is halved.
        if view.scale * size > 2 * OVERVIEW_RADIUS:
            view = view.reduced(view.scale / 2)
        peaks.append(bank.peaks(view, contrast, size))
    scores, x, y, window = np.vstack(peaks).T
    mirrored = bank.mirrored[window.astype(int)]
    centres = np.where(mirrored, -x, x) + 1j * y
    poses = np.repeat(radii, list(map(len, peaks))) * np.exp(
        1j * bank.rotations[window.astype(int)]
    )
    while scores[best := scores.argmax()] > -np.inf:
        centre, pose = complex(centres[best]), complex(poses[best])
        yield _Candidate(float(scores[best]), centre, pose, bool(mirrored[best]))
        near = np.hypot(abs(centres - centre), abs(poses - pose)) < SAME_POSE * abs(pose)
        scores[near & (mirrored == mirrored[best])] = -np.inf


def _best_apart(found: list[_Detection]) -> list[_Detection]:
    """The best at each place, best first."""
    kept: list[_Detection] = []
    for detection in sorted(found, key=lambda detection: -detection.merit):
        if not any(detection.settled.overlaps(other.settled) for other in kept):
            kept.append(detection)
    return kept


def _discounted(similarity: float, mirrored: bool) -> float:
    return MIRROR_DISCOUNT * similarity if mirrored else similarity


def _all_rotations(first: float) -> Floats:
    return first + ROTATION_STEP * np.arange(round(2 * np.pi / ROTATION_STEP))


def _size_steps(radii: Floats) -> set[int]:
    """The powers of SCALE_STEP that cover a range of radii."""
    low, high = (round(math.log(max(size, 2), SCALE_STEP)) for size in radii.tolist())
    return set(range(low, high + 1))
