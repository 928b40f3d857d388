"""What went wrong in a suspect labelling: the simplest slip that explains it."""

from dataclasses import dataclass

import numpy as np

from aam.arrays import Floats, Ints, Mask
from aam.shape.procrustes import align, as_complex, is_mirrored
from annotate.labels import Links
from annotate.study.records import exchanged
from annotate.text.wording import listed
from annotate.truth.covariance import mahalanobis
from annotate.truth.estimate import GroundTruth
from annotate.truth.shape_prior import ShapePrior
from annotate.truth.sliding import distances_across
from annotate.truth.slips import SLIP_DISTANCE

STRAY, SWAPPED, MIRRORED = "stray point", "swapped", "mirrored"
WRONG_IMAGE, DISPUTED = "wrong image", "disputed"
_CANDIDATES = 6
_MAX_SWAPPED = 200


@dataclass(frozen=True)
class Diagnosis:
    reason: str
    detail: str
    distance: float
    """Of the worst point, in standard deviations."""
    landmarks: tuple[int, ...]
    """Those in doubt, worst first."""
    swaps: Links = ()
    """Exchanging these would mend it."""


def against_others(truth: GroundTruth, row: int, others: Floats) -> Diagnosis:
    """others: (V, 2), where the image's other labellings put each landmark."""
    labels = truth.labels
    points, image = labels.points[row], int(labels.image[row])
    covariance = _usable(truth.image_covariance[image])
    offsets = as_complex(points - others)
    for v, across in distances_across(
        truth.curves, points[None], others[None], np.zeros(1, int)
    ).items():
        offsets[v] = across[0]
    distances = mahalanobis(offsets, covariance)
    doubted = np.isfinite(distances) & truth.doubtful[row]
    off = _worst_first(distances, doubted)
    distance = float(distances[doubted].max(initial=0))

    def found(reason: str, detail: str, swaps: Links = ()) -> Diagnosis:
        return Diagnosis(reason, detail, distance, tuple(off.tolist()), swaps)

    swaps = _swaps(points, others, covariance, off[:_MAX_SWAPPED])
    if len(swaps) > 1 and _swapped_by(labels.pairs, swaps, off):
        return found(MIRRORED, "left and right are exchanged", labels.pairs)
    most = len(off) >= 2 and len(off) >= np.isfinite(distances).sum() / 2
    if most and not np.isin(off, swaps).all():
        if (other := _image_that_fits(truth, image, points)) is not None:
            return found(WRONG_IMAGE, f"the points fit {labels.images[other]}")
        if _is_reflection(points, others, covariance):
            return found(MIRRORED, "the points are a mirror image of the others'")
    if swaps:
        return found(SWAPPED, _swap_detail(labels.landmarks, swaps), swaps)
    if most and len(off) > max(2, 0.75 * np.isfinite(distances).sum()):
        return found(WRONG_IMAGE, "nearly every point is off: another image or another object?")
    if (split := off[truth.disputed[image, off]]).size:
        return found(DISPUTED, f"the labellings are split over {named(labels.landmarks, split)}")
    return found(STRAY, f"{named(labels.landmarks, off)}: far from the other labellings")


def against_shapes(truth: GroundTruth, row: int, prior: ShapePrior) -> Diagnosis:
    """For an image that was labelled once."""
    labels = truth.labels
    points, image = labels.points[row], labels.image[[row]]
    distances = prior.distances(image, points[None])[0]
    distance = float(np.nanmax(distances))
    ranked = _worst_first(distances, np.isfinite(distances))
    if prior.mirrored(points):
        detail = "the shape is a mirror image of the study's usual one"
        mends = labels.pairs if not prior.mirrored(exchanged(points, labels.pairs)) else ()
        return Diagnosis(MIRRORED, detail, max(distance, SLIP_DISTANCE), (*ranked.tolist(),), mends)

    # One of two swapped points is among the worst; the other may be anywhere.
    suspects = ranked[:_CANDIDATES]
    pairs = sorted(
        {(min(a, b), max(a, b)) for a in suspects for b in ranked[:_MAX_SWAPPED] if a != b}
    )
    trials = np.array([exchanged(points, (pair,)) for pair in pairs])
    after = np.nanmax(prior.distances(image.repeat(len(pairs)), trials), 1)
    after[prior.mirrored(trials)] = np.inf
    if after.min() < min(SLIP_DISTANCE, distance / 2):
        a, b = map(int, pairs[after.argmin()])
        return Diagnosis(
            SWAPPED, _swap_detail(labels.landmarks, ((a, b),)), distance, (a, b), ((a, b),)
        )
    detail = f"{named(labels.landmarks, ranked[:1])}: out of place for this study's shapes"
    return Diagnosis(STRAY, detail, distance, (int(ranked[0]),))


