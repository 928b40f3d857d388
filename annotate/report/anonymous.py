"""Scores and decisions under neutral names, with every number as it was."""

from dataclasses import replace

import numpy as np

from aam.errors import Caveat
from annotate.dataset import Pseudonyms
from annotate.scores import Score, Scores
from annotate.tables import Table


def anonymous_scores(scores: Scores, names: Pseudonyms) -> Scores:
    """Notes on reading the predictions name files, so they are scrubbed as the study's are."""
    notes = (n if isinstance(n, Caveat) else Caveat("reading", n) for n in scores.reading_notes)
    study = replace(scores.sources[0], caveats=(*notes, *scores.truth.labels.caveats))
    sources = tuple(names.labels(part, reorder=False) for part in (study, *scores.sources[1:]))
    name = np.concatenate([source.rater for source in sources])[scores.origin]

    def renamed(results: tuple[Score, ...]) -> tuple[Score, ...]:
        return tuple(replace(result, name=str(name[result.rows[0]])) for result in results)

    reference = scores.truth.reference and names.rater(scores.truth.reference)
    return replace(
        scores,
        truth=replace(scores.truth, labels=sources[0], reference=reference),
        sources=sources,
        measured=replace(scores.measured, name=name),
        results=renamed(scores.results),
        groups={f"group {n}": renamed(group) for n, group in enumerate(scores.groups.values(), 1)},
        reading_notes=(),
    )


def anonymous_decisions(table: Table, names: Pseudonyms) -> Table:
    """Without the reviewer, the time and the reason, which is free text and may name anyone."""
    image, rater, *rest = (c for c in table.columns if c.key not in ("reason", "reviewer", "time"))
    image = image._replace(values=list(map(names.image, image.values)))
    rater = rater._replace(values=list(map(names.rater, rater.values)))
    return replace(table, columns=(image, rater, *rest))
