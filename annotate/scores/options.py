"""The choices that scoring leaves to the user."""

from dataclasses import dataclass
from typing import Annotated

from annotated_types import Gt

from aam.options import check_options

FAILURE_NME = 0.08


@dataclass(frozen=True)
class ScoreOptions:
    """The keywords of `score` that say how to measure, checked. Its docstring has each."""

    normalise_by: tuple[str, str] | None = None
    failure_at: Annotated[float, Gt(0)] = FAILURE_NME

    def __post_init__(self) -> None:
        check_options(self)
