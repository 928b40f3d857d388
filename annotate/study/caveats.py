"""What is wrong with a study, as caveats that every result carries on."""

from collections.abc import Iterator, Mapping, Sequence

from aam.errors import Caveat, Remedy, TruemarkError
from annotate.labels import MANUAL
from annotate.study.catalogue import FileStatus, ImageEntry
from annotate.study.records import CHECKED, Labelling, Record, labelling_name
from annotate.study.store.folder import Store
from annotate.study.store.ledger import Ledger
from annotate.study.store.logs import DAMAGED
from annotate.text.wording import counted, listed

_NOT_ARRIVED = "file-not-arrived"
_SHOWN = 10


def study_caveats(store: Store, images: Mapping[str, ImageEntry]) -> list[Caveat]:
    """`images` are by id."""
    caveats = [*store.problems, *_of_images(images), *_of_unused_labels(store, images)]
    if places := [place_of(claims[0], store.ledger, images) for claims in store.ledger.conflicts()]:
        text = (
            f"{counted(len(places), 'conflict')} between copies of the study: "
            f"{listed(places, _SHOWN)}. Every version is kept, and only one of each counts."
        )
        remedy = Remedy("To see and settle them", command="conflicts")
        caveats.append(Caveat("conflict", text, remedy, about=places))
    return caveats


def refuse_damage(caveats: Sequence[Caveat]) -> None:
    """Raise if the caveats show that labels are missing."""
    if causes := [caveat.text for caveat in caveats if caveat.kind in (DAMAGED, _NOT_ARRIVED)]:
        raise TruemarkError(
            " ".join(["Some of the study's labels cannot be used.", *causes[:_SHOWN]]),
            Remedy("To go on without them", "ignore_damage", True),
        )


def place_of(record: Record, ledger: Ledger, images: Mapping[str, ImageEntry]) -> str:
    """What a record is about, in the user's words."""

    def name_of(id: str) -> str:
        if id in images:
            return images[id].name
        return str(ledger.everyones_facts("landmark").get(id, {}).get("name", id))

    if not isinstance(record, Labelling):
        about = " and ".join(map(name_of, record.about.split())) or "the study"
        return f"the {record.topic} of {about}"
    if record.kind == CHECKED:
        return f"the checked shape of {name_of(record.image)}"
    place = labelling_name(record.rater, record.round, name_of(record.image))
    return place if record.kind == MANUAL else f"{place} ({record.kind})"


def _of_images(images: Mapping[str, ImageEntry]) -> Iterator[Caveat]:
    if names := [entry.name for entry in images.values() if entry.status == FileStatus.MISSING]:
        text = f"Missing or unreadable images, whose labels are kept: {listed(names, _SHOWN)}."
        yield Caveat("missing-images", text, about=names)
    if names := [entry.name for entry in images.values() if entry.status == FileStatus.CHANGED]:
        yield Caveat(
            "changed-images",
            f"Images whose pixels changed, whose labels are left out: {listed(names, _SHOWN)}.",
            Remedy("If the labels still fit", "changed", "keep", "images"),
            Remedy("To label them afresh", "changed", "relabel", "images"),
            about=names,
        )


def _of_unused_labels(store: Store, images: Mapping[str, ImageEntry]) -> Iterator[Caveat]:
    ledger = store.ledger
    labellings = list(ledger.labellings.copy().values())
    if unlisted := {labelling.image for labelling in labellings} - images.keys():
        yield Caveat(
            _NOT_ARRIVED,
            f"Labels of {counted(len(unlisted), 'image')} are not used, because the file that "
            f"lists those images has not arrived in {store.folder}.",
        )
    layouts = {id(labelling.landmarks): labelling.landmarks for labelling in labellings}
    strangers = set().union(*layouts.values()) - ledger.facts("landmark").keys()
    known = ledger.everyones_facts("landmark")
    strangers = {id for id in strangers if not known.get(id, {}).get("removed")}
    if strangers:
        names = sorted(known[id]["name"] if id in known else id for id in strangers)
        text = f"Points on landmarks that the template lacks are not used: {listed(names, _SHOWN)}."
        yield Caveat("unknown-landmarks", text, about=names)
