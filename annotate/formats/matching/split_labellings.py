"""Noticing rows that a mistyped rater or round has parted from the rest of their labelling."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from aam.errors import Caveat
from annotate.labels import Labels, State
from annotate.text.wording import counted, first_few


def split_labellings(labels: Labels, places: Sequence[str]) -> list[Caveat]:
    """A caveat on the labellings that hold only landmarks which a fuller one of the image lacks.

    places: the file and line of each labelling.
    """
    given = labels.state != State.UNPLACED
    counts = given.sum(1)
    partial = np.flatnonzero((counts > 0) & (counts < len(labels.landmarks)) & labels.finished)
    by_image: dict[int, list[int]] = defaultdict(list)
    for row in partial[np.argsort(-counts[partial], kind="stable")].tolist():
        by_image[labels.image[row]].append(row)

    rest_of = {}
    for rows in by_image.values():
        for place, row in enumerate(rows[1:], 1):
            fuller = np.array(rows[:place])
            if len(apart := fuller[~given[fuller][:, given[row]].any(1)]):
                rest_of[row] = apart[0]
    if not rest_of:
        return []

    def author(row: int) -> str:
        return f"'{labels.rater[row]}', round {labels.round[row]}"

    lines = [
        f"{places[row]}: {author(row)}, has only {counted(counts[row], 'landmark')} of "
        f"'{labels.images[labels.image[row]]}', which {author(rest)}, lacks."
        for row, rest in rest_of.items()
    ]
    heading = "A rater or a round may be mistyped, as these are read as labellings of their own:"
    text = "\n".join([heading, *first_few(lines, 5)])
    return [Caveat("split-labellings", text, about=[places[row] for row in rest_of])]
