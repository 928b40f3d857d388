"""The lab's own columns, the subjects and the scales: from a table, or typed for some images."""

import math
from collections.abc import Mapping
from pathlib import Path

from aam.errors import Caveat, TruemarkError
from aam.files import FilePath
from annotate.dataset.image_columns import SCALE, SUBJECT, column_title, read_image_columns
from annotate.formats.parsing.numerals import number
from annotate.images.names import Only
from annotate.labels import name_key
from annotate.study.catalogue import copies_of
from annotate.study.edits import scale_fact
from annotate.study.records import Fact
from annotate.study.view import Study
from annotate.text.wording import counted, listed

Cells = Mapping[str, Mapping[str, str]]
"""Text by image and by column."""


def set_metadata(study: Study, table: FilePath) -> list[str]:
    """Store a table's columns as they are typed, all or nothing.

    Parameters
    ----------
    study : Study
    table : path
        CSV or Excel, with the column ``image`` and any others. ``subject`` and ``mm_per_pixel`` set
        the subject and the scale. Images and columns that the table lacks stay as they are. An
        empty cell empties the value, but leaves a scale.

    Returns
    -------
    list of str
        What was done, and a `Caveat` for whatever was passed over.

    Examples
    --------
    >>> from pathlib import Path
    >>> from annotate import open_study, read_dataset, set_metadata
    >>> study = open_study("wings")
    >>> _ = Path("specimens.csv").write_text(f"image,sex\\n{next(iter(study.images))},F\\n")
    >>> notes = set_metadata(study, "specimens.csv")
    >>> read_dataset(study).metadata["sex"][0]
    'F'
    """
    copies = copies_of(study.images.values())
    cells, caveats = read_image_columns(Path(table), list(study.images), copies)
    by_id = {study.image(name).id: row for name, row in cells.items()}
    try:
        facts = metadata_facts(study, by_id)
    except TruemarkError as error:
        raise error.at(table) from None
    study.commit(facts)
    if absent := [e.name for e in study.images.values() if e.usable and e.name not in cells]:
        text = f"{table} has no row for {counted(len(absent), 'image')}: {listed(absent)}."
        caveats.append(Caveat("not-in-table", text, about=absent))
    columns = list(next(iter(cells.values())))
    return [*caveats, f"Set {listed(columns)} for {counted(len(cells), 'image')}."]


def edit_metadata(study: Study, images: Only, column: str, text: str) -> None:
    """Give some images one value in a column, which may be new, `subject` or `mm_per_pixel`."""
    title = column_title(column)
    if not title or title == "image":
        raise TruemarkError(f"A column cannot be called {column!r}.")
    ids = (study.image(name).id for name in study.choose_images(images))
    study.commit(metadata_facts(study, {id: {title: text.strip()} for id in ids}))


def metadata_facts(study: Study, cells: Cells) -> list[Fact]:
    """The facts that add these cells, by image id, to what the study has; only those that differ.

    A column, or a subject, that differs from another only in letter case is the same one.
    """
    stored, scales = study.facts("metadata"), study.facts("scale")
    titles = {name_key(title): title for row in stored.values() for title in row or ()}
    facts = _subject_facts(study, {id: row[SUBJECT] for id, row in cells.items() if SUBJECT in row})
    for id, row in cells.items():
        own = dict(stored.get(id) or {})
        for title, text in row.items():
            if title == SCALE:
                scale = _scale(study, id, text)
                facts += [scale] if scale and scale.value != scales.get(id) else []
            elif title != SUBJECT:
                own[titles.setdefault(name_key(title), title)] = text
        if any(own.values()) or stored.get(id):
            facts += [Fact("metadata", id, own)] if own != stored.get(id) else []
    return facts


def _scale(study: Study, id: str, text: str) -> Fact | None:
    value = number(text)
    if value is not None and math.isnan(value):
        return None
    place = study.images_by_id[id].name if id in study.images_by_id else "An image"
    if value is None or not 0 < value < math.inf:
        raise TruemarkError(f"{place}: the scale '{text[:40]}' is not a number above 0.")
    return scale_fact(id, value)


def _subject_facts(study: Study, subjects: Mapping[str, str]) -> list[Fact]:
    """Each subject is spelled as these first spell it, on its other images too."""
    stored = study.facts("subject")
    spelling = {name_key(subject): subject for subject in reversed(list(subjects.values()))}
    wanted = {
        id: spelling.get(name_key(who or ""), who) for id, who in {**stored, **subjects}.items()
    }
    return [
        Fact("subject", id, who)
        for id, who in wanted.items()
        if (who or "") != (stored.get(id) or "")
    ]
