"""The choices that scoring leaves to the user."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Gt, Len

from aam.options import check_options

FAILURE_NME = 0.08

Measure = Literal["mahalanobis", "pixels", "mm", "nme"]
Positive = Annotated[float, Gt(0)]


@dataclass(frozen=True)
class ScoreOptions:
    """The keywords of `score` that say how to measure, checked. Its docstring has each."""

    normalise_by: tuple[str, str] | None = None
    failure_at: Positive = FAILURE_NME
    reference: str | None = None
    by: Measure | None = None
    within: Annotated[tuple[Positive, ...], Len(1, 20)] | None = None
    split: str | None = None
    margin: Positive | None = None

    def __post_init__(self) -> None:
        check_options(self)
