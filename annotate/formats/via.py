"""The VGG Image Annotator 2, as CSV or JSON: regions that are points, with attributes."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from annotate.formats.parsing.contents import Contents, fault
from annotate.formats.parsing.drawn_points import DrawnPoint, specimens_of
from annotate.formats.parsing.json_values import keyword, member
from annotate.formats.parsing.sheet import Sheet
from annotate.formats.parsing.source import Source
from annotate.images.names import relative_name

_TITLES = ("filename", "region_shape_attributes", "region_attributes")
_Region = tuple[str, Any, Any]
"""The image, the shape's attributes and the user's attributes."""


def recognises(source: Source) -> bool:
    start = source.start.lower()
    return all(re.search(f"{word}.attributes", start) for word in ("shape", "region"))


def read(source: Source) -> Contents:
    drawn: dict[str, list[DrawnPoint]] = defaultdict(list)
    for image, shape, attributes in _of_json(source) if source.is_json else _of_table(source):
        if keyword(shape, "name") == "point":
            values = attributes.values() if isinstance(attributes, dict) else ()
            label = next((value for value in values if isinstance(value, str)), "")
            drawn[relative_name(image)].append(
                DrawnPoint(label, [shape.get("cx"), shape.get("cy")])
            )
    records = [
        specimen
        for image, points in drawn.items()
        for specimen in specimens_of(source.path, f"image '{image[:200]}'", points, image=image)
    ]
    return Contents(records, names_vary=True)


def _of_json(source: Source) -> Iterator[_Region]:
    path, content = source.path, source.json
    files = member(path, "", content, "_via_img_metadata", dict, needed=False) or content
    for key, file in files.items():
        image = member(path, f"'{key[:200]}'", file, "filename", str)
        for region in member(path, image, file, "regions", list):
            shape = member(path, image, region, "shape_attributes", dict)
            yield image, shape, region.get("region_attributes")


def _of_table(source: Source) -> Iterator[_Region]:
    # The cells are full of commas, so only the header shows what separates them.
    found = re.search(r"attributes\W*?([,;\t])", source.start, re.I)
    table = Sheet(source.path, source.text, source.progress, found[1] if found else ",")
    header = table.find(lambda row: set(_TITLES) <= set(row.keys))
    if header is None:
        raise fault(source.path, "", f"there is no header with the columns {', '.join(_TITLES)}")
    image, shape, attributes = map(header.keys.index, _TITLES)
    for block in table.blocks(header.line, header.width, header):
        for line, row in zip(block.lines, block.rows, strict=True):
            try:
                yield row[image], json.loads(row[shape]), json.loads(row[attributes])
            except (ValueError, RecursionError):
                raise fault(source.path, line, "the region's attributes are not JSON") from None
