"""Taking landmark files into a study: a plan that can be looked at, then one commit."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from aam.errors import Caveat, Remedy, TruemarkError
from aam.progress import Progress, silent
from annotate.dataset.metadata import metadata_facts
from annotate.exchange.reimport import Verdict, compare
from annotate.formats.matching.known import Known
from annotate.formats.matching.landmark_files import Paths
from annotate.formats.matching.reading import Reading, preview_labels
from annotate.formats.parsing.read_options import ReadOptions
from annotate.images.names import box_number, photograph_of
from annotate.labels import Labels
from annotate.study.boxing import BoxPlan
from annotate.study.catalogue import ImageEntry
from annotate.study.edits import plan_template, scale_fact
from annotate.study.records import Fact, Labelling, Record, collector_paused
from annotate.study.template import Template
from annotate.study.view import Study
from annotate.text.wording import counted, first_few, listed

_TAKE_THEIRS = Remedy("To take the files' instead", "replace", True)


@dataclass(frozen=True, eq=False)
class ImportPlan:
    """What an import read, and what it does to the study.

    Attributes
    ----------
    labels : Labels
        Everything that was read, on the study's images and landmarks.
    notes : tuple of str
        What was assumed and left out.
    obstacle : TruemarkError or None
        Why the plan cannot be carried out.
    records : tuple
        What is stored; empty if the study has it all already.
    summary : str
        How many labellings are new, replaced or there already.
    """

    labels: Labels
    notes: tuple[str, ...]
    obstacle: TruemarkError | None
    records: tuple[Record, ...]
    summary: str

    def __repr__(self) -> str:
        return f"<ImportPlan. {self.obstacle or self.summary}>"


def import_files(
    study: Study,
    paths: Paths,
    options: ReadOptions | None = None,
    *,
    replace: bool = False,
    progress: Progress = silent,
) -> ImportPlan:
    """Store all the labellings that some files hold, or none.

    Parameters
    ----------
    study : Study
        If it has no template, the files set one.
    paths : path or iterable of paths
        Landmark files of any format, or folders with a file for each image.
    options : ReadOptions, optional
        What the files cannot say.
    replace : bool
        The files correct the study: their points, scales and metadata win.
    progress : callable, optional
        Called with a task's name, the steps done and the steps in all.

    Returns
    -------
    ImportPlan

    Raises
    ------
    TruemarkError
        If anything would have to be guessed, the numbers do not look like points on the images,
        or the study has other points for a labelling. Nothing is then stored.

    Examples
    --------
    >>> from annotate import ExportOptions, export_study, open_study
    >>> study = open_study("wings")
    >>> _ = export_study(study, "means.csv", ExportOptions(mean=True))
    >>> import_files(study, "means.csv")
    <ImportPlan. Labellings: 30 new.>
    """
    plan = plan_import(study, paths, options, replace=replace, progress=progress)
    store_import(study, plan)
    return plan


@collector_paused()
def store_import(study: Study, plan: ImportPlan) -> None:
    """Carry out a plan, unless it has an obstacle."""
    if plan.obstacle:
        raise TruemarkError(f"Nothing was imported. {plan.obstacle.text}", *plan.obstacle.remedies)
    study.commit(plan.records)


@collector_paused()
def plan_import(
    study: Study,
    paths: Paths,
    options: ReadOptions | None = None,
    *,
    replace: bool = False,
    progress: Progress = silent,
) -> ImportPlan:
    """What `import_files` would do, with nothing stored and any obstacle left unraised."""
    existing = study.labels(ignore_damage=True)
    reading = preview_labels(paths, options, _known(study, existing), progress=progress)
    labels, notes = reading.labels, list(reading.notes)

    template = study.template
    records: list[Record] = []
    if not len(template):
        template, facts = plan_template(
            study, Template.of(labels.landmarks, labels.edges, curves=labels.curves)
        )
        records += facts
        edges = counted(len(labels.edges), "edge")
        notes.append(f"This sets the template: {counted(len(template), 'landmark')}, {edges}.")

    images, image_records = _images(study, reading, len(existing.images), notes)
    records += image_records
    records += _image_facts(study, labels, images, replace, notes)
    records += _metadata_facts(study, labels, images, replace, notes)

    labellings = list(_labellings(labels, template.ids, images))
    judgements = compare(study, labellings, replace, progress)
    verdicts = [one.verdict for one in judgements]
    records += (one.record for one in judgements if one.record)

    obstacle = reading.obstacle
    if obstacle is None and Verdict.CONFLICT in verdicts:
        obstacle = _conflicts(reading, verdicts)
    summary = "; ".join(f"{count:,} {verdict}" for verdict, count in Counter(verdicts).items())
    return ImportPlan(labels, tuple(notes), obstacle, tuple(records), f"Labellings: {summary}.")


def _known(study: Study, existing: Labels) -> Known:
    has_files = any(entry.fingerprint for entry in study.images.values())
    known = Known.of(existing, new_images=not has_files)
    boxes = {name: box for name in existing.images if (box := study.images[name].box)}
    raters = list(study.raters().values())
    return dataclasses.replace(known, raters=raters, boxes=boxes, shape=study.template.shape)


def _images(
    study: Study, reading: Reading, known: int, notes: list[str]
) -> tuple[list[ImageEntry], list[Record]]:
    """The entry of each image that was read, and the records of those that are new."""
    names, new_boxes = reading.labels.images, reading.new_boxes
    entries = {e.photograph.name: e.photograph for e in study.images.values() if e.photograph}
    entries |= {name: study.images[name] for name in names[:known]}
    used = {names[index] for index in np.unique(reading.labels.image).tolist()}
    used |= set(map(photograph_of, new_boxes))
    strangers = [name for name in names[known:] if name not in entries and name not in new_boxes]
    entries |= {name: ImageEntry.named(name, study.id) for name in strangers}
    records: list[Record] = [entries[name].fact() for name in strangers if name in used]
    if records:
        notes.append(f"The study has no file for {counted(len(records), 'image')}: labels only.")
    if new_boxes:
        plan = BoxPlan(study)
        for name, box in new_boxes.items():
            try:
                entries[name] = plan.add(entries[photograph_of(name)], box, box_number(name))
            except TruemarkError:
                raise reading.obstacle or TruemarkError(
                    f"An object lies outside {photograph_of(name)}, so it can have no box."
                ) from None
        records += plan.records()
        notes.append(
            f"Each of several objects on a photograph becomes a box, an image of its own. This "
            f"adds {len(new_boxes):,}: {listed(list(new_boxes), 3)}."
        )
    return [entries[name] for name in names], records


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


def _conflicts(reading: Reading, verdicts: Sequence[Verdict]) -> TruemarkError:
    labels = reading.labels
    lines = [
        f"{reading.places[row]}: '{labels.images[labels.image[row]]}' by '{labels.rater[row]}', "
        f"round {labels.round[row]}."
        for row, verdict in enumerate(verdicts)
        if verdict == Verdict.CONFLICT
    ]
    heading = f"The study has other points for {counted(len(lines), 'labelling')}:"
    return TruemarkError(
        "\n".join([heading, *first_few(lines, 5), "A round or a rater in the file comes first."]),
        Remedy("If these are a further round", "round"),
        Remedy("If they are another person's", "rater"),
        Remedy("If they are corrections", "replace", True),
    )


def _image_facts(
    study: Study, labels: Labels, images: Sequence[ImageEntry], replace: bool, notes: list[str]
) -> list[Fact]:
    """The files' scales and subjects. Where the study has others, those stay unless replaced."""
    scales, subjects = study.scales(), study.facts("subject")
    facts = []
    differing: Counter[str] = Counter()
    for index in np.flatnonzero((labels.mm_per_pixel > 0) | (labels.subject != "")).tolist():
        image, scale, subject = images[index], labels.mm_per_pixel[index], labels.subject[index]
        stored = scales.get(image.name, np.nan)
        if scale > 0 and not np.isclose(scale, stored, rtol=1e-6, atol=0):
            if replace or np.isnan(stored):
                facts.append(scale_fact(image.id, scale))
            else:
                differing["scale"] += 1
        if subject and subject != subjects.get(image.id):
            if replace or not subjects.get(image.id):
                facts.append(Fact("subject", image.id, str(subject)))
            else:
                differing["subject"] += 1
    labelled = {images[index].id for index in np.unique(labels.image).tolist()} if facts else set()
    if count := sum(fact.topic == "scale" and fact.about in labelled for fact in facts):
        notes.append(f"This sets the scale of {count:,} of {len(labelled):,} images.")
    for what, count in differing.items():
        text = (
            f"The study keeps its own {what} for {counted(count, 'image')} where the files give "
            "another."
        )
        notes.append(Caveat(f"{what}-kept", text, _TAKE_THEIRS))
    return facts


def _metadata_facts(
    study: Study, labels: Labels, images: Sequence[ImageEntry], replace: bool, notes: list[str]
) -> list[Fact]:
    """The files' further columns. Where the study has another value, that stays unless replaced."""
    if not labels.metadata:
        return []
    stored, differing = study.facts("metadata"), set()
    rows: dict[str, dict[str, str]] = defaultdict(dict)
    for title, cells in labels.metadata.items():
        for index in np.flatnonzero(cells != "").tolist():
            image, text = images[index], str(cells[index])
            if replace or (stored.get(image.id) or {}).get(title) in (None, "", text):
                rows[image.id][title] = text
            else:
                differing.add(title)
    notes.append(f"Kept as the images' metadata: {listed(list(labels.metadata))}.")
    if differing:
        text = f"The study keeps its own values of {listed(sorted(differing))}."
        notes.append(Caveat("metadata-kept", text, _TAKE_THEIRS))
    return metadata_facts(study, rows)
