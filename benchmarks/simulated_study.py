"""Large studies of simulated labellings, to time things on."""

from pathlib import Path

import numpy as np

from annotate import Study, create_study, open_study, read_template
from annotate.study.catalogue import ImageEntry
from annotate.study.records import Labelling

RATERS, ROUNDS = 3, 2


def simulated_study(
    folder: Path, labellings: int, per_file: int, images: Path | None = None
) -> Study:
    """68-point faces, labelled by 3 raters in 2 rounds, with `per_file` labellings in each file.

    The files in `images` get no labels; they are there to be labelled.
    """
    study = create_study(folder, images, read_template("face68"))
    rng, ids, sketch = np.random.default_rng(0), study.template.ids, study.template.shape
    entries = [
        ImageEntry.named(f"{n:06}.jpg", study.id)
        for n in range(-(-labellings // (RATERS * ROUNDS)))
    ]
    study.commit(entry.fact() for entry in entries)
    placed, records = np.ones(len(ids), np.uint8), []
    for entry in entries:
        true = (sketch + rng.normal(0, 3, sketch.shape)) * rng.uniform(3, 4)
        records += (
            Labelling(
                ids,
                true + rng.normal(0, 2, true.shape),
                placed,
                entry.id,
                f"simulated-{rater}",
                round + 1,
            )
            for rater, round in np.ndindex(RATERS, ROUNDS)
        )
    for first in range(0, labellings, per_file):
        study.commit(records[first : min(first + per_file, labellings)])
    return open_study(folder)
