"""Fitting many image files, on all cores and in constant memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from aam.arrays import Ints
from aam.errors import Caveat, Remedy, TruemarkError
from aam.files import FilePath
from aam.fitter import SEVERAL, Fit
from aam.model import Model, fit, fit_all
from aam.outputs import Output
from aam.progress import Progress, silent
from aam.threads import in_threads
from annotate.fitting.targets import Target, orientations
from annotate.formats import FORMATS, long_csv
from annotate.images.boxes import Cutout
from annotate.images.fingerprints import read_cutout
from annotate.images.pixels import file_digest, load_image, pixel_digest
from annotate.labels import ALGORITHM, Labels, State
from annotate.text.wording import counted, listed

FITS_OUTPUT = Output("a file of fits", (".csv", ".txt"))
_DECIMALS = 3
_WRITTEN_TOGETHER = 100
"""Images. Making a table for each would keep the fitting threads waiting."""
_SEVERAL_OBJECTS = Caveat(
    "several-objects",
    "Some images show several objects.",
    Remedy("To fit each", "all_objects", True),
)


@dataclass
class FitSummary:
    """What `fit_files` did.

    Attributes
    ----------
    fitter : str
    fits : int
        How many were made.
    trained_on : int
        How many of them were on the model's own training images.
    flagged : list of str
        A sentence for each fit that failed. Its points are written as unplaced.
    incomplete : list of str
        A sentence for each fit that lost some points. Those are written as unplaced.
    unreadable : list of str
        A sentence for each image that could not be read.
    """

    fitter: str
    fits: int = 0
    trained_on: int = 0
    flagged: list[str] = field(default_factory=list)
    incomplete: list[str] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"<FitSummary: {self.notes()[-1].removesuffix('.')}>"

    def notes(self) -> list[str]:
        """Sentences for the user, the summary last."""
        summary = f"{counted(self.fits, 'fit')} by {self.fitter}"
        if self.trained_on:
            summary += f"; {self.trained_on} on images that the model was trained on"
        if self.flagged:
            summary += f"; {len(self.flagged)} failed, and their points are left empty"
        if self.incomplete:
            summary += f"; {len(self.incomplete)} lost some points, which are left empty"
        if self.unreadable:
            summary += f"; {counted(len(self.unreadable), 'image')} could not be read"
        several = [_SEVERAL_OBJECTS] if any(SEVERAL in text for text in self.flagged) else []
        return [*self.flagged, *several, *self.incomplete, *self.unreadable, f"{summary}."]


def fit_files(
    model: Model,
    targets: Sequence[Target],
    out: FilePath,
    fitter: str | None = None,
    any_way_round: bool = False,
    progress: Progress = silent,
    overwrite: bool = False,
    all_objects: bool = False,
) -> FitSummary:
    """Fit images on all cores, and write the points.

    An unreadable image costs only itself; a bad start stops everything.

    Parameters
    ----------
    model : aam.Model
    targets : sequence of Target
        From `find_targets`.
    out : str or path
        Its suffix names the format: ``.csv`` (long CSV, written as the fits arrive), ``.tps``,
        ``.json`` (COCO), ``.xml`` (dlib) or ``.pts``.
    fitter : str, optional
        By default, the model's most accurate.
    any_way_round : bool
        Search at every rotation, and for the object's mirror image.
    progress : callable
        Called with (task, steps done, steps in all). Raise from it to cancel.
    overwrite : bool
        Replace a file that is not an earlier file of fits.
    all_objects : bool
        Fit every object in an image, as ``plate.jpg#1`` and so on. Otherwise a second one fails it.

    Returns
    -------
    FitSummary

    Examples
    --------
    >>> import annotate
    >>> study = annotate.open_study("wings")
    >>> model = annotate.train_study(study, ["wing-01.jpg", "wing-02.jpg"], ["cascade"])
    >>> targets = annotate.find_targets(["wings/images"], ["wing-03.jpg", "wing-04.jpg"])
    >>> annotate.fit_files(model, targets, "fits.tps")
    <FitSummary: 2 fits by cascade>
    """
    out = Path(out)
    _check_output(model, targets, out, overwrite)
    summary = FitSummary(model.choose_fitter(fitter))
    digests = set(model.image_digests)

    if all_objects and any(start is not None for target in targets for start, _ in target.starts):
        raise TruemarkError("A start is on one object, so it cannot be given for all objects.")

    def fit_one(target: Target) -> list[_Fitted] | str:
        try:
            cutout, seen = _read(target, digests)
        except TruemarkError as error:
            return str(error)
        fitted = partial(_Fitted, target.name, trained_on=seen, size=cutout.frame_size)
        if all_objects and target.box is None:
            try:
                found = fit_all(model, cutout.pixels, summary.fitter, any_way_round)
            except TruemarkError as error:
                raise error.at(target.name) from error
            names = [f"{target.name}#{number}" for number in range(1, len(found) + 1)]
            return [
                fitted(target.name if one.failure else name, [one])
                for name, one in zip(names, found, strict=True)
            ]
        fit_from = partial(fit, model, cutout.pixels, fitter=summary.fitter, origin=cutout.origin)
        fits = []
        for start, place in target.starts:
            try:
                fits.append(fit_from(start, any_way_round=any_way_round))
            except TruemarkError as error:
                raise error.at(f"{place}, {target.name}" if place else target.name) from error
        return [fitted(target.name, fits)]

    def results() -> Iterator[_Fitted]:
        for done, result in enumerate(in_threads(fit_one, targets)):
            progress(f"Fitting with {summary.fitter}", done, len(targets))
            if isinstance(result, str):
                summary.unreadable.append(result)
            else:
                yield from (_counted(model, fitted, summary) for fitted in result)
        if not summary.fits:
            raise TruemarkError(" ".join(summary.unreadable[:5]) or "There is no image to fit.")

    # The images are the parallel work; threads inside each would only contend.
    with threadpool_limits(1):
        if out.suffix.lower() in FITS_OUTPUT.suffixes:
            FITS_OUTPUT.write(out, long_csv.streamed(_in_tables(model, results())), overwrite)
        else:
            from annotate.exchange.exporting import ExportOptions, write_labels

            fitted, turned = list(results()), orientations(targets)
            turned = {one.name: turned[one.target] for one in fitted if one.target in turned}
            table = replace(_table(model, fitted), turned=turned)
            write_labels(table, out, ExportOptions(overwrite=overwrite), kind=FITS_OUTPUT.kind)
    return summary


class _Fitted(NamedTuple):
    target: str
    name: str
    """The target's, or that of one of the objects on it."""
    fits: list[Fit]
    trained_on: bool
    size: tuple[int, int]


