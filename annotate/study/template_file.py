"""Templates as YAML files that people can read and write, and the built-in ones."""

import os
from pathlib import Path
from typing import Any

import yaml

from aam.errors import TruemarkError
from aam.files import FileFormat, FilePath
from aam.outputs import Output
from annotate.labels import Links, name_key
from annotate.study.template import Landmark, Template

FORMAT = FileFormat("truemark-template", 1)
TEMPLATE_OUTPUT = Output("a template", (".yaml", ".yml"))
MAX_BYTES = 2_000_000
BUILT_IN = {
    path.stem: path for path in sorted(Path(__file__).with_name("templates").glob("*.yaml"))
}


def read_template(file_or_name: Path | str) -> Template:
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
        template = _template(yaml.load(path.read_bytes(), yaml.BaseLoader), path)
        template.check()
    except (yaml.YAMLError, RecursionError, TruemarkError) as error:
        raise TruemarkError(f"{path} is not a usable template: {error}") from error
    return template


def write_template(template: Template, path: FilePath, overwrite: bool = False) -> None:
    names, path = template.names, Path(path)
    content: dict[str, Any] = {"format": FORMAT.name, "version": FORMAT.version}
    if template.picture is not None and template.picture.resolve().anchor == path.resolve().anchor:
        relative = os.path.relpath(template.picture.resolve(), path.resolve().parent)
        content["picture"] = Path(relative).as_posix()
    content["landmarks"] = [
        {"name": x.name}
        | ({"hint": x.hint} if x.hint else {})
        | ({"at": [round(float(value), 2) for value in x.place]} if x.place else {})
        for x in template.landmarks
    ]
    content["edges"] = [[names[a], names[b]] for a, b in template.edges]
    content["pairs"] = [[names[a], names[b]] for a, b in template.pairs]
    text = yaml.safe_dump(content, sort_keys=False, allow_unicode=True, default_flow_style=None)
    TEMPLATE_OUTPUT.write(path, [text], overwrite)


def _template(content: Any, path: Path) -> Template:
    if isinstance(content, list):
        content = {"landmarks": content}
    fields = _fields(content, "the file", "format version picture landmarks edges pairs")
    if "format" in fields:
        version = _text(fields.get("version", "1"), "the version")
        FORMAT.check(path, fields["format"], int(version) if version.isdecimal() else None)
    landmarks = tuple(_landmark(item, n) for n, item in enumerate(_list(fields, "landmarks"), 1))
    if not landmarks:
        raise TruemarkError("it lists nothing under `landmarks:`.")
    index = {name_key(landmark.name): number for number, landmark in enumerate(landmarks)}

    def links(key: str) -> Links:
        found = []
        for link in _list(fields, key):
            if not isinstance(link, list) or len(link) != 2:
                raise TruemarkError(f"each of the {key} must be two names, as in [tip, base].")
            for end in link:
                if name_key(_text(end, f"each end in the {key}")) not in index:
                    raise TruemarkError(f"the {key} name {end!r}, which is not a landmark.")
            found.append((index[name_key(link[0])], index[name_key(link[1])]))
        return tuple(found)

    picture = _text(fields.get("picture", ""), "the picture")
    return Template(
        landmarks, links("edges"), links("pairs"), path.parent / picture if picture else None
    )


def _landmark(item: Any, number: int) -> Landmark:
    if isinstance(item, str):
        return Landmark(item)
    what = f"landmark {number}"
    fields = _fields(item, what, "name hint at")
    place = None
    if "at" in fields:
        try:
            x, y = (float(value) for value in _list(fields, "at"))
        except (TypeError, ValueError) as error:
            raise TruemarkError(f"`at` of {what} must be two numbers, [x, y].") from error
        place = x, y
    name, hint = (_text(fields.get(key, ""), f"the {key} of {what}") for key in ("name", "hint"))
    return Landmark(name, hint, place)


def _fields(content: Any, what: str, allowed: str) -> dict[str, Any]:
    if not isinstance(content, dict):
        raise TruemarkError(f"{what} should hold `key: value` lines ({allowed}) or `- name` lines.")
    fields = {name_key(key): value for key, value in content.items()}
    if unknown := sorted(fields.keys() - set(allowed.split())):
        raise TruemarkError(f"{what} has the key {unknown[0]!r}; the keys are: {allowed}.")
    return fields


def _list(fields: dict[str, Any], key: str) -> list[Any]:
    items = fields.get(key) or []
    if not isinstance(items, list):
        raise TruemarkError(f"`{key}` must be a list.")
    return items


def _text(value: Any, what: str) -> str:
    if not isinstance(value, str):
        raise TruemarkError(f"{what} must be plain text.")
    return value