def named(names: tuple[str, ...], landmarks: Ints) -> str:
    """These landmarks, for a message."""
    return listed([names[v] for v in landmarks], 4)


def _worst_first(distances: Floats, wanted: Mask) -> Ints:
    return np.flatnonzero(wanted)[np.argsort(-distances[wanted], kind="stable")]


def _usable(covariance: Floats) -> Floats:
    """A pixel stands in for a landmark whose covariance is unknown."""
    return np.where(np.isnan(covariance), np.eye(2), covariance)


def _swaps(points: Floats, others: Floats, covariance: Floats, off: Ints) -> Links:
    """Pairs that are each in the other's place, of which at least one is far from its own."""
    z, w = as_complex(points), as_complex(others)
    own = mahalanobis(z - w, covariance)
    there = mahalanobis(z[off, None] - w, covariance)
    back = mahalanobis(z - w[off, None], covariance[off, None])
    gain = own[off, None] + own - there - back
    # A rough covariance may make a near miss look far, but not as far as the swap itself.
    limit = np.minimum(own, np.maximum(SLIP_DISTANCE, own / 3))
    fits = (there < limit) & (back < limit[off, None])
    swaps = []
    taken: set[int] = set()
    for place, b in np.argwhere(fits)[np.argsort(-gain[fits])].tolist():
        if not {a := int(off[place]), b} & taken:
            taken |= {a, b}
            swaps.append((min(a, b), max(a, b)))
    return tuple(swaps)


def _swapped_by(pairs: Links, swaps: Links, off: Ints) -> bool:
    """Whether most of the template's left and right pairs are in doubt, and explain the swaps."""
    in_doubt = sum(bool(np.isin(pair, off).any()) for pair in pairs)
    shared = {tuple(sorted(pair)) for pair in pairs} & set(swaps)
    return in_doubt > len(pairs) / 2 and len(shared) > len(swaps) / 2


def _swap_detail(names: tuple[str, ...], swaps: Links) -> str:
    pairs = "; ".join(f"{names[a]} and {names[b]}" for a, b in swaps[:3])
    return f"landmarks {pairs}{' and more' if len(swaps) > 3 else ''} are in each other's place"


def _image_that_fits(truth: GroundTruth, image: int, points: Floats) -> int | None:
    probes = np.flatnonzero(np.isfinite(points[:, 0]))[:3]
    gaps = np.fmin.reduce(np.abs(as_complex(truth.mean[:, probes] - points[probes])), 1)
    near = np.argsort(gaps)[:20]
    near = near[near != image]
    offsets = truth.offsets(points, near)
    distances = np.ma.masked_invalid(mahalanobis(offsets, _usable(truth.image_covariance[near])))
    typical = np.where(distances.count(1) > 1, distances.mean(1).filled(np.inf), np.inf)
    return int(near[typical.argmin()]) if (typical < SLIP_DISTANCE / 3).any() else None


def _is_reflection(points: Floats, others: Floats, covariance: Floats) -> bool:
    onto = align(points, others, reflect=True)
    left = mahalanobis(as_complex(onto(points) - others), covariance)
    return bool(is_mirrored(points, others) and np.nanmax(left) < 1.5 * SLIP_DISTANCE)
