"""Several photographs of one specimen as one shape."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from aam.arrays import Floats
from aam.errors import Caveat, Remedy, TruemarkError
from aam.shape.procrustes import align, is_mirrored, mean_shape
from annotate.labels import ALGORITHM, ASSISTED, Labels, State, name_key
from annotate.text.wording import counted, listed

_SET_SUBJECTS = Remedy("To say whom each image shows", "subjects", command="set")


def subject_means(labels: Labels) -> Labels:
    """From labels with one shape for each image, in order, one for each subject.

    The mean lies in the pixels of the subject's first photograph, or its first with a scale, and
    is named after the subject. An image that has no subject stays as it is.
    """
    if not any(labels.subject):
        raise TruemarkError("No final shape has a subject.", _SET_SUBJECTS)
    by_subject: dict[str | int, list[int]] = defaultdict(list)
    for image, subject in enumerate(labels.subject.tolist()):
        by_subject[name_key(subject) or image].append(image)
    unscaled = np.isnan(labels.mm_per_pixel)
    groups = [sorted(group, key=lambda image: unscaled[image]) for group in by_subject.values()]
    first = [group[0] for group in groups]
    names = [str(labels.subject[image]) or labels.images[image] for image in first]
    points = np.array([_mean(labels.points[group], labels.mm_per_pixel[group]) for group in groups])
    missing = [labels.state[group].max(0) for group in groups]

    caveats, metadata = [], {}
    if alone := [labels.images[image] for image in np.flatnonzero(labels.subject == "")]:
        text = (
            f"Wrote {counted(len(alone), 'image')} singly, for want of a subject: {listed(alone)}."
        )
        caveats.append(Caveat("no-subject", text, _SET_SUBJECTS, about=alone))
    for column, cells in labels.metadata.items():
        values = [set(cells[group].tolist()) - {""} for group in groups]
        metadata[column] = np.array([min(own) if len(own) == 1 else "" for own in values], str)
        if mixed := [name for name, own in zip(names, values, strict=True) if len(own) > 1]:
            text = f"Left '{column}' empty where a subject's photographs differ: {listed(mixed)}."
            caveats.append(Caveat("mixed-metadata", text, about=mixed))
    assisted = [(labels.kind[group] == ASSISTED).any() for group in groups]
    return replace(
        labels.take(np.array(first)),
        images=tuple(names),
        image=np.arange(len(groups)),
        points=points,
        state=np.where(np.isfinite(points[..., 0]), State.PLACED, missing).astype(np.uint8),
        kind=np.where(assisted, ASSISTED, ALGORITHM),
        mm_per_pixel=labels.mm_per_pixel[first],
        subject=labels.subject[first],
        size=labels.size[first],
        metadata=metadata,
        turned={
            name: labels.turned[labels.images[image]]
            for name, image in zip(names, first, strict=True)
            if labels.images[image] in labels.turned
        },
        caveats=(*labels.caveats, *caveats),
    )


def _mean(shapes: Floats, mm_per_pixel: Floats) -> Floats:
    """The Procrustes mean (V, 2) of (N, V, 2) shapes, lying as the first does, at their mean size.

    Sizes are compared in millimetres, among the photographs with a scale if there are any.
    """
    if len(shapes) == 1:
        return shapes[0]
    shapes = np.where(is_mirrored(shapes, shapes[0])[:, None, None], shapes * [-1, 1], shapes)
    unit = mean_shape(shapes)
    onto = align(unit, shapes)
    sizes = abs(onto.factor)
    if np.isfinite(mm_per_pixel[0]):
        sizes = sizes * mm_per_pixel / mm_per_pixel[0]
    return onto(unit * np.nanmean(sizes) / sizes[0])[0]
