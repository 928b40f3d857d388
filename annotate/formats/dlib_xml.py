"""dlib's XML, from imglab and ml-morph: images hold boxes, which hold parts at whole pixels."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from xml.sax.saxutils import escape, quoteattr

import numpy as np
from defusedxml.ElementTree import DefusedXMLParser

from annotate.formats.parsing.columns import provenance, read_provenance
from annotate.formats.parsing.contents import (
    Contents,
    Specimen,
    check_size,
    declared_size,
    fault,
    is_count,
    three_dimensional,
)
from annotate.formats.parsing.numerals import read_points
from annotate.formats.parsing.read_options import Exif
from annotate.formats.parsing.source import Source
from annotate.formats.parsing.writer import Writer, rows_by_photograph
from annotate.labels import Labels, tidy_name

MAX_DEPTH = 100
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def recognises(source: Source) -> bool:
    return source.start.startswith("<") and bool(re.search(r"<(dataset|images)\b", source.start))


@dataclass
class _Boxes:
    """Collects the boxes and their parts while the parser runs, so that no tree is built."""

    source: Source
    boxes: list[tuple[int, dict[str, Any]]] = field(default_factory=list)
    owners: list[int] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    cells: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    _open: list[str] = field(default_factory=list)
    _image: dict[str, Any] = field(default_factory=dict)

    def parse(self) -> None:
        path, text = self.source.path, self.source.text
        parser = DefusedXMLParser(target=self)
        self._position = parser.parser
        with self.source.parsing_xml():
            for start in range(len(text) - len(text.lstrip()), len(text), 2**18):
                self.source.progress(f"Reading {path.name}", start, len(text))
                parser.feed(text[start : start + 2**18])
            parser.close()

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        path, line = self.source.path, self._position.CurrentLineNumber
        parent = self._open[-1] if self._open else ""
        self._open.append(tag)
        if len(self._open) > MAX_DEPTH:
            raise fault(path, line, f"the XML is nested more than {MAX_DEPTH} deep")
        if tag == "part" and parent == "box" and self.boxes:
            if "z" in attributes:
                raise three_dimensional(path, line)
            if not (attributes.get("name", "").strip() and {"x", "y"} <= attributes.keys()):
                raise fault(path, line, "a part needs a name, x and y")
            self.owners.append(len(self.boxes) - 1)
            self.names.append(attributes["name"])
            self.cells += attributes["x"], attributes["y"]
            self.lines.append(line)
        elif tag == "image":
            size = declared_size(attributes.get("width"), attributes.get("height"))
            self._image = {"image": attributes.get("file", ""), "size": size}
        elif tag == "box":
            if parent != "image":
                raise fault(path, line, "a box lies outside any image")
            self.boxes.append((line, self._image | read_provenance(path, line, attributes)))

    def data(self, text: str) -> None:
        if self._open[-2:] == ["box", "label"]:
            fields = self.boxes[-1][1]
            fields["object"] = fields.get("object", "") + text.strip()

    def end(self, tag: str) -> None:
        self._open.pop()


def read(source: Source) -> Contents:
    path, found = source.path, _Boxes(source)
    found.parse()
    spellings = {name: tidy_name(name) for name in dict.fromkeys(found.names)}
    numbered = all(map(is_count, spellings.values()))
    if numbered:
        spellings = {name: str(int(tidy)) for name, tidy in spellings.items()}
    names = tuple(dict.fromkeys(spellings.values()))
    # dlib sorts the names as text, which puts 10 before 2.
    names = tuple(sorted(names, key=int)) if numbered else names
    check_size(path, len(found.boxes), len(names))

    position = {name: index for index, name in enumerate(names)}
    slots = np.array(found.owners, int) * len(names)
    slots += np.array([position[spellings[name]] for name in found.names], int)
    if len(twice := np.flatnonzero(np.bincount(slots)[slots] > 1)):
        cause = f"the box has two parts called '{found.names[twice[0]]}'"
        raise fault(path, found.lines[twice[0]], cause)
    shapes = np.full((len(found.boxes), len(names), 2), np.nan)
    shapes.reshape(-1, 2)[slots] = read_points(path, found.cells, found.lines)
    records = [
        Specimen(f"line {line}", points=points, names=names, **fields)
        for (line, fields), points in zip(found.boxes, shapes, strict=True)
    ]
    # Version 0.1.0 wrote the points of a turned photograph upright, under this comment.
    upright = "<comment>Exported by Truemark</comment>" in source.start
    exif: Exif = "applied" if upright else "ignored"
    return Contents(records, exif=exif, several_objects=True, names_are_positions=numbered)


def _text(labels: Labels) -> Iterator[str]:
    comment = "\n".join(
        ["Exported by Truemark for dlib", *(caveat.text for caveat in labels.caveats)]
    )
    yield "<?xml version='1.0' encoding='UTF-8'?>\n<dataset>\n"
    yield f"<comment>{escape(_NOT_XML.sub('_', comment))}</comment>\n<images>\n"
    for name, rows in rows_by_photograph(labels).items():
        width, height = labels.size[labels.image[rows[0]]]
        size = {"width": width, "height": height} if width else {}
        yield f"  <image{_attributes(file=name, **size)}>\n"
        yield from (_box(labels, row) for row in rows)
        yield "  </image>\n"
    yield "</images>\n</dataset>\n"


def _box(labels: Labels, row: int) -> str:
    numbers = np.flatnonzero(~np.isnan(labels.points[row, :, 0]))
    if not len(numbers):
        return ""
    points = np.rint(labels.points[row, numbers]).astype(int)
    (left, top), (width, height) = points.min(0), np.ptp(points, axis=0) + 1
    box = _attributes(top=top, left=left, width=width, height=height, **provenance(labels, row))
    digits = max(2, len(str(len(labels.landmarks) - 1)))
    parts = (
        f"      <part name='{number:0{digits}}' x='{x}' y='{y}'/>\n"
        for number, (x, y) in zip(numbers.tolist(), points.tolist(), strict=True)
    )
    return f"    <box{box}>\n{''.join(parts)}    </box>\n"


def _attributes(**values: object) -> str:
    return "".join(f" {key}={quoteattr(_NOT_XML.sub('_', str(v)))}" for key, v in values.items())


WRITER = Writer(
    lambda labels, out: {out: _text(labels)},
    "Points are rounded to whole pixels. dlib looks for the images beside this file.",
    exif="ignored",
)
