"""Numbers that stand where there is no point: a specimen of zeros, 9999, -999 and their kin."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aam.arrays import Floats, Ints, Mask
from aam.errors import Remedy, TruemarkError
from annotate.formats.matching.landmark_files import LandmarkFile
from annotate.formats.parsing.contents import Specimen, place_in
from annotate.formats.parsing.read_options import ReadOptions
from annotate.labels import ALGORITHM, State

_NEGATIVE = (-1, -9, -99, -999, -9999, -99999)
_LARGE = (999, 9999, 99999, 999999)
_CORNER, _CORNER_PIXELS = 0.05, 5
"""Near the corner is within this share of the largest coordinate, and a few pixels more."""
_USUAL_SHARE = 0.05


class Sifted(NamedTuple):
    """Each file's records, without those that hold no points."""

    records: list[list[Specimen]]
    skipped: int
    obstacle: TruemarkError | None = None


def sift(
    files: Sequence[LandmarkFile], options: ReadOptions, kind: str, largest_side: int
) -> Sifted:
    """Take out what is known to be missing, and object to what only looks so.

    An algorithm's empty answer stays, since a miss must count against it.
    """
    everything = [(n, record) for n, file in enumerate(files) for record in file.contents.records]
    sources = [n for n, record in everything if len(record.points)]
    records = [record for _, record in everything if len(record.points)]
    kept: list[list[Specimen]] = [[] for _ in files]
    if not records:
        return Sifted(kept, len(everything))
    empty_is_meant = files[0].contents.empty_is_meant
    points = np.concatenate([record.points for record in records])
    counts = np.array([len(record.points) for record in records])
    starts, owner = counts.cumsum() - counts, np.repeat(np.arange(len(records)), counts)
    value = np.where(points[:, 0] == points[:, 1], points[:, 0], np.nan)
    placed = ~np.isnan(points[:, 0])

    zeros = np.add.reduceat(value == 0, starts, dtype=int)
    all_zero = (zeros > 1) & (zeros == np.add.reduceat(placed, starts, dtype=int))
    named = [float(text) for text in options.missing.split(",")] if options.missing else []
    missing = all_zero[owner] | np.isin(value, named)
    for row in np.unique(owner[missing]).tolist():
        records[row] = _without(records[row], missing[starts[row] : starts[row] + counts[row]])
    value[missing] = np.nan

    suspect = np.isin(value, _NEGATIVE[1:]) | _is_large(points, value, missing, largest_side)
    if not empty_is_meant:
        position = np.arange(len(points)) - starts[owner]
        suspect |= (value == -1) | _is_stray_zero(points, value == 0, zeros[owner], position)
    obstacle = None
    if suspect.any():
        row = owner[suspect.argmax()]
        place = place_in(files[sources[row]].path, records[row].place)
        obstacle = _objection(value[suspect], named).at(place)

    has_points = np.logical_or.reduceat(placed & ~missing, starts).tolist()
    for source, record, usable in zip(sources, records, has_points, strict=True):
        if usable or empty_is_meant or (record.kind or kind) == ALGORITHM:
            kept[source].append(record)
    return Sifted(kept, len(everything) - sum(map(len, kept)), obstacle)


def _without(record: Specimen, missing: Mask) -> Specimen:
    state = None if record.state is None else np.where(missing, State.ABSENT, record.state)
    return record._replace(points=np.where(missing[:, None], np.nan, record.points), state=state)


def _is_large(points: Floats, value: Floats, missing: Mask, largest_side: int) -> Mask:
    """999 is a placeholder only beyond the images and every other point."""
    large = np.isin(value, _LARGE)
    if not large.any():
        return large
    return large & (value > np.nanmax(points[~large & ~missing], initial=largest_side))


def _is_stray_zero(points: Floats, is_zero: Mask, zeros_beside: Ints, position: Ints) -> Mask:
    """(0, 0) can be the place of a landmark that lies near the corner in other labellings too.

    With no others to go by, one point can lie there, but not two.
    """
    if not is_zero.any():
        return is_zero
    reach = np.where(is_zero, np.nan, np.abs(points).max(1))
    is_near = reach <= _CORNER * np.nanmax(reach, initial=0) + _CORNER_PIXELS
    near, others = np.bincount(position, is_near), np.bincount(position, ~np.isnan(reach))
    lies_elsewhere = (near < _USUAL_SHARE * others)[position]
    return is_zero & np.where(others[position] > 0, lies_elsewhere, zeros_beside > 1)


def _objection(values: Floats, named: Sequence[float]) -> TruemarkError:
    marks = ",".join(f"{mark:g}" for mark in (*named, *np.unique(values + 0.0)))
    return TruemarkError(
        f"the point ({values[0]:g}, {values[0]:g}) looks like a placeholder "
        f"({len(values):,} in all).",
        Remedy("If they stand for missing points", "missing", marks),
    )
