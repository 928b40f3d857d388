"""Which landmarks are ill defined and which raters are off."""

from dataclasses import dataclass

import numpy as np

from aam.arrays import Floats
from aam.errors import TruemarkError
from aam.progress import Progress, silent
from annotate.agreement.anova import ProcrustesAnova, procrustes_anova
from annotate.agreement.raters import RaterAgreement, rater_agreement
from annotate.text.wording import counted
from annotate.truth.covariance import principal_axes
from annotate.truth.estimate import FAIR, GroundTruth


@dataclass(frozen=True, eq=False)
class LandmarkSpread:
    """Standard deviations (V, 2) along the long and the short axis, in pixels at the mean pose."""

    total: Floats
    within: Floats
    """Of one rater's rounds. NaN with one round each."""
    between: Floats
    """What different raters add to that."""
    angle: Floats
    """(V,) of the long axis, in degrees from x towards y."""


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
    anova : ProcrustesAnova or None
        With ``repeatability`` and ``icc``; None without enough repeated shapes.
    """

    truth: GroundTruth
    mm_per_pixel: float
    landmarks: LandmarkSpread
    raters: RaterAgreement
    anova: ProcrustesAnova | None

    def __repr__(self) -> str:
        raters, images = len(self.raters.names), self.truth.count.any(1).sum()
        icc = f", ICC of shape {self.anova.icc:.3f}" if self.anova else ""
        return f"<Agreement: {counted(raters, 'rater')} on {counted(images, 'image')}{icc}>"

    def notes(self) -> list[str]:
        """All that the user should be told. Each `Caveat` among them is also data."""
        return self.truth.notes()


def agreement(truth: GroundTruth, progress: Progress = silent) -> Agreement:
    """Find which landmarks are ill defined and which raters are off.

    Parameters
    ----------
    truth : GroundTruth
        Taken under the fair protocol in any case, as mercier's does not tell raters from rounds.
    progress : callable, optional
        Called with a task's name, the steps done and the steps in all.

    Returns
    -------
    Agreement

    Examples
    --------
    >>> from annotate import ground_truth, open_study
    >>> found = agreement(ground_truth(open_study("wings").labels()))
    >>> found.raters.names
    ('simulated-A', 'simulated-B', 'simulated-C')
    """
    truth = truth.under(FAIR, progress)
    if not truth.count.any():
        raise TruemarkError("No agreement to measure: the study has no finished manual labelling.")
    scales = (truth.labels.mm_per_pixel * truth.image_scale)[truth.count.any(1)]
    return Agreement(
        truth,
        float(np.nanmedian(scales)) if np.isfinite(scales).any() else np.nan,
        _landmark_spread(truth),
        rater_agreement(truth, progress),
        procrustes_anova(truth, progress),
    )


def _landmark_spread(truth: GroundTruth) -> LandmarkSpread:
    major, minor, angle = principal_axes(truth.covariance)
    axes = np.stack([np.cos(angle), np.sin(angle), -np.sin(angle), np.cos(angle)], -1)
    axes = axes.reshape(-1, 2, 2)
    total = np.stack([major, minor], -1)
    within = np.maximum(np.einsum("vai,vij,vaj->va", axes, truth.within, axes), 0)
    between = np.where(truth.between_raters[:, None], np.maximum(total - within, 0), np.nan)
    return LandmarkSpread(np.sqrt(total), np.sqrt(within), np.sqrt(between), np.degrees(angle))
