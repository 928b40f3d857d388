"""Okabe and Ito's colours, which stay apart under the common kinds of colour blindness."""

from collections.abc import Iterable
from itertools import cycle

BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PURPLE, SKY, YELLOW, GREY = "#CC79A7", "#56B4E9", "#F0E442", "#8A8A8A"

# Orange is left to the ground truth. The olive and the spare colours are Paul Tol's.
_FITTERS = {
    "cascade": SKY,
    "iebm": VERMILION,
    "simultaneous": PURPLE,
    "regulated": GREEN,
    "linear": BLUE,
    "project-out": "#999933",
}
_SPARE = ("#AA4499", "#44AA99", "#CC6677", "#6F5FD0", "#117733")


def algorithm_colours(names: Iterable[str]) -> dict[str, str]:
    """Each of Truemark's fitters has one colour everywhere, and other algorithms take others."""
    spare = cycle(_SPARE)
    return {name: _FITTERS.get(name) or next(spare) for name in names}
