"""Each landmark's covariance, pooled over the images and carried back into each."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from aam.arrays import Array, Floats, Mask
from annotate.geometry.curves import Curve
from annotate.truth.means import among, count_by_image
from annotate.truth.object_frames import Frames
from annotate.truth.pooling import MIN_DOF, Design, means_of, pooled
from annotate.truth.sliding import sliding_mask

Spread = tuple[Floats, Floats, int, bool]
"""A landmark's covariance, its part within a rater, its dof, and whether it spans raters."""


def fair_spreads(design: Design, z: Array, used: Mask, frames: Frames) -> list[Spread]:
    """z, used: (V, N)."""
    frames = frames.take(design.image)
    spreads = []
    for points, entered in zip(z, used, strict=True):
        posed = frames.to_pose(points)
        means = means_of(design, posed, entered)
        covariance, within = pooled(design, posed, entered, means)
        spreads.append((covariance, within, means.dof, means.between_raters))
    return spreads


def estimates(
    rows: Mask,
    design: Design,
    used: Mask,
    frames: Frames,
    spreads: list[Spread],
    curves: Sequence[Curve] = (),
) -> dict[str, Any]:
    """The attributes that both protocols derive alike. used: (V, N)."""
    covariance, within, dof, between_raters = map(np.array, zip(*spreads, strict=True))
    covariance[dof < MIN_DOF] = np.nan
    sliding = sliding_mask(curves, len(dof))[:, None, None]
    # A semilandmark's offset is across its curve, whichever way that runs in an image.
    circular = covariance.trace(axis1=1, axis2=2)[:, None, None] * np.eye(2)
    return {
        "counted": among(rows, used.T),
        "count": count_by_image(design, used),
        "covariance": covariance,
        "within": within,
        "dof": dof,
        "between_raters": between_raters,
        "image_covariance": frames.carry(np.where(sliding, circular, covariance)),
        "image_scale": np.abs(frames.factor),
        "image_angle": np.angle(frames.factor),
        "image_mirrored": frames.mirrored,
    }
