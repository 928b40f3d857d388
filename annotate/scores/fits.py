"""Scoring predictions that come in files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from aam.arrays import Mask
from aam.errors import TruemarkError
from aam.progress import Progress, silent
from annotate.formats import Known, ReadOptions, read_labels
from annotate.images.names import ImageNames, Only
from annotate.labels import ALGORITHM, Labels
from annotate.scores.measures import FAILURE_NME
from annotate.scores.ranking import Scores, score
from annotate.text.wording import listed
from annotate.truth.estimate import GroundTruth


def score_files(
    truth: GroundTruth,
    paths: Sequence[Path],
    options: ReadOptions | None = None,
    *,
    only: Only | None = None,
    normalise_by: tuple[str, str] | None = None,
    failure_at: float = FAILURE_NME,
    progress: Progress = silent,
) -> Scores:
    """`score`, with fits from files. Those that do not give their kind are an algorithm's.

    Files that share a name, such as `cascade`, are one algorithm if they share no image.
    Otherwise they are different runs, and the later one's file is added to its name.
    """
    study, known = truth.labels, Known.of(truth.labels)
    sets: list[Labels] = []
    images: list[int] = []
    notes: list[str] = []
    for source, files in _sources(paths, study).items():
        reading = read_labels(files, options, known, default_kind=ALGORITHM, progress=progress)
        fits = reading.labels
        notes += reading.notes
        has_truth = np.isin(fits.image, np.flatnonzero(truth.count.any(1)))
        if not has_truth.all():
            names = [fits.images[image] for image in np.unique(fits.image[~has_truth])]
            if not has_truth.any():
                raise TruemarkError(f"{source}: no image has a ground truth: {listed(names)}.")
            notes.append(f"{source}: not scored, for want of a ground truth: {listed(names)}.")
        images += fits.image[has_truth].tolist()
        if (copies := _in_study(fits, study)).any():
            notes.append(f"{source}: {copies.sum():,} labellings are the study's own; scored once.")
        sets.append(_named_apart(fits.take(has_truth & ~copies), study, sets, source))
    if only is None and images:
        only = [study.images[image] for image in dict.fromkeys(images)]
    scores = score(truth, sets, only=only, normalise_by=normalise_by, failure_at=failure_at)
    return replace(scores, reading_notes=tuple(notes))


def _sources(paths: Sequence[Path], study: Labels) -> dict[Path, list[Path]]:
    """Each path, but files that are named after an image go together under their folder."""
    if len(paths) < 2:
        return {Path(path): [Path(path)] for path in paths}
    names = ImageNames(list({Path(name).name for name in study.images}))
    sources: dict[Path, list[Path]] = {}
    for path in dict.fromkeys(map(Path, paths)):
        try:
            per_image = path.is_file() and names.find(path.stem) is not None
        except TruemarkError:
            per_image = True
        sources.setdefault(path.parent if per_image else path, []).append(path)
    return sources


def _in_study(fits: Labels, study: Labels) -> Mask:
    def keys(labels: Labels) -> list[tuple[object, ...]]:
        columns = (labels.image, labels.rater, labels.round, labels.kind)
        return list(zip(*(column.tolist() for column in columns), strict=True))

    namesakes = study.take(np.isin(study.rater, fits.rater))
    stored = dict(zip(keys(namesakes), namesakes.points, strict=True))
    return np.array(
        [
            key in stored and np.allclose(points, stored[key], rtol=0, atol=1e-3, equal_nan=True)
            for key, points in zip(keys(fits), fits.points, strict=True)
        ],
        bool,
    )


def _named_apart(fits: Labels, study: Labels, earlier: list[Labels], source: Path) -> Labels:
    names = fits.rater
    for name in np.unique(fits.rater):
        mine = fits.rater == name
        taken = any(np.isin(o.image[o.rater == name], fits.image[mine]).any() for o in earlier)
        if taken or name in study.rater:
            names = np.where(mine, f"{name} ({source})", names)
    return replace(fits, rater=names)
