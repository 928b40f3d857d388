"""Judging a labelling by the shapes of the other images, where nobody has repeated it."""

from dataclasses import dataclass, replace

import numpy as np

from aam.arrays import Floats, Ints, Mask
from aam.shape.prediction import PointGaussian
from aam.shape.procrustes import align, as_complex, as_points, is_mirrored
from annotate.truth.covariance import MEDIAN_DISTANCE, VARIANCE_FLOOR
from annotate.truth.object_frames import has_frame, mean_pose
from annotate.truth.slips import SLIP_DISTANCE

MIN_SHAPES = 10
_FOLDS = 5
_MAX_SHAPES = 500
_MAX_MODES = 60
_RARE = 0.1


@dataclass(frozen=True, eq=False)
class ShapePrior:
    """A Gaussian model of the aligned shapes, for each fold of the images from the other folds.

    A model that had seen a slip would take it for a mode of variation.
    """

    pose: Floats
    models: tuple[PointGaussian, ...]
    unit: Floats
    """(V,) turns that model's distances into standard deviations, as found on held-out images."""
    one_handed: bool
    """Whether mirror images are rare in this study."""

    def distances(self, image: Ints, shapes: Floats) -> Floats:
        """(N, V): how far each point of shapes (N, V, 2) is from where its others place it."""
        offsets = _offsets(shapes, self.pose)
        present = np.isfinite(offsets[..., 0])
        cases: dict[tuple[int, bytes], list[int]] = {}
        for row in np.flatnonzero(has_frame(offsets)):
            cases.setdefault((image[row] % _FOLDS, present[row].tobytes()), []).append(int(row))
        distances = np.full(present.shape, np.nan)
        for (fold, _), rows in cases.items():
            where = np.ix_(rows, present[rows[0]])
            distances[where] = self.models[fold].distances(present[rows[0]], offsets[where])
        return distances / self.unit

    def mirrored(self, shapes: Floats) -> Mask:
        return self.one_handed & is_mirrored(shapes, self.pose)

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
    one_handed = bool(is_mirrored(shapes, pose).mean() <= _RARE)
    misfit = np.nansum(_offsets(shapes, pose) ** 2, (1, 2))
    usual = misfit <= 9 * np.median(misfit)
    for _ in range(2):
        pose = mean_pose(shapes[usual])
        offsets = np.nan_to_num(_offsets(shapes, pose))
        others = (offsets[usual & (image % _FOLDS != fold)] for fold in range(_FOLDS))
        models = tuple(_model(pose, rest) for rest in others)
        prior = ShapePrior(pose, models, np.ones(len(pose)), one_handed)
        distances = np.ma.masked_invalid(prior.distances(image, shapes))
        # A landmark's own median is too noisy to trust where it is below that of them all.
        typical = np.fmax(np.ma.median(distances, 0).filled(0), np.ma.median(distances))
        prior = replace(prior, unit=np.fmax(typical / MEDIAN_DISTANCE, np.sqrt(VARIANCE_FLOOR)))
        worst = (distances / prior.unit).max(1).filled(np.inf)
        usual = worst <= max(SLIP_DISTANCE, np.median(worst))
    return prior


def _offsets(shapes: Floats, pose: Floats) -> Floats:
    return align(shapes, pose, reflect=True)(shapes) - pose


def _model(pose: Floats, offsets: Floats) -> PointGaussian:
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
    return PointGaussian((spread[:, None] * directions)[:_MAX_MODES], 1.0)
