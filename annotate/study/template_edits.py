"""Changes to a template's curves and measurements that keep the rest of it consistent."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import count

from aam.errors import TruemarkError
from annotate.geometry.curves import Curve, semilandmark_names
from annotate.geometry.quantities import KINDS, Measurement, usable
from annotate.labels import name_key, tidy_name
from annotate.study.template import Template


def unused_name(stem: str, used: Iterable[str]) -> str:
    """Such as "curve 2". No name in `used` is it, or that of one of its semilandmarks."""
    taken = {name_key(name).partition(".")[0] for name in used}
    return next(name for n in count(1) if name_key(name := f"{stem} {n}") not in taken)


def adds_its_points(template: Template, curve: Curve) -> bool:
    """Whether its semilandmarks came with it, and still have the names that it gave them."""
    names = [template.landmarks[point].name for point in curve.sliding]
    return all(name.rpartition(".")[0] == curve.name for name in names)


def without_curve(template: Template, curve: Curve) -> Template:
    """The points that it added go with it; landmarks that were marked as a curve stay."""
    gone = set(curve.sliding) if adds_its_points(template, curve) else set()
    others = tuple(x for x in template.curves if x != curve)
    return replace(template, curves=others).selected(
        v for v in range(len(template)) if v not in gone
    )


def with_count(template: Template, curve: Curve, semilandmarks: int) -> Template:
    """The curve with another number of semilandmarks, evenly spaced along the same line."""
    if not adds_its_points(template, curve):
        raise TruemarkError(f"{curve.name!r} is made of landmarks of their own, so it keeps them.")
    old = [template.landmarks[point] for point in curve.sliding]
    via = [landmark.place for landmark in old if landmark.place]
    longer = template.with_curve(curve.name, *curve.ends, semilandmarks, via, old[0].hint)
    curves = tuple(longer.curves[-1] if x == curve else x for x in template.curves)
    first, added = min(curve.sliding), range(len(template), len(longer))
    later = (v for v in range(first, len(template)) if v not in curve.sliding)
    return replace(longer, curves=curves).selected([*range(first), *added, *later])


def with_curve_changed(
    template: Template,
    curve: Curve,
    name: str | None = None,
    hint: str | None = None,
    traced: bool | None = None,
) -> Template:
    """A new name or hint goes to its semilandmarks too."""
    new = replace(curve, traced=curve.traced if traced is None else traced)
    if name is not None:
        new = replace(new, name=tidy_name(name))
        if adds_its_points(template, curve):
            names = semilandmark_names(new.name, len(curve.sliding))
            for point, point_name in zip(curve.sliding, names, strict=True):
                template = template.changed(point, name=point_name)
    for point in curve.sliding if hint is not None else ():
        template = template.changed(point, hint=hint)
    return replace(
        template,
        curves=tuple(new if x == curve else x for x in template.curves),
        measurements=tuple(
            _with_part_renamed(x, curve.name, new.name) if KINDS[x.kind].of_path else x
            for x in template.measurements
        ),
    )


def with_measurement_renamed(template: Template, old: Measurement, name: str) -> Template:
    """The measurements that are made of it follow."""
    name = tidy_name(name)
    renamed = (replace(x, name=name) if x == old else x for x in template.measurements)
    followed = (
        x if KINDS[x.kind].of_path else _with_part_renamed(x, old.name, name) for x in renamed
    )
    return replace(template, measurements=tuple(followed))


def without_measurement(template: Template, measurement: Measurement) -> Template:
    """The measurements that are made of it go with it."""
    others = (x for x in template.measurements if x != measurement)
    return replace(template, measurements=usable(others, template.curves))


def _with_part_renamed(measurement: Measurement, old: str, new: str) -> Measurement:
    return replace(measurement, parts=tuple(new if x == old else x for x in measurement.parts))
