"""What the labellings, the template and the fits say of each image, before anyone has checked."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from aam.arrays import Floats, Mask
from aam.progress import Progress, silent
from annotate.dataset.latest_words import mean_of_latest_words
from annotate.dataset.shapes import LABELLED, PROPOSED, UNLABELLED, Dataset
from annotate.images.names import Only
from annotate.labels import ALGORITHM, Labels, State
from annotate.study.basis import work_by_image, work_digest
from annotate.study.boxing import reference_image
from annotate.study.catalogue import FileStatus, ImageEntry
from annotate.study.records import Labelling
from annotate.study.view import Study
from annotate.truth import FAIR

TEMPLATE_SOURCE = "the template"


@dataclass(frozen=True, eq=False)
class Evidence:
    """A data set without its checks and drops, and what a check of each image would rest on."""

    data: Dataset
    entries: Sequence[ImageEntry]
    """Row for row with `data`."""
    landmarks: tuple[str, ...]
    """Their ids."""
    labels: Labels
    """Its images are those of `data`."""
    labellings: Sequence[Labelling]
    checkable: Mask
    """(I,) the images whose checks count."""

    def basis(self, row: int) -> str:
        """Names the image's pixels and people's work on it, whatever those people are called."""
        entry = self.entries[row]
        shapes = [x.points for x in self._work.get(entry.id, ())]
        if self.data.source[row] == TEMPLATE_SOURCE:
            shapes = [self.data.shapes[row]]
        pixels = entry.fingerprint.pixels if entry.fingerprint else ""
        return f"{work_digest(shapes)} {pixels}"

    def bears_out(self, row: int, check: Labelling) -> bool:
        """Whether nothing has changed since the check. An image may have gained its file since."""
        return self.basis(row).startswith(check.basis)

    @cached_property
    def _work(self) -> dict[str, list[Labelling]]:
        return work_by_image(self.labellings)


def gather_evidence(
    study: Study,
    only: Only | None = None,
    rows: Mask | None = None,
    protocol: str | None = FAIR,
    progress: Progress = silent,
) -> Evidence:
    """The arguments are those of `read_dataset`."""
    entries = [entry for entry in study.images.values() if entry.status != FileStatus.RETIRED]
    names = [entry.name for entry in entries]
    usable = np.array([entry.usable for entry in entries], bool)
    wanted = usable if only is None else usable & np.isin(names, study.choose_images(only))
    labels, labellings = study.labels_on(entries), study.labellings()
    chosen = wanted[labels.image] & (True if rows is None else rows)
    if not chosen.all():
        labels, labellings = labels.take(chosen), list(compress(labellings, chosen))

    mean = mean_of_latest_words(labels, labellings, protocol, progress)
    data = Dataset(
        images=labels.images,
        landmarks=labels.landmarks,
        status=np.where([bool(raters) for raters in mean.raters], LABELLED, UNLABELLED),
        shapes=mean.shapes,
        state=mean.state,
        disputed=mean.disputed,
        covariance=np.full((*mean.shapes.shape, 2), np.nan),
        assisted=mean.assisted,
        source=np.array(list(map(_labelled_by, mean.raters)), object),
        failure=np.full(len(entries), "", object),
        taken_back=np.zeros(len(entries), bool),
        changed=~usable,
        raters=tuple(mean.raters),
        size=labels.size,
        bounds=np.reshape([entry.bounds or [np.nan] * 4 for entry in entries], (-1, 2, 2)) - 0.5,
        mm_per_pixel=labels.mm_per_pixel,
        subject=labels.subject.astype(object),
        metadata={title: cells.astype(object) for title, cells in labels.metadata.items()},
        caveats=labels.caveats,
    )
    checkable = wanted & (rows is None)
    reference = study.reference and reference_image(study)
    for row, entry in enumerate(entries):
        if entry.id == reference and checkable[row]:
            _take_template(data, row, study.template.shape)
    _take_fits(data, labels, labellings, study.template.ids)
    return Evidence(data, entries, study.template.ids, labels, labellings, checkable)


def _take_template(data: Dataset, row: int, places: Floats) -> None:
    """Nobody is asked to label the picture that the template is drawn on, yet it is a specimen."""
    if data.status[row] == UNLABELLED and np.isfinite(places).any():
        data.status[row], data.source[row], data.shapes[row] = LABELLED, TEMPLATE_SOURCE, places
        data.state[row] = np.where(np.isfinite(places[:, 0]), State.PLACED, State.UNPLACED)


def _take_fits(
    data: Dataset, labels: Labels, labellings: Sequence[Labelling], ids: tuple[str, ...]
) -> None:
    """An unlabelled image's proposal is its latest fit, or the latest that did not fail."""
    rows = np.flatnonzero((labels.kind == ALGORITHM) & (data.status == UNLABELLED)[labels.image])
    fits = [labellings[row] for row in rows.tolist()]
    placed = np.isfinite(labels.points[rows, :, 0]).sum(1) > 0
    times = np.array([fit.time for fit in fits])
    order = np.lexsort((-labels.round[rows], times, labels.finished[rows], placed))
    latest = dict(zip(labels.image[rows[order]].tolist(), order.tolist(), strict=True))
    images, winners = list(latest), rows[list(latest.values())]
    data.shapes[images], data.state[images] = labels.points[winners], labels.state[winners]
    data.status[images], data.assisted[images] = PROPOSED, True
    for image, place in latest.items():
        fit = fits[place]
        data.source[image] = f"proposed by {fit.rater}"
        if not (fit.finished and placed[place]):
            data.failure[image] = fit.note or "The fit failed."
        if fit.covariance is not None:
            data.covariance[image] = (fit if fit.landmarks == ids else fit.on(ids)).covariance


def _labelled_by(raters: tuple[str, ...]) -> str:
    if len(raters) > 3:
        return f"mean of {len(raters):,} raters"
    if len(raters) > 1:
        return f"mean of {', '.join(raters)}"
    return f"labelled by {raters[0]}" if raters else ""
