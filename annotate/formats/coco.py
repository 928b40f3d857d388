"""COCO keypoints: images, categories with names and a skeleton, and x, y, visibility triples."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from aam.arrays import Floats
from annotate.formats.parsing.columns import provenance, read_provenance
from annotate.formats.parsing.contents import Contents, Specimen, check_size, declared_size, fault
from annotate.formats.parsing.json_values import links, member, numbers
from annotate.formats.parsing.numerals import check_whole_points
from annotate.formats.parsing.source import Source
from annotate.formats.parsing.writer import Writer, rows_by_photograph
from annotate.labels import ALGORITHM, Labels, State, tidy_name
from annotate.text.wording import counted

MARK = "Exported by Truemark"
_VISIBILITY = {State.PLACED: 2, State.OCCLUDED: 1}


def recognises(source: Source) -> bool:
    content = source.json if source.is_json else None
    if isinstance(content, list):
        return bool(content) and isinstance(content[0], dict) and "keypoints" in content[0]
    return isinstance(content, dict) and "annotations" in content


def read(source: Source) -> Contents:
    path, content = source.path, source.json
    if isinstance(content, list):
        raise fault(
            path,
            "",
            "this list of COCO results names its images by id alone. Put it under 'annotations' "
            "in a copy of the file that holds their 'images' and 'categories'",
        )
    images = dict(_images(path, member(path, "", content, "images", list)))
    categories = dict(
        _categories(path, member(path, "", content, "categories", list, needed=False))
    )
    annotations = member(path, "", content, "annotations", list)
    triples = [_triples(path, f"annotation {n}", one) for n, one in enumerate(annotations, 1)]
    flags = np.concatenate([np.zeros(0), *(some[:, 2] for some in triples)])
    ours = isinstance(content.get("info"), dict) and content["info"].get("description") == MARK
    one_is_occluded = ours or bool((flags == 2).any())
    are_confidences = bool((flags % 1 > 0).any() and not np.isinf(flags).any())

    records = []
    for index, (annotation, some) in enumerate(zip(annotations, triples, strict=True)):
        if index % 2000 == 0:
            source.progress(f"Reading {path.name}", index, len(annotations))
        place, image = f"annotation {index + 1}", images.get(str(annotation.get("image_id")))
        if image is None:
            raise fault(path, place, "its image_id is not among the images")
        fields = image | categories.get(str(annotation.get("category_id")), {})
        if len(some) and fields.get("names") and len(some) != len(fields["names"]):
            cause = (
                f"{counted(len(some), 'keypoint')}, but its category names {len(fields['names'])}"
            )
            raise fault(path, place, cause)
        there = (some[:, 2] > 0) & ~np.isnan(some[:, :2]).all(1)
        check_whole_points(path, place, some[there, :2])
        state = np.where(there, int(State.PLACED), int(State.ABSENT))
        state[there & (some[:, 2] == 1) & one_is_occluded] = State.OCCLUDED
        fields |= {"kind": ALGORITHM} if "score" in annotation else {}
        fields |= read_provenance(path, place, annotation)
        fields |= {"confidence": some[:, 2]} if are_confidences else {}
        points = np.where(there[:, None], some[:, :2], np.nan)
        records.append(Specimen(place, points=points, state=state, **fields))
    as_placed = not one_is_occluded and (flags == 1).any()
    notes = ["No point has visibility 2, so 1 is taken as visible."] if as_placed else []
    return Contents(
        records, notes, exif="applied" if ours else None, several_objects=True, empty_is_meant=ours
    )


def _images(path: Path, images: list[Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    seen = set()
    for number, image in enumerate(images, 1):
        name = member(path, f"image {number}", image, "file_name", str)
        if (id := str(image.get("id"))) in seen:
            raise fault(path, f"image {number}", f"an earlier image has the id {id[:40]} too")
        seen.add(id)
        yield id, {"image": name, "size": declared_size(image.get("width"), image.get("height"))}


def _categories(path: Path, categories: list[Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    for number, category in enumerate(categories, 1):
        place = f"category {number}"
        names = member(path, place, category, "keypoints", list, needed=False)
        skeleton = member(path, place, category, "skeleton", list, needed=False)
        edges = links(path, place, skeleton, first=1)
        if any(-1 in edge for edge in edges):
            edges = links(path, place, skeleton, first=0)
        names = tuple(tidy_name(str(name)) for name in names)
        if not all(names):
            raise fault(path, place, "a keypoint has an empty name")
        name = str(category.get("name", ""))
        yield str(category.get("id")), {"names": names, "edges": edges, "object": name}


def _triples(path: Path, place: str, annotation: Any) -> Floats:
    values = numbers(path, place, member(path, place, annotation, "keypoints", list, needed=False))
    if values.size % 3 or values.shape[1:] not in ((), (3,)):
        raise fault(path, place, "keypoints should be x, y and visibility, three numbers a point")
    check_size(path, 1, values.size // 3)
    return values.reshape(-1, 3)


def _text(labels: Labels) -> Iterator[str]:
    images: list[dict[str, Any]] = []
    image_id: dict[int, int] = {}
    for id, (name, rows) in enumerate(rows_by_photograph(labels).items(), 1):
        width, height = labels.size[labels.image[rows[0]]].tolist()
        size = {"width": width, "height": height} if width else {}
        images.append({"id": id, "file_name": name, **size})
        image_id |= dict.fromkeys(rows, id)
    category = {
        "id": 1,
        "name": "specimen",
        "supercategory": "specimen",
        "keypoints": labels.landmarks,
        "skeleton": [[a + 1, b + 1] for a, b in labels.edges],
    }
    head = {
        "info": {"description": MARK, "caveats": [caveat.record() for caveat in labels.caveats]},
        "licenses": [],
        "categories": [category],
        "images": images,
    }
    yield json.dumps(head).removesuffix("}") + ', "annotations": ['
    for row in range(len(labels)):
        yield ("," if row else "") + "\n" + json.dumps(_annotation(labels, row, image_id[row]))
    yield "\n]}\n"


def _annotation(labels: Labels, row: int, image_id: int) -> dict[str, Any]:
    points, states = labels.points[row], labels.state[row].tolist()
    there = points[~np.isnan(points[:, 0])]
    corner, extent = (there.min(0), np.ptp(there, axis=0)) if len(there) else np.zeros((2, 2))
    triples = zip(np.nan_to_num(points).tolist(), states, strict=True)
    return {
        "id": row + 1,
        "image_id": image_id,
        "category_id": 1,
        "keypoints": [v for point, state in triples for v in (*point, _VISIBILITY.get(state, 0))],
        "num_keypoints": len(there),
        "bbox": [*corner.tolist(), *extent.tolist()],
        "area": float(extent.prod()),
        "iscrowd": 0,
        **provenance(labels, row),
    }


WRITER = Writer(lambda labels, out: {out: _text(labels)}, marks_occluded=True)
