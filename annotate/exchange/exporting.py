"""Handing a study's labellings, final shapes or ground truth to other programs."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from aam.arrays import Mask
from aam.errors import Caveat, Remedy, TruemarkError
from aam.files import FilePath
from aam.outputs import HDF5_SUFFIXES
from aam.progress import Progress, silent
from annotate.dataset import Pseudonyms, final_labels, read_dataset
from annotate.exchange.export_options import ExportOptions
from annotate.exchange.writing import format_for, write_labels
from annotate.labels import ALGORITHM, MANUAL, Labels, name_key
from annotate.study.view import Study
from annotate.text.wording import counted, listed
from annotate.truth import TRUTH_OUTPUT, GroundTruth, ground_truth, write_truth


def export_study(
    study: Study,
    out: FilePath,
    options: ExportOptions | None = None,
    progress: Progress = silent,
    *,
    truth: GroundTruth | None = None,
) -> list[str]:
    """Write a study's ground truth, labellings or final shapes for other programs.

    Parameters
    ----------
    study : Study
    out : path
        ``.h5`` gives the ground truth. Any other suffix chooses a landmark format.
    options : ExportOptions, optional
    progress : callable, optional
        Called with a task's name, the steps done and the steps in all.
    truth : GroundTruth, optional
        The study's ground truth as it now stands, if it is at hand, which saves computing it.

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
    if options.format is None and out.suffix.lower() in HDF5_SUFFIXES:
        return _export_truth(study, out, options, progress, truth)
    writer = format_for(out, options.format).module.WRITER
    if options.mean:
        labels = _final_shapes(study, options, progress)
        notes: list[str] = list(labels.caveats)
    else:
        labels = _chosen(truth.labels if truth else study.labels(), options)
        notes = list(labels.caveats)
        if not (writer.marks_kind or options.kind):
            labels = _manual_only(labels, notes)
        if (labels.finished & (labels.kind == MANUAL)).any():
            notes += _truth_of(labels, truth, options, progress).notes()
    if options.anonymous:
        notes += _metadata_left_out(labels)
        labels = Pseudonyms(study).labels(labels)
    return [*dict.fromkeys(notes), *write_labels(labels, out, options, progress)]


def _export_truth(
    study: Study, out: Path, options: ExportOptions, progress: Progress, at_hand: GroundTruth | None
) -> list[str]:
    TRUTH_OUTPUT.check(out, options.overwrite)
    if options.by_subject:
        raise TruemarkError(f"{out} holds every photograph; write the subjects' means as a table.")
    whole = at_hand.labels if at_hand else study.labels()
    labels, rows = _chosen(whole, options), _chosen_rows(whole, options)
    data = read_dataset(study, rows=rows, protocol=options.protocol, progress=progress)
    notes, names = list(labels.caveats), labels.images
    if options.anonymous:
        notes += _metadata_left_out(labels)
        pseudonyms = Pseudonyms(study)
        labels = pseudonyms.labels(labels)
        names = tuple(map(pseudonyms.original, labels.images))
    images = [data.index(name) for name in names]
    final = data.final[images]
    if options.only is not None:
        final[~np.isin(names, study.choose_images(options.only))] = np.nan
    truth = _truth_of(labels, at_hand, options, progress)
    write_truth(truth, out, options.overwrite, final, data.status[images])
    wrote = f"Wrote the ground truth of {counted(int(truth.count.any(1).sum()), 'image')} to {out}."
    return [*notes, *(note for note in truth.notes() if note not in labels.caveats), wrote]


def _truth_of(
    labels: Labels, at_hand: GroundTruth | None, options: ExportOptions, progress: Progress
) -> GroundTruth:
    """The one at hand serves unless the labels have been narrowed or renamed."""
    if at_hand and at_hand.labels is labels:
        return at_hand.under(options.protocol, progress)
    return ground_truth(labels, options.protocol, progress=progress)


def _final_shapes(study: Study, options: ExportOptions, progress: Progress) -> Labels:
    rows = _chosen_rows(study.labels(), options)
    labels = final_labels(study, options.only, rows, options.protocol, options.by_subject, progress)
    # Even an assisted labelling counts as a person's word where it is imported.
    return replace(labels, kind=np.full(len(labels), ALGORITHM))


def _metadata_left_out(labels: Labels) -> list[Caveat]:
    text = f"Left out the metadata ({listed(list(labels.metadata))}), which may name someone."
    return [Caveat("metadata-left-out", text, about=labels.metadata)] if labels.metadata else []


def _manual_only(labels: Labels, notes: list[str]) -> Labels:
    manual = labels.kind == MANUAL
    if manual.all():
        return labels
    why = "other programs would take assisted labellings and fits for manual."
    ask = Remedy("To export those", "kind")
    if not manual.any():
        raise TruemarkError(f"None of the labellings is manual, and {why}", ask)
    notes.append(Caveat("kinds-left-out", f"Only manual labellings are written: {why}", ask))
    return labels.take(manual)


def _chosen(labels: Labels, options: ExportOptions) -> Labels:
    rows = _chosen_rows(labels, options)
    if options.only is not None:
        on_images = np.isin(labels.image, labels.choose_images(options.only))
        rows = on_images if rows is None else rows & on_images
    if rows is None:
        return labels
    if len(labels) and not rows.any():
        raise TruemarkError("No labelling is of that image, rater, round and kind.")
    return labels.take(rows)


def _chosen_rows(labels: Labels, options: ExportOptions) -> Mask | None:
    """Those of the rater, round and kind that are asked for; None if all are."""
    if (options.rater, options.round, options.kind) == (None, None, None):
        return None
    rows = np.ones(len(labels), bool)
    if options.rater is not None:
        raters = np.unique(labels.rater).tolist()
        meant = [name for name in raters if name_key(name) == name_key(options.rater)]
        if not meant:
            raise TruemarkError(f"There is no rater '{options.rater}', only {listed(raters)}.")
        rows &= labels.rater == meant[0]
    for column, value in ((labels.round, options.round), (labels.kind, options.kind)):
        if value is not None:
            rows &= column == value
    return rows
