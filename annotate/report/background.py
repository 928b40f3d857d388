"""What the ellipses are drawn on: the reference picture, a typical image, or the mean shape."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from aam.arrays import Array, Floats
from aam.errors import TruemarkError
from aam.shape.procrustes import align
from annotate.images.pixels import load_image
from annotate.study.view import Study
from annotate.truth.estimate import GroundTruth
from annotate.truth.object_frames import Frames


@dataclass(frozen=True, eq=False)
class Background:
    name: str
    pixels: Array | None
    points: Floats
    """(V, 2)"""
    covariance: Floats
    """(V, 2, 2)"""


def background(truth: GroundTruth, study: Study | None) -> Background:
    # A picture that cannot be read costs the figure its background, not the user their report.
    with suppress(TruemarkError):
        if study and (found := _reference(truth, study) or _typical_image(truth, study)):
            return found
    return Background("the mean shape", None, truth.pose, truth.covariance)


def _reference(truth: GroundTruth, study: Study) -> Background | None:
    picture, places = study.template.picture, study.template.shape
    if picture is None or np.isnan(places).all():
        return None
    places = np.where(np.isnan(places), align(truth.pose, places, reflect=True)(truth.pose), places)
    covariance = Frames.of(truth.pose, places[None]).carry(truth.covariance)[0]
    return Background("the reference picture", load_image(picture), places, covariance)


def _typical_image(truth: GroundTruth, study: Study) -> Background | None:
    names = truth.labels.images
    there = np.array([study.image(name).present for name in names])
    points = (truth.count > 0).sum(1) * there
    if not points.any():
        return None
    aligned = align(truth.mean, truth.pose, reflect=True)(truth.mean)
    image = np.lexsort((np.nansum((aligned - truth.pose) ** 2, (1, 2)), -points))[0]
    pixels = study.pixels(names[image])
    name = f"the most typical image, {names[image]}"
    return Background(name, pixels, truth.mean[image], truth.image_covariance[image])
