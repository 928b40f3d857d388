"""Matching predictions to the truth's images and landmarks, by name.

The readers' rules are imported where they are used, as scoring without predictions needs none.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from aam.arrays import Ints, Mask
from aam.errors import Caveat, Remedy, TruemarkError
from annotate.labels import ALGORITHM, Labels
from annotate.text.wording import counted, listed
from annotate.truth.estimate import GroundTruth


def as_sources(
    fits: Any, images: Sequence[str] | None, landmarks: Sequence[str], name: str, **stated: Any
) -> dict[str, Labels]:
    """Whatever `score` takes as predictions, each set under the name that messages give it.

    stated: the `confidence` and the `covariance`, each None or laid out as `fits` is.
    """
    stated = {key: given for key, given in stated.items() if given is not None}
    if images is not None:
        if not isinstance(fits, Mapping):
            fits, stated = {name: fits}, {key: {name: given} for key, given in stated.items()}
        for key, given in stated.items():
            if not isinstance(given, Mapping) or not given.keys() <= fits.keys():
                raise TruemarkError(f"`{key}` must be a dict with names of the predictions' dict.")
        return {
            str(who): Labels.of(
                images,
                landmarks,
                points,
                rater=str(who),
                kind=ALGORITHM,
                **{key: given.get(who) for key, given in stated.items()},
            )
            for who, points in fits.items()
        }
    if stated:
        raise TruemarkError(f"`{min(stated)}` goes with an array of predictions, and `images`.")
    if not isinstance(fits, Mapping):
        sets = [fits] if isinstance(fits, Labels) else fits
        fits = {f"set {number}": labels for number, labels in enumerate(sets, 1)}
    if not all(isinstance(labels, Labels) for labels in fits.values()):
        raise TruemarkError("An array of predictions needs its images' names, as `images`.")
    return dict(fits)


def matched(
    truth: GroundTruth, sources: Mapping[str, Labels], caveats: list[Caveat]
) -> dict[str, Labels]:
    """Each set on the truth's images and landmarks. `caveats` gains what was left out."""
    sets = {}
    for source, fits in sources.items():
        try:
            sets[source] = _on_truth(fits, truth, source, caveats)
        except TruemarkError as error:
            raise error.at(source) from None
    return sets


def check_placement(study: Labels, sources: Mapping[str, Labels]) -> None:
    """Refuse matched predictions that seem to be in other axes or units, as a file would be."""
    from annotate.formats import ReadOptions
    from annotate.formats.matching.conventions import Convention
    from annotate.formats.matching.misplacement import misplacement
    from annotate.formats.parsing.contents import Contents

    people = study.take(study.kind != ALGORITHM)
    plain = Convention.of(Contents([]), ReadOptions())
    for source, fits in sources.items():
        if error := misplacement(
            replace(fits, size=study.size, mm_per_pixel=study.mm_per_pixel), people, plain
        ):
            raise TruemarkError(
                f"{source}: {error.text} Predictions are x and y in pixels, from the top left.",
                Remedy("To score them as they are", "as_is", True),
            )


def distinct(
    study: Labels, sources: Mapping[str, Labels], caveats: list[Caveat]
) -> tuple[list[Labels], set[str]]:
    """Matched sets, less the labellings that the study holds already, under names of their own.

    Sets that share a name, such as `cascade`, are one algorithm if they share no image.
    Otherwise they are different runs, and the later one's source is added to its name.
    Also gives the names of the algorithms whose predictions were taken as the study's own.
    """
    raters, sets = set(np.unique(study.rater).tolist()), []
    answered: dict[str, set[int]] = defaultdict(set)
    held: set[str] = set()
    for source, fits in sources.items():
        stored = _in_study(fits, study)
        held.update(fits.rater[stored & (fits.kind == ALGORITHM)].tolist())
        if stored.any():
            text = (
                f"{source}: taken once, as the study's own: {counted(stored.sum(), 'labelling')}."
            )
            caveats.append(Caveat("already-in-study", text, about=[source]))
        sets.append(_named_apart(fits.take(~stored), raters, answered, source))
    return sets, held


