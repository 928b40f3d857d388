"""Bringing other studies' records into one: copies of it, or studies that were set up apart.

Records are copied as they are. Where two ids mean one landmark or image, one more record says so.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from aam.errors import Caveat, TruemarkError
from aam.files import FilePath
from aam.progress import Progress, silent
from annotate.labels import name_key
from annotate.study.boxing import join_boxes_drawn_apart
from annotate.study.catalogue import ImageEntry, pair_names, stored_images
from annotate.study.edits import set_template
from annotate.study.records import Fact, same
from annotate.study.store.identities import Identities
from annotate.study.store.ledger import Ledger
from annotate.study.template import is_default_name
from annotate.study.view import Study, open_study
from annotate.text.wording import counted, listed


def merge_studies(
    study: Study, others: Iterable[Study | FilePath] | Study | FilePath, progress: Progress = silent
) -> list[str]:
    """Add what a study lacks from others, which are only read.

    Merging in any order, in parts or twice ends the same. Studies that were set up apart are
    matched by their landmarks' names and their images' content, and keep their own settings.

    Parameters
    ----------
    study : Study
    others : Study or path, or several
        Copies of it, or other studies with no landmark that it lacks.
    progress : callable, optional
        Called with (task, steps done, steps in all); raise from it to cancel.

    Returns
    -------
    list of str
        What arrived from each, and what was wrong with their files.

    Examples
    --------
    >>> import annotate
    >>> study = annotate.create_study("pooled", "wings/images")
    >>> annotate.merge_studies(study, "wings")
    ['wings: 180 new or changed labellings.']
    """
    if isinstance(others, Study) or not isinstance(others, Iterable) or isinstance(others, str):
        others = [others]
    sources = [_up_to_date(other, progress) for other in others]
    study.reload()
    _refuse_unknown_landmarks(study, sources)
    notes: list[str] = []
    for other in sources:
        before = {labelling.id for labelling in study.labellings()}
        our_images, our_ids = stored_images(study._store.ledger), list(study.images_by_id)
        logs = other._store.logs()
        for done, log in enumerate(logs):
            progress(f"Merging {other.folder.name}", done, len(logs))
            if log.length > study._store.length_of(log.writer):
                study._store.add_log(log)
        study.reload()
        if other.id != study.id and not study._store.ledger.facts("landmark"):
            set_template(study, other.template)
        _link(study, _added_in_two_copies(study._store.ledger))
        _link(study, _our_landmarks_elsewhere(study._store.ledger))
        _link(study, _same_images(study._store.ledger, our_images, other))
        join_boxes_drawn_apart(study, our_ids, other.images_by_id)
        new = sum(x.id not in before for x in study.labellings())
        notes.append(f"{other.folder}: {counted(new, 'new or changed labelling')}.")
        notes += [*other._store.problems, *_differing_scales(study, other)]
    return notes


def _up_to_date(other: Study | FilePath, progress: Progress) -> Study:
    if not isinstance(other, Study):
        return open_study(other, progress)
    other.reload(progress)
    return other


def _refuse_unknown_landmarks(study: Study, others: list[Study]) -> None:
    """Most such landmarks are ours under another name, and their points would lie unused."""
    ours = study._store.ledger.facts("landmark")
    for other in others:
        theirs = other._store.ledger.facts("landmark")
        if other.id == study.id or not ours:
            ours = ours | theirs
            continue
        records = (r for one in (study, other) for log in one._store.logs() for r in log.records)
        identities = Identities(record for record in records if isinstance(record, Fact))
        ids = set(map(identities.landmark, ours))
        names = {name_key(value["name"]) for value in ours.values()}
        if unknown := [
            landmark.name
            for landmark in other.template.landmarks
            if identities.landmark(landmark.id) not in ids and name_key(landmark.name) not in names
        ]:
            raise TruemarkError(
                f"{other.folder} has landmarks that {study.folder} lacks: {listed(unknown, 20)}. "
                "Rename them in one of the two, or add them to this study's template."
            )
        counts = {name_key(x.name): len(x.sliding) for x in study.template.curves if x.traced}
        for curve in other.template.curves:
            if counts.get(name_key(curve.name), len(curve.sliding)) != len(curve.sliding):
                raise TruemarkError(
                    f"{curve.name!r} has {counted(len(curve.sliding), 'semilandmark')} in "
                    f"{other.folder}, but {counts[name_key(curve.name)]} in {study.folder}. "
                    "Give the curve the same number in both, and its labels will follow."
                )


def _link(study: Study, links: Iterable[Fact]) -> None:
    ledger = study._store.ledger
    study.commit({link.key: link for link in links if not ledger.claims(link.key)}.values())


def _ids_by_name(landmarks: dict[str, Any]) -> dict[str, list[str]]:
    """Those still in the template come first."""
    by_name = defaultdict(list)
    for id in sorted(landmarks, key=lambda id: (landmarks[id]["removed"], id)):
        by_name[name_key(landmarks[id]["name"])].append(id)
    return by_name


def _added_in_two_copies(ledger: Ledger) -> Iterator[Fact]:
    """One name means one landmark, unless it is a name that a click gave, such as "point 16"."""
    for study in ledger.studies("landmark"):
        landmarks = ledger.facts("landmark", study)
        for name, (first, *others) in _ids_by_name(landmarks).items():
            for id in others:
                if not (is_default_name(name) or landmarks[id]["removed"]):
                    yield same("twin landmark", first, id)


def _our_landmarks_elsewhere(ledger: Ledger) -> Iterator[Fact]:
    """Another study's landmark that nothing links yet is ours of that name."""
    ours = ledger.facts("landmark")
    by_name = _ids_by_name(ours)
    for study in ledger.studies("landmark"):
        theirs = ledger.facts("landmark", study)
        taken = theirs.keys() & ours.keys()
        for id in sorted(theirs.keys() - taken, key=lambda id: (theirs[id]["removed"], id)):
            name = name_key(theirs[id]["name"])
            match = next((own for own in by_name.get(name, ()) if own not in taken), None)
            if match is None:
                continue
            if not (is_default_name(name) and (theirs[id]["removed"] or ours[match]["removed"])):
                taken.add(match)
                yield same("same landmark", id, match)


