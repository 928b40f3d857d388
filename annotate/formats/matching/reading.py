"""Any landmark files as one table of labellings: what `import`, `score` and `fit` all call."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from aam.errors import Caveat, Remedy, TruemarkError
from aam.options import checked
from aam.progress import Progress, silent
from annotate.formats import FORMATS
from annotate.formats.matching.alignment import Entry, align
from annotate.formats.matching.conventions import Convention
from annotate.formats.matching.dividing import divide
from annotate.formats.matching.gate import objection
from annotate.formats.matching.image_table import ImageTable
from annotate.formats.matching.known import Known
from annotate.formats.matching.landmark_files import LandmarkFile, Paths, alike_runs, read_files
from annotate.formats.matching.landmark_order import first_template
from annotate.formats.matching.objects import choose_object
from annotate.formats.matching.outlines import with_curves
from annotate.formats.matching.placeholders import sift
from annotate.formats.matching.rounds import number_rounds
from annotate.formats.matching.uncertainty import joined
from annotate.formats.parsing.contents import Specimen, check_names, check_size
from annotate.formats.parsing.read_options import Kind, ReadOptions
from annotate.images.boxes import Box
from annotate.labels import ALGORITHM, MANUAL, Labels, name_key, tidy_name
from annotate.text.wording import counted, listed

UNKNOWN_RATER = "unknown"
MEAN_RATER = "mean"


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
    files, notes = read_files(paths, options, progress, known.landmarks)
    files, template, curves = with_curves(files, known, options)
    largest_side = int(np.max(0 if known.size is None else known.size, initial=0))
    runs = alike_runs(files)
    sifted = [sift(run, options, kind, largest_side) for run in runs]
    skipped = sum(some.skipped for some in sifted)
    images, parts = ImageTable(known), []
    usable = partial(_usable, images=images, options=options)
    chosen, remarks = zip(
        *map(usable, files, (own for some in sifted for own in some.records)), strict=True
    )
    records = [record for some in chosen for record in some]
    if not records:
        raise _no_landmarks(files[0], skipped)
    names_vary = files[0].contents.names_vary
    landmarks = template or first_template(records, names_vary=names_vary)
    check_size(files[0].path, len(records), len(landmarks))

    records_of = iter(chosen)
    for done, run in enumerate(runs):
        progress("Matching images and landmarks", done, len(runs))
        parts.append(align([(file, next(records_of)) for file in run], landmarks, images, options))
    entries = [entry for part in parts for entry in part.entries]
    misfits = [misfit for part in parts for misfit in part.misfits]
    if misfits and not (options.skip_misfits and entries):
        raise _misfit_error(misfits, records, landmarks)

    points = np.concatenate([part.points for part in parts])
    kinds = [_kind(entry.record, kind) for entry in entries]
    raters = _raters(entries, kinds, options, known)
    state = np.concatenate([part.state for part in parts])
    stated = joined([(part.stated, part.points) for part in parts])
    if divided := divide(entries, points, raters, kinds, images, known):
        boxed = {row: image for row, image in enumerate(divided.images) if image is not None}
        skipped += len(entries) - len(boxed)
        if not boxed:
            raise _no_landmarks(files[0], skipped)
        entries = [entries[row]._replace(image=image) for row, image in boxed.items()]
        kinds, raters = ([column[row] for row in boxed] for column in (kinds, raters))
        points, state = points[list(boxed)], state[list(boxed)]
        stated = {name: values[list(boxed)] for name, values in stated.items()}
        images.learn_again(((entry.image, entry.record) for entry in entries), options)
    rounds, round_notes = number_rounds(entries, raters, kinds, points, options)
    everything = range(len(images.names))
    metadata, varying = images.metadata()
    labels = Labels.of(
        images.names,
        landmarks,
        points,
        [entry.image for entry in entries],
        raters,
        state=state,
        round=rounds,
        kind=kinds,
        finished=[entry.record.finished for entry in entries],
        trained_on=[entry.record.trained_on for entry in entries],
        edges=next((part.edges for part in parts if part.edges), ()),
        size=images.size,
        mm_per_pixel=[images.scale.get(index, np.nan) for index in everything],
        subject=[images.subject.get(index, "") for index in everything],
        metadata=metadata,
        curves=curves,
        **stated,
    )
    kept = np.flatnonzero(rounds)
    labels, entries_kept = labels.take(kept), [entries[row] for row in kept.tolist()]
    notes = [
        f"Read {files[0].path.name if len(files) == 1 else counted(len(files), 'file')}: "
        f"{_extent(labels)}.",
        *(_assumed(run[0], options) for run in runs),
        *_filled_in(entries, raters, options, kind),
        f"Skipped {counted(skipped, 'empty placeholder')}." if skipped else "",
        f"Columns not read, as they vary on one image: {listed(varying)}." if varying else "",
        *(note for some in (*remarks, *(part.notes for part in parts)) for note in some),
        *notes,
        *round_notes,
        images.note,
    ]
    if misfits:
        text = "\n".join([f"Left out {counted(len(misfits), 'misfit')}:", *first_few(misfits)])
        notes.append(Caveat("misfits", text, about=misfits))
    obstacle = None
    if not options.as_is:
        obstacles = filter(None, [some.obstacle for some in sifted] + [p.obstacle for p in parts])
        obstacle = next(obstacles, None) or objection(labels, entries_kept, known, options)
        obstacle = obstacle or (divided.obstacle if divided else None)
    if obstacle:
        as_is = Remedy("If the points are right as they are", "as_is", True)
        obstacle = TruemarkError(obstacle.text, *obstacle.remedies, as_is)
    places = tuple(entry.place for entry in entries_kept)
    new_boxes = divided.new_boxes if divided else {}
    return Reading(labels, tuple(filter(None, dict.fromkeys(notes))), places, obstacle, new_boxes)


def first_few(lines: Sequence[str], most: int = 20) -> list[str]:
    more = [f"... and {len(lines) - most:,} more."] if len(lines) > most else []
    return [f"  {line}" for line in (*lines[:most], *more)]


def _usable(
    file: LandmarkFile, records: list[Specimen], images: ImageTable, options: ReadOptions
) -> tuple[list[Specimen], list[str]]:
    check_size(file.path, 0, max((len(record.points) for record in records), default=0))
    check_names(file.path, records)
    records, notes = choose_object(file.path, file.contents, records, options.object, images)
    return records, [file.note, *file.contents.notes, *notes]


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


def _misfit_error(
    misfits: Sequence[str], records: Sequence[Specimen], landmarks: Sequence[str]
) -> TruemarkError:
    heading = f"Records that do not fit: {len(misfits):,} of {len(records):,}."
    remedies = []
    if len(misfits) < len(records):
        remedies.append(Remedy("To leave them out and read the rest", "skip_misfits", True))
    # With a name in common, the others are slips of the pen, and the order proves nothing.
    names = set(map(name_key, records[0].names))
    if len(names) == len(landmarks) and names.isdisjoint(map(name_key, landmarks)):
        remedies.append(Remedy("If every record has the template's order", "by_position", True))
    return TruemarkError("\n".join([heading, *first_few(misfits), "Nothing was read."]), *remedies)


def _no_landmarks(file: LandmarkFile, skipped: int) -> TruemarkError:
    """With what the reader passed over, such as curves, which may be all that the file has."""
    text = f"{file.path}: it holds no landmarks"
    text += f", only {counted(skipped, 'record')} without points." if skipped else "."
    caveats = [
        n for n in file.contents.notes if isinstance(n, Caveat) and n.kind.endswith("not-read")
    ]
    remedies = (remedy for caveat in caveats for remedy in caveat.remedies)
    return TruemarkError(" ".join([text, *(caveat.text for caveat in caveats)]), *remedies)
