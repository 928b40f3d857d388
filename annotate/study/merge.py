"""Bringing other studies' records into one: copies of it, or studies that were set up apart."""

import hashlib
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache

from aam.errors import TruemarkError
from aam.progress import Progress, silent
from annotate.labels import name_key
from annotate.study.catalogue import ImageEntry, pair_names
from annotate.study.edits import scale_fact, set_template
from annotate.study.records import Fact, Labelling, Log
from annotate.study.view import Study


def merge_studies(study: Study, others: Iterable[Study], progress: Progress = silent) -> list[str]:
    """Add what `study` lacks. The others are only read, and merging again changes nothing."""
    others = list(others)
    names = study.template.names
    for other in others:
        names = names or other.template.names
        known = set(map(name_key, names))
        unknown = [name for name in other.template.names if name_key(name) not in known]
        if unknown and other.id != study.id:
            raise TruemarkError(
                f"{other.folder} has landmarks that {study.folder} lacks: {', '.join(unknown)}. "
                "Rename them in one of the two, or add them to this study's template."
            )

    notes: list[str] = []
    for other in others:
        before = {labelling.id for labelling in study.ledger.labellings.copy().values()}
        logs = list(other.store.logs.values())
        if other.id != study.id:
            logs = _translated(logs, other, study, notes)
        for done, log in enumerate(logs):
            progress(f"Merging {other.folder.name}", done, len(logs))
            if log.length > study.store.length_of(log.writer):
                study.store.add_log(log)
        study.reload()
        new = sum(x.id not in before for x in study.ledger.labellings.copy().values())
        notes.append(f"{other.folder}: {new} new or changed labelling{'s' * (new != 1)}.")
        notes += other.store.problems
    return notes


def _translated(logs: list[Log], other: Study, study: Study, notes: list[str]) -> list[Log]:
    """The other study's labellings under our ids. The images that we lack are listed first."""
    if not study.template.landmarks:
        set_template(study, other.template)
    images = _counterparts(other, study)
    study.commit(_missing_facts(other, study, images, notes))

    ours = {name_key(landmark.name): landmark.id for landmark in study.template.landmarks}
    landmarks = {x.id: ours[name_key(x.name)] for x in other.template.landmarks}

    @cache
    def layout(ids: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(landmarks.get(id, f"{other.id}:{id}") for id in ids)

    translated = []
    for log in logs:
        records = [
            record._replace(landmarks=layout(record.landmarks), image=images[record.image].id)
            for record in log.records
            if isinstance(record, Labelling) and record.image in images
        ]
        if any(record.id not in study.ledger.records for record in records):
            writer = hashlib.sha256(f"{study.id} {log.writer}".encode()).hexdigest()[:16]
            translated.append(Log(writer, log.length, records))
    return translated


def _counterparts(other: Study, study: Study) -> dict[str, ImageEntry]:
    """Our entry for each of their ids: by content, by name where a side has no file, else new."""
    by_content = {key: e for e in study.images.values() for key in (e.fingerprint or ())[:2]}
    by_name = pair_names(other.images, study.images)
    matched = {}
    for theirs in other.images.values():
        mark = theirs.fingerprint
        entry = mark and (by_content.get(mark.digest) or by_content.get(mark.pixels))
        namesake = study.images.get(by_name.get(theirs.name, ""))
        if not entry and namesake and not (mark and namesake.fingerprint):
            entry = namesake
        new_id = f"{other.id}:{theirs.id}"
        matched[theirs.id] = entry or study.images_by_id.get(new_id) or replace(theirs, id=new_id)
    return matched


def _missing_facts(
    other: Study, study: Study, images: dict[str, ImageEntry], notes: list[str]
) -> Iterator[Fact]:
    their_scales, our_scales = other.scales(), study.scales()
    their_subjects, our_subjects = other.ledger.facts("subject"), study.ledger.facts("subject")
    for id, entry in images.items():
        is_new = entry.id not in study.images_by_id
        if is_new:
            yield entry.fact()
        theirs = their_scales[other.images_by_id[id].name]
        ours = math.nan if is_new else our_scales[entry.name]
        if math.isnan(ours) and not math.isnan(theirs):
            yield scale_fact(entry.id, theirs)
        elif abs(theirs - ours) > 0.01 * ours:
            notes.append(
                f"{entry.name} stays at {ours:g} mm per pixel; {other.folder} has {theirs:g}."
            )
        if id in their_subjects and entry.id not in our_subjects:
            yield Fact("subject", entry.id, their_subjects[id])
