"""Checking options where they enter, against the annotations of the dataclass that holds them."""

from dataclasses import fields
from typing import Any, Literal, get_args, get_origin, get_type_hints

from aam.errors import Remedy, TruemarkError


def check_options(options: Any) -> None:
    """Validate a frozen dataclass in place, from its ``__post_init__``.

    Numbers typed as text become numbers, and a choice is taken in any letter case. Limits are
    written in the annotations, as in ``Annotated[int, annotated_types.Ge(1)]``.
    """
    given = [
        field for field in fields(options) if getattr(options, field.name) is not field.default
    ]
    hints = get_type_hints(type(options), include_extras=True) if given else {}
    for field in given:
        value = checked(field.name, getattr(options, field.name), hints[field.name])
        object.__setattr__(options, field.name, value)


def checked(name: str, value: Any, annotation: Any) -> Any:
    """The value of the option `name` as `annotation` asks for it, or an error that names it."""
    if isinstance(value, str) and value.strip().lower() in _choices(annotation):
        return value.strip().lower()
    # Imported here, as it takes a tenth of a second, which a command with no options is spared.
    from pydantic import ConfigDict, TypeAdapter, ValidationError

    lenient = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False)
    try:
        return TypeAdapter(tuple[annotation], config=lenient).validate_python([value])[0]
    except ValidationError as error:
        cause = error.errors()[0]["msg"].replace("Input", "It", 1)
        raise TruemarkError(
            f"The {name.replace('_', ' ')} cannot be {value!r:.80}. {cause}.",
            Remedy("To correct it", name),
        ) from None


def _choices(annotation: Any) -> list[Any]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for part in get_args(annotation) for choice in _choices(part)]
