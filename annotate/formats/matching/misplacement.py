"""Noticing that points are in another convention, unit or size than they were read in."""

from collections.abc import Iterator

import numpy as np

from aam.arrays import Array, Floats, Ints
from aam.errors import Remedy, TruemarkError
from aam.shape.procrustes import is_mirrored, mean_shape
from annotate.formats.matching.conventions import Convention
from annotate.labels import Labels

FAR_BETTER = 4
"""How many times closer another reading must come before the points are doubted."""
_MOST_SHAPES = 2000
_CORNER = 0.1
"""The share of each side within which a whole shape is too small to be in pixels."""
_NETWORK_STRIDE = 16

_FRACTIONS = Remedy("If they are fractions of the image's size", "units", "image")
_MILLIMETRES = Remedy("If they are millimetres", "units", "mm")
_RESIZED = "If they were placed on resized copies"


def misplacement(new: Labels, people: Labels, convention: Convention) -> TruemarkError | None:
    """What seems wrong with `new`, whose images begin with those of the labellings by `people`."""
    new = new.take(_spread(np.flatnonzero(~np.isnan(new.points).all((1, 2)))))
    if not len(new):
        return None
    shared = np.isin(new.image, people.image)
    if not shared.any():
        return _tiny(new) or _outside(new, convention) or _mirrored(new, people, convention)
    pairs = _Pairs(new.take(shared), people)
    if pairs.agree():
        return None
    return pairs.better_reading(convention) or _tiny(new) or _outside(new, convention)


