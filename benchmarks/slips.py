"""How many planted slips `check` finds on the head X-rays, and how many false alarms it raises."""

import os
from collections import defaultdict
from pathlib import Path

import numpy as np

from annotate.formats import read_labels
from annotate.labels import Labels
from annotate.review import suspects
from annotate.truth import ground_truth
from benchmarks.simulated_raters import SLIPS, simulate, with_slips

REASONS = {"swap": "swapped", "mirror": "mirrored", "stray": "stray point"}


def detection(labels: Labels, raters: int, seeds: int = 20) -> dict[str, float]:
    """The share flagged of each kind, and of `untouched` labellings, with this many raters.

    Of two labellings nobody can tell which strayed, so there an image counts as a whole.
    """
    clean = ground_truth(labels).image_covariance
    outcomes = defaultdict(list)
    for seed in range(seeds):
        chosen = np.random.default_rng(seed).choice(np.unique(labels.rater), raters, replace=False)
        some = labels.take(np.isin(labels.rater, chosen))
        slipped, planted = with_slips(some, clean, 0.02, SLIPS, seed)
        found = {s.row: s.diagnosis.reason for s in suspects(ground_truth(slipped))}
        unit = some.image if raters == 2 else np.arange(len(some))
        flagged = np.isin(unit, unit[list(found)])
        outcomes["untouched"] += flagged[~np.isin(unit, unit[planted != ""])].tolist()
        for row in np.flatnonzero(planted != ""):
            outcomes[planted[row]].append(flagged[row])
            if planted[row] != "stray":
                outcomes["named"].append(found.get(row) == REASONS[planted[row]])
    return {kind: float(np.mean(hits)) for kind, hits in outcomes.items()}


def close_swaps(
    studies: int, images: int = 6, landmarks: int = 12, apart: float = 15
) -> dict[str, float]:
    """Two raters, and in each study one swap of two points that are `apart` sd from each other.

    The shares of swaps that are `queued`, `named` as swaps and `kept out` of the truth, and of
    labellings on `untouched` images that are queued.
    """
    outcomes = defaultdict(list)
    for seed in range(studies):
        study = simulate(images, (1, 1), landmarks, seed=seed)
        points, image = study.labels.points, study.labels.image
        way = study.rng.normal(size=2)
        step = apart * study.root[0] @ way / np.linalg.norm(way)
        points[:, 1] += (study.shapes[:, 0] + step - study.shapes[:, 1])[image]
        points[0, [0, 1]] = points[0, [1, 0]]
        truth = ground_truth(study.labels)
        found = {suspect.row: suspect.diagnosis.reason for suspect in suspects(truth)}
        outcomes["queued"].append(0 in found)
        outcomes["named"].append(found.get(0) == "swapped")
        outcomes["kept out"].append(not truth.counted[0, :2].any())
        outcomes["untouched"] += truth.suspect[image > 0].tolist()
    return {kind: float(np.mean(hits)) for kind, hits in outcomes.items()}


def main() -> None:
    print(
        "| images | landmarks | swaps queued | named | kept out of the truth | untouched queued |"
    )
    print("|---" * 6 + "|")
    for images, landmarks in ((6, 5), (6, 12), (6, 68), (3, 12), (15, 12)):
        shares = close_swaps(500, images, landmarks).values()
        print(f"| {images} | {landmarks} | {' | '.join(f'{share:.1%}' for share in shares)} |")
    if "TRUEMARK_DATA" not in os.environ:
        return
    print()
    labels = read_labels([Path(os.environ["TRUEMARK_DATA"], "ceph", "labels.csv")]).labels
    print("| raters | swaps | mirrorings | stray points | untouched | swaps and mirrorings named |")
    print("|---" * 6 + "|")
    for raters, seeds in ((11, 20), (3, 100), (2, 100), (1, 100)):
        rates = detection(labels, raters, seeds)
        cells = (f"{rates[kind]:.1%}" for kind in (*SLIPS, "untouched", "named"))
        print(f"| {raters} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
