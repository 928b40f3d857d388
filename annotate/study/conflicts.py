"""Seeing and settling conflicts: places for which copies of a study hold different records."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from aam.errors import Remedy, TruemarkError
from annotate.labels import tidy_name
from annotate.study.caveats import place_of
from annotate.study.records import CHECKED, Labelling, Record, time_saved
from annotate.study.view import Study
from annotate.tables import Column, Table
from annotate.text.wording import counted, readable


@dataclass(frozen=True, eq=False)
class Conflict:
    """Versions of one labelling or setting, none of which was made in knowledge of the others.

    Attributes
    ----------
    place : str
        What they are versions of, such as "Ann's round 1 of wing-03.jpg".
    image : str
        The name of the image, for a labelling.
    versions : tuple
        The records, oldest first. Users count them from 1.
    counting : int
        The number of the version that counts until the conflict is settled.
    """

    place: str
    image: str
    versions: tuple[Record, ...]
    counting: int

    def __repr__(self) -> str:
        return f"<Conflict over {self.place}: {counted(len(self.versions), 'version')}>"


def find_conflicts(study: Study) -> list[Conflict]:
    """List the places for which copies of a study hold different records.

    Parameters
    ----------
    study : Study

    Returns
    -------
    list of Conflict
        In the order of their places' names.
    """
    ledger, found = study._store.ledger, []
    for claims in ledger.conflicts():
        versions = sorted(claims, key=lambda record: (record.time, record.id))
        image = study.images_by_id.get(getattr(claims[0], "image", ""))
        counting = [version.id for version in versions].index(claims[0].id) + 1
        place = place_of(claims[0], ledger, study.images_by_id)
        found.append(Conflict(place, image.name if image else "", tuple(versions), counting))
    return sorted(found, key=lambda conflict: conflict.place)


def keep_version(study: Study, conflicts: Iterable[Conflict], version: int) -> None:
    """Settle conflicts by keeping one version of each. The others stay in the history.

    Parameters
    ----------
    study : Study
    conflicts : iterable of Conflict
        From `find_conflicts`.
    version : int
        Which to keep, counted from 1, oldest first.
    """
    study.commit(_version(study, conflict, version)._replace(id="") for conflict in conflicts)


def keep_both(
    study: Study,
    conflicts: Iterable[Conflict],
    version: int,
    rater: str | None = None,
    round: int | None = None,
) -> None:
    """Settle conflicts between labellings by moving one version of each to a place of its own.

    Parameters
    ----------
    study : Study
    conflicts : iterable of Conflict
        From `find_conflicts`.
    version : int
        Which to move, counted from 1, oldest first.
    rater : str, optional
        Whose work that version really is.
    round : int, optional
        The round that it really belongs to.
    """
    name = tidy_name(readable(rater or ""))
    if not name and round is None:
        raise TruemarkError(
            "To keep both, one version must move.",
            Remedy("If it is someone else's", "rater"),
            Remedy("If it is a further round", "round"),
        )
    if round is not None and round < 1:
        raise TruemarkError(f"Rounds count from 1, not from {round}.")
    moved = {}
    for conflict in conflicts:
        old = _version(study, conflict, version)
        if not isinstance(old, Labelling) or old.kind == CHECKED:
            raise TruemarkError(f"Only one version of {conflict.place} can be kept.")
        new = old._replace(rater=name or old.rater, round=round or old.round)
        if new.key in moved or study.labelling_at(new.key) is not None:
            raise TruemarkError(
                f"{new.rater} has a round {new.round} of {conflict.image} already; "
                "choose another name or round."
            )
        moved[new.key] = new
    study.commit(moved.values())


def conflicts_table(conflicts: Sequence[Conflict]) -> Table:
    """A row for each version of each conflict."""
    rows = [
        (number, conflict, version, record)
        for number, conflict in enumerate(conflicts, 1)
        for version, record in enumerate(conflict.versions, 1)
    ]
    return Table(
        "conflicts",
        "Conflicts",
        "The versions of each, oldest first. Until it is settled, only one counts.",
        (
            Column("conflict", "conflict", [number for number, *_ in rows], "d"),
            Column("place", "over", [conflict.place for _, conflict, *_ in rows]),
            Column("version", "version", [version for *_, version, _ in rows], "d"),
            Column("counts", "counts", ["yes" if c.counting == v else "no" for _, c, v, _ in rows]),
            Column("time", "saved", [time_saved(record) for *_, record in rows]),
            Column("content", "holds", [_content(record, c) for _, c, _, record in rows]),
        ),
    )


def _version(study: Study, conflict: Conflict, version: int) -> Record:
    standing = study._store.ledger.claims(conflict.versions[0].key)
    if {record.id for record in standing} != {record.id for record in conflict.versions}:
        raise TruemarkError(f"Since it was shown, {conflict.place} has changed; look at it again.")
    if not 1 <= version <= len(conflict.versions):
        count = counted(len(conflict.versions), "version")
        raise TruemarkError(f"There is no version {version} of {conflict.place}, only {count}.")
    return conflict.versions[version - 1]


def _content(record: Record, conflict: Conflict) -> str:
    first = conflict.versions[0]
    if not (isinstance(record, Labelling) and isinstance(first, Labelling)):
        return json.dumps(getattr(record, "value", None), ensure_ascii=False)
    words = [counted(int(np.count_nonzero(record.state)), "point")]
    if not record.finished:
        words.append("unfinished")
    if record.review:
        words.append(record.review)
    gaps = np.linalg.norm(record.on(first.landmarks).points - first.points, axis=1)
    if record is not first and np.isfinite(gaps).any():
        words.append(f"up to {np.nanmax(gaps):.3g} px from version 1")
    return ", ".join(words)
