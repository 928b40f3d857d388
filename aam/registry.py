"""The table of fitters, most accurate first. To add one, write a module, a layout and a line."""

from collections.abc import Sequence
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


def _stored_as(layout: Group, train: Any, fit: Any, **options: Any) -> Fitter:
    return Fitter(train, fit, layout.pack, layout.unpack, **options)


_BUILT_IN = {
    "cascade": _stored_as(CASCADE, train_cascade, fit_cascade, refit=fit_cascade),
    "iebm": _stored_as(IEBM, train_iebm, fit_iebm),
    "simultaneous": _stored_as(LEVELS, train_levels, fit_simultaneous),
    "regulated": _stored_as(LEVELS, train_levels, fit_regulated),
    "linear": _stored_as(FIXED_UPDATE, train_linear, fit_linear, baseline=True),
    "project-out": _stored_as(FIXED_UPDATE, train_project_out, fit_project_out, baseline=True),
}


def available_fitters() -> dict[str, Fitter]:
    """Every fitter that can be trained, by name."""
    return _BUILT_IN


def check_fitters(names: Sequence[str]) -> None:
    """Refuse a name that no fitter has."""
    for name in names:
        if name not in available_fitters():
            choices = ", ".join(available_fitters())
            raise TruemarkError(f"There is no fitter {name!r}; choose from {choices}.")