def _on_truth(fits: Labels, truth: GroundTruth, source: str, caveats: list[Caveat]) -> Labels:
    study = truth.labels
    image = _images_of(fits, study, caveats)[fits.image]
    has_truth = np.isin(image, np.flatnonzero(truth.count.any(1)))
    if names := [fits.images[index] for index in np.unique(fits.image[~has_truth])]:
        if not has_truth.any():
            raise TruemarkError(f"no image has a ground truth: {listed(names)}.")
        text = f"{source}: not scored, for want of a ground truth: {listed(names)}."
        caveats.append(Caveat("no-truth", text, about=names))
    fits = replace(fits, images=study.images, image=image).take(has_truth)
    if fits.landmarks == study.landmarks:
        return fits
    from annotate.formats.matching.landmark_order import order_of

    target, note = order_of(fits.landmarks, study.landmarks, are_positions=False)
    uses = Counter(target.tolist())
    if odd := [
        name for name, v in zip(fits.landmarks, target, strict=True) if v < 0 or uses[v] > 1
    ]:
        raise TruemarkError(
            f"{listed(odd)} must each name a different landmark among {listed(study.landmarks)}."
        )
    if note:
        caveats.append(Caveat("landmark-order", f"{source}: {note}"))
    columns = {name: getattr(fits, name) for name in ("round", "kind", "finished", "trained_on")}
    for name, values in {"points": fits.points, **fits.uncertainty}.items():
        columns[name] = np.full((len(fits), len(study.landmarks), *values.shape[2:]), np.nan)
        columns[name][:, target] = values
    return Labels.of(study.images, study.landmarks, image=fits.image, rater=fits.rater, **columns)


def _images_of(fits: Labels, study: Labels, caveats: list[Caveat]) -> Ints:
    """The study's index of each image of the fits, as for a file's names; -1 if it has none."""
    if fits.images[: len(study.images)] == study.images:
        return np.arange(len(fits.images))
    from annotate.formats import Known
    from annotate.formats.matching.image_table import ImageTable

    table = ImageTable(Known.of(study))
    names = [fits.images[index] for index in np.unique(fits.image)]
    found, causes = table.match(names, as_is=False)
    if causes:
        raise TruemarkError(f"{next(iter(causes.values()))}.")
    if table.note:
        caveats.append(Caveat("image-folders", table.note))
    return np.array([table.index(found[name]) if name in found else -1 for name in fits.images])


def _in_study(fits: Labels, study: Labels) -> Mask:
    def keys(labels: Labels) -> Iterable[tuple[object, ...]]:
        columns = (labels.image, labels.rater, labels.round, labels.kind)
        return zip(*(column.tolist() for column in columns), strict=True)

    namesakes = study.take(np.isin(study.rater, np.unique(fits.rater)))
    stored = dict(zip(keys(namesakes), namesakes.points, strict=True))
    return np.array(
        [
            key in stored and np.allclose(points, stored[key], rtol=0, atol=1e-3, equal_nan=True)
            for key, points in zip(keys(fits), fits.points, strict=True)
        ],
        bool,
    )


def _named_apart(
    fits: Labels, raters: set[str], answered: dict[str, set[int]], source: str
) -> Labels:
    """`answered` gains the images of each name that these fits use."""
    images: dict[str, set[int]] = defaultdict(set)
    for name, image in zip(fits.rater.tolist(), fits.image.tolist(), strict=True):
        images[name].add(image)
    names = {}
    for name, own in images.items():
        names[name] = f"{name} ({source})" if name in raters or own & answered[name] else name
        answered[names[name]] |= own
    return replace(fits, rater=np.array([names[name] for name in fits.rater.tolist()], str))
