"""Taking landmark files into a study: a plan that can be looked at, then one commit."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from aam.errors import TruemarkError
from aam.progress import Progress, silent
from annotate.exchange.checks import diagnose
from annotate.exchange.reimport import Verdict, compare
from annotate.formats.matching.known import Known
from annotate.formats.matching.reading import Reading, first_few, read_labels
from annotate.formats.parsing.options import ReadOptions
from annotate.labels import Labels
from annotate.study.catalogue import ImageEntry
from annotate.study.edits import plan_template, scale_fact
from annotate.study.records import Fact, Labelling, Record, collector_paused
from annotate.study.template import Template
from annotate.study.view import Study
from annotate.text.wording import counted


@dataclass(frozen=True, eq=False)
class ImportPlan:
    labels: Labels
    """Everything that was read, on the study's images and landmarks."""
    notes: tuple[str, ...]
    obstacle: str
    """Why the plan cannot be carried out; empty if it can."""
    records: tuple[Record, ...]
    summary: str
    """What storing it does to the study."""


def import_files(
    study: Study, paths: Sequence[Path], options: ReadOptions | None = None, **choices: Any
) -> ImportPlan:
    """Store all that the files hold, or nothing. `choices` are those of `plan_import`."""
    plan = plan_import(study, paths, options, **choices)
    store_import(study, plan)
    return plan


@collector_paused()
def store_import(study: Study, plan: ImportPlan) -> None:
    if plan.obstacle:
        raise TruemarkError(f"{plan.obstacle}\nNothing was imported.")
    study.commit(plan.records)


@collector_paused()
def plan_import(
    study: Study,
    paths: Sequence[Path],
    options: ReadOptions | None = None,
    *,
    replace: bool = False,
    as_is: bool = False,
    progress: Progress = silent,
) -> ImportPlan:
    """Read and check the files, changing nothing.

    With `replace`, the files' points and scales win over the study's. With `as_is`, points that
    look flipped, transposed or outside their images are accepted.
    """
    existing = study.labels(ignore_damage=True)
    reading = read_labels(paths, options, _known(study, existing), progress=progress)
    labels, notes = reading.labels, list(reading.notes)

    template = study.template
    records: list[Record] = []
    if not len(template):
        template, facts = plan_template(study, Template.of(labels.landmarks, labels.edges))
        records += facts
        edges = counted(len(labels.edges), "edge")
        notes.append(f"This sets the template: {counted(len(template), 'landmark')}, {edges}.")

    images = [study.images[name] for name in existing.images]
    images += [ImageEntry.named(name, study.id) for name in labels.images[len(images) :]]
    fresh = [images[n] for n in np.unique(labels.image).tolist() if n >= len(existing.images)]
    records += (image.fact() for image in fresh)
    if fresh:
        notes.append(f"The study has no file for {counted(len(fresh), 'image')}: labels only.")
    records += _image_facts(study, labels, images, replace, notes)

    labellings = list(_labellings(labels, template.ids, images))
    outcomes = compare(study, labellings, replace, progress)
    verdicts = [outcome.verdict for outcome in outcomes]
    records += (outcome.record for outcome in outcomes if outcome.record)

    obstacle = "" if as_is else diagnose(labels, existing)
    if obstacle:
        obstacle = f"{paths[0]}: {obstacle} If the points are right as they are, add --as-is."
    elif Verdict.CONFLICT in verdicts:
        obstacle = _conflicts(reading, verdicts)
    summary = "; ".join(f"{count:,} {verdict}" for verdict, count in Counter(verdicts).items())
    return ImportPlan(labels, tuple(notes), obstacle, tuple(records), f"Labellings: {summary}.")


def _known(study: Study, existing: Labels) -> Known:
    entries = [study.images[name] for name in existing.images]
    return Known(
        existing.landmarks,
        existing.images,
        existing.size,
        existing.mm_per_pixel,
        copies={alias: entry.name for entry in entries for alias in entry.aliases},
        raters=list(study.raters().values()),
        new_images=not any(entry.fingerprint for entry in study.images.values()),
    )


def _labellings(
    labels: Labels, landmarks: tuple[str, ...], images: Sequence[ImageEntry]
) -> Iterator[Labelling]:
    columns = ("image", "rater", "round", "kind", "finished", "trained_on")
    rows = zip(
        labels.points, labels.state, *(getattr(labels, n).tolist() for n in columns), strict=True
    )
    for points, state, image, rater, round, kind, finished, trained_on in rows:
        id = images[image].id
        yield Labelling(
            landmarks, points, state, id, rater, round, kind, finished, trained_on=trained_on
        )


def _conflicts(reading: Reading, verdicts: Sequence[Verdict]) -> str:
    labels = reading.labels
    lines = [
        f"{reading.places[row]}: '{labels.images[labels.image[row]]}' by '{labels.rater[row]}', "
        f"round {labels.round[row]}."
        for row, verdict in enumerate(verdicts)
        if verdict == Verdict.CONFLICT
    ]
    return "\n".join(
        [
            f"The study has other points for {counted(len(lines), 'labelling')}:",
            *first_few(lines, 5),
            "If these are a further round or another person's, say so in the file or with --round "
            "or --rater. If they are corrections, add --replace.",
        ]
    )


def _image_facts(
    study: Study, labels: Labels, images: Sequence[ImageEntry], replace: bool, notes: list[str]
) -> list[Fact]:
    """The files' scales and subjects. Where the study has others, those stay unless replaced."""
    scales, subjects = study.scales(), study.facts("subject")
    facts, differing = [], 0
    for index in np.flatnonzero((labels.mm_per_pixel > 0) | (labels.subject != "")).tolist():
        image, scale, subject = images[index], labels.mm_per_pixel[index], labels.subject[index]
        stored = scales.get(image.name, np.nan)
        if scale > 0 and not np.isclose(scale, stored, rtol=1e-6, atol=0):
            if replace or np.isnan(stored):
                facts.append(scale_fact(image.id, scale))
            else:
                differing += 1
        if subject and subject != subjects.get(image.id) and (replace or image.id not in subjects):
            facts.append(Fact("subject", image.id, str(subject)))
    if count := sum(fact.topic == "scale" for fact in facts):
        notes.append(
            f"This sets the scale of {count:,} of {len(np.unique(labels.image)):,} images."
        )
    if differing:
        notes.append(
            f"The study keeps its own scale for {counted(differing, 'image')} where the files "
            "give another; --replace takes theirs."
        )
    return facts