def _read(target: Target, digests: set[str]) -> tuple[Cutout, bool]:
    """The pixels, and whether one of these digests is theirs."""
    if target.digests:
        return read_cutout(target.path, target.box), not digests.isdisjoint(target.digests)
    image = load_image(target.path)
    return Cutout.of(image), file_digest(target.path) in digests or pixel_digest(image) in digests


def _check_output(model: Model, targets: Sequence[Target], out: Path, overwrite: bool) -> None:
    """Refuse now every file that would be refused after the fits."""
    if out.suffix.lower() in FITS_OUTPUT.suffixes:
        FITS_OUTPUT.check(out, overwrite)
        return
    formats = {one.written_as: one for one in FORMATS.values() if one.written_as}
    suffixes = tuple(formats)
    if out.suffix.lower() not in suffixes:
        raise TruemarkError(f"{out}: a file of fits must end in one of {', '.join(suffixes)}.")
    image = [index for index, target in enumerate(targets) for _ in target.starts]
    planned = Labels.of(
        [target.name for target in targets],
        model.landmarks,
        np.zeros((len(image), len(model.landmarks), 2)),
        image,
        "",
    )
    for path in formats[out.suffix.lower()].module.WRITER.files(planned, out):
        # Writing makes the folders below `out`.
        if path.exists() or path.parent == out.parent:
            Output(FITS_OUTPUT.kind, suffixes).check(path, overwrite)


def _counted(model: Model, fitted: _Fitted, summary: FitSummary) -> _Fitted:
    summary.fits += len(fitted.fits)
    if fitted.trained_on:
        summary.trained_on += len(fitted.fits)
    for number, result in enumerate(fitted.fits, 1):
        place = f"{fitted.name}, start {number}" if len(fitted.fits) > 1 else fitted.name
        if result.failure:
            summary.flagged.append(f"{place}: {result.failure}")
        elif result.lost is not None and result.lost.any():
            lost = [model.landmarks[v] for v in np.flatnonzero(result.lost)]
            summary.incomplete.append(f"{place}: could not find {listed(lost)}.")
    return fitted


def _in_tables(model: Model, results: Iterator[_Fitted]) -> Iterator[Labels]:
    while some := list(islice(results, _WRITTEN_TOGETHER)):
        yield _table(model, some)


def _table(model: Model, images: list[_Fitted]) -> Labels:
    """With the images' sizes, which formats whose y runs up need."""
    fits = [result for image in images for result in image.fits]
    counts = [len(image.fits) for image in images]
    unknown = np.full((len(model.landmarks), 2, 2), np.nan)
    return Labels.of(
        [image.name for image in images],
        model.landmarks,
        np.array([result.points for result in fits], float).round(_DECIMALS),
        np.arange(len(images)).repeat(counts),
        fits[0].fitter,
        state=list(map(states_of, fits)),
        round=[number for count in counts for number in range(1, count + 1)],
        kind=ALGORITHM,
        trained_on=np.repeat([image.trained_on for image in images], counts),
        size=[image.size for image in images],
        covariance=[unknown if result.covariance is None else result.covariance for result in fits],
    )


def states_of(result: Fit) -> Ints:
    """(V,) the `State` of each of a fit's `points`. Lost ones are unplaced, and all on failure."""
    states = np.where(np.isnan(result.points[:, 0]), State.UNPLACED, State.PLACED).astype(np.uint8)
    if result.absent is not None and not result.failure:
        states[result.absent] = State.ABSENT
    return states
