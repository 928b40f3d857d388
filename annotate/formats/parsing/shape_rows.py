"""Tables with a row for each labelling, once it is known which column holds what."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from annotate.formats.parsing.columns import (
    listed_images,
    metadata_columns,
    read_cells,
    unused_columns,
)
from annotate.formats.parsing.contents import Specimen, check_size
from annotate.formats.parsing.rows import Row
from annotate.formats.parsing.source import Source
from annotate.text.spreadsheet import cell_text


class ColumnRoles(NamedTuple):
    """Where things are in such a table."""

    coordinates: Sequence[int]
    """The columns of x, y, x, y ..."""
    about: Mapping[str, int]
    """The column of each field of a record, such as its image."""
    after: int
    """The last line above the data."""
    width: int
    header: Row | None = None
    names: tuple[str, ...] = ()


def read_rows(
    source: Source, layout: ColumnRoles, unread: Collection[int] = ()
) -> tuple[list[Specimen], list[str]]:
    """The records, and notes. Titled columns that are left over are metadata, unless `unread`."""
    header, used = layout.header, {*layout.coordinates, *layout.about.values()}
    further = metadata_columns(header, {*used, *unread}) if header else {}
    records: list[Specimen] = []
    for block in source.table.blocks(layout.after, layout.width, header):
        check_size(source.path, len(records), len(layout.coordinates) // 2)
        shapes = source.table.points(block, layout.coordinates)
        for line, row, points in zip(block.lines, block.rows, shapes, strict=True):
            fields = read_cells(source, line, [(name, row[n]) for name, n in layout.about.items()])
            if further:
                fields["metadata"] = tuple((name, cell_text(row[n])) for name, n in further.items())
            records.append(Specimen(f"line {line}", points=points, names=layout.names, **fields))
    if records and "image" not in layout.about:
        images = zip(records, listed_images(source, len(records)), strict=True)
        records = [record._replace(image=image) for record, image in images]
    return records, unused_columns(header, {*used, *further.values()}) if header else []
