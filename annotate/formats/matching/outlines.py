"""Putting the outlines that a file holds onto the template's curves, as their semilandmarks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, takewhile

import numpy as np

from aam.arrays import Floats
from aam.errors import Caveat
from annotate.formats.matching.curve_template import template_with_curves
from annotate.formats.matching.known import Known
from annotate.formats.matching.landmark_files import LandmarkFile
from annotate.formats.parsing.contents import Outline, Specimen, check_size, fault
from annotate.formats.parsing.read_options import ReadOptions
from annotate.geometry.curves import Curve
from annotate.geometry.splines import arc_lengths, evenly_spaced, resampled
from annotate.labels import State, name_key
from annotate.text.wording import counted

_FARTHEST_END = 0.25
"""How far an outline's end may lie from its landmark, as a share of the outline's length."""


def with_curves(
    files: list[LandmarkFile], known: Known, options: ReadOptions
) -> tuple[list[LandmarkFile], tuple[str, ...], tuple[Curve, ...]]:
    """The files with their outlines as points, and the template's names and curves, if any."""
    names, curves = tuple(known.landmarks), () if known.labels is None else known.labels.curves
    has_outlines = any(record.outlines for file in files for record in file.contents.records)
    if not (has_outlines or curves):
        return files, names, ()
    if not (names or options.curves):
        records = [_drawn(record) for file in files for record in file.contents.records]
        if any(record.outlines for record in records):
            names, curves = template_with_curves(records)
        check_size(files[0].path, len(records), len(names))
    if not curves:
        return [_without_curves(file, len(names), options) for file in files], names, ()
    return [_Tracing(file, names, curves).done() for file in files], names, curves


def _without_curves(file: LandmarkFile, landmarks: int, options: ReadOptions) -> LandmarkFile:
    """Where the template has no curves, the outlines' points are plain landmarks or not read."""
    records, notes = [], list(file.contents.notes)
    for record in file.contents.records:
        if record.outlines:
            points = np.concatenate([record.points, *(one.points for one in record.outlines)])
            if not record.names and (options.curves or len(points) == landmarks):
                record = record._replace(points=points)
            else:
                text = "The outlines are not read, as the template has no curves."
                notes.append(Caveat("curves-not-read", text))
        records.append(record)
    return replace(file, contents=replace(file.contents, records=records, notes=notes))


def _drawn(record: Specimen) -> Specimen:
    """Without the outlines that have gaps, or no point between their ends, as a scale bar has."""
    whole = (
        one for one in record.outlines if len(one.points) > 2 and np.isfinite(one.points).all()
    )
    return record._replace(outlines=tuple(whole)) if record.outlines else record


