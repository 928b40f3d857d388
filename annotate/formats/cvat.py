"""CVAT's XML for images: skeletons, sets of points, or single points labelled as landmarks."""

from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import fromstring

from annotate.formats.parsing.contents import Contents, Specimen, declared_size, fault
from annotate.formats.parsing.drawn_points import DrawnPoint, specimens_of
from annotate.formats.parsing.source import Source
from annotate.labels import ALGORITHM, ASSISTED, State


def recognises(source: Source) -> bool:
    return source.start.startswith("<") and "<annotations" in source.start[:1000]


def read(source: Source) -> Contents:
    with source.parsing_xml():
        root = fromstring(source.text.lstrip())
    if root.find("track") is not None:
        cause = "this is CVAT's format for video; export the task as 'CVAT for images'"
        raise fault(source.path, "", cause)
    records: list[Specimen] = []
    for image in root.findall("image"):
        name, size = image.get("name", ""), declared_size(image.get("width"), image.get("height"))
        place = f"image '{name[:200]}'"
        drawn = _drawn(image)
        records += specimens_of(source.path, place, drawn, image=name, size=size, kind=_kind(image))
    return Contents(records, origin="corner", several_objects=True, names_vary=True)


def _drawn(image: Element) -> Iterator[DrawnPoint]:
    seen: Counter[str] = Counter()
    for shape in image:
        label = shape.get("label", "")
        if shape.tag == "points" and ";" not in shape.get("points", ""):
            yield from _points(shape, shape.get("group_id", ""))
        elif shape.tag in ("points", "skeleton"):
            seen[label] += 1
            group = label if seen[label] == 1 else f"{label} {seen[label]}"
            for part in shape.iter("points"):
                yield from _points(part, group)


def _points(shape: Element, group: str) -> Iterator[DrawnPoint]:
    state = State.OCCLUDED if shape.get("occluded") == "1" else State.PLACED
    if shape.get("outside") == "1":
        state = State.ABSENT
    for pair in shape.get("points", "").split(";"):
        yield DrawnPoint(shape.get("label", ""), pair.split(","), group, state)


def _kind(image: Element) -> str:
    """CVAT records whether a shape came from a model, and whether a person then moved it."""
    origins = {shape.get("source") for shape in image if shape.tag in ("points", "skeleton")}
    if origins == {"auto"}:
        return ALGORITHM
    return ASSISTED if origins & {"auto", "semi-auto"} else ""
