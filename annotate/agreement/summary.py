"""Which landmarks are ill defined and which raters are off."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Interval

from aam.arrays import Floats, Ints
from aam.errors import Caveat, TruemarkError
from aam.options import checked
from aam.progress import Progress, silent
from annotate.agreement.anova import ProcrustesAnova, procrustes_anova
from annotate.agreement.pairs import MOST_RATERS, Pairs, rater_pairs
from annotate.agreement.raters import MIN_IMAGES, RaterAgreement, rater_agreement
from annotate.labels import MANUAL
from annotate.text.wording import counted, listed
from annotate.truth.covariance import principal_axes
from annotate.truth.estimate import FAIR, GroundTruth
from annotate.truth.means import finished
from annotate.truth.pooling import Design


@dataclass(frozen=True, eq=False)
class LandmarkSpread:
    """Standard deviations (V, 2) along the long and the short axis, in pixels at the mean pose."""

    total: Floats
    within: Floats
    """Of one rater's rounds. NaN if too few images were repeated."""
    between: Floats
    """What different raters add to that."""
    angle: Floats
    """(V,) of the long axis, in degrees from x towards y."""
    images: Ints
    repeated_images: Ints
    """(V,) how many images `total` rests on, and `within`."""


@dataclass(frozen=True, eq=False, repr=False)
class Agreement:
    """How well the raters agree. `agreement_tables` lays it out to read or to save.

    Attributes
    ----------
    truth : GroundTruth
        Under the fair protocol.
    mm_per_pixel : float
        At the mean pose; NaN without a scale.
    landmarks : LandmarkSpread
        Each landmark's standard deviations: in all, within a rater and between raters.
    raters : RaterAgreement
        Each rater's bias and precision.
    pairs : Pairs
        Plain distances between raters, and between each one's rounds.
    anova : ProcrustesAnova or None
        With ``repeatability`` and ``icc``; None without enough repeated shapes.
    """

    truth: GroundTruth
    mm_per_pixel: float
    landmarks: LandmarkSpread
    raters: RaterAgreement
    pairs: Pairs
    anova: ProcrustesAnova | None

    def __repr__(self) -> str:
        raters, images = len(self.raters.names), self.truth.count.any(1).sum()
        icc = f", ICC of shape {self.anova.icc:.3f}" if self.anova else ""
        return f"<Agreement: {counted(raters, 'rater')} on {counted(images, 'image')}{icc}>"

    def notes(self) -> list[str]:
        """All that the user should be told. Each `Caveat` among them is also data."""
        return [*self.truth.notes(), *self.withheld()]

    def withheld(self) -> list[Caveat]:
        """The figures that are left out, and why."""
        raters, labels, found = self.raters, self.truth.labels, []
        for images, whose, what in (
            (raters.repeated_images, raters.names, "The scatter of a rater's own rounds"),
            (raters.shared_images, raters.names, "A rater's bias"),
            (self.landmarks.images, labels.landmarks, "The bias or the ICC at a landmark"),
        ):
            if names := [whose[n] for n in np.flatnonzero((images > 0) & (images < MIN_IMAGES))]:
                text = f"{what} is withheld where it rests on under {MIN_IMAGES} images"
                found.append(Caveat("withheld", f"{text}: {listed(names)}.", about=names))
        if len(raters.names) > MOST_RATERS:
            text = f"Pairs of raters are listed for up to {MOST_RATERS} raters."
            found.append(Caveat("withheld", text))
        scaled = np.isfinite(labels.mm_per_pixel[self.truth.count.any(1)])
        if scaled.any() and not scaled.all():
            text = (
                "Agreement in mm, and on centroid size, covers only the "
                f"{counted(scaled.sum(), 'image')} with a scale."
            )
            found.append(Caveat("some-scales", text))
        return found


def agreement(
    truth: GroundTruth, progress: Progress = silent, *, permutations: int = 0
) -> Agreement:
    """Find which landmarks are ill defined and which raters are off.

    Parameters
    ----------
    truth : GroundTruth
        Taken under the fair protocol in any case, as mercier's does not tell raters from rounds.
    progress : callable, optional
        Called with a task's name, the steps done and the steps in all.
    permutations : int
        How many to make for the ANOVA's permutation p-values, such as 999; 0 makes none.

    Returns
    -------
    Agreement

    Examples
    --------
    >>> from annotate import ground_truth, open_study
    >>> from annotate.agreement import agreement
    >>> found = agreement(ground_truth(open_study("wings").labels()))
    >>> found.raters.names
    ('simulated-A', 'simulated-B', 'simulated-C')
    """
    if permutations:
        permutations = checked(
            "permutations", permutations, Annotated[int, Interval(ge=0, le=10**6)]
        )
    truth = truth.under(FAIR, progress)
    if not truth.count.any():
        raise TruemarkError("No agreement to measure: the study has no finished manual labelling.")
    scales = (truth.labels.mm_per_pixel * truth.image_scale)[truth.count.any(1)]
    return Agreement(
        truth,
        float(np.nanmedian(scales)) if np.isfinite(scales).any() else np.nan,
        _landmark_spread(truth),
        rater_agreement(truth, progress),
        rater_pairs(truth),
        procrustes_anova(truth, progress, permutations),
    )


def _landmark_spread(truth: GroundTruth) -> LandmarkSpread:
    labels, rows = truth.labels, finished(truth.labels, MANUAL)
    design = Design.of(len(labels.images), labels.image[rows], labels.rater[rows])
    rounds = [design.by_cell(counted) for counted in truth.counted[rows].T.copy()]
    repeated = np.array([np.count_nonzero(design.cells_by_image(cells > 1)) for cells in rounds])
    shared = np.array([(design.cells_by_image(cells > 0) > 1).sum() for cells in rounds])
    images = np.where(truth.between_raters, shared, repeated)

    major, minor, angle = principal_axes(truth.covariance)
    axes = np.stack([np.cos(angle), np.sin(angle), -np.sin(angle), np.cos(angle)], -1)
    axes = axes.reshape(-1, 2, 2)
    total = np.stack([major, minor], -1)
    within = np.maximum(np.einsum("vai,vij,vaj->va", axes, truth.within, axes), 0)
    within[repeated < MIN_IMAGES] = np.nan
    between = np.where(truth.between_raters[:, None], np.maximum(total - within, 0), np.nan)
    for part in (total, within, between):
        part[truth.sliding, 1] *= 0
    spreads = np.sqrt(total), np.sqrt(within), np.sqrt(between)
    return LandmarkSpread(*spreads, np.degrees(angle), images, repeated)
