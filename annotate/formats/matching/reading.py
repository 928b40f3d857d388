"""Any landmark files as one table of labellings: what `import`, `score` and `fit` all call."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from aam.errors import Caveat, Remedy, TruemarkError
from aam.options import checked
from aam.progress import Progress, silent
from annotate.formats import FORMATS
from annotate.formats.matching.alignment import Entry
from annotate.formats.matching.conventions import Convention
from annotate.formats.matching.dividing import divide
from annotate.formats.matching.gate import objection
from annotate.formats.matching.gathering import Gathered, gather, no_landmarks
from annotate.formats.matching.known import Known
from annotate.formats.matching.landmark_files import LandmarkFile, Paths, alike_runs, read_files
from annotate.formats.matching.rounds import number_rounds
from annotate.formats.matching.split_labellings import split_labellings
from annotate.formats.parsing.contents import Specimen
from annotate.formats.parsing.read_options import Kind, ReadOptions
from annotate.images.boxes import Box
from annotate.labels import ALGORITHM, MANUAL, MEAN_RATER, Labels, name_key, tidy_name
from annotate.text.wording import counted, first_few, listed

UNKNOWN_RATER = "unknown"


@dataclass(frozen=True, eq=False)
class Reading:
    """What `read_labels` found.

    Attributes
    ----------
    labels : Labels
        In the files' order. Its images begin with the known ones; its scales are the files'.
    notes : tuple of str
        What was read, assumed and left out. Those that scripts may act on are a `Caveat`.
    places : tuple of str
        The file and line of each labelling.
    obstacle : TruemarkError or None
        Why these may not be points on these images. `read_labels` raises it.
    new_boxes : mapping of str to Box
        Those of the images that are further boxes on a photograph of several objects.
    """

    labels: Labels
    notes: tuple[str, ...]
    places: tuple[str, ...]
    obstacle: TruemarkError | None = None
    new_boxes: Mapping[str, Box] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Reading: {_extent(self.labels)}>"


def read_labels(
    paths: Paths,
    options: ReadOptions | None = None,
    known: Known | None = None,
    *,
    default_kind: str = MANUAL,
    progress: Progress = silent,
) -> Reading:
    """Read landmark files of any format, with no study involved.

    Parameters
    ----------
    paths : path or iterable of paths
        Files, or folders with a file for each image.
    options : ReadOptions, optional
        What the files cannot say.
    known : Known, optional
        The landmarks and images to match against, such as ``Known.of(study.labels())``.
    default_kind : {"manual", "assisted", "algorithm"}
        Where neither the file nor `options` gives the kind.
    progress : callable, optional
        Called with a task's name, the steps done and the steps in all.

    Returns
    -------
    Reading
        ``labels.points`` is (labellings, landmarks, 2): x and y in pixels, NaN where missing.
        No two labellings share their image, rater, round and kind.

    Raises
    ------
    TruemarkError
        With the file, the line and the cause, if anything would have to be guessed, or if the
        numbers do not look like points on these images (unless ``options.as_is``).

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("wing-01.txt").write_text("7 3\\n30 12\\n")
    >>> reading = read_labels("wing-01.txt")
    >>> reading
    <Reading: 1 labelling of 1 image by 1 rater, with 2 landmarks>
    >>> reading.labels.points.tolist()
    [[[7.0, 3.0], [30.0, 12.0]]]
    """
    reading = preview_labels(paths, options, known, default_kind=default_kind, progress=progress)
    if reading.obstacle:
        raise reading.obstacle
    return reading


def preview_labels(
    paths: Paths,
    options: ReadOptions | None = None,
    known: Known | None = None,
    *,
    default_kind: str = MANUAL,
    progress: Progress = silent,
) -> Reading:
    """`read_labels`, but doubtful points are returned with their obstacle, to be looked at."""
    options, known = options or ReadOptions(), known or Known()
    kind = options.kind or checked("default_kind", default_kind, Kind)
    files, passed_over = read_files(paths, options, progress, known.landmarks)
    gathered = gather(files, known, options, kind, progress)
    aligned, images, skipped = gathered.aligned, gathered.images, gathered.skipped
    kinds = [_kind(entry.record, kind) for entry in aligned.entries]
    raters = _raters(aligned.entries, kinds, options, known)
    if divided := divide(aligned.entries, aligned.points, raters, kinds, images, known):
        boxed = {row: image for row, image in enumerate(divided.images) if image is not None}
        skipped += len(aligned.entries) - len(boxed)
        if not boxed:
            raise no_landmarks(files[0], skipped)
        aligned = aligned.moved(boxed)
        kinds, raters = ([column[row] for row in boxed] for column in (kinds, raters))
        images.learn_again(((entry.image, entry.record) for entry in aligned.entries), options)
    rounds, on_rounds = number_rounds(aligned.entries, raters, kinds, aligned.points, options)
    kept = np.flatnonzero(rounds)
    labels = _labels(gathered._replace(aligned=aligned), raters, rounds, kinds).take(kept)
    entries = [aligned.entries[row] for row in kept.tolist()]
    places = tuple(entry.place for entry in entries)

    source = files[0].path.name if len(files) == 1 else counted(len(files), "file")
    notes = [
        f"Read {source}: {_extent(labels)}.",
        *(_assumed(run[0], options) for run in alike_runs(files)),
        *_filled_in(aligned.entries, raters, options, kind),
        f"Skipped {counted(skipped, 'empty placeholder')}." if skipped else "",
        *aligned.notes,
        *passed_over,
        *on_rounds,
        *split_labellings(labels, places),
        *images.notes(),
    ]
    if misfits := aligned.misfits:
        text = "\n".join([f"Left out {counted(len(misfits), 'misfit')}:", *first_few(misfits)])
        notes.append(Caveat("misfits", text, about=misfits))

    obstacle = None
    if not options.as_is:
        obstacle = aligned.obstacle or objection(labels, entries, known, options)
        obstacle = obstacle or (divided.obstacle if divided else None)
    if obstacle:
        as_is = Remedy("If the points are right as they are", "as_is", True)
        obstacle = TruemarkError(obstacle.text, *obstacle.remedies, as_is)
    new_boxes = divided.new_boxes if divided else {}
    return Reading(labels, tuple(filter(None, dict.fromkeys(notes))), places, obstacle, new_boxes)


def _labels(gathered: Gathered, raters: list[str], rounds: list[int], kinds: list[str]) -> Labels:
    aligned, images = gathered.aligned, gathered.images
    everything = range(len(images.names))
    return Labels.of(
        images.names,
        gathered.landmarks,
        aligned.points,
        [entry.image for entry in aligned.entries],
        raters,
        state=aligned.state,
        round=rounds,
        kind=kinds,
        finished=[entry.record.finished for entry in aligned.entries],
        trained_on=[entry.record.trained_on for entry in aligned.entries],
        edges=aligned.edges,
        size=images.size,
        mm_per_pixel=[images.scale.get(index, np.nan) for index in everything],
        subject=[images.subject.get(index, "") for index in everything],
        metadata=images.metadata(),
        curves=gathered.curves,
        **aligned.stated,
    )


def _kind(record: Specimen, default: str) -> str:
    """An exported mean is nobody's labelling, even if its kind was lost on the way."""
    return ALGORITHM if record.rater == MEAN_RATER else record.kind or default


