"""What an evaluation is to test. Light to import, for the command line."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from annotated_types import Ge, Interval

from aam.options import check_options, checked

Test = Literal["k-fold", "leave-one-out", "known"]
Start = Literal["none", "true-pose", "displaced"]
MOST_STARTS = 1000


@dataclass(frozen=True)
class Plan:
    """What `evaluate` is to test, and how.

    Parameters
    ----------
    test : {"k-fold", "leave-one-out", "known"}
        ``known`` fits the training images. The others hold out whole subjects.
    start : {"none", "true-pose", "displaced"}
        ``none`` searches, as in real use. ``true-pose`` is the mean shape at the truth's place,
        size and angle (Mercier et al.). ``displaced`` follows `aam.Settings.displacement`.
    folds : int
        For the k-fold test; at least 2.
    starts : int
        For each image, when they are displaced; 1 to 1,000.
    fitters : tuple of str
        By default, all but the baselines.
    subjects : str or path, optional
        A pattern on the images' names, or a table, in place of the study's own subjects.
    any_way_round : bool
        Search at every rotation, and for mirror images.
    protocol : {"fair", "mercier"}
        How the ground truth is estimated.
    """

    test: Test = "k-fold"
    start: Start = "none"
    folds: Annotated[int, Ge(2)] = 5
    starts: Annotated[int, Interval(ge=1, le=MOST_STARTS)] = 10
    fitters: tuple[str, ...] = ()
    subjects: str | Path | None = None
    any_way_round: bool = False
    protocol: str = "fair"

    def __post_init__(self) -> None:
        check_options(self)
        protocol = checked("protocol", self.protocol, Literal["fair", "mercier"])
        object.__setattr__(self, "protocol", protocol)
