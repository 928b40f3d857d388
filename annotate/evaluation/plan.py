"""What an evaluation is to test. Light to import, for the command line."""

from dataclasses import dataclass
from typing import Literal, get_args

from aam.errors import TruemarkError

Test = Literal["k-fold", "leave-one-out", "known"]
Start = Literal["none", "true-pose", "displaced"]
MOST_STARTS = 1000


@dataclass(frozen=True)
class Plan:
    test: Test = "k-fold"
    """`known` fits the training images. The others hold out whole subjects."""
    start: Start = "none"
    """`true-pose` is the mean shape at the truth's place, size and angle (Mercier et al.)."""
    folds: int = 5
    starts: int = 10
    """For each image, when they are displaced."""
    fitters: tuple[str, ...] = ()
    """By default, all but the baselines."""
    subjects: str | None = None
    """A pattern on the images' names, or a table, in place of the study's own subjects."""
    any_way_round: bool = False
    protocol: str = "fair"

    def __post_init__(self) -> None:
        for what, value, choices in (("test", self.test, Test), ("start", self.start, Start)):
            if value not in get_args(choices):
                raise TruemarkError(
                    f"There is no {what} {value!r}; choose from {', '.join(get_args(choices))}."
                )
        if self.folds < 2:
            raise TruemarkError(f"A k-fold test needs at least 2 folds, not {self.folds}.")
        if not 1 <= self.starts <= MOST_STARTS:
            raise TruemarkError(f"An image gets 1 to {MOST_STARTS} starts, not {self.starts}.")
