"""Templates as YAML files that people can read and write, and the built-in ones."""

import os
from pathlib import Path
from typing import Any

import yaml

from aam.errors import TruemarkError
from aam.files import FileFormat, FilePath
from aam.outputs import Output
from annotate.geometry.curves import Curve, semilandmark_names
from annotate.labels import name_key
from annotate.study.template import Template

FORMAT = FileFormat("truemark-template", 1)
TEMPLATE_OUTPUT = Output("a template", (".yaml", ".yml"))
MAX_BYTES = 2_000_000
BUILT_IN = {
    path.stem: path for path in sorted(Path(__file__).with_name("templates").glob("*.yaml"))
}


def read_template(file_or_name: FilePath) -> Template:
    """Read a template file, or give a built-in template.

    Parameters
    ----------
    file_or_name : path or str
        A YAML file, or ``face68``, ``face58`` or ``ceph19``.

    Returns
    -------
    Template

    Examples
    --------
    >>> import annotate
    >>> len(annotate.read_template("ceph19"))
    19
    """
    from annotate.study.template_schema import template_from  # pydantic is slow to import.

    path = Path(file_or_name)
    if not path.is_file():
        if name_key(str(file_or_name)) not in BUILT_IN:
            raise TruemarkError(
                f"{path} is neither a file nor a built-in template ({', '.join(BUILT_IN)})."
            )
        path = BUILT_IN[name_key(str(file_or_name))]
    if path.stat().st_size > MAX_BYTES:
        raise TruemarkError(f"{path} is too large for a template (over {MAX_BYTES:,} bytes).")
    try:
        # The base loader keeps every value as text, so that `007` and `no` stay names.
        content = yaml.load(path.read_bytes(), yaml.BaseLoader)
        if isinstance(content, dict) and "format" in content:
            version = str(content.get("version", "1"))
            FORMAT.check(path, content["format"], int(version) if version.isdecimal() else None)
        template = template_from(content, path.parent)
        template.check()
    except (yaml.YAMLError, RecursionError, TruemarkError) as error:
        raise TruemarkError(f"{path} is not a usable template: {error}") from error
    return template


def write_template(template: Template, path: FilePath, overwrite: bool = False) -> None:
    """Write a template as YAML.

    Parameters
    ----------
    template : Template
    path : path
        Ending in ``.yaml``.
    overwrite : bool
        Replace a file that is not a template just as Truemark wrote it.
    """
    names, folder = template.names, Path(path).resolve().parent
    content: dict[str, Any] = {"format": FORMAT.name, "version": FORMAT.version}
    picture = template.picture and Path(template.picture).resolve()
    if picture and picture.anchor == folder.anchor:
        content["picture"] = Path(os.path.relpath(picture, folder)).as_posix()
    short = _short_curves(template)
    listed = len(template) - sum(len(curve.sliding) for curve in short)
    content["landmarks"] = [
        {"name": x.name}
        | ({"hint": x.hint} if x.hint else {})
        | ({"at": _rounded(x.place)} if x.place else {})
        for x in template.landmarks[:listed]
    ]
    content["edges"] = [[names[a], names[b]] for a, b in template.edges]
    content["pairs"] = [[names[a], names[b]] for a, b in template.pairs]
    if template.curves:
        content["curves"] = [_curve_entry(template, x, x in short) for x in template.curves]
    if template.measurements:
        content["measurements"] = [
            {"name": x.name, x.kind: [p if isinstance(p, str) else names[p] for p in x.parts]}
            for x in template.measurements
        ]
    text = yaml.safe_dump(content, sort_keys=False, allow_unicode=True, default_flow_style=None)
    TEMPLATE_OUTPUT.write(path, [text], overwrite)


def _short_curves(template: Template) -> list[Curve]:
    """Those whose semilandmarks `with_curve` would add again just as they are."""
    short, listed = [], len(template)
    for curve in reversed(template.curves):
        points = [template.landmarks[v] for v in curve.sliding]
        if (
            curve.traced
            and curve.sliding == tuple(range(listed - len(points), listed))
            and [x.name for x in points] == semilandmark_names(curve.name, len(points))
            and len({(x.hint, x.place is None) for x in points}) == 1
        ):
            short.append(curve)
            listed -= len(points)
    return short


def _curve_entry(template: Template, curve: Curve, short: bool) -> dict[str, Any]:
    start, *between, end = (template.landmarks[v] for v in curve.points)
    if not short:
        through = [x.name for x in (start, *between, end)]
        return {"name": curve.name, "through": through} | ({"traced": True} if curve.traced else {})
    entry = {"name": curve.name, "from": start.name, "to": end.name, "points": len(between)}
    optional = {"hint": between[0].hint, "via": [_rounded(x.place) for x in between if x.place]}
    return entry | {key: value for key, value in optional.items() if value}


def _rounded(place: tuple[float, float]) -> list[float]:
    return [round(float(value), 2) for value in place]
