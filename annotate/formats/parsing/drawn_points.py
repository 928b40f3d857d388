"""Points as drawing tools save them: each a shape of its own, with a label and perhaps a group."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from annotate.formats.parsing.contents import Specimen, fault, point_names
from annotate.formats.parsing.json_values import numbers
from annotate.labels import State, tidy_name


class DrawnPoint(NamedTuple):
    """One point, with x and y as the file has them."""

    label: str
    xy: Any
    group: str = ""
    state: State = State.PLACED


def specimens_of(
    path: Path, place: str, drawn: Iterable[DrawnPoint], **fields: Any
) -> list[Specimen]:
    """One for each group on an image. Points that share one label go by their order."""
    groups: dict[str, list[DrawnPoint]] = defaultdict(list)
    for point in drawn:
        groups[point.group].append(point)
    specimens = []
    for group, members in groups.items():
        labels, coordinates, _, states = zip(*members, strict=True)
        points, state = numbers(path, place, list(coordinates)), np.array(states, np.uint8)
        if points.shape[1:] != (2,) or np.isnan(points[state != State.ABSENT]).any():
            raise fault(path, place, "each point should have an x and a y")
        points[state == State.ABSENT] = np.nan
        names = point_names(path, place, labels)
        if len(labels) == 1 and labels[0].strip():
            names = (tidy_name(labels[0]),)
        about = fields | {"object": group} if len(groups) > 1 else fields
        specimens.append(Specimen(place, points=points, names=names, state=state, **about))
    return specimens
