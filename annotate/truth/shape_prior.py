"""Judging a labelling by the shapes of the other images, where nobody has repeated it."""

from dataclasses import dataclass, replace

import numpy as np

from aam.arrays import Floats, Ints, Mask
from aam.shape.procrustes import align, as_complex, as_points
from annotate.truth.covariance import VARIANCE_FLOOR, mahalanobis
from annotate.truth.frames import has_frame, mean_pose
from annotate.truth.slips import SLIP_DISTANCE

MIN_SHAPES = 10
_FOLDS = 5
_MAX_SHAPES = 500
_MAX_MODES = 60
_RARE = 0.1
_MEDIAN_DISTANCE = float(np.sqrt(2 * np.log(2)))


@dataclass(frozen=True, eq=False)
class ShapePrior:
    """A Gaussian model of the aligned shapes, for each fold of the images from the other folds.

    A model that had seen a slip would take it for a mode of variation.
    """

    pose: Floats
    modes: tuple[Floats, ...]
    """G (2V, K) for each fold, such that I - G G' is proportional to the inverse covariance."""
    unit: Floats
    """(V,) turns that model's distances into standard deviations, as found on held-out images."""
    one_handed: bool
    """Whether mirror images are rare in this study."""

    def distances(self, image: Ints, shapes: Floats) -> Floats:
        """(N, V): how far each point of shapes (N, V, 2) is from where its others place it."""
        offsets = _offsets(shapes, self.pose, reflect=True)
        present = np.isfinite(offsets[..., 0])
        cases: dict[tuple[int, bytes], list[int]] = {}
        for row in np.flatnonzero(has_frame(offsets)):
            cases.setdefault((image[row] % _FOLDS, present[row].tobytes()), []).append(int(row))
        distances = np.full(present.shape, np.nan)
        for (fold, _), rows in cases.items():
            where = np.ix_(rows, present[rows[0]])
            distances[where] = _conditional(self.modes[fold], present[rows[0]], offsets[where])
        return distances / self.unit

    def mirrored(self, shapes: Floats) -> Mask:
        return self.one_handed & _mirrored(shapes, self.pose)

    def odd(self, image: Ints, shapes: Floats) -> Mask:
        return (self.distances(image, shapes) > SLIP_DISTANCE).any(1) | self.mirrored(shapes)


def shape_prior(means: Floats) -> ShapePrior | None:
    """From the images' mean shapes (I, V, 2); None if they are too few to tell what is usual."""
    image = np.flatnonzero(has_frame(means))
    if len(image) < MIN_SHAPES:
        return None
    image = np.random.default_rng(0).permutation(image)[:_MAX_SHAPES]
    shapes = means[image]
    pose = mean_pose(shapes)
    one_handed = bool(_mirrored(shapes, pose).mean() <= _RARE)
    misfit = _misfit(shapes, pose, reflect=True)
    usual = misfit <= 9 * np.median(misfit)
    for _ in range(2):
        pose = mean_pose(shapes[usual])
        offsets = np.nan_to_num(_offsets(shapes, pose, reflect=True))
        others = (offsets[usual & (image % _FOLDS != fold)] for fold in range(_FOLDS))
        modes = tuple(_modes(pose, rest) for rest in others)
        prior = ShapePrior(pose, modes, np.ones(len(pose)), one_handed)
        distances = np.ma.masked_invalid(prior.distances(image, shapes))
        # A landmark's own median is too noisy to trust where it is below that of them all.
        typical = np.fmax(np.ma.median(distances, 0).filled(0), np.ma.median(distances))
        prior = replace(prior, unit=np.fmax(typical / _MEDIAN_DISTANCE, np.sqrt(VARIANCE_FLOOR)))
        worst = (distances / prior.unit).max(1).filled(np.inf)
        usual = worst <= max(SLIP_DISTANCE, np.median(worst))
    return prior


def _offsets(shapes: Floats, pose: Floats, *, reflect: bool) -> Floats:
    return align(shapes, pose, reflect=reflect)(shapes) - pose


def _misfit(shapes: Floats, pose: Floats, *, reflect: bool) -> Floats:
    return np.nansum(_offsets(shapes, pose, reflect=reflect) ** 2, (-1, -2))


def _mirrored(shapes: Floats, pose: Floats) -> Mask:
    # A few points, nearly in a line, may fit a little better mirrored by chance.
    either, direct = (_misfit(shapes, pose, reflect=reflect) for reflect in (True, False))
    return has_frame(shapes) & (either < direct / 4)


def _modes(pose: Floats, offsets: Floats) -> Floats:
    """Probabilistic PCA in which moving, turning and scaling are free."""
    known = np.isfinite(pose[:, 0])
    z = np.nan_to_num(as_complex(pose - pose[known].mean(0)))
    z = z / (np.abs(z).max() or 1)
    samples = offsets.reshape(len(offsets), pose.size) / np.sqrt(max(len(offsets), 1))
    # The fewer the shapes, the more of their variation lies outside the modes that they show.
    noise = (samples**2).sum() / pose.size * (0.02 + 2 / (len(offsets) + 1)) + VARIANCE_FLOOR
    free = as_points(np.array([known, 1j * known, z, 1j * z])).reshape(4, -1)
    everything = np.vstack([samples / np.sqrt(noise), 1e3 * free])
    _, spread, directions = np.linalg.svd(everything, full_matrices=False)
    return (directions.T * spread / np.hypot(spread, 1))[:, :_MAX_MODES]


def _conditional(modes: Floats, present: Mask, offsets: Floats) -> Floats:
    """Each point's distance given the others, for offsets (N, P, 2) of the present points."""
    seen, unseen = modes[present.repeat(2)], modes[~present.repeat(2)]
    spread = np.linalg.solve(np.eye(modes.shape[1]) - unseen.T @ unseen, seen.T).T
    flat = offsets.reshape(len(offsets), -1)
    pull = (flat - flat @ seen @ spread.T).reshape(offsets.shape)
    by_point = (len(seen) // 2, 2, -1)
    precision = np.eye(2) - seen.reshape(by_point) @ spread.reshape(by_point).swapaxes(1, 2)
    return mahalanobis(as_complex(pull), precision + 1e-9 * np.eye(2))
