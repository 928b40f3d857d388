"""Handing a study's labellings, mean shapes or ground truth to other programs."""

from pathlib import Path

import numpy as np

from aam.errors import Caveat, Remedy, TruemarkError
from aam.files import FilePath
from aam.outputs import HDF5_SUFFIXES
from aam.progress import Progress, silent
from annotate.exchange.export_options import ExportOptions
from annotate.exchange.writing import format_for, write_labels
from annotate.formats.matching.reading import MEAN_RATER
from annotate.labels import ALGORITHM, MANUAL, Labels, name_key
from annotate.study.view import Study
from annotate.text.wording import counted, listed
from annotate.truth import TRUTH_OUTPUT, GroundTruth, ground_truth, write_truth


def export_study(
    study: Study, out: FilePath, options: ExportOptions | None = None, progress: Progress = silent
) -> list[str]:
    """Write a study's ground truth, labellings or mean shapes for other programs.

    Parameters
    ----------
    study : Study
    out : path
        ``.h5`` gives the ground truth. Any other suffix chooses a landmark format.
    options : ExportOptions, optional
    progress : callable, optional
        Called with a task's name, the steps done and the steps in all.

    Returns
    -------
    list of str
        What was left out and, last, what was written.

    Raises
    ------
    TruemarkError
        If `out` is anything but an unchanged earlier export of the same kind, unless
        ``options.overwrite``; or if its suffix is another format's.

    Examples
    --------
    >>> from annotate import open_study
    >>> export_study(open_study("wings"), "means.csv", ExportOptions("wide", mean=True))[-1]
    'Wrote 30 mean shapes as wide CSV to means.csv.'
    """
    out, options = Path(out), options or ExportOptions()
    as_truth = options.format is None and out.suffix.lower() in HDF5_SUFFIXES
    if as_truth:
        TRUTH_OUTPUT.check(out, options.overwrite)
    marks_kind = as_truth or format_for(out, options.format).module.WRITER.marks_kind
    labels = _chosen(study.labels(), options)
    notes: list[str] = list(labels.caveats)
    if not (marks_kind or options.mean or options.kind) and (labels.kind != MANUAL).any():
        why = "other programs would take assisted labellings and fits for manual."
        ask = Remedy("To export those", "kind")
        if not (labels.kind == MANUAL).any():
            raise TruemarkError(f"None of the labellings is manual, and {why}", ask)
        notes.append(Caveat("kinds-left-out", f"Only manual labellings are written: {why}", ask))
        labels = labels.take(labels.kind == MANUAL)
    if not (as_truth or options.mean or (labels.finished & (labels.kind == MANUAL)).any()):
        return notes + write_labels(labels, out, options, progress)
    truth = ground_truth(labels, options.protocol, progress=progress)
    notes += (note for note in truth.notes() if note not in labels.caveats)
    if as_truth:
        write_truth(truth, out, options.overwrite)
        images = counted(int(truth.count.any(1).sum()), "image")
        return [*notes, f"Wrote the ground truth of {images} to {out}."]
    if options.mean:
        labels = mean_shapes(truth)
        if count := len(labels) - int(truth.count.any(1).sum()):
            notes.append(f"The means of {counted(count, 'image')} are of assisted labellings.")
    return notes + write_labels(labels, out, options, progress)


def mean_shapes(truth: GroundTruth) -> Labels:
    """One shape per image, of kind `algorithm`, so that it never comes back as one more rater."""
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
        MEAN_RATER,
        kind=ALGORITHM,
        caveats=labels.caveats,
        **{name: getattr(labels, name) for name in ("edges", "mm_per_pixel", "subject", "size")},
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
