"""Options that are made from the fields of a dataclass, such as `ReadOptions`."""

import inspect
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

# Python may list images by name, but a command takes a file that lists them.
_TYPED_AS = {"only": Path | None}


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Turn the command's last parameter, a dataclass, into an option for each of its fields."""
    *own, last = inspect.signature(command, eval_str=True).parameters.values()
    options = [
        inspect.Parameter(
            field.name,
            inspect.Parameter.KEYWORD_ONLY,
            default=field.default,
            annotation=Annotated[
                _TYPED_AS.get(field.name, field.type),
                typer.Option(f"--{field.name.replace('_', '-')}", help=field.metadata["help"]),
            ],
        )
        for field in fields(last.annotation)
    ]

    @wraps(command)
    def run(**arguments: Any) -> None:
        given = {option.name: arguments.pop(option.name) for option in options}
        command(**arguments, **{last.name: last.annotation(**given)})

    parameters = [*own, *options]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