class _Tracing:
    """One file's records on a template that has curves."""

    def __init__(self, file: LandmarkFile, names: tuple[str, ...], curves: Sequence[Curve]) -> None:
        self._file, self._names, self._curves = file, names, curves
        self._index = {name_key(name): index for index, name in enumerate(names)}
        sliding = {point for curve in curves if curve.traced for point in curve.sliding}
        self._fixed = [index for index in range(len(names)) if index not in sliding]
        self._ends = {end for curve in curves for end in curve.ends}
        self._resampled = False
        self._other_counts: dict[tuple[str, ...], list[tuple[str, list[int]]]] = {}

    def done(self) -> LandmarkFile:
        contents = self._file.contents
        records, notes = list(map(self._traced, contents.records)), list(contents.notes)
        if self._resampled:
            notes.append(
                "Outlines with another number of points than the template's are resampled."
            )
        return replace(self._file, contents=replace(contents, records=records, notes=notes))

    def _traced(self, record: Specimen) -> Specimen:
        """A record that does not fit stays as it is, to be listed among the misfits."""
        record = _drawn(self._with_other_counts_as_outlines(record))
        if not record.outlines:
            is_numbered = record.names == tuple(map(str, range(1, len(record.names) + 1)))
            if len(record.points) == len(self._fixed) and is_numbered:
                return record._replace(names=tuple(self._names[index] for index in self._fixed))
            return record
        target = self._targets(record)
        if target is None:
            return record
        points = np.full((len(self._names), 2), np.nan)
        state = np.full(len(points), State.UNPLACED)
        points[target], state[target] = record.points, State.ABSENT
        if record.state is not None:
            state[target] = record.state
        for curve, outline in self._pairs(record, points):
            points[list(curve.points)] = self._along(record, curve, outline, points)
        state[~np.isnan(points[:, 0]) & (state != State.OCCLUDED)] = State.PLACED
        return record._replace(points=points, names=self._names, state=state)

    def _with_other_counts_as_outlines(self, record: Specimen) -> Specimen:
        """`rim.1` to `rim.10` span the whole curve, and so are not the first ten of twenty."""
        if record.names not in self._other_counts:
            self._other_counts[record.names] = list(self._curves_of_other_counts(record.names))
        if not (found := self._other_counts[record.names]):
            return record
        outlines = tuple(Outline(name, record.points[along]) for name, along in found)
        sliding = {index for _, along in found for index in along[1:-1]}
        kept = [index for index in range(len(record.names)) if index not in sliding]
        return record._replace(
            points=record.points[kept],
            names=tuple(record.names[index] for index in kept),
            state=None if record.state is None else record.state[kept],
            outlines=outlines,
            confidence=None,
            covariance=None,
        )

    def _curves_of_other_counts(self, names: tuple[str, ...]) -> Iterator[tuple[str, list[int]]]:
        """Each one's name, and its points among `names` from end to end."""
        theirs = {name_key(name): index for index, name in enumerate(names)}
        for curve in self._curves:
            numbered = (theirs.get(name_key(f"{curve.name}.{n}")) for n in count(1))
            between = list(takewhile(lambda index: index is not None, numbered))
            start, end = (theirs.get(name_key(self._names[end])) for end in curve.ends)
            along = [index for index in (start, *between, end) if index is not None]
            if curve.traced and between and len(between) + 2 == len(along) != len(curve.points):
                yield curve.name, along

    def _targets(self, record: Specimen) -> list[int] | None:
        """The template's index of each landmark. Those that it lacks must be ends of curves."""
        if record.names:
            target = [self._index.get(name_key(name), -1) for name in record.names]
            return None if -1 in target else target
        given = len(record.points)
        fits = given <= len(self._fixed) and self._ends.issuperset(self._fixed[given:])
        return self._fixed[:given] if fits else None

    def _pairs(self, record: Specimen, points: Floats) -> list[tuple[Curve, Outline]]:
        """By name; or else by where the ends lie, and among equals by order."""
        from scipy.optimize import linear_sum_assignment

        by_name = {name_key(curve.name): curve for curve in self._curves}
        if all(name_key(outline.name) in by_name for outline in record.outlines):
            return [(by_name[name_key(outline.name)], outline) for outline in record.outlines]
        curves = [curve for curve in self._curves if curve.traced]
        gaps = np.array(
            [
                [min(_gaps(one.points, points[list(c.ends)])) for c in curves]
                for one in record.outlines
            ]
        )
        ends_tell = not np.isnan(points[[end for curve in curves for end in curve.ends]]).any()
        if len(gaps) > len(curves) or (len(gaps) < len(curves) and not ends_tell):
            has = f"it has {counted(len(gaps), 'curve')}, but the template has {len(curves)}"
            raise fault(self._file.path, record.place, has)
        out_of_order = np.abs(np.subtract.outer(range(len(gaps)), range(len(curves))))
        rows, columns = linear_sum_assignment(gaps + 1e-3 * out_of_order)
        return [(curves[c], record.outlines[r]) for r, c in zip(rows, columns, strict=True)]

    def _along(self, record: Specimen, curve: Curve, outline: Outline, points: Floats) -> Floats:
        """The curve's points from end to end, whichever way the outline was drawn."""
        ends = points[list(curve.ends)]
        forwards, backwards = _gaps(outline.points, ends)
        is_reversed = backwards < forwards and not curve.closed
        path = np.array(outline.points[::-1] if is_reversed else outline.points)
        if min(forwards, backwards) > _FARTHEST_END * arc_lengths(path)[-1]:
            between = " and ".join(f"'{self._names[end]}'" for end in curve.ends)
            cause = f"the outline for '{curve.name}' does not run between {between}"
            raise fault(self._file.path, record.place, cause)
        path[[0, -1]] = np.where(np.isnan(ends), path[[0, -1]], ends)
        if curve.closed:
            path[-1] = path[0]
        if outline.is_dense:
            return evenly_spaced(path, len(curve.points))
        if len(path) == len(curve.points):
            return path
        self._resampled = True
        return resampled(path, len(curve.points), curve.closed)


def _gaps(path: Floats, ends: Floats) -> tuple[float, float]:
    """How far the path's ends lie from those that are placed: as it was drawn, and reversed."""
    forwards, backwards = (np.linalg.norm(path[tips] - ends, axis=1) for tips in ([0, -1], [-1, 0]))
    return float(np.nansum(forwards)), float(np.nansum(backwards))
