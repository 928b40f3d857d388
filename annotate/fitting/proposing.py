"""Fitting every image that nobody has labelled, and storing the fits in the study."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from aam.arrays import Mask
from aam.errors import Caveat, Remedy, TruemarkError
from aam.fitter import SEVERAL, Fit
from aam.model import Model, fit, fit_all
from aam.progress import Progress, silent
from aam.threads import in_threads
from annotate.dataset import PROPOSED, UNLABELLED, Dataset, read_dataset
from annotate.fitting.batch import states_of
from annotate.fitting.training import train_study
from annotate.labels import ALGORITHM, State, name_key
from annotate.study.boxing import BoxPlan
from annotate.study.catalogue import ImageEntry
from annotate.study.records import Labelling, Record
from annotate.study.view import Study
from annotate.text.wording import counted, listed

FITTER = "cascade"


@dataclass(frozen=True, eq=False)
class Proposals:
    """What `propose_shapes` did.

    Attributes
    ----------
    model : Model or None
        None if there was nothing to fit, and so no need to train.
    name : str
        The model's name, under which its fits are stored.
    images : tuple of str
        Those that were fitted.
    caveats : tuple of Caveat
        The fits that failed, and the images that could not be read or fitted.
    summary : str
    """

    model: Model | None
    name: str
    images: tuple[str, ...]
    caveats: tuple[Caveat, ...]
    summary: str


def propose_shapes(
    study: Study,
    model: Model | None = None,
    any_way_round: bool = False,
    progress: Progress = silent,
    all_objects: bool = False,
) -> Proposals:
    """Fit every image that is unlabelled or only proposed, and store all the fits or none.

    Each fit is stored with its uncertainty, as an `algorithm` labelling under the name of its
    model. It is no final shape until someone approves or corrects it.

    Parameters
    ----------
    study : Study
    model : Model, optional
        By default one is trained on the final shapes.
    any_way_round : bool
        Look for the object at any rotation, and mirrored too.
    progress : callable
        Called with (task, steps done, steps in all). Raise from it to cancel.
    all_objects : bool
        Where a photograph shows several objects, give each a box and a fit of its own.

    Returns
    -------
    Proposals
        The model, the names of the images that were fitted, and caveats on those that need a look.

    Examples
    --------
    >>> import annotate
    >>> study = annotate.open_study("wings")
    >>> model = annotate.train_study(study, ["wing-01.jpg", "wing-02.jpg"], ["cascade"])
    >>> new = annotate.create_study("unlabelled", "wings/images", study.template)
    >>> annotate.propose_shapes(new, model).images[:2]
    ('wing-01.jpg', 'wing-02.jpg')
    """
    ids = study.template.ids if model is None else _landmark_ids(study, model)
    data = read_dataset(study, progress=progress)
    entries = [study.image(name) for name in data.named(_waiting(data))]
    absent = [entry.name for entry in entries if not entry.present]
    caveats = _caveat("not-proposed", "Did not fit", absent, "whose file is missing or has changed")
    if not (entries := [entry for entry in entries if entry.present]):
        return Proposals(model, "", (), caveats, "There is no image left to propose a shape for.")
    if model is None:
        model = _trained(study, data, progress)
        caveats += tuple(x for x in model.notes if isinstance(x, Caveat) and x not in data.caveats)
    name, digests, plan = model_name(model), set(model.image_digests), BoxPlan(study)

    def fit_one(entry: ImageEntry) -> list[Fit] | str:
        try:
            cutout = study.cutout(entry.name)
            if all_objects and entry.box is None:
                return fit_all(model, cutout.pixels, any_way_round=any_way_round)
            return [fit(model, cutout.pixels, any_way_round=any_way_round, origin=cutout.origin)]
        except TruemarkError as error:
            return error.text

    fits, refused = {}, defaultdict(list)
    # The images are the parallel work; threads inside each would only contend.
    with threadpool_limits(1):
        results = zip(entries, in_threads(fit_one, entries), strict=True)
        for done, (entry, found) in enumerate(results):
            progress("Proposing shapes", done, len(entries))
            if isinstance(found, str):
                refused[found].append(entry.name)
                continue
            parts = plan.place(entry, np.array([x.shape for x in found])) if found[1:] else [entry]
            for part, result in zip(parts, found, strict=True):
                stored = _stored(result, ids, part.id, name)
                seen = part.is_among(digests) or entry.is_among(digests)
                fits[part.name] = stored._replace(trained_on=seen)
    study.commit(_with_boxes(fits.values(), plan))

    for cause, names in refused.items():
        text = f"Did not fit {counted(len(names), 'image')}: {listed(names)}. {cause}"
        caveats += (Caveat("not-proposed", text, about=names),)
    caveats += _troubles(fits, any_way_round)
    learnt = f", trained on {counted(len(model.image_names), 'image')}" if model.image_names else ""
    summary = f"Proposed {counted(len(fits), 'shape')} with {name}{learnt}."
    return Proposals(model, name, tuple(fits), caveats, summary)


def model_name(model: Model) -> str:
    """Such as "cascade-3f9a1c": the best fitter, and a digest of what the model has learnt from."""
    learnt = repr((model.image_digests, model.fitters)).encode() + model.shape.mean.tobytes()
    return f"{model.fitters[0]}-{hashlib.sha256(learnt).hexdigest()[:6]}"


def _waiting(data: Dataset) -> Mask:
    """A shape that was once checked awaits a person, not another fit."""
    return np.isin(data.status, (UNLABELLED, PROPOSED)) & ~data.taken_back


def _trained(study: Study, data: Dataset, progress: Progress) -> Model:
    # Labels of images that are not here, as after a merge, must not stop the proposals.
    present = [entry.name for entry in study.present_images()]
    if set(present).isdisjoint(data.final_images()):
        raise TruemarkError(
            "There is nothing to learn from yet: label a few images first.",
            Remedy("To use a model from elsewhere", "model"),
        )
    return train_study(study, present, fitters=[FITTER], progress=progress)


def _landmark_ids(study: Study, model: Model) -> tuple[str, ...]:
    """The study's id for each of the model's landmarks. One trained on arrays has only numbers."""
    template = study.template
    ours = dict(zip(map(name_key, template.names), template.ids, strict=True))
    theirs = list(map(name_key, model.landmarks))
    if set(theirs) == set(ours):
        return tuple(ours[name] for name in theirs)
    if theirs == list(map(str, range(len(template)))):
        return template.ids
    raise TruemarkError(
        f"The model has the landmarks {listed(model.landmarks)}, but the study has "
        f"{listed(template.names) or 'none'}."
    )


def _stored(result: Fit, ids: tuple[str, ...], image: str, name: str) -> Labelling:
    """A failed fit is unfinished: nothing takes it for a result, yet it can be corrected."""
    points, state = result.points, states_of(result)
    if result.failure:
        points = result.shape
        state = np.where(np.isnan(points[:, 0]), State.UNPLACED, State.PLACED).astype(np.uint8)
    return Labelling(
        ids,
        points.round(3),
        state,
        image,
        name,
        kind=ALGORITHM,
        finished=not result.failure,
        covariance=result.covariance,
        note=result.failure or "",
    )


def _with_boxes(fits: Iterable[Labelling], plan: BoxPlan) -> list[Record]:
    """A new fit replaces the same model's earlier one, which a new box would otherwise inherit."""
    records = {record.key: record for record in plan.records()}
    for new in fits:
        records[new.key] = new._replace(id=records[new.key].id) if new.key in records else new
    return list(records.values())


def _troubles(fits: Mapping[str, Labelling], any_way_round: bool) -> tuple[Caveat, ...]:
    several = [image for image, x in fits.items() if x.note == SEVERAL]
    failed = [image for image, x in fits.items() if not x.finished and x.note != SEVERAL]
    lost = [image for image, x in fits.items() if x.finished and not x.state.all()]
    turned = [Remedy("If they lie turned or mirrored", "any_way_round", True)]
    boxed = Remedy("To give each its own box", "all_objects", True)
    return (
        *_caveat("several-objects", "Fitted one object in", several, "with several", boxed),
        *_caveat(
            "failed-fit",
            "The fit failed on",
            failed,
            "to be corrected",
            *([] if any_way_round else turned),
        ),
        *_caveat("lost-points", "Lost a point in", lost, "to be placed"),
    )


def _caveat(
    kind: str, action: str, names: list[str], which: str, *remedies: Remedy
) -> tuple[Caveat, ...]:
    text = f"{action} {counted(len(names), 'image')}, {which}: {listed(names)}."
    return (Caveat(kind, text, *remedies, about=names),) if names else ()
