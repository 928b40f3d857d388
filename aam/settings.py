"""What a user can choose about training."""

from dataclasses import dataclass
from typing import Annotated, Any

from annotated_types import Ge, Interval

from aam.errors import Remedy, TruemarkError
from aam.options import check_options

_Modes = Annotated[float, Interval(gt=0, le=1000)]


@dataclass(frozen=True)
class Displacement:
    """How far a start may lie from the truth, either way. The defaults are the IEBM paper's.

    Parameters
    ----------
    shift : float
        Along each axis, in radii: the landmarks' root mean square distance from their centre.
    turn : float
        The rotation, in degrees.
    scale : float
        As a share of the size.
    modes : float
        In standard deviations of each shape mode.
    """

    shift: Annotated[float, Interval(ge=0, le=2)] = 0.25
    turn: Annotated[float, Interval(ge=0, le=180)] = 10.0
    scale: Annotated[float, Interval(ge=0, le=0.9)] = 0.1
    modes: Annotated[float, Interval(ge=0, le=5)] = 1.0

    def __post_init__(self) -> None:
        try:
            check_options(self)
        except TruemarkError as error:
            raise TruemarkError(error.text, Remedy("To go on", "displacement")) from None


@dataclass(frozen=True, eq=False)
class Settings:
    """The settings of training. Only `seed` affects the ``cascade`` fitter.

    Parameters
    ----------
    shape_modes, appearance_modes : float
        Below 1, the share of the variance to keep; from 1 up, a number of modes.
    pixels : int
        Roughly how many pixels the finest reference frame holds, from 200 to 100,000.
    displacement : Displacement
        The starts that ``iebm`` and ``linear`` are trained for.
    start_examples : pair of arrays, optional
        (S, V, 2) real starts and their (S, V, 2) true shapes, in pixels, to be used instead.
    seed : int
        Of every random choice.

    Examples
    --------
    >>> import aam
    >>> aam.Settings(shape_modes=12, displacement=aam.Displacement(turn=20)).displacement.turn
    20.0
    """

    shape_modes: _Modes = 0.98
    appearance_modes: _Modes = 0.95
    pixels: Annotated[int, Interval(ge=200, le=100_000)] = 6000
    displacement: Displacement = Displacement()
    # Not typed as arrays: the command line shows these defaults, and must not wait for numpy.
    start_examples: tuple[Any, Any] | None = None
    seed: Annotated[int, Ge(0)] = 0

    def __post_init__(self) -> None:
        check_options(self)


DEFAULTS = Settings()
