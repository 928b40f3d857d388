"""The final shapes as labels for the writers, with what was left out and why."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from aam.arrays import Mask
from aam.errors import Caveat, Remedy, TruemarkError
from aam.progress import Progress, silent
from annotate.dataset.evidence import gather_evidence
from annotate.dataset.final import decide
from annotate.dataset.shapes import DROPPED, PROPOSED, UNLABELLED, Dataset
from annotate.dataset.subject_means import subject_means
from annotate.images.names import Only
from annotate.labels import ALGORITHM, ASSISTED, MEAN_RATER, Labels, State
from annotate.study.view import Study
from annotate.text.wording import counted, listed
from annotate.truth import FAIR

_MOST_NAMED = 100
_SEE_ALL = Remedy("To see them all", command="list")


def final_labels(
    study: Study,
    only: Only | None = None,
    rows: Mask | None = None,
    protocol: str = FAIR,
    by_subject: bool = False,
    progress: Progress = silent,
) -> Labels:
    """One labelling for each final shape. None is `manual`, so none comes back as one more rater.

    The result's caveats name every image that is left out or incomplete. With `by_subject`, the
    photographs of each subject give one aligned mean. The other arguments are those of
    `read_dataset`, but that `only` merely chooses, and so moves no shape.
    """
    evidence = gather_evidence(study, rows=rows, protocol=protocol, progress=progress)
    data, whole = decide(study, evidence), evidence.labels
    wanted = np.ones(len(data.images), bool)
    if only is not None:
        wanted = np.isin(data.images, study.choose_images(only))
    has_shape = np.isfinite(data.final).any((1, 2))
    image = np.flatnonzero(wanted & has_shape)
    left_out = list(_left_out(data, wanted & ~has_shape, rows is not None))
    if not len(image):
        raise TruemarkError(
            " ".join(["There is no final shape to write.", *(x.text for x in left_out)]),
            *(remedy for caveat in left_out for remedy in caveat.remedies),
        )
    labels = Labels.of(
        [data.images[row] for row in image],
        data.landmarks,
        data.final[image],
        np.arange(len(image)),
        MEAN_RATER,
        state=np.where(data.disputed, State.UNPLACED, data.state)[image],
        kind=np.where(data.assisted[image], ASSISTED, ALGORITHM),
        edges=whole.edges,
        pairs=whole.pairs,
        curves=whole.curves,
        measurements=whole.measurements,
        files=whole.files,
        turned=whole.turned,
        mm_per_pixel=data.mm_per_pixel[image],
        subject=data.subject[image],
        size=data.size[image],
        metadata={column: cells[image].astype(str) for column, cells in data.metadata.items()},
    )
    caveats = (*data.caveats, *left_out, *_flaws(data, wanted & has_shape))
    labels = replace(labels, caveats=caveats)
    return subject_means(labels) if by_subject else labels


def _left_out(data: Dataset, lacking: Mask, chosen_labellings: bool) -> Iterator[Caveat]:
    dropped = defaultdict(list)
    for row in np.flatnonzero(lacking & (data.status == DROPPED)):
        dropped[data.source[row]].append(data.images[row])
    for source, names in dropped.items():
        yield _named("left-out-dropped", "Left out", names, source)

    lacking = lacking & (data.status != DROPPED)
    unlabelled = "none of the chosen labellings" if chosen_labellings else "no finished labelling"
    approve = Remedy("To approve the proposals", command="approve")
    for kind, applies, why, *remedies in (
        ("changed", data.changed, "changed since labelling"),
        ("failed", data.failure != "", "only a failed fit"),
        ("unlabelled", data.status == UNLABELLED, unlabelled),
        ("proposed", data.status == PROPOSED, "only a fit that nobody has approved", approve),
        ("empty", lacking, "no point placed, or every point disputed"),
    ):
        if names := data.named(lacking & applies):
            yield _named(f"left-out-{kind}", "Left out", names, why, *remedies)
        lacking = lacking & ~applies


def _flaws(data: Dataset, written: Mask) -> Iterator[Caveat]:
    if names := data.named(written & data.disputed.any(1)):
        yield _named("disputed", "Left a point empty in", names, "the raters disagree on it")
    if names := data.named(written & (data.state == State.UNPLACED).any(1)):
        yield _named("incomplete", "Left a point empty in", names, "nobody has placed it")
    if names := data.named(written & data.taken_back):
        why = "checked, but changed since"
        yield _named("taken-back", "Wrote the raters' mean for", names, why)


def _named(kind: str, action: str, names: list[str], why: str, *remedies: Remedy) -> Caveat:
    text = f"{action} {counted(len(names), 'image')} ({why}): {listed(names, _MOST_NAMED)}."
    if len(names) > _MOST_NAMED:
        remedies = (*remedies, _SEE_ALL)
    return Caveat(kind, text, *remedies, about=names)
