"""Procrustes ANOVA and repeatability: how large the raters' error is beside real variation."""

from dataclasses import dataclass, fields, replace

import numpy as np
from scipy.special import fdtrc

from aam.arrays import Floats, Ints, Mask
from aam.progress import Progress
from aam.shape.procrustes import align, mean_shape, radius
from annotate.agreement.permutation import permutation_p_values
from annotate.agreement.raters import MIN_IMAGES
from annotate.agreement.twoway import EFFECTS, Squares, squares_of
from annotate.truth.estimate import GroundTruth
from annotate.truth.object_frames import has_frame
from annotate.truth.pooling import Design, by_landmark, ratio

_MOST_FOR_A_MEAN = 5000


@dataclass(frozen=True)
class Effect:
    """One row of the analysis of variance."""

    name: str
    dof: float
    """The design's degrees of freedom times shape's: 2V - 4, less one for each semilandmark."""
    sum_of_squares: float
    mean_square: float
    f: float
    p: float
    variance_share: float
    permutation_p: float = np.nan


@dataclass(frozen=True, eq=False)
class ProcrustesAnova:
    """The variance of aligned shapes, split among images, raters and rounds."""

    images: int
    repeated_images: int
    effects: tuple[Effect, ...]
    repeatability: float
    icc: float
    size_icc: float
    landmark_icc: Floats
    """(V,)"""

    @property
    def between_raters(self) -> bool:
        """Whether raters share an image. If not, every figure is of a rater's own rounds."""
        return any(effect.name == "rater" for effect in self.effects)


def procrustes_anova(
    truth: GroundTruth, progress: Progress, permutations: int = 0
) -> ProcrustesAnova | None:
    """Of the points that count; None without enough repeats of shapes of at least three points."""
    labels = truth.straight_labels
    points = np.where(truth.counted[..., None], labels.points, np.nan)
    rows: Ints = np.flatnonzero(has_frame(points))
    design = Design.of(len(labels.images), labels.image[rows], labels.rater[rows])
    if len(np.unique(design.cell_image[np.bincount(design.cell) > 1])) < MIN_IMAGES:
        # Too few to show how rounds vary, so each rater's first labelling stands alone.
        rows = rows[np.unique(design.cell, return_index=True)[1]]
        design = Design.of(len(labels.images), labels.image[rows], labels.rater[rows])
    per_image = np.bincount(design.image)
    if (per_image > 1).sum() < MIN_IMAGES:
        return None
    shapes = points[rows]
    consensus = mean_shape(_enough_for_a_mean(shapes), reflect=True)
    landmarks = int(np.isfinite(consensus[:, 0]).sum())
    consensus /= radius(consensus) * np.sqrt(landmarks)
    onto = align(shapes, consensus, reflect=True)

    aligned, parts = onto(shapes), []
    for v, column in enumerate(zip(*by_landmark(aligned), strict=True)):
        progress("Analysing the variance of shape", v, len(consensus))
        parts.append(squares_of(design, *column))
    stacked = [np.array([getattr(part, field.name) for part in parts]) for field in fields(Squares)]
    whole = Squares(*(values.sum(0) for values in stacked))

    repeated = [_is_repeated(design, present) for present in np.isfinite(shapes[..., 0]).T]
    dimensions = 2 * landmarks - 4 - (truth.sliding & np.isfinite(consensus[:, 0])).sum()
    effects = _effects(whole, dimensions_per_landmark=dimensions / landmarks)
    if permutations:
        aligned = aligned[:, np.isfinite(consensus[:, 0])].reshape(len(rows), -1)
        complete = np.isfinite(aligned).all(1)
        some = Design.of(design.images, design.image[complete], labels.rater[rows[complete]])
        found = (
            permutation_p_values(some, aligned[complete], permutations, progress)
            if complete.any()
            else {}
        )
        effects = tuple(replace(e, permutation_p=found.get(e.name, np.nan)) for e in effects)
    return ProcrustesAnova(
        int((per_image > 0).sum()),
        int((per_image > 1).sum()),
        effects,
        float(whole.repeatability),
        float(whole.icc),
        _size_icc(design, 1 / np.abs(onto.factor), labels.mm_per_pixel[design.image]),
        np.where(repeated, Squares(*stacked).icc, np.nan),
    )


def _is_repeated(design: Design, present: Mask) -> bool:
    return int((design.by_image(present) > 1).sum()) >= MIN_IMAGES


def _size_icc(design: Design, pixels: Floats, mm_per_pixel: Floats) -> float:
    """In mm if any image has a scale: in pixels, magnification would pass for real variation."""
    size = pixels * mm_per_pixel if np.isfinite(mm_per_pixel).any() else pixels
    known = np.isfinite(size)
    if not _is_repeated(design, known):
        return np.nan
    return float(squares_of(design, np.nan_to_num(size) + 0j, known).icc)


def _enough_for_a_mean(shapes: Floats) -> Floats:
    """Of very many, a seeded sample that has every landmark.

    The mean only fixes how the shapes are aligned, and its error affects that at second order.
    """
    if len(shapes) <= _MOST_FOR_A_MEAN:
        return shapes
    sample = np.random.default_rng(0).choice(len(shapes), _MOST_FOR_A_MEAN, replace=False)
    return shapes[np.union1d(sample, np.isfinite(shapes[..., 0]).argmax(0))]


def _effects(squares: Squares, dimensions_per_landmark: float) -> tuple[Effect, ...]:
    """Goodall's F for random effects: image and rater against their interaction, if any."""
    sums = squares.sums * [*[squares.rounds] * 3, 1]
    dof = squares.dof * dimensions_per_landmark
    means = ratio(sums, dof)
    variances = np.maximum(squares.variances, 0)
    shares = ratio(variances, np.nansum(variances))
    effects = []
    for row in np.flatnonzero(dof):
        error = 2 if row < 2 and dof[2] else 3
        f = float(ratio(means[row], means[error])) if row != error else np.nan
        p = float(fdtrc(dof[row], dof[error], f))
        figures = map(float, (dof[row], sums[row], means[row], f, p, shares[row]))
        effects.append(Effect(EFFECTS[row], *figures))
    return tuple(effects)
