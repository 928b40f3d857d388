"""The ground truth of a study: a mean per image and landmark, a covariance per landmark."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aam.arrays import Array, Floats, Ints, Mask
from aam.errors import TruemarkError
from aam.progress import Progress, silent
from aam.shape.procrustes import as_points
from annotate.labels import ASSISTED, MANUAL, Labels, name_key
from annotate.text.wording import listed
from annotate.truth.covariance import scatter
from annotate.truth.frames import Frames, has_frame, mean_pose
from annotate.truth.pooling import MIN_FREEDOM, Design, by_landmark, means_of, pooled, ratio
from annotate.truth.shape_prior import shape_prior
from annotate.truth.slips import Screening, screen

FAIR, MERCIER = PROTOCOLS = ("fair", "mercier")
_ROUGH_FREEDOM = 20
_SIDES_SHOWN = 6


@dataclass(frozen=True, eq=False)
class GroundTruth:
    """Indexed as its labels are: I images, V landmarks, L labellings. NaN means unknown."""

    labels: Labels
    protocol: str
    mean: Floats
    """(I, V, 2)"""
    count: Ints
    """(I, V) how many points each mean rests on."""
    assisted_mean: Floats
    """(I, V, 2) from assisted labellings: to train on, never to score against."""
    pose: Floats
    """(V, 2) the study's mean shape, at the images' median size and mean direction."""
    covariance: Floats
    """(V, 2, 2) in pixels at that pose."""
    within: Floats
    """(V, 2, 2) the covariance of one rater's rounds, likewise; `fair` only."""
    image_covariance: Floats
    """(I, V, 2, 2) carried into each image and floored: what scoring uses."""
    image_scale: Floats
    image_angle: Floats
    image_mirrored: Mask
    """(I,) how the pose is carried into each image: y negated if mirrored, then turned, scaled."""
    freedom: Ints
    """(V,) the degrees of freedom of each covariance."""
    between_raters: Mask
    """(V,) false where a landmark's only repeats are one rater's rounds."""
    counted: Mask
    """(L, V) the points that entered the truth."""
    doubtful: Mask
    """(L, V) the points that the fair protocol sets aside, disputes, or only just counts."""
    disputed: Mask
    """(I, V) no truth, because the raters are split."""
    suspect: Mask
    """(L,) the labellings that await review. The same under both protocols."""

    @property
    def has_covariance(self) -> bool:
        return bool(np.isfinite(self.covariance).any())

    @property
    def frames(self) -> Frames:
        return Frames(self.image_scale * np.exp(1j * self.image_angle), self.image_mirrored)

    def under(self, protocol: str, progress: Progress = silent) -> "GroundTruth":
        return self if protocol == self.protocol else ground_truth(self.labels, protocol, progress)

    @property
    def set_aside(self) -> Mask:
        """(L, V) the slips: points that would have counted, but lie too far from a majority."""
        labels = self.labels
        placed = finished(labels, MANUAL)[:, None] & np.isfinite(labels.points[..., 0])
        return placed & ~self.counted & ~self.disputed[labels.image]

    def notes(self) -> list[str]:
        """What whoever uses this truth should be told."""
        known = self.count.any(0)
        lacking = known & np.isnan(self.covariance[:, 0, 0])
        usable = known & ~lacking
        notes = [
            f"Protocol {self.protocol}: ground truth on {self.count.any(1).sum():,} images from "
            f"{self.count.sum():,} points; {self.set_aside.sum():,} set aside as slips, "
            f"{self.disputed.sum():,} disputed.",
            f"Unreviewed suspects: {self.suspect.sum():,}."
            + " The Review panel and `truemark check` list them." * bool(self.suspect.any()),
        ]
        if not self.has_covariance:
            notes.append(
                "Too few repeated labellings for a covariance, so errors are in pixels alone. "
                f"Label at least {MIN_FREEDOM} images a second time, {_ROUGH_FREEDOM} if you can."
            )
        elif lacking.any():
            notes.append(
                f"Too few repeats for a covariance of {self._named(lacking)}: "
                "left out of Mahalanobis errors."
            )
        if (usable & ~self.between_raters).any():
            notes.append(
                f"The covariance of {self._named(usable & ~self.between_raters)} rests on "
                "raters' own rounds, so it leaves out how raters differ."
            )
        if (rough := usable & (self.freedom < _ROUGH_FREEDOM)).any():
            notes.append(
                f"The covariance of {self._named(rough)} rests on under {_ROUGH_FREEDOM} "
                "repeats. It is rough, and flatters the raters who made it."
            )
        if self.protocol == MERCIER and (self.count == 1).any():
            notes.append(
                "Points labelled once are their own mean, which shrinks mercier's covariance "
                "and the raters' errors. The fair protocol has no such fault."
            )
        return notes

    def _named(self, landmarks: Mask) -> str:
        names = [self.labels.landmarks[v] for v in np.flatnonzero(landmarks)]
        return "every landmark" if landmarks.all() else listed(names)


def landmarks_named(names: Sequence[str], wanted: Sequence[str]) -> list[int]:
    places = {name_key(name): v for v, name in enumerate(names)}
    if unknown := [name for name in wanted if name_key(name) not in places]:
        raise TruemarkError(f"There is no landmark {listed(unknown)} among {listed(names)}.")
    return [places[name_key(name)] for name in wanted]


