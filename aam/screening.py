"""Finding the training labellings that are mistakes, before anything learns from them."""

from dataclasses import dataclass

import numpy as np

from aam.arrays import Array, Floats, Mask, evenly
from aam.fitters.cascade.confidence import BACKGROUND_PATCHES, STEP, whitening_for
from aam.fitters.cascade.patches import LENGTH, axes_of, build_pyramid, describe
from aam.fitters.cascade.symmetry import mirror_partners
from aam.shape.procrustes import as_complex, mean_shape, poses_of, without_pose
from aam.threads import in_threads
from aam.training_set import TrainingSet

LEAST_IMAGES, REFERENCE_IMAGES = 8, 200
MOST_SUSPECT = 0.2
"""A greater share is not a few mistakes, but an object that varies much."""
UNLIKE, UNLIKE_DEVIATIONS = 0.45, 3.5
"""Below this share of the median similarity, and this far below it, labels are off the object."""
SWAP_GAIN, SWAP_CANDIDATES = 25.0, 4
"""How much exchanging two points must lower the sum of squared deviations, and for how many of
the worst points that is tried."""
RARE, RARE_RESEMBLANCE = 0.15, 0.5
"""Where mirror images are this rare, a slip is likelier, and less symmetry is asked for."""
JUDGED_LANDMARKS = 100

EXCHANGED = "left and right seem to be exchanged"
OFF_THE_OBJECT = "the points do not seem to lie on the object"
SWAPPED = "two landmarks seem to be in each other's place"


@dataclass(frozen=True)
class SuspectShape:
    """A training shape that was left out.

    Attributes
    ----------
    image : int
        Its index among the images that were given.
    reason : str
    landmarks : tuple of int
        The two that seem swapped, or none.
    """

    image: int
    reason: str
    landmarks: tuple[int, ...] = ()


def find_suspects(data: TrainingSet) -> list[SuspectShape]:
    """Each labelling is held against the shape and the appearance of the others."""
    if len(data) < LEAST_IMAGES:
        return []
    shapes, mean = as_complex(data.shapes), as_complex(mean_shape(data.shapes))
    poses = poses_of(shapes, mean)
    own = without_pose(shapes, poses)
    reference = evenly(len(data), REFERENCE_IMAGES)
    judged = np.arange(0, len(mean), -(-len(mean) // JUDGED_LANDMARKS))

    def patches(i: int, places: Array) -> Floats:
        pyramid = build_pyramid(data.views[i], STEP * abs(poses[i]))
        return describe(pyramid, places[None], axes_of(poses[i, None]), np.full(len(places), STEP))[
            0
        ]

    def on_and_around(i: int) -> Floats:
        random = np.random.default_rng(i)
        around = random.choice(shapes[i], scattered) + 0.3 * poses[i] * as_complex(
            random.normal(size=(scattered, 2))
        )
        return patches(i, np.append(shapes[i], around))

    scattered = -(-BACKGROUND_PATCHES // len(reference))
    seen, background = np.split(
        np.array(list(in_threads(on_and_around, reference.tolist()))), [len(mean)], 1
    )
    appearance = whitening_for(background.reshape(-1, LENGTH))
    seen = appearance.whiten(seen) * data.present[reference, :, None]
    total, row_of = seen.sum(0), {int(i): row for row, i in enumerate(reference)}

    def similarity(i: int, at: Array, meant: Array) -> float:
        """Of the patches at some landmarks to the other images' patches at those `meant`."""
        others = total[meant] - (seen[row_of[i], meant] if i in row_of else 0)
        found = seen[row_of[i], at] if i in row_of else appearance.whiten(patches(i, shapes[i, at]))
        cosines = (found * others).sum(1) / (np.linalg.norm(others, axis=1) + 1e-9)
        return float(cosines.sum() / max(data.present[i, at].sum(), 1))

    scores = np.array([similarity(i, judged, judged) for i in range(len(data))])
    usual = np.median(scores)
    deviation = 1.48 * np.median(abs(scores - usual))
    unlike = scores < min(UNLIKE * usual, usual - UNLIKE_DEVIATIONS * deviation)
    exchanged = _exchanged(data)
    centre = np.median(own.real, 0) + 1j * np.median(own.imag, 0)
    spread = np.median(abs(own - centre), 0)
    spread = np.maximum(spread, max(0.5 * np.median(spread), 1e-3))

    suspects = []
    for i, image in enumerate(data.indices.tolist()):
        pair = _swapped_pair(own[i], data.present[i], centre, spread)
        if pair is not None and similarity(i, pair[::-1], pair) > max(
            similarity(i, pair, pair), UNLIKE * usual
        ):
            suspects.append(SuspectShape(image, SWAPPED, tuple(sorted(pair.tolist()))))
        elif exchanged[i] or unlike[i]:
            suspects.append(SuspectShape(image, OFF_THE_OBJECT if unlike[i] else EXCHANGED))
    kept = ~np.isin(data.indices, [suspect.image for suspect in suspects])
    return suspects if kept.mean() >= 1 - MOST_SUSPECT and data.present[kept].any(0).all() else []


def _exchanged(data: TrainingSet) -> Mask:
    """A symmetric object has no mirror image of its own, so a mirrored shape is a slip."""
    if not data.mirrored.any():
        return data.mirrored
    usual = data.take(np.flatnonzero(~data.mirrored)[:40])
    rare = data.mirrored.mean() <= RARE
    partners = mirror_partners(usual, RARE_RESEMBLANCE) if rare else mirror_partners(usual)
    return data.mirrored & (partners is not None)


def _swapped_pair(shape: Array, present: Mask, centre: Array, spread: Floats) -> Array | None:
    """The two points whose exchange brings a (V,) shape nearest the usual one, if by much."""

    def squares(shapes: Array) -> Floats:
        weights = present / spread**2
        x = centre - np.average(centre, weights=weights)
        y = shapes - np.average(shapes, -1, np.broadcast_to(weights, shapes.shape))[..., None]
        pose = (y @ (weights * x.conj())) / ((weights * abs(x) ** 2).sum() + 1e-12)
        return weights * abs(y - pose[..., None] * x) ** 2

    before = squares(shape)
    if before.max() < SWAP_GAIN / 3:
        return None
    first = np.argsort(-before)[:SWAP_CANDIDATES]
    second = np.argsort(np.where(present, abs(shape[first, None] - centre), np.inf))[:, :5]
    pairs = np.column_stack([first.repeat(second.shape[1]), second.ravel()])
    trials, rows = np.tile(shape, (len(pairs), 1)), np.arange(len(pairs))[:, None]
    trials[rows, pairs] = shape[pairs[:, ::-1]]
    after = squares(trials)
    best = after.sum(1).argmin()
    mended = after[best, pairs[best]].sum() < before[pairs[best]].sum() / 4
    return pairs[best] if mended and before.sum() - after[best].sum() > SWAP_GAIN else None
