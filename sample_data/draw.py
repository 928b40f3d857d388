"""Draws the sample study from a seed: `python -m truemark_sample.draw NEW_FOLDER`."""

import io
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from aam.arrays import Floats, Ints
from aam.errors import TruemarkError
from aam.files import write_file
from annotate.exchange.exporting import write_labels
from annotate.exchange.importing import import_files
from annotate.geometry.quantities import Measurement
from annotate.geometry.splines import evenly_spaced
from annotate.labels import Labels
from annotate.study.edits import create_study, set_scale
from annotate.study.template import Landmark, Template
from truemark_sample.anatomy import (
    EDGES,
    HIND_MARGIN,
    MARGIN,
    MARGIN_ENDS,
    MARGIN_HINT,
    MARGIN_POINTS,
    SITES,
)
from truemark_sample.painting import HEIGHT, MM_PER_PIXEL, WIDTH, paint, smooth_path

SEED = 1
IMAGES = tuple(f"wing-{number:02}.jpg" for number in range(1, 31))
TEST_IMAGES = IMAGES[3::4]
RATERS = ("simulated-A", "simulated-B", "simulated-C")
ROUNDS = 2
BIASED_RATER, BIASED_LANDMARK, BIAS = "simulated-C", "L2 tip", (-4.0, -1.0)
"""In pixels on a wing of the usual size and pose: along the margin, towards the hinge."""
MARGIN_SD = 0.8
"""Of a traced margin, across it, in pixels on a wing of the usual size."""

_LENGTH = 470
_SITES = np.array([site.at for site in SITES])
_NAMES = [site.name for site in SITES]
_ENDS = [_NAMES.index(name) for name in MARGIN_ENDS]
_KNOTS = np.array([(x, y) for x in (0, 0.25, 0.5, 0.75, 1) for y in (-0.17, 0.03, 0.23)])

README = f"""\
A SIMULATED study, to try Truemark on. No fly was photographed and no person labelled it.

A seeded program (truemark_sample.draw) drew the {len(IMAGES)} wings, at {MM_PER_PIXEL} mm a pixel.
They vary in shape, pose, lighting and grain.

Three simulated raters placed {len(SITES)} landmarks in {ROUNDS} rounds, with a known scatter that
is narrow at vein junctions and long along the margins. One bias is planted:
{BIASED_RATER} puts "{BIASED_LANDMARK}" about 4 pixels too near the hinge.
They also traced the hind margin, a curve of {MARGIN_POINTS} semilandmarks. The template measures
the wing's length and the angle between two veins.

train.txt and test.txt split the images for training and testing.
"""


@dataclass(frozen=True, eq=False)
class Wing:
    """One specimen's departure from the usual shape, and how it lies in its image."""

    bumps: Floats
    breadth: float
    linear: Floats
    shift: tuple[float, float]

    def __call__(self, points: Floats) -> Floats:
        nearness = np.exp(-((points[:, None] - _KNOTS) ** 2).sum(-1) / (2 * 0.16**2))
        shaped = (points + nearness @ self.bumps - (0.49, 0.04)) * (1, self.breadth)
        return _LENGTH * shaped @ self.linear.T + (WIDTH / 2, HEIGHT / 2) + self.shift


_USUAL = Wing(np.zeros(_KNOTS.shape), 1, np.eye(2), (0, 0))


def wings() -> list[Wing]:
    random = np.random.default_rng([SEED, 0])
    return [
        Wing(
            random.normal(0, (0.011, 0.0045), _KNOTS.shape),
            random.normal(1, 0.035),
            random.uniform(0.88, 1.1) * _rotation(random.uniform(-14, 14)),
            (random.uniform(-28, 28), random.uniform(-22, 22)),
        )
        for _ in IMAGES
    ]


def true_margin(wing: Wing) -> Floats:
    """(N, 2): the hind margin as it is painted."""
    return wing(smooth_path(HIND_MARGIN, 600))


def true_points() -> Floats:
    """(I, V, 2): where the landmarks really are, and then the semilandmarks."""
    return np.array([_points_of(wing) for wing in wings()])


def template() -> Template:
    """The landmarks where they lie on the usual wing, the margin, and two measurements."""
    places = [(x, y) for x, y in _points_of(_USUAL).round(1).tolist()]
    landmarks = (Landmark(x.name, x.hint, at) for x, at in zip(SITES, places, strict=False))
    at = _NAMES.index
    measurements = (
        Measurement("wing length", "distance", (at("humeral break"), at("L3 tip"))),
        Measurement("fork angle", "angle", (at("L2 tip"), at("radial fork"), at("L3 tip"))),
    )
    fixed = Template(tuple(landmarks), EDGES, measurements=measurements)
    start, end = _ENDS
    return fixed.with_curve(MARGIN, start, end, MARGIN_POINTS, places[len(SITES) :], MARGIN_HINT)


