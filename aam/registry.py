"""The table of fitters: Truemark's own, most accurate first, and then other packages'."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from aam.errors import TruemarkError
from aam.fitter import Fitter
from aam.fitters.baselines import fit_linear, fit_project_out, train_linear, train_project_out
from aam.fitters.cascade.cascade_fitting import fit_cascade
from aam.fitters.cascade.cascade_training import train_cascade
from aam.fitters.descent import fit_regulated, fit_simultaneous
from aam.fitters.iebm import fit_iebm
from aam.fitters.iebm_training import train_iebm
from aam.fitters.levels import train_levels
from aam.layouts import Group
from aam.model_layout import CASCADE, FIXED_UPDATE, IEBM, LEVELS

ENTRY_POINT_GROUP = "truemark.fitters"


def _stored_as(
    layout: Group, train: Any, fit: Any, least_images: int = 2, **options: Any
) -> Fitter:
    return Fitter(train, fit, layout.pack, layout.unpack, least_images=least_images, **options)


BUILT_IN = {
    "cascade": _stored_as(CASCADE, train_cascade, fit_cascade, least_images=1, refit=fit_cascade),
    "iebm": _stored_as(IEBM, train_iebm, fit_iebm),
    "simultaneous": _stored_as(LEVELS, train_levels, fit_simultaneous),
    "regulated": _stored_as(LEVELS, train_levels, fit_regulated),
    "linear": _stored_as(FIXED_UPDATE, train_linear, fit_linear, baseline=True),
    "project-out": _stored_as(FIXED_UPDATE, train_project_out, fit_project_out, baseline=True),
}


def fitter_names() -> list[str]:
    """Those of every installed fitter. No other package is imported to tell."""
    return list(BUILT_IN | _entry_points())


def get_fitter(name: str) -> Fitter:
    """The fitter of this name, importing its package if need be."""
    if name in BUILT_IN:
        return BUILT_IN[name]
    if name not in _entry_points():
        raise TruemarkError(
            f"There is no fitter {name!r}; choose from {', '.join(fitter_names())}."
        )
    entry = _entry_points()[name]
    try:
        fitter = entry.load()
    except Exception as error:  # Another package's import may raise anything.
        raise TruemarkError(
            f"The fitter {name!r} ({entry.value}) cannot be loaded: {error}"
        ) from error
    if not isinstance(fitter, Fitter):
        raise TruemarkError(
            f"The fitter {name!r} cannot be loaded: {entry.value} is no aam.Fitter."
        )
    return fitter


def available_fitters() -> dict[str, Fitter]:
    """Every fitter that can be loaded, by name."""
    fitters = {}
    for name in fitter_names():
        with suppress(TruemarkError):
            fitters[name] = get_fitter(name)
    return fitters


def check_fitters(names: Sequence[str]) -> None:
    """Refuse a name that no working fitter has."""
    for name in names:
        get_fitter(name)


@cache
def _entry_points() -> dict[str, EntryPoint]:
    entries = sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name)
    return {entry.name: entry for entry in entries}
