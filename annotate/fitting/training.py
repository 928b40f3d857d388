"""Training a model on a study's final shapes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from aam.arrays import Array, Floats, Mask
from aam.errors import Caveat, TruemarkError
from aam.files import FilePath
from aam.fitters.displacements import LEAST_EXAMPLES
from aam.model import Model
from aam.model_training import SUSPECT_SHAPES, train
from aam.progress import Progress, silent
from aam.registry import check_fitters
from aam.settings import DEFAULTS, Settings
from aam.training_set import ShapeOutsideError, is_trainable
from annotate.dataset import PROPOSED, UNLABELLED, read_dataset
from annotate.formats import Known, ReadOptions, read_labels
from annotate.images.names import Only
from annotate.labels import ALGORITHM
from annotate.study.view import Study
from annotate.text.wording import listed


@dataclass(frozen=True, eq=False)
class StudyImages(Sequence[Array]):
    """Some of a study's images, each read when it is asked for."""

    study: Study
    names: list[str]

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, index: Any) -> Any:
        return self.study.cutout(self.names[index]).pixels

    @property
    def origins(self) -> Floats:
        """(I, 1, 2) where each begins in its frame, which is not at 0 for a box."""
        boxes = (self.study.image(name).box for name in self.names)
        return np.array([[(box.left, box.top) if box else (0, 0)] for box in boxes]).reshape(
            -1, 1, 2
        )


@dataclass(frozen=True, eq=False)
class StudyExamples(StudyImages):
    """A study's labelled images, and the shapes to learn."""

    shapes: Floats
    """(I, V, 2) their final shapes, in their frames' pixels."""
    subjects: Array
    assisted: Mask
    caveats: tuple[Caveat, ...]
    unlabelled: list[str]
    """The images that are here, and have no final shape yet."""

    @contextmanager
    def naming_files(self) -> Iterator[None]:
        """Turns an error about the nth training image into one about its file."""
        try:
            yield
        except ShapeOutsideError as error:
            raise TruemarkError(f"{self.names[error.index]}: {error.cause}.") from error


def examples(study: Study, only: Only | None = None, progress: Progress = silent) -> StudyExamples:
    """Labels of images other than `only` have no influence, so those stay fit to test on."""
    if only is not None:
        only = study.choose_images(only)
        for name in only:
            if not study.image(name).usable:
                study.path_of(name)
    data = read_dataset(study, only, progress=progress)
    if not data.final_images():
        raise TruemarkError("Too few images to train: none has a finished labelling.")
    rows = is_trainable(data.final)
    names, shapes = data.named(rows), data.final[rows]
    for name in names:
        study.path_of(name)
    if names and (never := np.isnan(shapes[..., 0]).all(0)).any():
        name = data.landmarks[never.argmax()]
        raise TruemarkError(f"Cannot train: the landmark {name!r} is placed in no training image.")
    waiting = data.named(np.isin(data.status, (UNLABELLED, PROPOSED)))
    wanted = set(waiting if only is None else only)
    unlabelled = [name for name in waiting if name in wanted and study.image(name).present]
    return StudyExamples(
        study, names, shapes, data.subject[rows], data.assisted[rows], data.caveats, unlabelled
    )


def read_start_examples(
    study: Study, only: Only | None, path: FilePath, options: ReadOptions
) -> tuple[tuple[Floats, Floats], list[str]]:
    """The file's whole shapes on training images beside their truths, and notes on the reading."""
    data = examples(study, only)
    options = replace(options, repeats_as_rounds=True)
    reading = read_labels([Path(path)], options, Known.of(study.labels()), default_kind=ALGORITHM)
    row_of = {name: row for row, name in enumerate(reading.labels.images)}
    truths = np.full((len(reading.labels.images), *data.shapes.shape[1:]), np.nan)
    truths[[row_of[name] for name in data.names]] = data.shapes
    starts, truths = reading.labels.points, truths[reading.labels.image]
    usable = np.isfinite(starts + truths).all((1, 2))
    if usable.sum() < LEAST_EXAMPLES:
        raise TruemarkError(
            f"{path} has {usable.sum()} whole starts on fully labelled training images; "
            f"learning from them takes {LEAST_EXAMPLES}."
        )
    summary = f"Learning the displacements from {usable.sum()} of the {len(starts)} starts."
    return (starts[usable], truths[usable]), [*reading.notes, summary]


def train_study(
    study: Study,
    only: Only | None = None,
    fitters: Sequence[str] | None = None,
    settings: Settings = DEFAULTS,
    progress: Progress = silent,
) -> Model:
    """Train a model on a study's final shapes: those checked, or else the raters' mean.

    Parameters
    ----------
    study : Study
    only : list of str, or path, optional
        The images to learn from, by name or in a text file. By default, all of them. With only
        one or two labelled, the model also learns from its own fits to the others.
    fitters : sequence of str, optional
        By default, all but the baselines.
    settings : aam.Settings
    progress : callable
        Called with (task, steps done, steps in all). Raise from it to cancel.

    Returns
    -------
    aam.Model
        Its `notes` say what was left out, and name the labellings that look like mistakes.

    Examples
    --------
    >>> import annotate
    >>> study = annotate.open_study("wings")
    >>> annotate.train_study(study, ["wing-01.jpg", "wing-02.jpg"], ["cascade"])
    <Model of 25 landmarks from 2 images: cascade>
    """
    check_fitters(fitters or ())
    only = None if only is None else study.choose_images(only)
    data = examples(study, only, progress)
    unlabelled = StudyImages(study, data.unlabelled)
    with data.naming_files():
        model = train(
            data,
            data.shapes - data.origins,
            fitters,
            settings,
            data.subjects,
            progress,
            data.assisted,
            unlabelled,
        )
    # A fit on the whole of a photograph may be on one of the boxes that were learnt.
    entries = [study.image(name) for name in data.names]
    photographs = dict.fromkeys(x.photograph.fingerprint for x in entries if x.photograph)
    marks = filter(None, [*(entry.fingerprint for entry in entries), *photographs])
    notes = [*data.caveats, *with_suspects_named(model, data)]
    if only is not None and len(data) < len(only):
        notes.append(f"{len(only) - len(data)} of the listed images have too few labels.")
    return replace(
        model,
        landmarks=study.template.names,
        edges=study.template.edges,
        image_names=tuple(data.names),
        image_digests=tuple(digest for mark in marks for digest in mark.digests),
        notes=tuple(notes),
    )


def with_suspects_named(model: Model, data: StudyExamples) -> list[str]:
    """The model's notes, with a caveat that names each labelling which training left out."""
    notes = [note for note in model.notes if getattr(note, "kind", "") != SUSPECT_SHAPES]
    for suspect in model.suspects:
        name, landmarks = data.names[suspect.image], data.study.template.names
        which = (
            f" ({listed([landmarks[v] for v in suspect.landmarks])})" if suspect.landmarks else ""
        )
        text = f"Review {name}, which was left out of training: {suspect.reason}{which}."
        notes.append(Caveat(SUSPECT_SHAPES, text, about=[name]))
    return notes
