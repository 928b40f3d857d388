"""A study's design: which images everyone repeats, who labels the rest, and the wait between."""

import hashlib
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Interval

from aam.errors import Remedy, TruemarkError
from aam.options import checked
from annotate.labels import MANUAL, name_key, tidy_name
from annotate.study.boxing import reference_image
from annotate.study.edits import rounds_fact
from annotate.study.records import Fact
from annotate.study.view import Study
from annotate.text.wording import counted, listed, readable

Rest = Literal["shared", "model"]
DAY = 86_400


@dataclass(frozen=True)
class StudyDesign:
    """Who is to label what, blind.

    Attributes
    ----------
    repeated : frozenset of str, or None
        The ids of the images that every rater labels in every round; None for all.
    rest : {"shared", "model"}
        Whether each other image is labelled once, by one rater, or left to the model.
    raters : tuple of str
        Those among whom the rest is shared out. Without any, an image goes to whoever reaches it.
    wait : float
        Days before a rater gets an image again.
    """

    repeated: frozenset[str] | None
    rest: Rest
    raters: tuple[str, ...]
    wait: float

    def __str__(self) -> str:
        sentences = ["Every rater labels every image in every round."]
        if self.repeated is not None:
            among = f"among {listed(self.raters)}" if self.raters else "as raters reach them"
            fate = "left to the model" if self.rest == "model" else f"shared out {among}"
            sentences = [
                f"Every rater labels {counted(len(self.repeated), 'image')} in every round.",
                f"The rest are {fate}.",
            ]
        if self.wait:
            sentences.append(f"An image returns after {self.wait:g} days at the earliest.")
        return " ".join(sentences)


def design_of(study: Study) -> StudyDesign:
    """The design as it stands."""
    repeated, share = study.setting("repeat"), study.setting("share") or {}
    return StudyDesign(
        None if repeated is None else frozenset(map(study.current_id, repeated)),
        study.setting("rest") or "shared",
        tuple(map(study._store.ledger.identities.rater, share.get("raters", ()))),
        study.setting("wait") or 0,
    )


def set_design(
    study: Study,
    repeat: int | str | None = None,
    rest: Rest | None = None,
    share: Sequence[str] | None = None,
    wait: float | None = None,
    rounds: int | None = None,
) -> StudyDesign:
    """Say which images everyone repeats, and who labels the rest. What is not given stays.

    Parameters
    ----------
    study : Study
    repeat : int or str, optional
        How many images every rater labels in every round: a number, a share such as ``"20%"``, or
        ``"all"``. They are chosen now, those with the most blind labellings first and otherwise
        by lot, and images that are added later belong to the rest.
    rest : {"shared", "model"}, optional
        Whether each other image is labelled once, by one rater, or left to the model.
    share : sequence of str, optional
        The raters among whom the rest is dealt out evenly. With none, an image goes to whoever
        reaches it first, which suits raters who work in one folder.
    wait : float, optional
        Days before a rater gets an image again, so that memory of it fades.
    rounds : int, optional
        How often each rater labels each repeated image blind.

    Returns
    -------
    StudyDesign

    Examples
    --------
    >>> import annotate
    >>> study = annotate.open_study("wings")
    >>> print(annotate.set_design(study, repeat="20%", rest="model"))
    Every rater labels 6 images in every round. The rest are left to the model.
    """
    share = [share] if isinstance(share, str) else share
    before, facts = design_of(study), []
    repeated: Iterable[str] | None = before.repeated
    if repeat is not None:
        repeated = _chosen(study, before, repeat)
        facts.append(Fact("setting", "repeat", repeated))
    if repeated is None and (rest == "model" or share):
        raise TruemarkError(
            "Every image is repeated, so there is no rest.", Remedy("To say how many are", "repeat")
        )
    if share is not None or (before.raters and repeat is not None):
        facts += _dealing(study, before.raters if share is None else share, set(repeated or ()))
        rest = rest or ("shared" if share else None)
    if rest is not None:
        facts.append(Fact("setting", "rest", checked("rest", rest, Rest)))
    if wait is not None:
        days = checked("wait", wait, Annotated[float, Interval(ge=0, le=1000)])
        facts.append(Fact("setting", "wait", days))
    if rounds is not None:
        facts.append(rounds_fact(rounds))
    study.commit(facts)
    return design_of(study)


def repeat_images(study: Study, images: Iterable[str]) -> None:
    """Make these (by id) the images that everyone repeats."""
    study.commit([Fact("setting", "repeat", sorted(images))])


def rounds_wanted(study: Study, rater: str) -> dict[str, int]:
    """The images (by id) that a rater is to label blind, each with its number of rounds."""
    design, images = design_of(study), available_images(study)
    if design.repeated is None:
        return dict.fromkeys(images, study.rounds)
    wanted = {id: study.rounds for id in images if id in design.repeated}
    own = {x.image for x in study.stored_labellings(rater) if x.kind == MANUAL}
    done = study.labelled_images() | study.checks().keys()
    dealt = (study.setting("share") or {}).get("images", ())
    turn = {study.current_id(id): number for number, id in enumerate(dealt)}

    def is_theirs(id: str) -> bool:
        if not design.raters:
            return True
        number = turn.get(id, int.from_bytes(lot(study, id, "share")[:4]))
        return name_key(design.raters[number % len(design.raters)]) == name_key(rater)

    for id in images:
        if id in own or (design.rest == "shared" and id not in done and is_theirs(id)):
            wanted.setdefault(id, 1)
    return wanted


def available_images(study: Study) -> list[str]:
    """The ids of the images that can be labelled: here, not dropped, and not the reference."""
    unavailable = {
        reference_image(study),
        *(id for id, reason in study.facts("drop").items() if reason),
    }
    return [entry.id for entry in study.present_images() if entry.id not in unavailable]


def lot(study: Study, image: str, purpose: str) -> bytes:
    """A random number for an image, the same on every machine and after any merge."""
    mark = study.images_by_id[image].fingerprint
    return hashlib.sha256(
        f"{study.id} {purpose} {mark.pixels if mark else image}".encode()
    ).digest()


def _chosen(study: Study, design: StudyDesign, repeat: int | str) -> list[str] | None:
    images = available_images(study)
    if name_key(str(repeat)) == "all":
        return None
    found = re.fullmatch(r"(\d{1,9})|(\d{1,3}(?:\.\d+)?) ?%", str(repeat).strip())
    if found is None or float(found[2] or 0) > 100:
        raise TruemarkError(
            f"Repeat a number of images, a share such as 20%, or all; not {repeat}."
        )
    count = int(found[1]) if found[1] else math.ceil(len(images) * float(found[2]) / 100)
    if count > len(images):
        raise TruemarkError(f"The study has only {counted(len(images), 'image')} to label.")
    blind = Counter(x.image for x in study.labellings() if x.kind == MANUAL)
    before = design.repeated or frozenset()
    images.sort(key=lambda id: (id not in before, -blind[id], lot(study, id, "order")))
    return sorted(images[:count])


def _dealing(study: Study, raters: Iterable[str], repeated: set[str]) -> list[Fact]:
    """The rest in the order in which they are dealt; images that come later go by lot."""
    names = {name_key(name): tidy_name(readable(name)) for name in raters if name.strip()}
    stored = [study._store.ledger.identities.name_to_store(name) for name in names.values()]
    rest = set(available_images(study)) - repeated - study.labelled_images()
    value = {
        "raters": [name for name, _ in stored],
        "images": sorted(rest, key=lambda id: lot(study, id, "share")) if names else [],
    }
    return [Fact("setting", "share", value), *(fact for _, facts in stored for fact in facts)]
