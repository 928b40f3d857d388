"""Any landmark files as one table of labellings: what `import`, `score` and `fit` all call."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from aam.errors import TruemarkError
from aam.progress import Progress, silent
from annotate.formats.matching.alignment import Entry, align_file
from annotate.formats.matching.conventions import Convention
from annotate.formats.matching.image_table import ImageTable
from annotate.formats.matching.known import Known
from annotate.formats.matching.landmark_files import LandmarkFile, read_files
from annotate.formats.matching.landmark_order import first_template
from annotate.formats.matching.objects import choose_object
from annotate.formats.matching.rounds import number_rounds
from annotate.formats.parsing.contents import Specimen, check_names, check_size, fault
from annotate.formats.parsing.options import ReadOptions
from annotate.formats.readers import READERS
from annotate.labels import ALGORITHM, MANUAL, Labels, name_key, tidy_name
from annotate.text.wording import counted

UNKNOWN_RATER = "unknown"


@dataclass(frozen=True, eq=False)
class Reading:
    labels: Labels
    """In the files' order. Its images begin with the known ones; its scales are the files'."""
    notes: tuple[str, ...]
    """What was read, assumed and left out, for the user."""
    places: tuple[str, ...]
    """The file and place of each labelling, for messages."""


def read_labels(
    paths: Sequence[Path],
    options: ReadOptions | None = None,
    known: Known | None = None,
    *,
    default_kind: str = MANUAL,
    progress: Progress = silent,
) -> Reading:
    """Read files and folders in any format, and match them to known landmarks and images.

    No two labellings of the result share their image, rater, round and kind.
    """
    options, known = options or ReadOptions(), known or Known()
    kind = options.kind or default_kind
    files, notes = read_files(paths, options, progress)
    chosen, remarks = zip(*(_usable(file, options, kind) for file in files), strict=True)
    records = [record for some in chosen for record in some]
    if not records:
        raise fault(paths[0], "", "it holds no landmarks" + _all_empty(files))
    landmarks = tuple(known.landmarks) or first_template(records)
    check_size(files[0].path, len(records), len(landmarks))

    images, parts = ImageTable(known), []
    for done, (file, some) in enumerate(zip(files, chosen, strict=True)):
        progress("Matching images and landmarks", done, len(files))
        parts.append(align_file(file, some, landmarks, images, options))
    entries = [entry for part in parts for entry in part.entries]
    misfits = [misfit for part in parts for misfit in part.misfits]
    if misfits and not (options.skip_misfits and entries):
        way_out = ["To leave them out and read the rest, add --skip-misfits."] * bool(entries)
        verb = "does" if len(misfits) == 1 else "do"
        heading = f"{len(misfits):,} of {counted(len(records), 'record')} {verb} not fit:"
        raise TruemarkError("\n".join([heading, *first_few(misfits), *way_out]))

    points = np.concatenate([part.points for part in parts])
    kinds = [entry.record.kind or kind for entry in entries]
    raters = _raters(entries, kinds, options, known)
    rounds, round_notes = number_rounds(entries, raters, kinds, points, options)
    everything = range(len(images.names))
    labels = Labels.of(
        images.names,
        landmarks,
        points,
        [entry.image for entry in entries],
        raters,
        state=np.concatenate([part.state for part in parts]),
        round=rounds,
        kind=kinds,
        finished=[entry.record.finished for entry in entries],
        trained_on=[entry.record.trained_on for entry in entries],
        edges=next((part.edges for part in parts if part.edges), ()),
        size=images.size,
        mm_per_pixel=[images.scale.get(index, np.nan) for index in everything],
        subject=[images.subject.get(index, "") for index in everything],
    )
    kept = np.flatnonzero(rounds)
    notes = [
        _summary(files, labels.take(kept)),
        *dict.fromkeys(_assumed(file, options) for file in files),
        *_filled_in(entries, raters, options, kind),
        *_placeholders(files, kind),
        *dict.fromkeys(note for some in (*remarks, *(p.notes for p in parts)) for note in some),
        *notes,
        *round_notes,
        *[images.note] * bool(images.note),
    ]
    if misfits:
        notes += [f"Left out {counted(len(misfits), 'misfit')}:", *first_few(misfits)]
    places = (f"{entries[n].file.path}, {entries[n].record.place}".rstrip(", ") for n in kept)
    return Reading(labels.take(kept), tuple(notes), tuple(places))


def first_few(lines: Sequence[str], most: int = 20) -> list[str]:
    more = [f"... and {len(lines) - most:,} more."] * (len(lines) > most)
    return [f"  {line}" for line in (*lines[:most], *more)]


def _is_placeholder(file: LandmarkFile, record: Specimen, kind: str) -> bool:
    if not len(record.points):
        return True
    # An algorithm's empty answer is a miss, which must count against it.
    meant = file.contents.empty_is_meant or (record.kind or kind) == ALGORITHM
    first = record.points[0, 0]
    return not meant and first != first and bool(np.isnan(record.points).all())


def _usable(
    file: LandmarkFile, options: ReadOptions, kind: str
) -> tuple[list[Specimen], list[str]]:
    records = [r for r in file.contents.records if not _is_placeholder(file, r, kind)]
    check_size(file.path, 0, max((len(record.points) for record in records), default=0))
    check_names(file.path, records)
    records, notes = choose_object(file.path, file.contents, records, options.object)
    return records, [*file.contents.notes, *notes]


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


def _summary(files: Sequence[LandmarkFile], labels: Labels) -> str:
    what = files[0].path.name if len(files) == 1 else counted(len(files), "file")
    return (
        f"Read {what}: {counted(len(labels), 'labelling')} of "
        f"{counted(len(set(labels.image.tolist())), 'image')} by "
        f"{counted(len(set(labels.rater.tolist())), 'rater')}, with "
        f"{counted(len(labels.landmarks), 'landmark')}."
    )


def _assumed(file: LandmarkFile, options: ReadOptions) -> str:
    return f"Taken as {READERS[file.format].title}: {Convention.of(file.contents, options)}."


def _filled_in(
    entries: Sequence[Entry], raters: Sequence[str], options: ReadOptions, kind: str
) -> list[str]:
    records = [entry.record for entry in entries]
    unnamed = Counter(r for r, record in zip(raters, records, strict=True) if not record.rater)
    assumed, notes = [], []
    for name, value in (
        ("rater", ", ".join(list(unnamed)[:6])),
        ("round", 1),
        ("kind", kind),
    ):
        given, said = getattr(options, name), [getattr(record, name) for record in records]
        if given is None and not all(said):
            assumed.append(f"{name} {value!r} (--{name})")
        elif given is not None and all(said) and set(said) != {given}:
            notes.append(f"--{name} was not used: the file gives each labelling's {name}.")
    return [f"Not in the file, so assumed: {', '.join(assumed)}."] * bool(assumed) + notes


def _placeholders(files: Sequence[LandmarkFile], kind: str) -> list[str]:
    count = sum(_is_placeholder(f, record, kind) for f in files for record in f.contents.records)
    return [f"Skipped {counted(count, 'empty placeholder')}."] * bool(count)


def _all_empty(files: Sequence[LandmarkFile]) -> str:
    count = sum(len(file.contents.records) for file in files)
    return f", only {counted(count, 'record')} without points" if count else ""
