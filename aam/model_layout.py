"""The layout of the model file, apart from the classes that it is read into.

A name in this module is a promise to the files that exist. To rename a field, give the name that
it is stored under with `StoredAs`. To add one, give it a default in its class, which is what older
files get. For any other change, raise `VERSION` and add a migration.
"""

from collections.abc import Callable
from typing import Any

from aam.appearance.appearance_model import Appearance, TextureCheck
from aam.appearance.warp import Frame, Mesh
from aam.fitters.baselines import FixedUpdate
from aam.fitters.cascade.cascade_fitting import Cascade
from aam.fitters.cascade.confidence import Confidence, Context, PatchAppearance
from aam.fitters.cascade.stage import Stage
from aam.fitters.iebm import Iebm, Stages
from aam.fitters.levels import Derivatives, Level, Levels
from aam.layouts import ARRAY, Group, Items, Numbered, Scalar, StoredAs, Tree
from aam.parts.locating import BodyBox, Parts, PartTrust
from aam.parts.perceptron import Perceptron
from aam.parts.skeleton import Skeleton, Spreads
from aam.screening import SuspectShape
from aam.search.detector import Detector
from aam.search.finding import Search
from aam.shape.shape_model import ShapeModel

VERSION = 2

_NUMBER, _TEXTS = Scalar(float), Items(str)

_SHAPE = Group(ShapeModel, "mean", "modes", "deviations")
_MESH = Group(Mesh, "mean", "modes", "triangles", "first", "corner_weights")
_FRAME = Group(Frame, "grid", mesh=_MESH, radius=_NUMBER)
_TEXTURE_CHECK = StoredAs("likeness", Group(TextureCheck, "mean", least=_NUMBER))
_APPEARANCE = Group(
    Appearance, "mean", "modes", "deviations", frame=_FRAME, texture_check=_TEXTURE_CHECK
)

_STAGE = Group(
    Stage, "landmarks", "steps", "weights", "bias", "errors", shape_prior=StoredAs("pull", ARRAY)
)
_PATCH_APPEARANCE = Group(PatchAppearance, "background", "whitening", "expected")
_CONFIDENCE = Group(
    Confidence,
    "usual",
    "lowest",
    "covariance",
    "widening",
    "absent_below",
    appearance=StoredAs("looks", _PATCH_APPEARANCE),
    context=Group(Context, "usual", "lowest", appearance=_PATCH_APPEARANCE),
)
CASCADE = Group(
    Cascade,
    "mean",
    "start_errors",
    "plausible",
    stages=Numbered(_STAGE),
    sharpness=_NUMBER,
    confidence=_CONFIDENCE,
    mean_error=_NUMBER,
    median_error=_NUMBER,
)

IEBM = Group(
    Iebm,
    "bounds",
    "point_bounds",
    "regularisation",
    frame=_FRAME,
    texture_check=_TEXTURE_CHECK,
    reach=_NUMBER,
    stages=Group(Stages, "matrices", "gains", "biases"),
)

_DERIVATIVES = Group(Derivatives, "neighbours", "moves", "cross", "slopes", "areas")
_LEVEL = Group(Level, appearance=_APPEARANCE, derivatives=_DERIVATIVES)
LEVELS = Group(Levels, shape=_SHAPE, levels=Numbered(_LEVEL))
FIXED_UPDATE = Group(FixedUpdate, "matrix", shape=_SHAPE, level=_LEVEL)

_SEARCH = Group(
    Search,
    "radii",
    "shares",
    detector=StoredAs(
        "template", Group(Detector, "weights", "corner", neutral=_NUMBER, cell=_NUMBER)
    ),
    rotations=StoredAs("turns", ARRAY),
    mirrors=Scalar(bool),
)

_SPREADS = Group(Spreads, "means", "precisions")
_PARTS = Group(
    Parts,
    "sides",
    perceptrons=Numbered(Group(Perceptron, weights=Numbered(ARRAY), biases=Numbered(ARRAY))),
    skeleton=Group(Skeleton, "bones", "apart", places=_SPREADS, offsets=_SPREADS),
    trust=Group(
        PartTrust,
        "usual",
        "absent_below",
        "covariance",
        lost_beyond=_NUMBER,
        inflation=_NUMBER,
        lost_odds=_NUMBER,
    ),
    coarseness=_NUMBER,
    body=Group(BodyBox, "mean", "corner", "size", radius=_NUMBER),
)

MODEL = Group(
    dict,
    "usual_place",
    shape=_SHAPE,
    appearance=_APPEARANCE,
    search=_SEARCH,
    short_cascade=CASCADE,
    landmarks=_TEXTS,
    edges=Numbered(Items(int)),
    image_names=_TEXTS,
    image_digests=_TEXTS,
    notes=_TEXTS,
    parts=_PARTS,
    suspects=Numbered(
        Group(SuspectShape, image=Scalar(int), reason=Scalar(str), landmarks=Items(int))
    ),
)
"""The root, as the arguments of `Model`. Beside these, `fitters` has a group for each fitter,
and `fitter_names` their names, most accurate first."""


def _name_the_fitters(root: Tree) -> None:
    order = ("cascade", "iebm", "simultaneous", "regulated", "linear", "project-out")
    root["fitter_names"] = [name for name in order if name in root["fitters"]]


MIGRATIONS: dict[int, Callable[[Tree], Any]] = {1: _name_the_fitters}
"""Each changes what was read from a file of its version into the next version."""
