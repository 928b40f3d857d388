"""Other ways to read a file's numbers, tried against the study's labels or the images' pixels."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from aam.arrays import Array, Floats
from aam.errors import Remedy, TruemarkError
from annotate.formats.matching.conventions import Convention
from annotate.formats.matching.pixel_evidence import PixelEvidence
from annotate.images.orientation import to_upright
from annotate.labels import Labels

FAR_BETTER = 4
"""How many times closer another reading must come before the points are doubted."""
_NETWORK_STRIDE = 16
_TURNS = {3: "half round", 6: "a quarter to the right", 8: "a quarter to the left"}
_FACTORS = 1.04 ** np.arange(-18, 90)
_NO_RESIZE = 0.15
_MOSTLY = 0.95

FRACTIONS = Remedy("If they are fractions of the image's size", "units", "image")
MILLIMETRES = Remedy("If they are millimetres", "units", "mm")
RESIZED = "If they were placed on resized copies"


class Rereading(NamedTuple):
    """The points, had they been meant in another way."""

    how: str
    points: Floats
    remedies: list[Remedy]


def flip_remedies(convention: Convention) -> list[Remedy]:
    return [Remedy("If y runs the other way", "y_axis", "down" if convention.y_up else "up")]


def swap_remedies(convention: Convention) -> list[Remedy]:
    swap = Remedy("If x and y have changed places", "swap_xy", True)
    return [] if convention.options.swap_xy else [swap]


def share_inside(points: Floats, size: Array) -> float:
    """Of the (..., 2) points that are placed. size broadcasts against them."""
    inside = ((points >= -1) & (points <= size)).all(-1)
    return float(inside.sum() / max((~np.isnan(points[..., 0])).sum(), 1))


def _reorientations(points: Floats, size: Array, convention: Convention) -> Iterator[Rereading]:
    """points: (L, V, 2). size: (L, 1, 2)."""
    upside_down, mirrored = points * (1, -1) + size * (0, 1), points * (-1, 1) + size * (1, 0)
    yield Rereading("flipped top to bottom", upside_down, flip_remedies(convention))
    yield Rereading("transposed", points[..., ::-1], swap_remedies(convention))
    yield Rereading("flipped left to right", mirrored, [])
    for orientation, how in _TURNS.items():
        turned = to_upright(points, size[:, 0], np.full(len(points), orientation))
        yield Rereading(f"turned {how}, as by an EXIF orientation", turned, [])


def _origin(size: Array, convention: Convention) -> Array:
    """The file's own, which a resize leaves where it is."""
    return size * (0, 1) if convention.y_up else np.zeros(2)


def better_on_pixels(evidence: PixelEvidence, convention: Convention) -> TruemarkError | None:
    """The reading that puts the points on the images' features, if theirs clearly does not."""
    points, size = evidence.points, evidence.size
    readings = [*_reorientations(points, size, convention), *_enlargements(evidence, convention)]
    tried = [
        (evidence.advantage(one.points), one)
        for one in readings
        if share_inside(one.points, size) >= _MOSTLY
    ]
    if not tried:
        return None
    advantage, best = max(tried, key=lambda pair: pair[0].mean)
    if not advantage.outdoes(evidence.as_read):
        return None
    text = f"the landmarks look far more alike from image to image when the points are {best.how}."
    return TruemarkError(text, *best.remedies)


def _enlargements(evidence: PixelEvidence, convention: Convention) -> Iterator[Rereading]:
    """The pixels tell a factor only to a few percent, so no remedy gives its value."""
    origin, size = _origin(evidence.size, convention), evidence.size
    points, longest = evidence.points - origin, size.max(-1, keepdims=True)
    for factor in _FACTORS:
        if not _is_near(factor, 1, _NO_RESIZE):
            how = f"resized about {factor:.2g} times"
            yield Rereading(how, origin + points * factor, [Remedy(RESIZED, "scale_factor")])
        side = np.median(longest) / factor
        if factor >= 1 and not _is_near(size, longest, _NO_RESIZE):
            how = f"resized from a square of about {side:.0f} px"
            yield Rereading(how, origin + points * size / side, [Remedy(RESIZED, "labelled_size")])


