"""What a template file may hold."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from aam.errors import TruemarkError
from annotate.labels import MAX_LANDMARKS, Links, name_key
from annotate.study.template import Landmark, Template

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


class _TemplateFile(_Section):
    landmarks: Annotated[list[_LandmarkEntry], Field(min_length=1, max_length=MAX_LANDMARKS)]
    edges: list[tuple[_Name, _Name]] = []
    pairs: list[tuple[_Name, _Name]] = []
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
    index = {name_key(entry.name): number for number, entry in enumerate(file.landmarks)}

    def links(key: str, ends: list[tuple[str, str]]) -> Links:
        for end in (end for link in ends for end in link):
            if name_key(end) not in index:
                raise TruemarkError(f"the {key} name {end!r}, which is not a landmark.")
        return tuple((index[name_key(a)], index[name_key(b)]) for a, b in ends)

    return Template(
        tuple(Landmark(entry.name, entry.hint, entry.at) for entry in file.landmarks),
        links("edges", file.edges),
        links("pairs", file.pairs),
        folder / file.picture if file.picture else None,
    )
