"""Fitting many image files, on all cores and in constant memory."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from aam.arrays import Floats
from aam.errors import TruemarkError
from aam.files import FilePath
from aam.fitter import Fit
from aam.model import Model, fit
from aam.outputs import Output
from aam.progress import Progress, silent
from aam.threads import in_threads
from annotate.exchange.exporting import ExportOptions, write_labels
from annotate.formats import FORMATS, Known, ReadOptions, long_csv, read_labels
from annotate.images.folders import Listing, image_files
from annotate.images.names import Only, choose_images
from annotate.images.pixels import file_digest, image_size, load_image, pixel_digest
from annotate.labels import ALGORITHM, ROW_COLUMNS, Labels, State
from annotate.text.wording import counted, listed, readable

FITS_OUTPUT = Output("a file of fits", (".csv", ".txt"))
_DECIMALS = 3


@dataclass(frozen=True, eq=False)
class Target:
    """An image file, and the starts to fit it from, each with its place in the file of starts."""

    name: str
    path: Path
    starts: Sequence[tuple[Floats | None, str]] = ((None, ""),)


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
    unreadable : list of str
        A sentence for each image that could not be read.
    """

    fitter: str
    fits: int = 0
    trained_on: int = 0
    flagged: list[str] = field(default_factory=list)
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
        if self.unreadable:
            summary += f"; {counted(len(self.unreadable), 'image')} could not be read"
        return [*self.flagged, *self.unreadable, f"{summary}."]


def find_targets(
    paths: Sequence[FilePath], only: Only | None = None, notes: list[str] | None = None
) -> list[Target]:
    """List the images to fit.

    Parameters
    ----------
    paths : sequence of str or path
        Image files, and folders to look through.
    only : list of str, or path, optional
        The images to keep to, by name or in a text file.
    notes : list, optional
        Receives a caveat on the files in the folders that are no images.

    Returns
    -------
    list of Target
        Named from the folder given; if names then clash, from the folder of them all.
    """
    names: dict[Path, str] = {}
    for path in map(Path, paths):
        if not path.exists():
            raise TruemarkError(f"{path}: no such file or folder.")
        folder, listing = (
            (path, image_files(path)) if path.is_dir() else (path.parent, Listing([path.name], []))
        )
        if notes is not None and only is None:
            notes += listing.caveats()
        if not listing.images:
            raise TruemarkError(f"{path} holds no JPEG, PNG, TIFF or BMP image.")
        for name in listing.images:
            names.setdefault(Path(os.path.normpath(folder.absolute() / name)), name)
    if len(set(names.values())) < len(names):
        common = os.path.commonpath(list(names))
        names = {file: file.relative_to(common).as_posix() for file in names}
    targets = [Target(readable(name), file) for file, name in names.items()]
    if only is None:
        return targets
    return [targets[index] for index in choose_images(only, [target.name for target in targets])]


def with_starts(
    model: Model, targets: Sequence[Target], path: FilePath, options: ReadOptions | None = None
) -> tuple[list[Target], list[str]]:
    """The targets that the file has starts for, in its order, and notes on what was read."""
    known = Known(model.landmarks, [t.name for t in targets], [_size(t.path) for t in targets])
    options = replace(options or ReadOptions(), repeats_as_rounds=True)
    reading = read_labels([Path(path)], options, known, default_kind=ALGORITHM)
    labels, notes = reading.labels, list(reading.notes)
    starts: dict[int, list[tuple[Floats | None, str]]] = {}
    for image, points, place in zip(
        labels.image.tolist(), labels.points, reading.places, strict=True
    ):
        starts.setdefault(image, []).append((points, place))
    others = [labels.images[image] for image in starts if image >= len(targets)]
    if len(others) == len(starts):
        raise TruemarkError(f"{path} has no start for these images; it names {listed(others)}.")
    if others:
        notes.append(f"Not fitted, as they are not among the images given: {listed(others)}.")
    return [replace(targets[i], starts=own) for i, own in starts.items() if i < len(targets)], notes


def fit_files(
    model: Model,
    targets: Sequence[Target],
    out: FilePath,
    fitter: str | None = None,
    any_way_round: bool = False,
    progress: Progress = silent,
    overwrite: bool = False,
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

    def fit_one(target: Target) -> tuple[list[Fit], bool] | str:
        try:
            image = load_image(target.path)
            seen = file_digest(target.path) in digests or pixel_digest(image) in digests
        except TruemarkError as error:
            return str(error)
        fits = []
        for start, place in target.starts:
            try:
                fits.append(fit(model, image, start, summary.fitter, any_way_round=any_way_round))
            except TruemarkError as error:
                raise error.at(f"{place}, {target.name}" if place else target.name) from error
        return fits, seen

    def batches() -> Iterator[Labels]:
        for done, (target, result) in enumerate(
            zip(targets, in_threads(fit_one, targets), strict=True)
        ):
            progress(f"Fitting with {summary.fitter}", done, len(targets))
            if isinstance(result, str):
                summary.unreadable.append(result)
            else:
                yield _recorded(model, target.name, *result, summary)
        if not summary.fits:
            raise TruemarkError(" ".join(summary.unreadable[:5]) or "There is no image to fit.")

    # The images are the parallel work; threads inside each would only contend.
    with threadpool_limits(1):
        if out.suffix.lower() in FITS_OUTPUT.suffixes:
            FITS_OUTPUT.write(out, long_csv.streamed(batches()), overwrite)
        else:
            options = ExportOptions(overwrite=overwrite)
            write_labels(_joined(list(batches()), targets), out, options, kind=FITS_OUTPUT.kind)
    return summary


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


def _joined(batches: list[Labels], targets: Sequence[Target]) -> Labels:
    """The fits of each image as one table, with the sizes that formats whose y runs up need."""
    names, paths = [batch.images[0] for batch in batches], {t.name: t.path for t in targets}
    columns = {name: np.concatenate([getattr(b, name) for b in batches]) for name in ROW_COLUMNS}
    columns["image"] = np.arange(len(batches)).repeat([len(batch) for batch in batches])
    sizes = [_size(paths[name]) for name in names]
    return Labels.of(names, batches[0].landmarks, size=sizes, **columns)


def _recorded(model: Model, name: str, fits: list[Fit], seen: bool, summary: FitSummary) -> Labels:
    failed = np.array([bool(result.failure) for result in fits])
    summary.fits += len(fits)
    if seen:
        summary.trained_on += len(fits)
    for number, result in enumerate(fits, 1):
        if result.failure:
            place = f"{name}, start {number}" if len(fits) > 1 else name
            summary.flagged.append(f"{place}: {result.failure}")
    points = np.array([result.shape for result in fits], float).round(_DECIMALS)
    points[failed] = np.nan
    return Labels.of(
        [name],
        model.landmarks,
        points,
        np.zeros(len(fits), int),
        summary.fitter,
        state=np.where(failed, State.UNPLACED, State.PLACED)[:, None],
        round=np.arange(1, len(fits) + 1),
        kind=ALGORITHM,
        trained_on=seen,
    )


def _size(path: Path) -> tuple[int, int]:
    """Unknown for an unreadable image, which is reported when its turn comes."""
    try:
        return image_size(path)
    except TruemarkError:
        return 0, 0