def _same_images(ledger: Ledger, our_images: list[ImageEntry], other: Study) -> Iterator[Fact]:
    """Images with files are matched by content as they are read. Those without go by name."""
    now = {entry.id: entry for entry in stored_images(ledger)}
    ours, theirs = (
        {ledger.identities.image(entry.id): entry.name for entry in entries}
        for entries in (our_images, stored_images(other._store.ledger))
    )
    only_ours = {name: id for id, name in ours.items() if id not in theirs}
    only_theirs = {name: id for id, name in theirs.items() if id not in ours}
    pairs = {(only_theirs[a], only_ours[b]) for a, b in pair_names(only_theirs, only_ours).items()}
    bearers = defaultdict(set)
    for study in ledger.studies("image"):
        for id, listing in ledger.facts("image", study).items():
            if not listing.get("box"):
                bearers[listing["name"]].add(id)
    for ids in bearers.values():
        # A name that two different pictures bear says nothing.
        if sum(bool(now[id].fingerprint) for id in ids) < 2:
            pairs.update(pairwise(sorted(ids)))
    for one, another in sorted({tuple(sorted(pair)) for pair in pairs}):
        if not (now[one].fingerprint and now[another].fingerprint):
            yield same("same image", one, another)


def _differing_scales(study: Study, other: Study) -> Iterator[Caveat]:
    ours, differing = study.scales(), {}
    for name, theirs in other.scales().items():
        entry = study.images_by_id[study.current_id(other.images[name].id)]
        if abs(theirs - ours.get(entry.name, theirs)) > 0.01 * theirs:
            differing[entry.name] = f"{ours[entry.name]:g} mm per pixel, not {theirs:g}"
    if differing:
        name, example = next(iter(differing.items()))
        text = (
            f"{other.folder} gives another scale for {counted(len(differing), 'image')}, which is "
            f"not used: {name} has {example}."
        )
        yield Caveat("scales-differ", text, about=differing)
