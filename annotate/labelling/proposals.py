"""Proposals for assisted labelling, from a model trained on what is labelled so far."""

import math
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

import aam
from aam.arrays import Array, Floats
from aam.errors import TruemarkError
from aam.progress import Progress, silent
from aam.shape.procrustes import radius
from annotate.images.pixels import load_image
from annotate.study.view import Study

if TYPE_CHECKING:
    from aam import Fit, Model

FITTER = "cascade"
LEAST_IMAGES = 1
_POINTS_FOR_A_START = 3


@dataclass(frozen=True, eq=False)
class Proposal:
    refit: Callable[[Floats], "Fit"]
    free: "Fit"
    """The fit with nothing pinned."""
    fit: "Fit"
    pinned: Floats

    @property
    def failure(self) -> str | None:
        return self.fit.failure

    @property
    def shape(self) -> Floats | None:
        """(V, 2), NaN for points that are lost or absent."""
        return None if self.failure else self.fit.points

    @property
    def covariance(self) -> Floats | None:
        return None if self.failure else self.fit.covariance

    def around(self, pinned: Floats) -> "Proposal":
        """Refitted around (V, 2) points, NaN where free. The same points give the same result."""
        if np.array_equal(pinned, self.pinned, equal_nan=True):
            return self
        known = len(np.unique(pinned[np.isfinite(pinned[:, 0])], axis=0))
        if known < (_POINTS_FOR_A_START if self.free.failure else 1):
            return replace(self, fit=self.free, pinned=pinned)
        return replace(self, fit=self.refit(pinned), pinned=pinned)


def can_propose(study: Study) -> bool:
    """Whether there is anything to learn from: a finished image, or the template's picture."""
    return bool(study.labelled_images() or study.checks()) or _has_reference(study)


def _has_reference(study: Study) -> bool:
    return study.template.picture is not None and bool(np.isfinite(study.template.shape).all())


def train_proposer(study: Study, progress: Progress = silent) -> "Model":
    """A cascade from the final shapes or, before there are any, from the template's picture."""
    # Blind labelling need not wait for numba.
    from annotate.dataset import read_dataset
    from annotate.fitting.training import StudyImages, train_study

    # Labels of images that are not here, as after a merge, must not stop the proposals.
    # Nor must a damaged file: a proposal is no figure, and is corrected by whoever sees it.
    study = copy(study)
    study.ignore_damage = True
    present = [entry.name for entry in study.present_images()]
    template = study.template
    labelled = study.labelled_images() or read_dataset(study, present).final_images()
    if labelled or template.picture is None or not _has_reference(study):
        return train_study(study, present, fitters=[FITTER], progress=progress)
    picture, others = load_image(template.picture), StudyImages(study, present)
    model = aam.train(
        [picture], template.shape[None], [FITTER], progress=progress, unlabelled=others
    )
    return replace(
        model, landmarks=template.names, edges=template.edges, image_names=(template.picture.name,)
    )


def propose(
    model: "Model", image: Array, any_way_round: bool = False, origin: tuple[int, int] = (0, 0)
) -> Proposal:
    free = aam.fit(model, image, any_way_round=any_way_round, origin=origin)
    refit, nothing = (
        aam.refitter(model, image, free.shape, any_way_round, origin),
        np.full_like(free.shape, np.nan),
    )
    # Once now, so that anything to be compiled is not compiled in the middle of a drag.
    refit(np.vstack([free.shape[:1], nothing[1:]]))
    return Proposal(refit, free, free, nothing)


def doubts(
    model: "Model", study: Study, any_way_round: bool = False, progress: Progress = silent
) -> dict[str, float]:
    """How unsure the model is of each unlabelled image, by id, relative to the object's size."""
    labelled = study.labelled_images()
    waiting = [e for e in study.images.values() if e.present and e.id not in labelled]
    found = {}
    for done, entry in enumerate(waiting):
        progress("Ranking the images", done, len(waiting))
        try:
            fit = aam.fit(model, study.cutout(entry.name).pixels, any_way_round=any_way_round)
        except TruemarkError:
            continue
        found[entry.id] = math.inf
        if not fit.flagged and fit.covariance is not None:
            spread = np.sqrt(np.trace(fit.covariance, axis1=1, axis2=2)).mean()
            found[entry.id] = float(spread / radius(fit.shape))
    return found