def _raters(
    entries: Sequence[Entry], kinds: Sequence[str], options: ReadOptions, known: Known
) -> list[str]:
    """An algorithm is named after its file. A person is not: a renamed copy is no second rater."""
    given = [
        record.rater or options.rater or (file.set_name if kind == ALGORITHM else UNKNOWN_RATER)
        for (file, record, _, _), kind in zip(entries, kinds, strict=True)
    ]
    by_key = {name_key(name): name for name in known.raters}
    spelling = {n: by_key.setdefault(name_key(n), tidy_name(n)) for n in dict.fromkeys(given)}
    return [spelling[name] for name in given]


def _extent(labels: Labels) -> str:
    return (
        f"{counted(len(labels), 'labelling')} of "
        f"{counted(len(set(labels.image.tolist())), 'image')} by "
        f"{counted(len(set(labels.rater.tolist())), 'rater')}, with "
        f"{counted(len(labels.landmarks), 'landmark')}"
    )


def _assumed(file: LandmarkFile, options: ReadOptions) -> str:
    return f"Taken as {FORMATS[file.format].title}: {Convention.of(file.contents, options)}."


def _filled_in(
    entries: Sequence[Entry], raters: Sequence[str], options: ReadOptions, kind: str
) -> Iterator[str]:
    records = [entry.record for entry in entries]
    unnamed = dict.fromkeys(name for name, r in zip(raters, records, strict=True) if not r.rater)
    for name, value in (("rater", listed(list(unnamed))), ("round", 1), ("kind", kind)):
        given, said = getattr(options, name), {getattr(record, name) for record in records}
        if given is None and not all(said):
            text = f"The file gives no {name}, so it is taken as {value}."
            yield Caveat(f"assumed-{name}", text, Remedy("For another", name))
        elif given is not None and all(said) and said != {given}:
            yield Caveat("unused-option", f"The {name} {given!r} is not used: the file has one.")
