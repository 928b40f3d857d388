"""LJSON 2 and 3, from menpo and landmarker.io: groups of points stored as [y, x]."""

from pathlib import Path
from typing import Any

from annotate.formats.parsing.contents import Contents, Specimen, fault, three_dimensional
from annotate.formats.parsing.json_values import keyword, links, member, numbers
from annotate.formats.parsing.numerals import check_whole_points
from annotate.formats.parsing.source import Source


def recognises(source: Source) -> bool:
    if source.suffix == ".ljson":
        return True
    content = source.json if source.is_json else None
    return (
        isinstance(content, dict)
        and "version" in content
        and bool({"groups", "landmarks"} & content.keys())
    )


def read(source: Source) -> Contents:
    path, content = source.path, source.json
    version = keyword(content, "version").removesuffix(".0")
    if version not in ("2", "3"):
        raise fault(path, "", f"LJSON versions 2 and 3 are read, but this is '{version[:20]}'")
    groups = {"": content} if version == "2" else member(path, "", content, "groups", dict)
    return Contents([_record(path, source.image, name, group) for name, group in groups.items()])


def _record(path: Path, image: str, name: str, group: Any) -> Specimen:
    place = f"group '{name[:200]}'" if name else ""
    landmarks = member(path, place, group, "landmarks", dict)
    rows = member(path, place, landmarks, "points", list)
    points = numbers(path, place, [[None, None] if row is None else row for row in rows])
    if points.shape[1:] == (3,):
        raise three_dimensional(path, place)
    if rows and points.shape[1:] != (2,):
        raise fault(path, place, "each point should be [y, x]")
    points = points.reshape(-1, 2)[:, ::-1]
    check_whole_points(path, place, points)
    edges = links(
        path, place, member(path, place, landmarks, "connectivity", list, needed=False), 0
    )
    return Specimen(place, image, points, edges=edges, object=name)