def finished(labels: Labels, kind: str) -> Mask:
    return labels.finished & (labels.kind == kind)


def columns(labels: Labels, rows: Mask) -> tuple[Design, Array, Mask]:
    """These labellings as `pooling` takes them."""
    design = Design.of(len(labels.images), labels.image[rows], labels.rater[rows])
    return design, *by_landmark(labels.points if rows.all() else labels.points[rows])


def ground_truth(labels: Labels, protocol: str = FAIR, progress: Progress = silent) -> GroundTruth:
    """Only finished manual labellings count. docs/statistics.md defines both protocols."""
    if protocol not in PROTOCOLS:
        raise TruemarkError(f"There is no protocol {protocol!r}; choose {' or '.join(PROTOCOLS)}.")
    if not labels.landmarks:
        raise TruemarkError("The study has no landmarks yet. Make a template or import labels.")
    rows = finished(labels, MANUAL)
    design, z, present = columns(labels, rows)
    screening = screen(design, z, present, labels.reviewed[rows], progress)
    mean = _mean_of_raters(design, z, screening.counted)
    suspect = np.zeros(len(labels), bool)
    suspect[rows] = _suspects(design, z, present, screening, mean)

    if protocol == FAIR:
        used, disputed = screening.counted, screening.disputed
        shapes = np.where(has_frame(mean)[:, None, None], mean, screening.medians)
        pose = mean_pose(shapes)
        frames = Frames.of(pose, shapes)
        spreads = _fair_spreads(design, z, used, frames)
    else:
        used, disputed = present, np.zeros_like(screening.disputed)
        mean, spreads = _mercier(design, z, present)
        pose, frames = mean_pose(mean), Frames.upright(design.images)
    covariance, within, freedom, between_raters = map(np.array, zip(*spreads, strict=True))
    covariance[freedom < MIN_FREEDOM] = np.nan

    counted, doubtful = np.zeros((2, *labels.state.shape), bool)
    counted[rows], doubtful[rows] = used.T, screening.doubtful.T
    return GroundTruth(
        labels=labels,
        protocol=protocol,
        mean=mean,
        count=np.stack([design.by_image(column) for column in used], 1).astype(np.int32),
        assisted_mean=_mean_of_raters(*columns(labels, finished(labels, ASSISTED))),
        pose=pose,
        covariance=covariance,
        within=within,
        image_covariance=frames.carry(covariance),
        image_scale=np.abs(frames.turn),
        image_angle=np.angle(frames.turn),
        image_mirrored=frames.mirrored,
        freedom=freedom,
        between_raters=between_raters,
        counted=counted,
        doubtful=doubtful,
        disputed=disputed.T,
        suspect=suspect & ~labels.reviewed,
    )


_Spread = tuple[Floats, Floats, int, bool]
_NOWHERE = complex(np.nan, np.nan)


def _suspects(design: Design, z: Array, present: Mask, screening: Screening, mean: Floats) -> Mask:
    """(N,) those with a doubtful point, a side in a dispute or, if unrepeated, an odd shape."""
    disputed = present & screening.disputed[:, design.image]
    suspect: Mask = (screening.doubtful & ~disputed).sum(0) > 0
    sides: dict[tuple[int, int], list[int]] = {}
    for v, row in np.argwhere(disputed):
        sides.setdefault((v, design.image[row]), []).append(row)
    for (v, _), rows in sides.items():
        # One decision settles a dispute, so a few labellings from across it stand for a crowd.
        offsets = z[v, rows] - z[v, rows].mean()
        order = np.argsort((offsets * np.exp(-0.5j * np.angle((offsets**2).sum()))).real)
        spaced = (np.arange(_SIDES_SHOWN) + 0.5) * len(rows) / _SIDES_SHOWN
        suspect[np.take(rows, order[spaced.astype(int)])] = True
    alone = np.bincount(design.image)[design.image] == 1
    if alone.any() and (prior := shape_prior(mean)):
        suspect[alone] = prior.odd(design.image[alone], mean[design.image[alone]])
    return suspect


def _mean_of_raters(design: Design, z: Array, used: Mask) -> Floats:
    means = (means_of(design, *column) for column in zip(z, used, strict=True))
    return as_points(np.stack([np.where(m.raters > 0, m.image, _NOWHERE) for m in means], 1))


def _fair_spreads(design: Design, z: Array, used: Mask, frames: Frames) -> list[_Spread]:
    frames = frames.take(design.image)
    spreads = []
    for points, counted in zip(z, used, strict=True):
        posed = frames.to_pose(points)
        means = means_of(design, posed, counted)
        covariance, within = pooled(design, posed, counted, means)
        spreads.append((covariance, within, means.freedom, means.between_raters))
    return spreads


def _mercier(design: Design, z: Array, present: Mask) -> tuple[Floats, list[_Spread]]:
    """Mercier et al., section 6.1, to the letter."""
    means, spreads = [], []
    for points, placed in zip(z, present, strict=True):
        count = design.by_image(placed)
        mean = ratio(design.by_image(points), count)
        covariance = ratio(scatter((points - mean[design.image])[placed]), placed.sum() - 1)
        freedom = int(placed.sum() - np.count_nonzero(count))
        several = means_of(design, points, placed).rater_freedom > 0
        means.append(mean)
        spreads.append((covariance, np.full((2, 2), np.nan), freedom, several))
    return as_points(np.stack(means, 1)), spreads