def planted_covariance() -> Floats:
    """(15, 2, 2): the fixed landmarks' scatter, bias apart, at the usual size and pose."""
    axes = _scatter_axes()
    return axes @ axes.swapaxes(1, 2)


def simulated_labels() -> Labels:
    random = np.random.default_rng([SEED, 1])
    image, rater, round = np.indices((len(IMAGES), len(RATERS), ROUNDS)).reshape(3, -1)
    errors = np.einsum(
        "vij,lvj->lvi", _scatter_axes(), random.normal(size=(len(image), *_SITES.shape))
    )
    errors[rater == RATERS.index(BIASED_RATER), _NAMES.index(BIASED_LANDMARK)] += BIAS
    # The errors turn and grow with the wing, as a person's do.
    linear = np.array([wing.linear for wing in wings()])[image]
    fixed = true_points()[image, : len(SITES)] + errors @ linear.swapaxes(1, 2)
    points, names = np.hstack([fixed, _traced_margins(image, fixed[:, _ENDS])]), template().names
    return Labels.of(
        IMAGES, names, points.round(2), image, np.array(RATERS)[rater], round=round + 1
    )


def draw_study(folder: Path) -> None:
    if folder.exists():
        raise TruemarkError(f"{folder} exists; the sample is drawn into a new folder.")
    (folder / "images").mkdir(parents=True)
    for number, (name, wing) in enumerate(zip(IMAGES, wings(), strict=True), 1):
        _photograph(wing, number, folder / "images" / name)

    with tempfile.TemporaryDirectory() as scratch:
        picture, labels = Path(scratch, "reference.jpg"), Path(scratch, "labels.csv")
        _photograph(_USUAL, 0, picture)
        pictured = replace(template(), picture=picture)
        study = create_study(folder, folder / "images", pictured, ROUNDS)
        set_scale(study, MM_PER_PIXEL)
        write_labels(simulated_labels(), labels)
        import_files(study, [labels])

    training = [name for name in IMAGES if name not in TEST_IMAGES]
    for name, lines in (("train.txt", training), ("test.txt", TEST_IMAGES)):
        write_file(folder / name, "".join(f"{line}\n" for line in lines).encode())
    write_file(folder / "README.txt", README.encode())


def _points_of(wing: Wing) -> Floats:
    return np.vstack([wing(_SITES), evenly_spaced(true_margin(wing), MARGIN_POINTS + 2)[1:-1]])


def _traced_margins(image: Ints, ends: Floats) -> Floats:
    """(L, MARGIN_POINTS, 2): spaced between the raters' own ends, and off the margin in waves."""
    random = np.random.default_rng([SEED, 3])
    margins = np.array([evenly_spaced(true_margin(wing), MARGIN_POINTS + 2) for wing in wings()])
    size = np.sqrt(np.linalg.det([wing.linear for wing in wings()]))[image, None, None]
    true = margins[image]
    along = np.gradient(true, axis=1)
    along /= np.linalg.norm(along, axis=-1, keepdims=True)
    share = np.linspace(0, 1, MARGIN_POINTS + 2)
    slide = ((ends - true[:, [0, -1]]) * along[:, [0, -1]]).sum(-1) @ [1 - share, share]
    phases = np.pi * np.arange(1, 6)[:, None] * share
    waves = np.vstack([np.sin(phases), np.cos(phases)]) / np.sqrt(len(phases))
    off = random.normal(0, MARGIN_SD, (len(image), len(waves))) @ waves
    traced = true + slide[..., None] * along + size * off[..., None] * along[..., ::-1] * (1, -1)
    return traced[:, 1:-1]


def _photograph(wing: Wing, number: int, path: Path) -> None:
    content = io.BytesIO()
    image = paint(wing, np.random.default_rng([SEED, 2, number]))
    image.save(content, "JPEG", quality=82, optimize=True, comment="Simulated by Truemark")
    write_file(path, content.getbuffer())


def _rotation(degrees: float) -> Floats:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, -sin], [sin, cos]])


def _scatter_axes() -> Floats:
    return np.array([_rotation(s.degrees) * (s.sd_along, s.sd_across) for s in SITES])


if __name__ == "__main__":
    draw_study(Path(sys.argv[1]))
