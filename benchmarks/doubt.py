"""Whether doubt finds gross errors among proposals, and how fast the list's data comes.

python -m benchmarks.doubt ranking [SET ...]     # needs TRUEMARK_DATA
python -m benchmarks.doubt speed [IMAGES]
"""

import sys
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from aam.arrays import Floats, Ints
from aam.shape.procrustes import radius
from annotate import Template, create_study, ground_truth, open_study
from annotate.dataset import (
    PROPOSED,
    Dataset,
    DatasetEditor,
    find_doubt,
    glance,
    read_dataset,
    tile_frames,
)
from annotate.fitting.proposing import propose_shapes
from annotate.formats import Known, read_labels
from annotate.study.catalogue import ImageEntry
from annotate.study.records import Labelling
from annotate.study.view import Study
from benchmarks.datasets import folder_of, label_source
from benchmarks.measuring import print_markdown

LABELLED = {"fly_wings": 6, "imm": 18, "ceph": 10, "mirror_mouse": 20}
"""How many images of each set are labelled. The model proposes the rest."""
ERRORS = ("point", "part", "swap", "mirrored", "upside down", "shifted")
SPLITS, DRAWS, PLANTED, INSPECTED = 3, 20, 0.05, 0.1
LEAST_ERROR, MOST_ERROR = 0.15, 0.4
"""In radii of the shape."""


def proposals(name: str, split: int, folder: Path) -> tuple[Dataset, Floats]:
    """A study in which a random few images are labelled and the rest proposed, and the truth."""
    source = next(folder_of(name).glob("Collected*.csv"), label_source(name))
    labels = read_labels([source]).labels
    study = create_study(folder, folder_of(name), Template.of(labels.landmarks))
    labels = read_labels([source], known=Known.of(study.labels())).labels
    chosen = np.random.default_rng(split).permutation(np.unique(labels.image))[: LABELLED[name]]
    study.commit(
        Labelling(
            study.template.ids,
            labels.points[row],
            labels.state[row],
            study.image(labels.images[labels.image[row]]).id,
            str(labels.rater[row]),
        )
        for row in np.flatnonzero(np.isin(labels.image, chosen))
    )
    propose_shapes(study)
    return read_dataset(study), ground_truth(labels).mean


