"""How often an import into a study with no labels is stopped: for right points, and for wrong.

python -m benchmarks.first_import
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from aam.shape.procrustes import radius
from annotate import ReadOptions, create_study
from annotate.exchange.importing import plan_import
from annotate.exchange.writing import write_labels
from annotate.formats import Known, read_labels
from benchmarks.datasets import folder_of, label_source

DATA_SETS = ("imm", "ceph", "fly_wings", "mirror_mouse", "reaching")
TRIALS = 5
READINGS = {
    "right": lambda points, size, noise: points,
    "careless": lambda points, size, noise: points + 0.08 * noise * radius(points)[:, None, None],
    "y up": lambda points, size, noise: points * (1, -1) + size * (0, 1),
    "transposed": lambda points, size, noise: points[..., ::-1],
    "half size": lambda points, size, noise: points / 2,
    "three quarters": lambda points, size, noise: points * 0.75,
    "256 x 256": lambda points, size, noise: points / size * 256,
}


def stops(study, labels, count, scratch):
    """For each reading, in how many of the random sets of `count` images it is stopped."""
    random, stopped = np.random.default_rng(count), dict.fromkeys(READINGS, 0)
    for _ in range(TRIALS):
        chosen = random.choice(np.unique(labels.image), count, replace=False)
        some = labels.take(np.isin(labels.image, chosen))
        size, noise = some.size[some.image][:, None], random.normal(size=some.points.shape)
        for name, spoil in READINGS.items():
            write_labels(replace(some, points=spoil(some.points, size, noise)), scratch / "in.csv")
            stopped[name] += bool(plan_import(study, scratch / "in.csv").obstacle)
    return stopped.values()


def main():
    print(f"Stopped, of {TRIALS}.\n\n| data | images | {' | '.join(READINGS)} |")
    print("|---" * (len(READINGS) + 2) + "|")
    for name in DATA_SETS:
        with tempfile.TemporaryDirectory() as scratch:
            study = create_study(Path(scratch, "study"), folder_of(name))
            known = Known.of(study.labels())
            labels = read_labels(label_source(name), ReadOptions(as_is=True), known).labels
            for count in (8, 12):
                counts = " | ".join(map(str, stops(study, labels, count, Path(scratch))))
                print(f"| {name} | {count} | {counts} |", flush=True)


if __name__ == "__main__":
    main()
