"""Scoring predictions that come in files."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from aam.arrays import Ints
from aam.errors import Caveat
from aam.files import FilePath
from aam.progress import Progress, silent
from annotate import formats
from annotate.images.names import ImageNames
from annotate.labels import ALGORITHM, Labels
from annotate.scores.predictions import distinct
from annotate.scores.ranking import score
from annotate.scores.results import Scores
from annotate.text.wording import listed
from annotate.truth.estimate import GroundTruth


def score_files(
    truth: GroundTruth,
    paths: FilePath | Sequence[FilePath] = (),
    options: formats.ReadOptions | None = None,
    *,
    progress: Progress = silent,
    **choices: Any,
) -> Scores:
    """Score the study's raters and algorithms, and predictions in landmark files.

    Parameters
    ----------
    truth : GroundTruth
    paths : path or sequence of paths
        Files or folders, in any format that `read_labels` reads. One that does not give its kind
        holds an algorithm's predictions. Files with one algorithm's name are one row if they
        share no image, and separate rows otherwise.
    options : ReadOptions, optional
        How to read them.
    progress : callable, optional
        Called with a task's name, the steps done and the steps in all.
    **choices
        `only` and the keywords after it, as for `score`.

    Returns
    -------
    Scores

    Examples
    --------
    >>> from annotate import ExportOptions, export_study, ground_truth, open_study, score_files
    >>> study = open_study("wings")
    >>> _ = export_study(study, "means.csv", ExportOptions(mean=True))
    >>> len(score_files(ground_truth(study.labels()), "means.csv").results)
    4
    """
    sources, notes = _read(truth.labels, paths, options, progress)
    scores = score(truth, sources, **choices)
    return replace(scores, reading_notes=(*notes, *scores.reading_notes))


def read_fits(
    study: Labels,
    paths: FilePath | Sequence[FilePath],
    options: formats.ReadOptions | None = None,
    progress: Progress = silent,
) -> tuple[list[Labels], list[str]]:
    """The predictions on the study's images, named as by `score_files`, and notes on reading."""
    sources, notes = _read(study, paths, options, progress)
    caveats: list[Caveat] = []
    for source, fits in sources.items():
        known = fits.image < len(study.images)
        if names := [fits.images[index] for index in np.unique(fits.image[~known])]:
            text = f"{source}: left out, as the study has no such image: {listed(names)}."
            caveats.append(Caveat("no-image", text, about=names))
        sources[source] = replace(fits, images=study.images).take(known)
    sets, _ = distinct(study, sources, caveats)
    return sets, [*notes, *caveats]


def _read(
    study: Labels,
    paths: FilePath | Sequence[FilePath],
    options: formats.ReadOptions | None,
    progress: Progress,
) -> tuple[dict[str, Labels], list[str]]:
    several = [paths] if isinstance(paths, str | PathLike) else paths
    apart, originals = _copies_apart(study)
    known, sources, notes = formats.Known.of(apart), {}, list[str]()
    for source, files in _sources(list(map(Path, several)), study).items():
        reading = formats.read_labels(
            files, options, known, default_kind=ALGORITHM, progress=progress
        )
        fits = reading.labels
        image = np.append(originals, np.arange(len(originals), len(fits.images)))[fits.image]
        sources[str(source)] = replace(fits, image=image)
        notes += reading.notes
    return sources, notes


def _copies_apart(study: Labels) -> tuple[Labels, Ints]:
    """The study with each further name as an image of its own, and each image's original.

    A test list may hold both names, and a prediction under each is no conflict.
    """
    index = {name: number for number, name in enumerate(study.images)}
    copies = {copy: name for copy, name in study.copies.items() if name in index}
    originals = np.array([index[name] for name in (*study.images, *copies.values())], int)
    apart = replace(
        study,
        images=(*study.images, *copies),
        copies={},
        files={copy: study.files[name] for copy, name in copies.items() if name in study.files}
        | dict(study.files),
        **{name: getattr(study, name)[originals] for name in ("mm_per_pixel", "subject", "size")},
    )
    return apart, originals


def _sources(paths: list[Path], study: Labels) -> dict[Path, list[Path]]:
    """Each path, but files that are named after an image go together under their folder."""
    if len(paths) < 2:
        return {path: [path] for path in paths}
    names = ImageNames(list({Path(name).name for name in (*study.images, *study.copies)}))
    sources: dict[Path, list[Path]] = {}
    for path in dict.fromkeys(paths):
        per_image = path.is_file() and names.candidates(path.stem)
        sources.setdefault(path.parent if per_image else path, []).append(path)
    return sources
