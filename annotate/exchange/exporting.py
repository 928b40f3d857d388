"""Handing a study's labellings, mean shapes or ground truth to other programs."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from aam.errors import TruemarkError
from aam.files import FilePath
from aam.outputs import HDF5_SUFFIXES, Output
from aam.progress import Progress, silent
from annotate.formats.readers import READERS
from annotate.formats.writers import WRITERS
from annotate.images.names import Only
from annotate.labels import ALGORITHM, ASSISTED, MANUAL, Labels, State, name_key
from annotate.study.view import Study
from annotate.text.wording import counted, listed
from annotate.truth import TRUTH_OUTPUT, GroundTruth, ground_truth, write_truth

_SILENT_SUFFIXES = ("", ".txt", ".dat", ".out")
"""These say nothing of a text file's format, so any may be written under them."""


@dataclass(frozen=True)
class ExportOptions:
    format: str | None = None
    """A key of `WRITERS`; by default the suffix decides."""
    protocol: str = "fair"
    mean: bool = False
    """Each image's mean shape instead of its labellings."""
    only: Only | None = None
    rater: str | None = None
    round: int | None = None
    kind: str | None = None
    image_height: int | None = None
    """Of images that are not there, for formats whose y runs up."""
    y_down: bool = False
    """Leave y as it is in those formats."""
    overwrite: bool = False
    """Replace files that are not earlier exports."""


def export_study(
    study: Study, out: Path | str, options: ExportOptions | None = None, progress: Progress = silent
) -> list[str]:
    """Write the ground truth (`.h5`) or landmark files, and return notes for the user."""
    out, options = Path(out), options or ExportOptions()
    as_truth = options.format is None and out.suffix.lower() in HDF5_SUFFIXES
    if as_truth:
        TRUTH_OUTPUT.check(out, options.overwrite)
    marks_kind = as_truth or WRITERS[format_for(out, options.format)].marks_kind
    labels, notes = _chosen(study.labels(), options), []
    if not (marks_kind or options.mean or options.kind) and (labels.kind != MANUAL).any():
        why = "this format would pass them off as manual; ask for them with --kind"
        if not (labels.kind == MANUAL).any():
            raise TruemarkError(f"These labellings are assisted or fits, and {why}.")
        notes.append(f"Left out the assisted labellings and fits, as {why}.")
        labels = labels.take(labels.kind == MANUAL)
    if not (as_truth or options.mean or (labels.finished & (labels.kind == MANUAL)).any()):
        return notes + write_labels(labels, out, options, progress)
    truth = ground_truth(labels, options.protocol, progress=progress)
    if as_truth:
        write_truth(truth, out, options.overwrite)
        images = counted(int(truth.count.any(1).sum()), "image")
        return [*truth.notes(), f"Wrote the ground truth of {images} to {out}."]
    notes += truth.notes()
    if options.mean:
        labels = mean_shapes(truth)
        if count := int((labels.kind == ASSISTED).sum()):
            notes.append(f"The means of {counted(count, 'image')} are of assisted labellings.")
    return notes + write_labels(labels, out, options, progress)


def mean_shapes(truth: GroundTruth) -> Labels:
    """One shape per image. None is `manual`, so that a mean never comes back as one more rater."""
    manual = np.asarray(~np.isnan(truth.mean).all((1, 2)))
    shapes = np.where(manual[:, None, None], truth.mean, truth.assisted_mean)
    image = np.flatnonzero(~np.isnan(shapes).all((1, 2)))
    if not len(image):
        raise TruemarkError("There are no finished labellings by people to take a mean of.")
    labels = truth.labels
    return Labels.of(
        labels.images,
        labels.landmarks,
        shapes[image],
        image,
        "mean",
        kind=np.where(manual[image], ALGORITHM, ASSISTED),
        **{name: getattr(labels, name) for name in ("edges", "mm_per_pixel", "subject", "size")},
    )


def write_labels(
    labels: Labels,
    out: FilePath,
    options: ExportOptions | None = None,
    progress: Progress = silent,
    kind: str = "an export",
) -> list[str]:
    """Write labellings in any format, and return notes for the user."""
    out, options = Path(out), options or ExportOptions()
    name, notes = format_for(out, options.format), []
    writer, title = WRITERS[name], READERS[name].title
    if name != "long" and not labels.finished.all():
        unfinished = counted(int((~labels.finished).sum()), "unfinished labelling")
        notes.append(f"Left out {unfinished}, which only long CSV can mark as such.")
        labels = labels.take(labels.finished)
    if name != "long" and not len(labels):
        raise TruemarkError("There are no finished labellings to write.")
    if writer.y_up and not options.y_down:
        labels = _with_y_up(labels, options.image_height)
    if (labels.state == State.OCCLUDED).any() and not writer.marks_occluded:
        notes.append(f"Occluded points are written as placed: {title} cannot mark them.")

    files = writer.files(labels, out)
    if out.suffix.lower() not in (writer.suffix, *_SILENT_SUFFIXES):
        raise TruemarkError(f"{out}: the name of {title} must end in {writer.suffix}.")
    output = Output(kind, tuple({path.suffix.lower() for path in files}))
    if not out.absolute().parent.is_dir():
        raise TruemarkError(f"Cannot write {out}: there is no folder {out.parent}.")
    output.write_all(files, options.overwrite, progress)
    where = " and ".join(map(str, files)) if len(files) < 3 else f"{len(files):,} files ({out})"
    what = counted(len(labels), "mean shape" if options.mean else "labelling")
    return [*notes, *filter(None, [writer.note]), f"Wrote {what} as {title} to {where}."]


def format_for(out: Path, name: str | None) -> str:
    for key, writer in WRITERS.items():
        if key == name or (name is None and writer.suffix == out.suffix.lower()):
            return key
    suffixes = ", ".join(dict.fromkeys(writer.suffix for writer in WRITERS.values()))
    raise TruemarkError(
        f"Cannot tell which format {out} should have. End it in .h5 (the ground truth) or "
        f"{suffixes}, or give --format: {', '.join(WRITERS)}."
    )


def _chosen(labels: Labels, options: ExportOptions) -> Labels:
    rows = np.ones(len(labels), bool)
    if options.only is not None:
        rows &= np.isin(labels.image, labels.choose_images(options.only))
    if options.rater is not None:
        raters = np.unique(labels.rater).tolist()
        meant = [name for name in raters if name_key(name) == name_key(options.rater)]
        if not meant:
            raise TruemarkError(f"There is no rater '{options.rater}', only {listed(raters)}.")
        rows &= labels.rater == meant[0]
    for column, value in ((labels.round, options.round), (labels.kind, options.kind)):
        if value is not None:
            rows &= column == value
    if len(labels) and not rows.any():
        raise TruemarkError("No labelling is of that image, rater, round and kind.")
    return labels if rows.all() else labels.take(rows)


def _with_y_up(labels: Labels, image_height: int | None) -> Labels:
    height = labels.size[labels.image, 1]
    height = np.where(height > 0, height, image_height or 0)
    if (height <= 0).any():
        raise TruemarkError(
            "This format counts y up from the bottom, and the height of "
            f"'{labels.images[labels.image[height.argmin()]]}' is unknown. Add the images, give "
            "--image-height, or write the coordinates unflipped with --y-axis down."
        )
    points = np.stack([labels.points[..., 0], height[:, None] - labels.points[..., 1]], -1)
    return replace(labels, points=points)
