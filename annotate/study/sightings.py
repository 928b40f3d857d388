"""The records that someone has seen marks on an image.

A look while nobody is signed in is recorded for the account on this computer, and goes to the next
rater who signs in there, unless they say that it was not theirs.
"""

import getpass
import hashlib
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from annotate.labels import ASSISTED, name_key
from annotate.study.records import Fact
from annotate.study.store.journal import machine
from annotate.study.view import Study


def images_seen(study: Study, rater: str) -> set[str]:
    """The ids of the images on which a rater has seen marks, and so can never be blind again."""
    assisted = {x.image for x in study.stored_labellings(rater) if x.kind == ASSISTED}
    return study.seen_by(rater) | assisted


def note_look(study: Study, images: Iterable[str], rater: str | None = None) -> None:
    """Record that marks were shown on these images (by id), to a rater or to whoever is there."""
    if rater is None:
        waiting = _looks_here(study)
        fresh = (image for image in set(images) if waiting.get(image) != [])
        facts = [Fact("seen here", f"{_account()} {image}", []) for image in fresh]
    else:
        stored, facts = study._store.ledger.identities.name_to_store(rater)
        for image in set(images) - study.seen_by(rater):
            facts.append(Fact("seen", f"{image} {stored}", {"rater": stored, "image": image}))
    if facts:
        study.append(*facts)


def unclaimed_looks(study: Study, rater: str = "") -> list[str]:
    """The images shown here with nobody signed in, less those that this rater has disowned."""
    return [id for id, others in _looks_here(study).items() if name_key(rater) not in others]


def settle_looks(study: Study, rater: str, was_watching: bool) -> None:
    """Give the unclaimed looks to a rater, or record that they were someone else's."""
    if images := unclaimed_looks(study, rater):
        if was_watching:
            note_look(study, images, rater)
        waiting, facts = study.facts("seen here"), []
        for about, others in waiting.items():
            if (
                about.startswith(_account())
                and others is not None
                and name_key(rater) not in others
            ):
                others = None if was_watching else [*others, name_key(rater)]
                facts.append(Fact("seen here", about, others))
        study.append(*facts)


def _looks_here(study: Study) -> dict[str, list[str]]:
    """By image id, the raters who have said that the look was not theirs."""
    start = f"{_account()} "
    return {
        study.current_id(about.removeprefix(start)): others
        for about, others in study.facts("seen here").items()
        if about.startswith(start) and others is not None
    }


@cache
def _account() -> str:
    user = ""
    with suppress(KeyError, OSError):  # An account may have no name, as in a container.
        user = getpass.getuser()
    return hashlib.sha256(f"{machine()} {user}".encode(errors="replace")).hexdigest()[:16]
