"""Tiny studies of noise images, for tests of everything but the fitters."""

import shutil

import numpy as np
from PIL import Image

from annotate import Landmark, Template, create_study, open_study
from annotate.labelling.session import Session

PLACES = np.array([[10.0, 10.0], [50.0, 8.0], [56.0, 30.0], [35.0, 42.0], [6.0, 36.0]])
TEMPLATE = Template(
    tuple(
        Landmark(name, f"at {name}", tuple(at)) for name, at in zip("abcde", PLACES, strict=True)
    ),
    edges=((0, 1), (1, 2)),
)


def write_image(path, seed, size=(64, 48)):
    path.parent.mkdir(parents=True, exist_ok=True)
    pixels = np.random.default_rng(seed).integers(0, 256, size[::-1], np.uint8)
    Image.fromarray(pixels).save(path)
    return pixels


def small_study(folder, names=("0.png", "1.png", "2.png"), seeds=None, template=TEMPLATE, rounds=2):
    for seed, name in zip(seeds or range(len(names)), names, strict=True):
        write_image(folder / "images" / name, seed)
    return create_study(folder, folder / "images", template, rounds)


def copies(folder, *names, rounds=2):
    small_study(folder / "original", rounds=rounds)
    return [open_study(shutil.copytree(folder / "original", folder / name)) for name in names]


def label(session, points=PLACES):
    """Label the image in hand, and return its name."""
    name = session.image.name
    for xy in points:
        session.place(xy)
    session.finish()
    return name


def label_round(study, rater, shift=0.0):
    """Label every image once, each with points of its own. Returns them by image name."""
    session, placed = Session(study, rater), {}
    for _ in range(session.progress()[1]):
        points = (
            PLACES[: len(study.template)] + shift + list(study.images).index(session.image.name)
        )
        placed[label(session, points)] = points
    study.close()
    return placed


def points_by_image(study):
    labels = study.labels()
    return {labels.images[i]: points for i, points in zip(labels.image, labels.points, strict=True)}


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
