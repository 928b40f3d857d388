"""The ground truth of a study: a mean per image and landmark, a covariance per landmark."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from aam.arrays import Array, Floats, Ints, Mask
from aam.errors import Caveat, Remedy, TruemarkError
from aam.options import checked
from aam.progress import Progress, silent
from aam.shape.procrustes import as_complex, as_points
from annotate.geometry.curves import Curve
from annotate.labels import ASSISTED, MANUAL, Labels, State, name_key
from annotate.text.wording import counted, listed
from annotate.truth.covariance import mahalanobis, scatter
from annotate.truth.means import (
    among,
    columns,
    count_by_image,
    finished,
    level_columns,
    mean_of_raters,
    screened_mean,
)
from annotate.truth.object_frames import Frames, has_frame, mean_pose
from annotate.truth.pooling import MIN_DOF, by_landmark, means_of, ratio
from annotate.truth.shape_prior import shape_prior
from annotate.truth.sliding import Straightened, sliding_mask, straightened
from annotate.truth.slips import slip_limit
from annotate.truth.spreads import estimates, fair_spreads
from annotate.truth.suspicion import has_witness, manual_suspects

FAIR, MERCIER = PROTOCOLS = ("fair", "mercier")
Protocol = Literal["fair", "mercier"]
_ROUGH_DOF = 20
_FAULTS = {
    "no-covariance": "is unknown for want of repeats: left out of Mahalanobis errors.",
    "own-rounds": "rests on raters' own rounds, so it leaves out how raters differ.",
    "rough-covariance": f"rests on under {_ROUGH_DOF} repeats. It is rough, and flatters the "
    "raters who made it.",
}


@dataclass(frozen=True, eq=False, repr=False)
class GroundTruth:
    """Where each landmark is in each image, and how far people stray from there.

    It is indexed as its labels are: I images, V landmarks, L labellings. NaN means unknown.

    Attributes
    ----------
    labels : Labels
    protocol : {"fair", "mercier"}
    mean : ndarray, (I, V, 2)
        x and y in pixels.
    count : ndarray of int, (I, V)
        How many points each mean rests on.
    assisted_mean : ndarray, (I, V, 2)
        From assisted labellings: to train on, never to score against.
    pose : ndarray, (V, 2)
        The study's mean shape, at the images' median size and mean direction.
    covariance, within : ndarray, (V, 2, 2)
        Of one labelling by a new rater, and of one rater's rounds (``fair`` only), in square
        pixels at that pose.
    image_covariance : ndarray, (I, V, 2, 2)
        `covariance` carried into each image and floored: what scoring uses. A semilandmark's
        is a circle, with the variance across its curve.
    image_mirrored, image_angle, image_scale : ndarray, (I,)
        From the pose to each image: negate y if mirrored, rotate by radians, scale.
    dof : ndarray of int, (V,)
        The degrees of freedom of each covariance.
    between_raters : ndarray of bool, (V,)
        False where a landmark's only repeats are one rater's rounds.
    counted, doubtful : ndarray of bool, (L, V)
        The points that entered the truth, and those that are worth a reviewer's look.
    disputed : ndarray of bool, (I, V)
        No truth, because the raters are split.
    suspect : ndarray of bool, (L,)
        The labellings that await review, the same under both protocols.
    reference : str
        The one rater whose labellings are the mean, after `against`; otherwise empty.
    """

    labels: Labels
    protocol: str
    mean: Floats
    count: Ints
    assisted_mean: Floats
    pose: Floats
    covariance: Floats
    within: Floats
    image_covariance: Floats
    image_scale: Floats
    image_angle: Floats
    image_mirrored: Mask
    dof: Ints
    between_raters: Mask
    counted: Mask
    doubtful: Mask
    disputed: Mask
    suspect: Mask
    reference: str = ""

    def __repr__(self) -> str:
        return f"<GroundTruth: {self.protocol} protocol, {self._summary()}>"

    @property
    def has_covariance(self) -> bool:
        """Whether any landmark was repeated often enough for one."""
        return bool(np.isfinite(self.covariance).any())

    @property
    def frames(self) -> Frames:
        """How each image lies against the pose."""
        return Frames(self.image_scale * np.exp(1j * self.image_angle), self.image_mirrored)

    @property
    def best_means(self) -> Floats:
        """(I, V, 2) `mean`, and `assisted_mean` on the images that have no truth at all."""
        return np.where(self.count.sum(1)[:, None, None] > 0, self.mean, self.assisted_mean)

    @property
    def curves(self) -> tuple[Curve, ...]:
        """Those that errors are measured across. ``mercier`` knows of none."""
        return self.labels.curves if self.protocol == FAIR else ()

    @property
    def sliding(self) -> Mask:
        """(V,) the semilandmarks of `curves`. Their `covariance` is across the curve alone."""
        return sliding_mask(self.curves, len(self.pose))

    def straightened(self, shapes: Floats, image: int | Ints) -> Straightened:
        """Shapes (..., V, 2) of these images, with each semilandmark moved to beside the truth's.

        Its distance from the truth is then what it was from the mean curve.
        """
        if not self.curves:
            return Straightened(shapes, 0.0)
        leading = np.broadcast_shapes(shapes.shape[:-2], np.shape(image))
        flat = np.broadcast_to(shapes, (*leading, *self.pose.shape)).reshape(-1, *self.pose.shape)
        image = np.broadcast_to(image, leading).ravel()
        points, smoothed = straightened(self.curves, flat, image, self.mean, self.pose, self.frames)
        shape = (*leading, len(self.pose))
        return Straightened(points.reshape(*shape, 2), np.reshape(smoothed, shape))

    @cached_property
    def straight_labels(self) -> Labels:
        """`labels`, `straightened`."""
        return replace(
            self.labels, points=self.straightened(self.labels.points, self.labels.image).points
        )

    def offsets(self, shapes: Floats, image: int | Ints) -> Array:
        """Complex (..., V): x + iy in pixels from the truth to shapes, across any curves."""
        return as_complex(self.straightened(shapes, image).points - self.mean[image])

    def under(self, protocol: str, progress: Progress = silent) -> "GroundTruth":
        """The truth of the same labels under that protocol."""
        if protocol == self.protocol and not self.reference:
            return self
        return ground_truth(self.labels, protocol, progress)

    def against(self, rater: str) -> "GroundTruth":
        """With the mean of one rater's manual labellings alone. The covariance stays everyone's."""
        labels, manual = self.labels, finished(self.labels, MANUAL)
        raters = np.unique(labels.rater[manual]).tolist()
        name = next((name for name in raters if name_key(name) == name_key(rater)), None)
        if name is None:
            raise TruemarkError(f"There is no rater '{rater}' among {listed(raters)}.")
        rows = manual & (labels.rater == name)
        design, z, present = level_columns(replace(labels, curves=self.curves), rows)
        return replace(
            self,
            reference=name,
            mean=mean_of_raters(design, z, present),
            count=count_by_image(design, present),
            counted=among(rows, present.T),
            disputed=np.zeros_like(self.disputed),
        )

    @cached_property
    def set_aside(self) -> Mask:
        """(L, V) the slips: points that would have counted, but lie too far from a majority."""
        labels = self.labels
        if self.reference:
            return np.zeros_like(self.counted)
        placed = finished(labels, MANUAL)[:, None] & np.isfinite(labels.points[..., 0])
        return placed & ~self.counted & ~self.disputed[labels.image]

    @cached_property
    def absent(self) -> Mask:
        """(I, V) the points that a rater behind the truth calls absent, and that none places."""
        labels, rows = self.labels, finished(self.labels, MANUAL)
        if self.reference:
            rows &= labels.rater == self.reference
        row, landmark = np.nonzero(rows[:, None] & (labels.state == State.ABSENT))
        called_absent = np.zeros_like(self.disputed)
        called_absent[labels.image[row], landmark] = True
        return called_absent & (self.count == 0) & ~self.disputed

    def caveats(self) -> list[Caveat]:
        """What is wrong with the study, and what this truth lacks or had to assume."""
        return [*self.labels.caveats, *self._own_caveats()]

    def notes(self) -> list[str]:
        """A line that sums the truth up, and then its caveats."""
        return [f"Protocol {self.protocol}: ground truth on {self._summary()}.", *self.caveats()]

    def _summary(self) -> str:
        return (
            f"{counted(self.count.any(1).sum(), 'image')} from "
            f"{counted(self.count.sum(), 'point')}; {self.set_aside.sum():,} set aside as slips, "
            f"{self.disputed.sum():,} disputed"
        )

    def _own_caveats(self) -> Iterator[Caveat]:
        if self.suspect.any():
            images = (self.labels.images[i] for i in np.unique(self.labels.image[self.suspect]))
            text = f"Unreviewed suspects: {self.suspect.sum():,}."
            yield Caveat("suspects", text, Remedy("To list them", command="check"), about=images)
        known, estimated = self.count.any(0), np.isfinite(self.covariance[:, 0, 0])
        if not self.has_covariance:
            yield Caveat(
                "no-covariance",
                "Too few repeated labellings for a covariance, so errors are in pixels alone. "
                f"Label at least {MIN_DOF} images a second time, {_ROUGH_DOF} if you can.",
            )
        for kind, landmarks in (
            ("no-covariance", known & ~estimated & self.has_covariance),
            ("own-rounds", estimated & ~self.between_raters),
            ("rough-covariance", estimated & (self.dof < _ROUGH_DOF)),
        ):
            if names := [self.labels.landmarks[v] for v in np.flatnonzero(landmarks)]:
                named = "every landmark" if landmarks.all() else listed(names)
                yield Caveat(kind, f"The covariance of {named} {_FAULTS[kind]}", about=names)
        if self.protocol == MERCIER and not self.reference and (self.count == 1).any():
            yield Caveat(
                "labelled-once",
                "Points labelled once are their own mean, which shrinks mercier's covariance "
                "and the raters' errors. The fair protocol has no such fault.",
            )


def landmarks_named(names: Sequence[str], wanted: Sequence[str]) -> list[int]:
    """The indices of the `wanted` among `names`, in any letter case."""
    places = {name_key(name): v for v, name in enumerate(names)}
    if unknown := [name for name in wanted if name_key(name) not in places]:
        raise TruemarkError(f"There is no landmark {listed(unknown)} among {listed(names)}.")
    return [places[name_key(name)] for name in wanted]


def ground_truth(labels: Labels, protocol: str = FAIR, progress: Progress = silent) -> GroundTruth:
    """Estimate each landmark's mean position and covariance from repeated labellings.

    Parameters
    ----------
    labels : Labels
        Usually ``study.labels()``. Only finished manual labellings count.
    protocol : {"fair", "mercier"}
        ``fair`` weighs raters equally, pools in the object's frame and sets gross slips aside.
        ``mercier`` is Mercier, Peyras and Dalle's formulas to the letter, for comparing with
        published work; with few repeats it finds too small a covariance.
    progress : callable, optional
        Called with a task's name, the steps done and the steps in all.

    Returns
    -------
    GroundTruth
        With ``mean`` (I, V, 2) in pixels and ``covariance`` (V, 2, 2) in square pixels.

    Examples
    --------
    >>> from annotate import open_study
    >>> truth = ground_truth(open_study("wings").labels())
    >>> truth.mean.shape == (len(truth.labels.images), len(truth.labels.landmarks), 2)
    True
    """
    protocol = checked("protocol", protocol, Protocol)
    if not isinstance(labels, Labels):
        raise TruemarkError("The ground truth is made from labels, such as `study.labels()`.")
    if not labels.landmarks:
        raise TruemarkError("The study has no landmarks yet. Make a template or import labels.")
    fair = _with_assisted_suspects(_fair(labels, progress))
    return fair if protocol == FAIR else _mercier(fair)


def _fair(labels: Labels, progress: Progress) -> GroundTruth:
    rows, curves = finished(labels, MANUAL), labels.curves
    design, z, present, screening, mean = screened_mean(labels, progress)
    shapes = np.where(has_frame(mean)[:, None, None], mean, screening.medians)
    pose = mean_pose(shapes)
    frames = Frames.of(pose, shapes)
    straight = z
    if curves:
        straight = by_landmark(
            straightened(curves, labels.points[rows], design.image, mean, pose, frames).points
        )[0]
    spreads = fair_spreads(design, straight, screening.counted, frames)
    suspect = among(rows, manual_suspects(design, z, present, screening, mean))
    return GroundTruth(
        labels=labels,
        protocol=FAIR,
        mean=mean,
        assisted_mean=mean_of_raters(*level_columns(labels, finished(labels, ASSISTED))),
        pose=pose,
        doubtful=among(rows, screening.doubtful.T),
        disputed=screening.disputed.T,
        suspect=suspect & ~labels.reviewed,
        **estimates(rows, design, screening.counted, frames, spreads, curves),
    )


def _with_assisted_suspects(truth: GroundTruth) -> GroundTruth:
    """Assisted labellings shape no truth, but they are exported and trained on, slips and all."""
    labels = truth.labels
    rows = np.flatnonzero(finished(labels, ASSISTED) & ~labels.reviewed)
    if not len(rows):
        return truth
    image, points = labels.image[rows], labels.points[rows]
    distances = mahalanobis(truth.offsets(points, image), truth.image_covariance[image])
    distances /= np.sqrt(1 + 1 / np.maximum(truth.count[image], 1))
    distances[~has_witness(labels, rows, truth.counted)] = np.nan
    doubtful, suspect = truth.doubtful.copy(), truth.suspect.copy()
    doubtful[rows] = distances > [slip_limit(dof) for dof in truth.dof]
    suspect[rows] = doubtful[rows].any(1)
    alone = np.isnan(distances).all(1)
    if alone.any() and (prior := shape_prior(truth.best_means)):
        suspect[rows[alone]] = prior.odd(image[alone], points[alone])
    return replace(truth, doubtful=doubtful, suspect=suspect)


def _mercier(fair: GroundTruth) -> GroundTruth:
    """Mercier et al., section 6.1, to the letter. Only the suspects remain the fair ones."""
    rows = finished(fair.labels, MANUAL)
    design, z, present = columns(fair.labels, rows)
    means, spreads = [], []
    for points, placed in zip(z, present, strict=True):
        count = design.by_image(placed)
        mean = ratio(design.by_image(points), count)
        covariance = ratio(scatter((points - mean[design.image])[placed]), placed.sum() - 1)
        dof = int(placed.sum() - np.count_nonzero(count))
        several = means_of(design, points, placed).rater_dof > 0
        means.append(mean)
        spreads.append((covariance, np.full((2, 2), np.nan), dof, several))
    shapes = as_points(np.stack(means, 1))
    return replace(
        fair,
        protocol=MERCIER,
        mean=shapes,
        pose=mean_pose(shapes),
        disputed=np.zeros_like(fair.disputed),
        **estimates(rows, design, present, Frames.upright(design.images), spreads),
    )
