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
from annotate.formats import Known, ReadOptions, long_csv, read_labels
from annotate.images.names import Only, choose_images
from annotate.images.pixels import file_digest, find_images, image_size, load_image, pixel_digest
from annotate.labels import ALGORITHM, Labels, State
from annotate.text.wording import counted, listed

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
    fitter: str
    fits: int = 0
    trained_on: int = 0
    flagged: list[str] = field(default_factory=list)
    """A sentence for each fit that failed. Its points are written as unplaced."""
    unreadable: list[str] = field(default_factory=list)

    def notes(self) -> list[str]:
        summary = f"{counted(self.fits, 'fit')} by {self.fitter}"
        if self.trained_on:
            summary += f"; {self.trained_on} on images that the model was trained on"
        if self.flagged:
            summary += f"; {len(self.flagged)} failed, and their points are left empty"
        if self.unreadable:
            summary += f"; {counted(len(self.unreadable), 'image')} could not be read"
        return [*self.flagged, *self.unreadable, f"{summary}."]


def find_targets(paths: Sequence[FilePath], only: Only | None = None) -> list[Target]:
    """Images are named from the folder given; if names then clash, from the folder of them all."""
    names: dict[Path, str] = {}
    for path in map(Path, paths):
        if not path.exists():
            raise TruemarkError(f"{path}: no such file or folder.")
        files = find_images(path) if path.is_dir() else [path]
        if not files:
            raise TruemarkError(f"{path} holds no JPEG, PNG, TIFF or BMP image.")
        for file in files:
            name = file.relative_to(path).as_posix() if path.is_dir() else file.name
            names.setdefault(Path(os.path.normpath(file.absolute())), name)
    if len(set(names.values())) < len(names):
        common = os.path.commonpath(list(names))
        names = {file: file.relative_to(common).as_posix() for file in names}
    targets = [Target(name, file) for file, name in names.items()]
    if only is None:
        return targets
    return [targets[index] for index in choose_images(only, list(names.values()))]


def with_starts(
    model: Model, targets: Sequence[Target], path: Path, options: ReadOptions | None = None
) -> tuple[list[Target], list[str]]:
    """The targets that the file has starts for, in its order, and notes on what was read."""
    known = Known(model.landmarks, [t.name for t in targets], [_size(t.path) for t in targets])
    options = replace(options or ReadOptions(), repeats_as_rounds=True)
    reading = read_labels([path], options, known, default_kind=ALGORITHM)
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
    """Write long CSV. An unreadable image costs only itself; a bad start stops everything."""
    outcome = FitSummary(model.choose_fitter(fitter))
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
                fits.append(fit(model, image, start, outcome.fitter, any_way_round=any_way_round))
            except TruemarkError as error:
                raise TruemarkError(f"{place and f'{place}, '}{target.name}: {error}") from error
        return fits, seen

    def batches() -> Iterator[Labels]:
        for done, (target, result) in enumerate(
            zip(targets, in_threads(fit_one, targets), strict=True)
        ):
            progress(f"Fitting with {outcome.fitter}", done, len(targets))
            if isinstance(result, str):
                outcome.unreadable.append(result)
            else:
                yield _recorded(model, target.name, *result, outcome)
        if not outcome.fits:
            raise TruemarkError(" ".join(outcome.unreadable[:5]) or "There is no image to fit.")

    # The images are the parallel work; threads inside each would only contend.
    with threadpool_limits(1):
        FITS_OUTPUT.write(out, long_csv.streamed(batches()), overwrite)
    return outcome


def _recorded(model: Model, name: str, fits: list[Fit], seen: bool, outcome: FitSummary) -> Labels:
    failed = np.array([bool(result.failure) for result in fits])
    outcome.fits += len(fits)
    outcome.trained_on += seen * len(fits)
    outcome.flagged += [
        f"{name}{f', start {number}' * (len(fits) > 1)}: {result.failure}"
        for number, result in enumerate(fits, 1)
        if result.failure
    ]
    points = np.array([result.shape for result in fits], float).round(_DECIMALS)
    points[failed] = np.nan
    return Labels.of(
        [name],
        model.landmarks,
        points,
        np.zeros(len(fits), int),
        outcome.fitter,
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
