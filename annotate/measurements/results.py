"""Measuring a study: the values, and for each measurement its agreement and expected error."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from aam.arrays import Array, Floats, Mask
from aam.errors import Caveat, Remedy, TruemarkError
from aam.files import FilePath, get, read_hdf5
from aam.progress import Progress, silent
from annotate.dataset import read_dataset
from annotate.labels import ALGORITHM, MANUAL, Labels
from annotate.measurements.limits import Limits, Readings, limits_between
from annotate.measurements.propagation import Propagated, propagate
from annotate.measurements.reliability import LEAST_IMAGES, Reliability, reliability
from annotate.measurements.values import MM, Values, values_of
from annotate.study.view import Study
from annotate.text.wording import counted, listed
from annotate.truth import FAIR, TRUTH_FORMAT, GroundTruth, ground_truth, layout, read_truth
from annotate.truth.pooling import Design


@dataclass(frozen=True, eq=False)
class MeasurementAgreement:
    """How well one measurement repeats, in finished manual labellings.

    Attributes
    ----------
    name, unit : str
    mean, sd : float
        Over the images, of the raters' mean on each.
    reliability : Reliability
        The ICCs, and the standard deviations within and between raters.
    error : Propagated
        The error that the landmarks' covariance predicts, and who contributes to it.
    pairs, algorithms : tuple of Limits
        The limits of agreement of each pair of raters, and of each algorithm with their mean.
    """

    name: str
    unit: str
    mean: float
    sd: float
    reliability: Reliability
    error: Propagated
    pairs: tuple[Limits, ...]
    algorithms: tuple[Limits, ...]
    people: Readings
    fits: Readings

    def __repr__(self) -> str:
        return f"<Agreement on {self.name}: ICC {self.reliability.icc.mean:.3f}>"

    def differences(self, limits: Limits) -> tuple[Floats, Floats]:
        """The points of a Bland-Altman plot: on each image, the two's mean and their difference."""
        sides = (self.people, self.people)
        if limits in self.algorithms:
            sides = (self.fits, self.people.pooled())
        (images, a), (others, b) = (x.by(who) for x, who in zip(sides, limits.raters, strict=True))
        _, first, second = np.intersect1d(images, others, return_indices=True)
        return (a[first] + b[second]) / 2, a[first] - b[second]


@dataclass(frozen=True, eq=False)
class MeasurementResults:
    """What `measure` finds.

    Attributes
    ----------
    labels : Labels
        The study's, for its images' names and metadata.
    values : Values
        A row for each labelling, fit and final shape; ``values[name]`` is one measurement's column.
    agreement : dict of str to MeasurementAgreement
        By the measurement's name: the template's in their order, then centroid size.
    status : (I,) array of str, or None
        Each image's status, if a study or an export gave it.
    caveats : tuple of Caveat
    """

    labels: Labels
    values: Values
    agreement: dict[str, MeasurementAgreement]
    status: Array | None
    caveats: tuple[Caveat, ...]

    def __repr__(self) -> str:
        return f"<Measured on {counted(len(self.values), 'shape')}: {listed(list(self.agreement))}>"


