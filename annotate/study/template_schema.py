"""What a template file may hold."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from aam.errors import TruemarkError
from annotate.geometry.curves import Curve
from annotate.geometry.quantities import CENTROID_SIZE, KINDS, Measurement
from annotate.labels import MAX_LANDMARKS, name_key
from annotate.study.template import MAX_MEASUREMENTS, Landmark, Template

MAX_CURVES = 500
MAX_TEXT = 2_000_000
"""Characters in all names and hints. YAML's aliases could make a small file mean far more."""

_Name = Annotated[str, Field(max_length=1000)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _as_people_type_it(cls, content: Any) -> Any:
        """Keys in any letter case, empty ones as if left out, and the first field alone."""
        if not isinstance(content, dict):
            return {next(iter(cls.model_fields)): content}
        return {name_key(key): value for key, value in content.items() if value != ""}


class _LandmarkEntry(_Section):
    name: _Name
    hint: str = ""
    at: tuple[float, float] | None = None


_Names = Annotated[list[_Name], Field(max_length=MAX_LANDMARKS)]


class _CurveEntry(_Section):
    name: _Name
    start: _Name = Field("", alias="from")
    to: _Name = ""
    points: int | None = None
    via: Annotated[list[tuple[float, float]], Field(max_length=MAX_LANDMARKS)] = []
    hint: _Name = ""
    through: _Names = []
    traced: bool = False
    closed: bool = False


class _MeasurementEntry(_Section):
    """Beside its name it has one key, which is its kind."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, _Names | _Name]
    name: _Name


class _TemplateFile(_Section):
    landmarks: Annotated[list[_LandmarkEntry], Field(min_length=1, max_length=MAX_LANDMARKS)]
    edges: list[tuple[_Name, _Name]] = []
    pairs: list[tuple[_Name, _Name]] = []
    curves: Annotated[list[_CurveEntry], Field(max_length=MAX_CURVES)] = []
    measurements: Annotated[list[_MeasurementEntry], Field(max_length=MAX_MEASUREMENTS)] = []
    picture: str = ""
    format: str = ""
    version: str = ""


def template_from(content: Any, folder: Path) -> Template:
    """The template that a file's parsed content describes. Its picture is found from `folder`."""
    try:
        file = _TemplateFile.model_validate(content)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = (str(part + 1 if isinstance(part, int) else part) for part in first["loc"])
        raise TruemarkError(f"at `{' > '.join(place)}`: {first['msg']}.") from None
    if sum(len(entry.name) + len(entry.hint) for entry in file.landmarks) > MAX_TEXT:
        raise TruemarkError(f"its names and hints come to more than {MAX_TEXT:,} characters.")
    landmarks = tuple(Landmark(entry.name, entry.hint, entry.at) for entry in file.landmarks)
    template = Template(landmarks, picture=folder / file.picture if file.picture else None)
    index = {name_key(name): number for number, name in enumerate(template.names)}
    for curve in file.curves:
        template = _with_curve(template, curve, index)
        index |= {name_key(template.landmarks[v].name): v for v in template.curves[-1].sliding}
    measurements: list[Measurement] = []
    for entry in file.measurements:
        measurements.append(_measurement(entry, template.curves, measurements, index))
    edges, pairs = (
        tuple((a, b) for a, b in (_indices(link, index, f"the {key} name") for link in links))
        for key, links in (("edges", file.edges), ("pairs", file.pairs))
    )
    return replace(template, edges=edges, pairs=pairs, measurements=tuple(measurements))


def _indices(names: Iterable[str], index: dict[str, int], who_names: str) -> tuple[int, ...]:
    for name in names:
        if name_key(name) not in index:
            raise TruemarkError(f"{who_names} {name!r}, which is not a landmark.")
    return tuple(index[name_key(name)] for name in names)


def _with_curve(template: Template, entry: _CurveEntry, index: dict[str, int]) -> Template:
    who_names = f"the curve {entry.name!r} names"
    adds_points = entry.model_fields_set & {"start", "to", "points", "via", "hint"}
    if entry.through and not adds_points:
        points = _indices(entry.through, index, who_names)
        if entry.closed and points[0] != points[-1]:
            points += points[:1]
        return replace(template, curves=(*template.curves, Curve(entry.name, points, entry.traced)))
    to = entry.to or (entry.start if entry.closed else "")
    if entry.through or not (entry.start and to) or entry.points is None:
        raise TruemarkError(
            f"the curve {entry.name!r} needs either `from`, `to` and `points`, or `through`."
        )
    start, end = _indices([entry.start, to], index, who_names)
    if entry.closed and start != end:
        raise TruemarkError(f"the closed curve {entry.name!r} must end where it begins.")
    return template.with_curve(entry.name, start, end, entry.points, entry.via, entry.hint)


def _measurement(
    entry: _MeasurementEntry,
    curves: Iterable[Curve],
    earlier: Iterable[Measurement],
    index: dict[str, int],
) -> Measurement:
    keys = entry.model_extra or {}
    if len(keys) != 1 or not keys.keys() <= KINDS.keys():
        raise TruemarkError(f"the measurement {entry.name!r} needs one of: {', '.join(KINDS)}.")
    ((kind, value),) = keys.items()
    names = [value] if isinstance(value, str) else value
    others, noun = [], "a landmark"
    if KINDS[kind].of_path:
        others, noun = [curve.name for curve in curves], "a landmark or a curve"
    elif KINDS[kind].of_values and len(names) not in KINDS[kind].counts:
        others, noun = [CENTROID_SIZE, *(x.name for x in earlier)], "an earlier measurement"
        index = {}
    known: dict[str, int | str] = {**index, **{name_key(name): name for name in others}}
    for name in names:
        if name_key(name) not in known:
            raise TruemarkError(f"the {kind} {entry.name!r} names {name!r}, which is not {noun}.")
    return Measurement(entry.name, kind, tuple(known[name_key(name)] for name in names))