def spoiled(shape: Floats, error: str, random: np.random.Generator) -> Floats:
    shape, size, centre = shape.copy(), radius(shape), np.nanmean(shape, 0)
    angle, point = (
        random.uniform(0, 2 * np.pi),
        random.choice(np.flatnonzero(np.isfinite(shape[:, 0]))),
    )
    step = random.uniform(LEAST_ERROR, MOST_ERROR) * size * np.array([np.cos(angle), np.sin(angle)])
    distances = np.linalg.norm(shape - shape[point], axis=1)
    match error:
        case "point":
            shape[point] += step
        case "part":
            shape[np.argsort(distances)[: max(2, len(shape) // 6)]] += step
        case "swap":
            other = random.choice(np.flatnonzero(distances > LEAST_ERROR * size))
            shape[[point, other]] = shape[[other, point]]
        case "mirrored":
            shape[:, 0] = 2 * centre[0] - shape[:, 0]
        case "upside down":
            shape = 2 * centre - shape
        case "shifted":
            shape += step
    return shape


def found(data: Dataset, error: str, random: np.random.Generator) -> list[bool]:
    """For each planted error, whether it is among the most doubtful tenth of the proposals.

    The spoiled fits keep the uncertainty of the good fits that they were, so it is of no help.
    """
    proposed = np.flatnonzero(data.status == PROPOSED)
    planted = random.choice(proposed, round(PLANTED * len(proposed)), replace=False)
    shapes = data.shapes.copy()
    shapes[planted] = [spoiled(shapes[row], error, random) for row in planted]
    return np.isin(planted, inspected(replace(data, shapes=shapes))).tolist()


def found_unplanted(data: Dataset, truth: Floats) -> list[bool]:
    """Likewise for the model's own errors: the proposals whose worst point is furthest off."""
    proposed = np.flatnonzero(data.status == PROPOSED)
    errors = np.nanmax(np.linalg.norm(data.shapes - truth, axis=-1), 1) / radius(truth)
    worst = proposed[np.argsort(-errors[proposed])][: round(PLANTED * len(proposed))]
    return np.isin(worst, inspected(data)).tolist()


def inspected(data: Dataset) -> Ints:
    order = find_doubt(data).order()
    proposed = order[data.status[order] == PROPOSED]
    return proposed[: round(INSPECTED * len(proposed))]


def ranking(*names: str) -> None:
    rows = []
    for name in names or LABELLED:
        hits: dict[str, list[bool]] = {error: [] for error in ERRORS}
        own: list[bool] = []
        for split in range(SPLITS):
            with TemporaryDirectory() as scratch:
                data, truth = proposals(name, split, Path(scratch, "study"))
            random = np.random.default_rng(split)
            own += found_unplanted(data, truth)
            for error in ERRORS * DRAWS:
                hits[error] += found(data, error, random)
        shares = [np.mean(hits[error]) for error in ERRORS]
        rows.append([name, *(f"{share:.1%}" for share in (*shares, np.mean(shares), np.mean(own)))])
    print_markdown(["set", *ERRORS, "all planted", "own worst 5%"], rows)


def large_study(folder: Path, images: int, landmarks: int, labellings: int) -> Study:
    """Simulated: with no `labellings` for each image, it has a fit."""
    random = np.random.default_rng(0)
    study = create_study(folder, template=Template.of(map(str, range(landmarks))))
    entries = [ImageEntry.named(f"{number:05}.jpg", study.id) for number in range(images)]
    shapes = random.uniform(0, 500, (landmarks, 2)) + random.normal(0, 4, (images, landmarks, 2))
    placed, covariance = np.ones(landmarks, np.uint8), np.tile(np.eye(2), (landmarks, 1, 1))
    kinds = [{"rater": f"simulated-{n // 2}", "round": n % 2 + 1} for n in range(labellings)]
    study.commit(entry.fact() for entry in entries)
    study.commit(
        Labelling(study.template.ids, random.normal(shape), placed, entry.id, **fields)
        for entry, shape in zip(entries, shapes, strict=True)
        for fields in kinds or [{"rater": "model", "kind": "algorithm", "covariance": covariance}]
    )
    return open_study(folder)


def milliseconds(work: Callable[[], object]) -> str:
    began = time.process_time()
    work()
    return f"{1000 * (time.process_time() - began):.0f}"


def timings(study: Study) -> list[str]:
    fresh = open_study(study.folder)
    first = [milliseconds(lambda: glance(fresh)), milliseconds(lambda: DatasetEditor(study))]
    editor = DatasetEditor(study)
    names = editor.data.images
    jobs = (
        lambda: editor.data.matching("status=proposed 12"),
        lambda: tile_frames(editor.data, 0),
        lambda: editor.approve(names),
        editor.refresh,
        lambda: editor.move(names[0], 0, (1.0, 2.0)),
    )
    return [*first, *map(milliseconds, jobs)]


def speed(images: str = "5000") -> None:
    rows = []
    for landmarks, labellings in ((12, 0), (12, 2), (12, 6), (68, 0), (68, 2), (68, 6)):
        with (
            TemporaryDirectory() as scratch,
            large_study(Path(scratch, "study"), int(images), landmarks, labellings) as study,
        ):
            rows.append([str(landmarks), str(labellings or "a fit"), *timings(study)])
    jobs = ["glance", "list", "search", "tiles", "approve all", "list, all checked", "correct one"]
    print_markdown(["landmarks", "labellings each", *(f"{job}, CPU ms" for job in jobs)], rows)


if __name__ == "__main__":
    tasks: dict[str, Callable[..., None]] = {"ranking": ranking, "speed": speed}
    if len(sys.argv) < 2 or sys.argv[1] not in tasks:
        sys.exit(__doc__)
    tasks[sys.argv[1]](*sys.argv[2:])
