"""The real data sets under TRUEMARK_DATA, with their training and test images."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from aam.arrays import Array, Floats, Ints
from aam.fitters.displacements import starts_near
from aam.settings import Displacement, Settings
from aam.shape.procrustes import radius
from aam.shape.shape_model import learn_shape_model
from annotate.formats import read_labels
from annotate.images.folders import image_files
from annotate.images.pixels import load_image
from annotate.truth import GroundTruth, ground_truth


@dataclass(frozen=True, eq=False)
class Part:
    """Some images of a data set."""

    truth: GroundTruth
    index: Ints
    """(I,) among the truth's images."""
    paths: list[Path]
    subjects: list[str]

    @property
    def shapes(self) -> Floats:
        return self.truth.mean[self.index]

    def take(self, rows: Ints) -> "Part":
        paths, subjects = [self.paths[i] for i in rows], [self.subjects[i] for i in rows]
        return Part(self.truth, self.index[rows], paths, subjects)

    def images(self) -> list[Array]:
        return [load_image(path) for path in self.paths]


def folder_of(name: str) -> Path:
    if "TRUEMARK_DATA" not in os.environ:
        raise SystemExit("Set TRUEMARK_DATA to the folder of the real data sets.")
    return Path(os.environ["TRUEMARK_DATA"], name)


def label_source(name: str) -> Path:
    return folder_of(name) / {"imm": "", "mirror_mouse": "CollectedData.csv"}.get(
        name, "labels.csv"
    )


@cache
def load(name: str, *lists: str) -> list[Part]:
    """The images that each list names; by default train.txt and test.txt. imm has imm320's."""
    truth = ground_truth(read_labels([label_source(name)]).labels)
    index = {Path(image).stem: i for i, image in enumerate(truth.labels.images)}
    paths = {
        Path(file).stem: folder_of(name) / file for file in image_files(folder_of(name)).images
    }
    parts = []
    for file in lists or ("train.txt", "test.txt"):
        text = (folder_of("imm320" if name == "imm" else name) / file).read_text()
        stems = [Path(line).stem for line in text.split()]
        rows = np.array([index[stem] for stem in stems])
        people = [stem.partition("-")[0] for stem in stems]
        parts.append(Part(truth, rows, [paths[stem] for stem in stems], people))
    return parts


def given_starts(test: Part) -> tuple[Ints, Floats]:
    """imm320's own displaced starts: which test image each is on, and (S, V, 2)."""
    labels = read_labels([folder_of("imm320") / "starts.csv"]).labels
    names = [path.name for path in test.paths]
    return np.array([names.index(labels.images[i]) for i in labels.image]), labels.points


def fresh_starts(train: Part, part: Part, count: int, seed: int) -> Floats:
    """(I, count, V, 2), uniform in the IEBM paper's ranges: 10 px, 10 degrees, 0.1 and 1 sd."""
    model, random = learn_shape_model(train.shapes, 0.95), np.random.default_rng(seed)
    ranges = (Displacement(10 / float(size), 10, 0.1, 1) for size in radius(part.shapes))
    pairs = zip(part.shapes, ranges, strict=True)
    return np.array(
        [
            starts_near(model, shape, count, Settings(displacement=own), random)
            for shape, own in pairs
        ]
    )