class Pairs:
    """New labellings, each beside a person's labelling of the same image."""

    def __init__(self, new: Labels, people: Labels) -> None:
        rows = np.zeros(len(new.images), int)
        rows[people.image] = np.arange(len(people))
        reference = people.points[rows[new.image]]
        shared = ~np.isnan(new.points + reference)
        usable = shared.any((1, 2))
        self.points = np.where(shared, new.points, np.nan)[usable]
        self.reference = np.where(shared, reference, np.nan)[usable]
        self.size = new.size[new.image[usable]][:, None]
        self.scale = new.mm_per_pixel[new.image[usable]][:, None, None]

    def distance(self, candidate: Floats) -> Floats:
        """(L,) mean distance from the reference."""
        return np.nanmean(np.linalg.norm(candidate - self.reference, axis=-1), 1)

    def agree(self) -> bool:
        """Whether most lie far closer to the reference than its points do to each other."""
        spread = self.distance(np.nanmean(self.reference, 1, keepdims=True))
        return bool(len(spread) and np.mean(10 * self.distance(self.points) <= spread) > 0.5)

    def better_reading(self, convention: Convention) -> TruemarkError | None:
        """The first that brings most labellings far closer to the reference."""
        if not len(self.points):
            return None
        as_read = self.distance(self.points)
        # Points that are merely off to one side must not pass for resized or flipped ones.
        shifted = self.distance(self.points + np.nanmean(self.reference - self.points, (0, 1)))
        for how, candidate, remedies in self._readings(convention):
            distance = self.distance(candidate)
            better = (FAR_BETTER * distance < as_read) & (2 * distance <= shifted)
            if better.mean() > 0.5:
                before, after = np.median(as_read[better]), np.median(distance[better])
                return TruemarkError(
                    f"the points fit the study's labels far better when {how} ({after:.1f} px "
                    f"away instead of {before:.1f}).",
                    *remedies,
                )
        return None

    def _readings(self, convention: Convention) -> Iterator[Rereading]:
        # Without the image's size, the line to flip about is whichever fits best.
        sums = self.points + self.reference
        fitted = np.nansum(sums, 1) / np.maximum((~np.isnan(sums)).sum(1), 3)
        size = np.where(self.size > 0, self.size, fitted[:, None])
        yield from _reorientations(self.points, size, convention)
        if (~np.isnan(self.points[..., 0])).sum() >= 3:
            yield from self._resizings(convention)

    def _resizings(self, convention: Convention) -> Iterator[Rereading]:
        origin = _origin(self.size, convention)
        points, reference = self.points - origin, self.reference - origin
        if (self.scale > 0).all():
            in_mm = points / self.scale
            if _is_near(_best_factor(in_mm, reference), 1, 0.05):
                yield Rereading("taken as millimetres", origin + in_mm, [MILLIMETRES])
        is_stretched = False
        if self.size.min() > 0:
            side = 1 / _best_factor(points * self.size, reference, axis=(0, 1))
            round_side = np.maximum(np.round(side / _NETWORK_STRIDE) * _NETWORK_STRIDE, 1)
            stretched = origin + points * self.size / side
            is_stretched = not _is_near(side, self.size, _NO_RESIZE)
            width, height = round_side.astype(int)
            if _is_near(side, 1, 0.05):
                yield Rereading("taken as fractions of the image's size", stretched, [FRACTIONS])
            elif is_stretched and _is_near(side, round_side, 0.015):
                size = f"{width}x{height}"
                remedy = Remedy("If that is a network's input", "labelled_size", size)
                yield Rereading(f"resized from {width} x {height}", stretched, [remedy])
        factor = float(_best_factor(points, reference))
        if not _is_near(factor, 1, _NO_RESIZE):
            total = factor * convention.factor
            exact = round(total) if total >= 1 else 1 / round(1 / total)
            value = exact if _is_near(total, exact, 0.01) else None
            how = f"resized about {factor:.3g} times"
            yield Rereading(how, origin + points * factor, [Remedy(RESIZED, "scale_factor", value)])
        if is_stretched:
            how = f"resized from about {side[0]:.0f} x {side[1]:.0f}"
            yield Rereading(how, stretched, [Remedy(RESIZED, "labelled_size")])


def _best_factor(points: Floats, reference: Floats, axis: tuple[int, ...] | None = None) -> Floats:
    """What to multiply the points by, by least squares."""
    squares = np.maximum(np.nansum(points**2, axis), 1e-12)
    return np.maximum(np.nansum(points * reference, axis) / squares, 1e-6)


def _is_near(value: Array | float, target: Array | float, tolerance: float) -> bool:
    return bool(np.allclose(value, target, rtol=tolerance, atol=0))
