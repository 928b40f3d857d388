"""The records of all the files, sifted and fitted to one template and one list of images."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aam.errors import Caveat, Remedy, TruemarkError
from aam.progress import Progress
from annotate.formats.matching.alignment import Aligned, align
from annotate.formats.matching.image_table import ImageTable
from annotate.formats.matching.known import Known
from annotate.formats.matching.landmark_files import LandmarkFile, alike_runs
from annotate.formats.matching.landmark_order import first_template
from annotate.formats.matching.objects import choose_object
from annotate.formats.matching.outlines import with_curves
from annotate.formats.matching.placeholders import sift
from annotate.formats.matching.uncertainty import joined
from annotate.formats.parsing.contents import Specimen, check_names, check_size
from annotate.formats.parsing.read_options import ReadOptions
from annotate.geometry.curves import Curve
from annotate.labels import name_key
from annotate.text.wording import counted, first_few


class Gathered(NamedTuple):
    """What the files hold together."""

    aligned: Aligned
    landmarks: tuple[str, ...]
    curves: tuple[Curve, ...]
    images: ImageTable
    skipped: int
    """Records without points."""


def gather(
    files: list[LandmarkFile], known: Known, options: ReadOptions, kind: str, progress: Progress
) -> Gathered:
    """kind: that of the records which give none."""
    files, template, curves = with_curves(files, known, options)
    largest_side = int(np.max(0 if known.size is None else known.size, initial=0))
    runs, images = alike_runs(files), ImageTable(known)
    sifted = [sift(run, options, kind, largest_side) for run in runs]
    skipped = sum(some.skipped for some in sifted)

    chosen, notes = [], []
    for file, own in zip(files, (own for some in sifted for own in some.records), strict=True):
        check_size(file.path, 0, max((len(record.points) for record in own), default=0))
        check_names(file.path, own)
        own, on_objects = choose_object(file.path, file.contents, own, options.object, images)
        chosen.append(own)
        notes += [file.note, *file.contents.notes, *on_objects]
    records = [record for own in chosen for record in own]
    if not records:
        raise no_landmarks(files[0], skipped)
    landmarks = template or first_template(records, names_vary=files[0].contents.names_vary)
    check_size(files[0].path, len(records), len(landmarks))

    records_of, parts = iter(chosen), []
    for done, run in enumerate(runs):
        progress("Matching images and landmarks", done, len(runs))
        parts.append(align([(file, next(records_of)) for file in run], landmarks, images, options))
    obstacles = [some.obstacle for some in sifted] + [part.obstacle for part in parts]
    aligned = Aligned(
        entries=[entry for part in parts for entry in part.entries],
        points=np.concatenate([part.points for part in parts]),
        state=np.concatenate([part.state for part in parts]),
        edges=next((part.edges for part in parts if part.edges), ()),
        misfits=[misfit for part in parts for misfit in part.misfits],
        notes=[*notes, *(note for part in parts for note in part.notes)],
        obstacle=next(filter(None, obstacles), None),
        stated=joined([(part.stated, part.points) for part in parts]),
    )
    if aligned.misfits and not (options.skip_misfits and aligned.entries):
        raise _misfit_error(aligned.misfits, records, landmarks)
    return Gathered(aligned, landmarks, curves, images, skipped)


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


def no_landmarks(file: LandmarkFile, skipped: int) -> TruemarkError:
    """With what the reader passed over, such as curves, which may be all that the file has."""
    text = f"{file.path}: it holds no landmarks"
    text += f", only {counted(skipped, 'record')} without points." if skipped else "."
    caveats = [
        n for n in file.contents.notes if isinstance(n, Caveat) and n.kind.endswith("not-read")
    ]
    remedies = (remedy for caveat in caveats for remedy in caveat.remedies)
    return TruemarkError(" ".join([text, *(caveat.text for caveat in caveats)]), *remedies)
