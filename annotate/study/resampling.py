"""Carrying labellings over to a curve that has been given another number of semilandmarks."""

import numpy as np

from annotate.geometry.splines import resampled
from annotate.labels import State
from annotate.study.basis import work_by_image, work_digest
from annotate.study.records import Labelling, stack
from annotate.study.template import Template
from annotate.study.view import Study


def resampled_labellings(study: Study, new: Template) -> list[Labelling]:
    """Versions of the labellings and checks that have the new semilandmarks beside the old ones.

    A curve is the same in both templates if it has the same name and ends. One that a labelling
    has only in part is left for its rater to trace again.
    """
    old, labellings = study.template, [*study.stored_labellings(), *study.checks().values()]
    before = {curve.name: tuple(old.ids[v] for v in curve.points) for curve in old.curves}
    changed: dict[int, Labelling] = {}
    for curve in new.curves:
        ids = tuple(new.ids[v] for v in curve.points)
        earlier = before.get(curve.name)
        if not earlier or (earlier[0], earlier[-1]) != (ids[0], ids[-1]):
            continue
        if not (curve.traced and set(ids[1:-1]).isdisjoint(old.ids)):
            continue
        # The ends are stacked apart, since a closed curve has the same one twice.
        points, state = stack(labellings, earlier[1:-1])
        start, end = (stack(labellings, (id,))[0] for id in (ids[0], ids[-1]))
        spaced = resampled(np.hstack([start, points, end]), len(ids), curve.closed)[:, 1:-1]
        carried = np.isfinite(spaced).all((1, 2)) | (state == State.ABSENT).all(1)
        columns = list(curve.sliding)
        for row in np.flatnonzero(carried).tolist():
            labelling = changed.get(row) or labellings[row].led_by(new.ids)
            if not labelling.state[columns].any():
                labelling.points[columns], labelling.state[columns] = spaced[row], state[row].max()
                changed[row] = labelling
    unasked = (set(new.ids).difference(labellings[row].landmarks) for row in changed)
    versions = {x.id: x.unasked(ids) for x, ids in zip(changed.values(), unasked, strict=True)}
    return list((versions | _checks_upheld(study, versions)).values()) if versions else []


def _checks_upheld(study: Study, versions: dict[str, Labelling]) -> dict[str, Labelling]:
    """The checks that rested on the old versions, now resting on the new: no work has arrived."""
    work, upheld = work_by_image(study.labellings()), {}
    for image, check in study.checks().items():
        before = work_digest(x.points for x in work.get(image, ()))
        after = work_digest(versions.get(x.id, x).points for x in work.get(image, ()))
        if after != before and check.basis.startswith(before):
            basis = after + check.basis.removeprefix(before)
            upheld[check.id] = versions.get(check.id, check)._replace(basis=basis)
    return upheld