def measure(
    study: Study | FilePath | None,
    fits: Sequence[Labels] = (),
    truth: GroundTruth | None = None,
    progress: Progress = silent,
) -> MeasurementResults:
    """Take the template's measurements on every shape, and find how well each repeats.

    Lengths are in millimetres, or in pixels if no image has a scale. The ICCs and the limits of
    agreement are the plain ones that a paper reports, so slips count until they are reviewed.

    Parameters
    ----------
    study : Study, path or None
        A study, or its exported ``.h5``. None measures the labellings of `truth`, and no final
        shapes.
    fits : sequence of Labels
        Predictions to measure beside the study's own, on its images and landmarks.
    truth : GroundTruth, optional
        The study's, if it is at hand.
    progress : callable, optional
        Called with (task, steps done, steps in all); raise from it to cancel.

    Returns
    -------
    MeasurementResults

    Examples
    --------
    >>> from annotate import measure, open_study
    >>> found = measure(open_study("wings"))
    >>> length = found.agreement["wing length"]
    >>> length.unit, round(length.mean, 1), length.reliability.icc.low > 0.99
    ('mm', 2.1, True)
    >>> found.values["wing length"][found.values.kind == "final"].shape
    (30,)
    """
    if truth is None and isinstance(study, Study):
        truth = ground_truth(study.labels(), FAIR, progress)
    elif truth is None and isinstance(study, str | PathLike):
        truth = read_truth(study)
    elif truth is None:
        raise TruemarkError("Give a study, or a ground truth, to measure.")
    truth = truth.under(FAIR, progress)
    labels = truth.labels
    final, status = _final_shapes(study, labels, progress)
    for other in fits:
        if (other.images, other.landmarks) != (labels.images, labels.landmarks):
            raise TruemarkError("Fits to measure must have the study's images and landmarks.")
    values = values_of(labels, fits, final)
    if not len(values):
        raise TruemarkError("There is nothing to measure: no labelling or fit is finished yet.")

    blind, unseen = values.kind == MANUAL, (values.kind == ALGORITHM) & ~values.trained_on
    raters, algorithms = (
        Design.of(len(labels.images), values.image[x], values.rater[x]) for x in (blind, unseen)
    )
    scale = labels.mm_per_pixel if values.length_unit == MM else np.ones(len(labels.images))
    size, *names = values.dimensions
    agreement = {}
    for done, name in enumerate([*names, size]):
        progress("Measuring", done, len(names) + 1)
        people = Readings.of(raters, values[name][blind])
        fitted, means = Readings.of(algorithms, values[name][unseen]), people.pooled()
        agreement[name] = MeasurementAgreement(
            name,
            values.unit(name),
            float(means.value.mean()) if len(means.value) else np.nan,
            float(means.value.std(ddof=1)) if len(means.value) > 1 else np.nan,
            reliability(raters, values[name][blind]),
            propagate(truth, name, scale ** values.dimensions[name].power),
            tuple(limits_between(people, people)),
            tuple(limits_between(fitted, means)),
            people,
            fitted,
        )
    caveats = (*labels.caveats, *_of_values(labels, values), *_of_agreement(truth, agreement))
    return MeasurementResults(labels, values, agreement, status, caveats)


def _final_shapes(
    study: Study | FilePath | None, labels: Labels, progress: Progress
) -> tuple[Floats | None, Array | None]:
    """(I, V, 2) for the labels' images, and each one's status, where there are any."""
    if isinstance(study, Study):
        data = read_dataset(study, progress=progress)
        rows = [data.index(name) for name in labels.images]
        return data.final[rows], data.status[rows]
    if study is not None:
        with read_hdf5(Path(study), TRUTH_FORMAT) as file:
            if layout.FINAL in file and layout.STATUS in file:
                return get(file, layout.FINAL), get(file, layout.STATUS)
    return None, None


def _of_values(labels: Labels, values: Values) -> Iterator[Caveat]:
    def images(rows: Mask) -> list[str]:
        return [labels.images[image] for image in np.unique(values.image[rows])]

    if names := images(values.unscaled):
        yield Caveat(
            "no-scale",
            f"No scale for {counted(len(names), 'image')}, whose lengths and areas are given apart "
            f"in pixels and left out of the agreement: {listed(names)}.",
            Remedy("To give them one", "scale", command="set"),
            about=names,
        )
    empty = {name: int(np.isnan(column).sum()) for name, column in values.in_pixels.items()}
    if names := [name for name, count in empty.items() if count]:
        text = f"Empty for want of a point: {counted(sum(empty.values()), 'value')} of"
        yield Caveat("values-empty", f"{text} {listed(names)}.", about=names)
    if names := images(values.trained_on):
        yield Caveat(
            "trained-on",
            f"Fits to {counted(len(names), 'image')} that their model was trained on are measured, "
            "but left out of the limits of agreement.",
            about=names,
        )


def _of_agreement(truth: GroundTruth, found: dict[str, MeasurementAgreement]) -> Iterator[Caveat]:
    if names := [name for name, x in found.items() if np.isnan(x.reliability.icc.mean)]:
        text = f"No ICC for {listed(names)}: it takes {LEAST_IMAGES} repeated images that differ."
        yield Caveat("no-icc", text, about=names)
    alone = (x for x in found.values() if np.isnan(x.reliability.sd_between))
    if names := [x.name for x in alone if np.isfinite(x.reliability.icc.mean)]:
        text = f"The ICC of {listed(names)} is that of raters' own rounds, not between raters."
        yield Caveat("icc-within", text, about=names)
    if slips := int(truth.set_aside.sum()):
        yield Caveat(
            "slips-measured",
            f"The ICCs and limits of agreement include {counted(slips, 'point')} that the ground "
            "truth sets aside as slips.",
            Remedy("To see them", command="check"),
        )
