"""Label Studio's JSON: tasks with annotations, whose keypoints are percentages of the image."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from annotate.formats.parsing.contents import Contents, Specimen, declared_size, fault
from annotate.formats.parsing.drawn_points import DrawnPoint, specimens_of
from annotate.formats.parsing.json_values import keyword, member, numbers
from annotate.formats.parsing.source import Source
from annotate.images.names import without_suffix
from annotate.labels import ASSISTED

_UPLOADED = re.compile(r"^/data/upload/(\d+/)?([0-9a-f]{8}-)?|^/data/local-files/\?d=")


def recognises(source: Source) -> bool:
    content = source.json if source.is_json else None
    first = content[0] if isinstance(content, list) and content else None
    return isinstance(first, dict) and {"data", "annotations"} <= first.keys()


def read(source: Source) -> Contents:
    path = source.path
    if not recognises(source):
        raise fault(path, "", "this is not a list of tasks; export from Label Studio as 'JSON'")
    records: list[Specimen] = []
    for number, task in enumerate(source.json, 1):
        place = f"task {number}"
        values = map(str, member(path, place, task, "data", dict).values())
        address = next((value for value in values if without_suffix(value) != value), "")
        image = unquote(_UPLOADED.sub("", address))
        for annotation in member(path, place, task, "annotations", list):
            records += _specimens(path, place, image, annotation)
    return Contents(records, origin="corner", names_vary=True)


def _specimens(path: Path, place: str, image: str, annotation: Any) -> list[Specimen]:
    drawn, size = [], (0, 0)
    for result in member(path, place, annotation, "result", list):
        value = member(path, place, result, "value", dict, needed=False)
        if annotation.get("was_cancelled") or "keypoint" not in keyword(result, "type"):
            continue
        size = declared_size(result.get("original_width"), result.get("original_height"))
        if not all(size):
            raise fault(path, place, "a keypoint lacks original_width and original_height")
        percent = numbers(path, place, [value.get("x"), value.get("y")])
        labels = member(path, place, value, "keypointlabels", list, needed=False) or [""]
        drawn.append(DrawnPoint(str(labels[0]), percent.ravel()[:2] * size / 100))
    who = annotation.get("completed_by")
    rater = who.get("email") if isinstance(who, dict) else who and f"user {who}".removesuffix(".0")
    kind = ASSISTED if annotation.get("parent_prediction") else ""
    return specimens_of(
        path, place, drawn, image=image, size=size, rater=str(rater or ""), kind=kind
    )
