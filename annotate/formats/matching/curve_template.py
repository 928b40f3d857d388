"""The landmarks and curves that a file with traced outlines gives a study that has no template."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from aam.arrays import Floats
from annotate.formats.matching.landmark_order import first_template
from annotate.formats.parsing.contents import Specimen
from annotate.geometry.curves import Curve, semilandmark_names
from annotate.geometry.splines import arc_lengths
from annotate.labels import name_key

DENSE_SEMILANDMARKS = 20
"""For an outline that was saved pixel by pixel, and so has no count of its own."""
_SAME_PLACE = 0.02
"""An end lies on a landmark if it is within this share of its curve's length."""


def template_with_curves(records: Sequence[Specimen]) -> tuple[tuple[str, ...], tuple[Curve, ...]]:
    """The file's landmarks, then each curve's semilandmarks between any ends that are new."""
    layouts = [(len(r.points), tuple(name for name, _, _ in r.outlines)) for r in records]
    counts = Counter(layout for layout in layouts if layout[1])
    usual = max(counts, key=lambda layout: (len(layout[1]), counts[layout]))
    alike = [record for record, layout in zip(records, layouts, strict=True) if layout == usual]
    names = list(first_template(records if alike[0].names else alike, names_vary=True))
    fixed = {index: _places(alike, index, name) for index, name in enumerate(names)}

    curves = []
    for number, (name, _, is_dense) in enumerate(alike[0].outlines):
        name = name or f"curve {number + 1}"
        paths = [record.outlines[number].points for record in alike]
        reach = _SAME_PLACE * np.array([arc_lengths(path)[-1] for path in paths])
        count = DENSE_SEMILANDMARKS if is_dense else int(np.median(list(map(len, paths)))) - 2
        start = _end(np.array([path[0] for path in paths]), reach, f"{name} start", names, fixed)
        sliding = range(len(names), len(names) + count)
        names += semilandmark_names(name, count)
        end = _end(np.array([path[-1] for path in paths]), reach, f"{name} end", names, fixed)
        curves.append(Curve(name, (start, *sliding, end), traced=True))
    return tuple(names), tuple(curves)


def _places(records: Sequence[Specimen], index: int, name: str) -> Floats:
    """(N, 2) where a landmark lies in each record."""
    places = np.full((len(records), 2), np.nan)
    for row, record in enumerate(records):
        keys = list(map(name_key, record.names))
        if not keys or name_key(name) in keys:
            places[row] = record.points[keys.index(name_key(name)) if keys else index]
    return places


def _end(
    places: Floats, reach: Floats, name: str, names: list[str], fixed: dict[int, Floats]
) -> int:
    """The landmark on which a curve's end lies in most records, or else a new one."""
    gaps = {index: np.linalg.norm(other - places, axis=1) for index, other in fixed.items()}
    near = [index for index, gap in gaps.items() if (gap <= np.maximum(reach, 2)).mean() > 0.5]
    if near:
        return min(near, key=lambda index: np.nanmedian(gaps[index]))
    fixed[len(names)] = places
    names.append(name)
    return len(names) - 1
