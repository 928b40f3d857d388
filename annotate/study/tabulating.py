"""A study's labellings as one table of arrays."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from aam.arrays import Array
from aam.errors import Caveat
from annotate.images.orientation import UPRIGHT
from annotate.labels import Labels, name_key
from annotate.study.catalogue import ImageEntry, copies_of, stored_scales
from annotate.study.records import KEPT, Labelling, stack
from annotate.study.store.ledger import Ledger
from annotate.study.template import Template


def tabulate(
    rows: Sequence[Labelling],
    images: Sequence[ImageEntry],
    template: Template,
    ledger: Ledger,
    raters: Mapping[str, str],
    caveats: Sequence[Caveat],
    root: Path | None,
) -> Labels:
    """`raters` gives each rater's one spelling by its `name_key`."""
    place = {entry.id: index for index, entry in enumerate(images)}
    points, state = stack(rows, template.ids)
    excluded = np.zeros(state.shape, bool)
    for row, labelling in enumerate(rows):
        if labelling.excluded:
            excluded[row] = np.isin(template.ids, list(labelling.excluded_now()))
    spelling = {name: raters[name_key(name)] for name in {row.rater for row in rows}}
    scales, subjects = stored_scales(ledger, place), ledger.everyones_facts("subject")
    return Labels.of(
        [entry.name for entry in images],
        template.names,
        points,
        image=[place[row.image] for row in rows],
        rater=[spelling[row.rater] for row in rows],
        state=state,
        excluded=excluded,
        round=[row.round for row in rows],
        kind=[row.kind for row in rows],
        finished=[row.finished for row in rows],
        reviewed=[row.review == KEPT for row in rows],
        trained_on=[row.trained_on for row in rows],
        edges=template.edges,
        pairs=template.pairs,
        curves=template.curves,
        measurements=template.measurements,
        mm_per_pixel=[scales[entry.id] for entry in images],
        subject=[subjects.get(entry.id) or "" for entry in images],
        size=np.reshape([entry.size or (0, 0) for entry in images], (-1, 2)),
        metadata=_metadata(ledger, images),
        files={entry.name: f"{root}/{entry.file}" for entry in images if entry.present},
        turned={
            name: entry.orientation
            for entry in images
            if entry.orientation != UPRIGHT
            for name in (entry.name, *entry.aliases)
        },
        copies=copies_of(images),
        caveats=tuple(caveats),
    )


def _metadata(ledger: Ledger, images: Sequence[ImageEntry]) -> dict[str, Array]:
    stored = ledger.everyones_facts("metadata")
    rows = [stored.get(entry.id) or {} for entry in images]
    titles = dict.fromkeys(title for row in rows for title in row)
    return {title: np.array([row.get(title, "") for row in rows], str) for title in titles}
