"""Noticing that points are in another convention, unit or size than they were read in."""

import numpy as np

from aam.arrays import Floats, Ints, evenly
from aam.errors import Remedy, TruemarkError
from aam.shape.procrustes import is_mirrored, mean_shape
from annotate.formats.matching.conventions import Convention
from annotate.formats.matching.known import Known
from annotate.formats.matching.pixel_evidence import PixelEvidence
from annotate.formats.matching.rereading import (
    FRACTIONS,
    MILLIMETRES,
    RESIZED,
    Pairs,
    better_on_pixels,
    flip_remedies,
    share_inside,
    swap_remedies,
)
from annotate.labels import Labels

_MOST_SHAPES = 2000
_CORNER = 0.1
"""The share of each side within which a whole shape is too small to be in pixels."""


def misplacement(
    new: Labels, people: Labels, convention: Convention, known: Known | None = None
) -> TruemarkError | None:
    """What seems wrong with `new`, whose images begin with those of the labellings by `people`."""
    new = new.take(_spread(np.flatnonzero(~np.isnan(new.points).all((1, 2)))))
    if not len(new):
        return None
    shared = np.isin(new.image, people.image)
    if shared.any():
        pairs = Pairs(new.take(shared), people)
        if pairs.agree():
            return None
        found = pairs.better_reading(convention) or _tiny(new) or _outside(new, convention)
        return found or _unsettled(new, convention)
    if implausible := _tiny(new) or _outside(new, convention):
        return implausible

    known = known or Known()
    evidence = PixelEvidence.of(new, known.files)
    if evidence and (better := better_on_pixels(evidence, convention)):
        return better
    theirs = _whole_shapes(people.points[_spread(np.arange(len(people)))])
    if len(theirs) >= 3 and (found := _mirrored(new, theirs, "those in the study", convention)):
        return found
    if evidence and evidence.as_read.is_clear:
        return None
    # Only now, as the template's one picture may well show a specimen's other side.
    if len(theirs) < 3 and known.shape is not None:
        sketch = _whole_shapes(known.shape[None])
        if found := _mirrored(new, sketch, "the template's", convention):
            return found
    return _unsettled(new, convention)


def _unsettled(new: Labels, convention: Convention) -> TruemarkError | None:
    """What the format leaves open, if it matters on these images."""
    if convention.unsaid == "y_axis" and new.size[new.image].any():
        return TruemarkError(
            "nothing shows which way y runs, which is up if the points came from a TPS file.",
            Remedy("If they did", "y_axis", "up"),
            Remedy("If y runs down from the top", "y_axis", "down"),
        )
    if convention.unsaid == "units" and (np.abs(new.mm_per_pixel[new.image] - 1) > 1e-6).any():
        return TruemarkError(
            "the points are in millimetres if their program knew the images' scale, as it does "
            "from a DICOM file, and otherwise in pixels.",
            MILLIMETRES,
            Remedy("If they are pixels", "units", "px"),
        )
    return None


def _spread(rows: Ints) -> Ints:
    return rows[evenly(len(rows), _MOST_SHAPES)]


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
        remedies.insert(0, MILLIMETRES)
    if reach.max() <= 1:
        remedies.insert(0, FRACTIONS)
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
    if not len(points) or (inside := share_inside(points, size)) >= 0.5:
        return None
    text = f"{1 - inside:.0%} of the points fall outside the images."
    if share_inside(points[:, ::-1], size) > 0.95:
        return TruemarkError(f"{text} They fit when transposed.", *swap_remedies(convention))
    return TruemarkError(text, Remedy(RESIZED, "scale_factor"), Remedy("For other units", "units"))


def _mirrored(
    new: Labels, others: Floats, whose: str, convention: Convention
) -> TruemarkError | None:
    """Handedness tells only if each side keeps to one."""
    shapes = _whole_shapes(new.points)
    if len(shapes) < 3 or not len(others):
        return None
    usual = mean_shape(others)
    if is_mirrored(shapes, usual).mean() > 0.8 and is_mirrored(others, usual).mean() < 0.05:
        text = f"the shapes are mirror images of {whose}."
        return TruemarkError(text, *flip_remedies(convention), *swap_remedies(convention))
    return None


def _whole_shapes(shapes: Floats) -> Floats:
    """Those with enough points to have a handedness."""
    return shapes[(~np.isnan(shapes[..., 0])).sum(1) >= 4]
