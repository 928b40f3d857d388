"""Options that are made from the fields of a dataclass, such as `ReadOptions`."""

import inspect
from collections.abc import Callable
from dataclasses import Field, fields, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

# Python may list images by name, but a command takes a file that lists them.
_TYPED_AS = {"only": Path | None}


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Turn each parameter of the command that is a dataclass into an option for each field."""
    parameters: list[inspect.Parameter] = []
    groups: dict[str, Any] = {}
    for name, parameter in inspect.signature(command, eval_str=True).parameters.items():
        if is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            parameters += map(_option, fields(parameter.annotation))
        else:
            parameters.append(parameter)

    @wraps(command)
    def run(**arguments: Any) -> None:
        for name, group in groups.items():
            given = {field.name: arguments.pop(field.name) for field in fields(group)}
            arguments[name] = group(**given)
        command(**arguments)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _option(field: Field[Any]) -> inspect.Parameter:
    """A field has its help in its metadata, or else is annotated as an option already."""
    annotation: Any = field.type
    if "help" in field.metadata:
        option = typer.Option(f"--{field.name.replace('_', '-')}", help=field.metadata["help"])
        annotation = Annotated[_TYPED_AS.get(field.name, field.type), option]
    return inspect.Parameter(
        field.name, inspect.Parameter.KEYWORD_ONLY, default=field.default, annotation=annotation
    )
