"""The options of every command that reads landmark files, made from `ReadOptions`."""

import inspect
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Annotated, Any

import typer

from annotate.formats.parsing.options import ReadOptions


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Turn the command's keyword parameter `reading: ReadOptions` into an option for each field."""
    options = [
        inspect.Parameter(
            field.name,
            inspect.Parameter.KEYWORD_ONLY,
            default=field.default,
            annotation=Annotated[
                field.type,
                typer.Option(f"--{field.name.replace('_', '-')}", help=field.metadata["help"]),
            ],
        )
        for field in fields(ReadOptions)
    ]

    @wraps(command)
    def run(**arguments: Any) -> None:
        reading = ReadOptions(**{option.name: arguments.pop(option.name) for option in options})
        command(**arguments, reading=reading)

    own = inspect.signature(command, eval_str=True).parameters.values()
    parameters = [*(parameter for parameter in own if parameter.name != "reading"), *options]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