def _spread(rows: Ints) -> Ints:
    return rows[:: len(rows) // _MOST_SHAPES + 1]


def _flip(convention: Convention) -> list[Remedy]:
    return [Remedy("If y runs the other way", "y_axis", "down" if convention.y_up else "up")]


def _swap(convention: Convention) -> list[Remedy]:
    swap = Remedy("If x and y have changed places", "swap_xy", True)
    return [] if convention.options.swap_xy else [swap]


def _tiny(new: Labels) -> TruemarkError | None:
    is_shape = (~np.isnan(new.points[..., 0])).sum(1) > 1
    new = new.take(is_shape & (new.size[new.image].min(1) > 10))
    points, size, scale = new.points, new.size[new.image], new.mm_per_pixel[new.image]
    # Lengths in other units are hardly ever whole numbers, or halves and quarters.
    if not np.nansum(4 * points % 1):
        return None
    near, far = (np.nanmax(np.abs(points - corner), 1) for corner in (0, size[:, None]))
    reach = np.minimum(near, far)
    share = np.clip(np.nan_to_num(scale), _CORNER, 3 * _CORNER)[:, None]
    if (reach < share * size).all(1).mean() <= 0.5:
        return None
    remedies = [Remedy("If they are calibrated, as ImageJ's inches are", "pixels_per_unit")]
    if not (reach > 1.05 * scale[:, None] * size).any():
        remedies.insert(0, _MILLIMETRES)
    if reach.max() <= 1:
        remedies.insert(0, _FRACTIONS)
    width, height = size[0]
    return TruemarkError(
        f"the points lie within {np.median(reach.max(1)):.3g} px of a corner of images as large as "
        f"{width} x {height}, so they are hardly pixels.",
        *remedies,
    )


def _outside(new: Labels, convention: Convention) -> TruemarkError | None:
    size = np.broadcast_to(new.size[new.image][:, None], new.points.shape)
    if size.min() > 0 and (new.points == size).all((0, 2)).any() and not convention.y_up:
        cause = "one of the points is each image's width and height, and so no landmark."
        return TruemarkError(cause, Remedy("To say which columns hold the points", "columns"))
    judged = (size[..., 0] > 0) & ~np.isnan(new.points[..., 0])
    points, size = new.points[judged], size[judged]

    def inside(points: Floats) -> float:
        return float(((points >= -1) & (points <= size)).all(-1).mean())

    if not len(points) or inside(points) >= 0.5:
        return None
    text = f"{1 - inside(points):.0%} of the points fall outside the images."
    if inside(points[:, ::-1]) > 0.95:
        return TruemarkError(f"{text} They fit when transposed.", *_swap(convention))
    return TruemarkError(text, Remedy(_RESIZED, "scale_factor"), Remedy("For other units", "units"))


def _mirrored(new: Labels, people: Labels, convention: Convention) -> TruemarkError | None:
    """On other images only handedness tells, and only if each side keeps to one."""
    old = people.points[_spread(np.arange(len(people)))]
    old, shapes = (s[(~np.isnan(s[..., 0])).sum(1) >= 4] for s in (old, new.points))
    if min(len(old), len(shapes)) < 3:
        return None
    usual = mean_shape(old)
    if is_mirrored(shapes, usual).mean() > 0.8 and is_mirrored(old, usual).mean() < 0.05:
        text = "the shapes are mirror images of those in the study."
        return TruemarkError(text, *_flip(convention), *_swap(convention))
    return None


class _Pairs:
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

    def _readings(self, convention: Convention) -> Iterator[tuple[str, Floats, list[Remedy]]]:
        yield "flipped top to bottom", self._flipped(1), _flip(convention)
        yield "transposed", self.points[..., ::-1], _swap(convention)
        yield "flipped left to right", self._flipped(0), []
        if (~np.isnan(self.points[..., 0])).sum() >= 3:
            yield from self._resizings(convention)

    def _flipped(self, axis: int) -> Floats:
        # Without the image's size, the line to flip about is whichever fits best.
        sums = (self.points + self.reference)[..., axis]
        fitted = np.nansum(sums, 1) / np.maximum((~np.isnan(sums)).sum(1), 3)
        extent = np.where(self.size[:, 0, axis] > 0, self.size[:, 0, axis], fitted)
        result = self.points.copy()
        result[..., axis] = extent[:, None] - self.points[..., axis]
        return result

    def _resizings(self, convention: Convention) -> Iterator[tuple[str, Floats, list[Remedy]]]:
        # A resize leaves the file's own origin where it is.
        origin = self.size * (0, 1) if convention.y_up else 0
        points, reference = self.points - origin, self.reference - origin
        if (self.scale > 0).all():
            in_mm = points / self.scale
            if _is_near(_best_factor(in_mm, reference), 1, 0.05):
                yield "taken as millimetres", origin + in_mm, [_MILLIMETRES]
        if self.size.min() > 0:
            side = 1 / _best_factor(points * self.size, reference, axis=(0, 1))
            round_side = np.maximum(np.round(side / _NETWORK_STRIDE) * _NETWORK_STRIDE, 1)
            stretched = origin + points * self.size / side
            width, height = round_side.astype(int)
            if _is_near(side, 1, 0.05):
                yield "taken as fractions of the image's size", stretched, [_FRACTIONS]
            elif _is_near(side, round_side, 0.015) and not _is_near(side, self.size, 0.15):
                remedy = Remedy(
                    "If that is a network's input", "labelled_size", f"{width}x{height}"
                )
                yield f"resized from {width} x {height}", stretched, [remedy]
        factor = float(_best_factor(points, reference))
        if not _is_near(factor, 1, 0.15):
            total = factor * convention.factor
            exact = round(total) if total >= 1 else 1 / round(1 / total)
            remedy = Remedy(
                _RESIZED, "scale_factor", exact if _is_near(total, exact, 0.01) else None
            )
            yield f"resized about {factor:.3g} times", origin + points * factor, [remedy]
        if self.size.min() > 0 and not _is_near(side, self.size, 0.15):
            how = f"resized from about {side[0]:.0f} x {side[1]:.0f}"
            yield how, stretched, [Remedy(_RESIZED, "labelled_size")]


def _best_factor(points: Floats, reference: Floats, axis: tuple[int, ...] | None = None) -> Floats:
    """What to multiply the points by, by least squares."""
    squares = np.maximum(np.nansum(points**2, axis), 1e-12)
    return np.maximum(np.nansum(points * reference, axis) / squares, 1e-6)


def _is_near(value: Array | float, target: Array | float, tolerance: float) -> bool:
    return bool(np.allclose(value, target, rtol=tolerance, atol=0))
