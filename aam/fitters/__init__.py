"""The table of fitters, most accurate first. To add one, write a module and a line here."""

from aam.fitter import Fitter
from aam.fitters.baselines import (
    FixedUpdate,
    fit_linear,
    fit_project_out,
    train_linear,
    train_project_out,
)
from aam.fitters.cascade.fitting import Cascade, fit_cascade
from aam.fitters.cascade.training import train_cascade
from aam.fitters.descent import fit_regulated, fit_simultaneous
from aam.fitters.iebm import Iebm, fit_iebm
from aam.fitters.iebm_training import train_iebm
from aam.fitters.levels import Levels, train_levels

FITTERS: dict[str, Fitter] = {
    "cascade": Fitter(Cascade, train_cascade, fit_cascade, refit=fit_cascade),
    "iebm": Fitter(Iebm, train_iebm, fit_iebm),
    "simultaneous": Fitter(Levels, train_levels, fit_simultaneous),
    "regulated": Fitter(Levels, train_levels, fit_regulated),
    "linear": Fitter(FixedUpdate, train_linear, fit_linear, baseline=True),
    "project-out": Fitter(FixedUpdate, train_project_out, fit_project_out, baseline=True),
}
