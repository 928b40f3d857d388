"""Doubling a small training set by mirroring it, where the object proves to be symmetric."""

from dataclasses import replace

import numpy as np

from aam.arrays import Array, Ints
from aam.fitters.cascade.patches import axes_of, build_pyramid, describe
from aam.shape.procrustes import as_complex, mean_shape, poses_of, without_pose
from aam.training_set import TrainingSet

MOST_IMAGES = 40
"""With more, the slight asymmetry of people's labels costs more than the twins bring."""
STEP = 0.04
LEAST_RESEMBLANCE = 0.75


def with_mirror_twins(data: TrainingSet, least: float = LEAST_RESEMBLANCE) -> TrainingSet:
    """Each image followed by its mirror image, as one subject; or `data` as it is."""
    partners = mirror_partners(data, least) if len(data) <= MOST_IMAGES else None
    if partners is None:
        return data
    both = data.take(np.arange(len(data)).repeat(2))
    both.shapes[1::2] = data.shapes[:, partners] * [-1, 1]
    both.present[1::2] = data.present[:, partners]
    return replace(both, views=tuple(v for view in data.views for v in (view, view.flipped())))


def mirror_partners(data: TrainingSet, least: float = LEAST_RESEMBLANCE) -> Ints | None:
    """(V,) each landmark's counterpart, if mirroring changes neither the shape nor the appearance
    by much more than going from one image to the next does."""
    shapes, mean = as_complex(data.shapes), as_complex(mean_shape(data.shapes))
    poses = poses_of(shapes, mean)
    own = without_pose(shapes, poses)
    partners, rotation, asymmetry = _best_reflection(mean)
    involution = (partners[partners] == np.arange(len(mean))).all()
    if not involution or asymmetry > 1.5 * np.sqrt(own.var(0, ddof=1).mean()):
        return None

    described = []
    for view, shape, pose in zip(data.views, shapes, poses, strict=True):
        axes = np.array([axes_of(pose), axes_of(pose * rotation) * [1, -1]])
        pyramid = build_pyramid(view, STEP * abs(pose))
        centres = np.array([shape, shape[partners]])
        described.append(describe(pyramid, centres, axes, np.full(len(mean), STEP)))
    direct, mirrored = np.swapaxes(np.array(described) - np.mean(described), 0, 1)
    others = direct.sum(0) - direct
    return partners if (mirrored * others).sum() > least * (direct * others).sum() else None


def _best_reflection(mean: Array) -> tuple[Ints, complex, float]:
    """The pairing and rotation that bring the mirrored mean nearest itself, and how near."""
    from scipy.optimize import linear_sum_assignment  # Slow to load, and only training needs it.

    rotations = np.exp(2j * np.pi * np.arange(72) / 72)
    rotation = min(rotations, key=lambda t: abs(t * mean.conj()[:, None] - mean).min(1).sum())
    partners = linear_sum_assignment(abs(rotation * mean.conj()[:, None] - mean) ** 2)[1]
    rotation = np.exp(1j * np.angle(mean @ mean[partners]))
    return partners, rotation, float((rotation * mean.conj() - mean[partners]).std())
