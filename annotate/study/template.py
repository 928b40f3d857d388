"""The ordered landmarks of a study, and the facts that store them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from aam.arrays import Floats
from aam.errors import TruemarkError
from annotate.labels import MAX_LANDMARKS, Links, name_key, tidy_name
from annotate.study.records import Fact
from annotate.study.store.journal import new_id
from annotate.study.store.ledger import Ledger
from annotate.text.wording import counted, listed, readable


@dataclass(frozen=True)
class Landmark:
    """One point that raters place on every image.

    Parameters
    ----------
    name : str
    hint : str
        How to find it; raters see this.
    place : (float, float), optional
        Its (x, y) in pixels on the reference picture, or on a sketch if there is none.
    id : str
        Given by the study; labels stay with it through any renaming.
    """

    name: str
    hint: str = ""
    place: tuple[float, float] | None = None
    id: str = ""


@dataclass(frozen=True)
class Template:
    """A study's landmarks, in the order in which raters place them.

    Parameters
    ----------
    landmarks : tuple of Landmark
    edges : tuple of (int, int)
        Landmarks to draw a line between, by index.
    pairs : tuple of (int, int)
        Landmarks that change places in a mirror.
    picture : path, optional
        The reference picture.

    Examples
    --------
    >>> from annotate import Template
    >>> Template.of(["snout", "left eye", "right eye"], pairs=[(1, 2)])
    <Template of 3 landmarks: 'snout', 'left eye', 'right eye'>
    """

    landmarks: tuple[Landmark, ...] = ()
    edges: Links = ()
    pairs: Links = ()
    picture: Path | None = None

    @classmethod
    def of(cls, names: Iterable[str], edges: Links = (), pairs: Links = ()) -> "Template":
        """A template from the landmarks' names alone."""
        return cls(tuple(map(Landmark, names)), tuple(edges), tuple(pairs))

    def __repr__(self) -> str:
        return f"<Template of {counted(len(self), 'landmark')}: {listed(self.names)}>"

    def __len__(self) -> int:
        return len(self.landmarks)

    @property
    def names(self) -> tuple[str, ...]:
        """Of the landmarks, in order."""
        return tuple(landmark.name for landmark in self.landmarks)

    @cached_property
    def ids(self) -> tuple[str, ...]:
        """Of the landmarks, in order."""
        return tuple(landmark.id for landmark in self.landmarks)

    @property
    def shape(self) -> Floats:
        """(V, 2) places, NaN where there is none."""
        places = [landmark.place or (np.nan, np.nan) for landmark in self.landmarks]
        return np.array(places, float).reshape(-1, 2)

    def changed(self, index: int, **fields: Any) -> "Template":
        """A copy in which one landmark has another name, hint or place."""
        landmarks = list(self.landmarks)
        landmarks[index] = replace(landmarks[index], **fields)
        return replace(self, landmarks=tuple(landmarks))

    def selected(self, order: Iterable[int]) -> "Template":
        """Only these landmarks, in this order, with the edges and pairs among them."""
        new = {old: index for index, old in enumerate(order)}
        edges, pairs = (
            tuple((new[a], new[b]) for a, b in links if a in new and b in new)
            for links in (self.edges, self.pairs)
        )
        return Template(tuple(self.landmarks[old] for old in new), edges, pairs, self.picture)

    def check(self) -> None:
        """Raise if a study could not use it."""
        if len(self) > MAX_LANDMARKS:
            raise TruemarkError(
                f"{len(self):,} landmarks are too many; the limit is {MAX_LANDMARKS:,}."
            )
        seen = set()
        for number, key in enumerate(map(name_key, self.names), 1):
            if not key:
                raise TruemarkError(f"Landmark {number} needs a name.")
            if key in seen:
                raise TruemarkError(f"Two landmarks are called {self.names[number - 1]!r}.")
            seen.add(key)
        for end in (end for link in (*self.edges, *self.pairs) for end in link):
            if not 0 <= end < len(self):
                raise TruemarkError(
                    f"An edge or a pair ends at {end}, which is no landmark's index."
                )
        for index, partners in Counter(index for pair in self.pairs for index in pair).items():
            if partners > 1:
                raise TruemarkError(f"{self.names[index]!r} can have only one mirror partner.")


def stored_template(ledger: Ledger, picture: Path | None) -> Template:
    """The template that the study's own facts describe."""
    live = {id: value for id, value in ledger.facts("landmark").items() if not value["removed"]}
    landmarks, taken = [], set()
    for id in sorted(live, key=lambda id: (live[id]["order"], id)):
        name, place = live[id]["name"], live[id]["place"]
        # Two copies of a study can each give the same name to a different landmark.
        name = f"{name} ({id[-6:]})" if name_key(name) in taken else name
        taken.add(name_key(name))
        landmarks.append(Landmark(name, live[id]["hint"], place and tuple(place), id))
    index = {landmark.id: number for number, landmark in enumerate(landmarks)}

    def links(topic: str) -> Links:
        ends = (about.split() for about, joined in ledger.facts(topic).items() if joined)
        known = (sorted((index[a], index[b])) for a, b in ends if a != b and {a, b} <= index.keys())
        return tuple(sorted((a, b) for a, b in known))

    return Template(tuple(landmarks), links("edge"), links("pair"), picture)


def default_name(template: Template, used: Iterable[str]) -> str:
    """A new name: never a used one, since a removed landmark returns with its name."""
    taken = set(map(name_key, used))
    names = (f"point {number}" for number in count(len(template) + 1))
    return next(name for name in names if name not in taken)


def is_default_name(name: str) -> bool:
    """Whether a click gave this name, and no person."""
    return re.fullmatch(r"point \d+", name_key(name)) is not None


def with_ids(template: Template, ledger: Ledger) -> Template:
    """Identify each landmark: by its id if that is stored, else by its name, else as a new one."""
    ours, stored = ledger.facts("landmark"), ledger.everyones_facts("landmark")
    ids = [ledger.identities.landmark(id) for id in template.ids]
    ids = [id if id in stored else "" for id in ids]
    unclaimed = sorted(stored.keys() - ids, key=lambda id: (id in ours, not stored[id]["removed"]))
    by_name = {name_key(stored[id]["name"]): id for id in unclaimed}
    landmarks = (
        replace(landmark, id=id or by_name.get(name_key(landmark.name)) or new_id())
        for landmark, id in zip(template.landmarks, ids, strict=True)
    )
    return replace(template, landmarks=tuple(landmarks))


def template_facts(template: Template, ledger: Ledger) -> Iterator[Fact]:
    """What turns the stored landmarks, edges and pairs into these, which have their ids."""
    template.check()
    ids = template.ids
    landmarks = {id: {**value, "removed": True} for id, value in ledger.facts("landmark").items()}
    for order, landmark in enumerate(template.landmarks):
        landmarks[landmark.id] = {
            "name": tidy_name(readable(landmark.name)),
            "hint": landmark.hint,
            "place": landmark.place and [float(value) for value in landmark.place],
            "order": order,
            "removed": False,
        }
    wanted: dict[str, dict[str, Any]] = {"landmark": landmarks}
    for topic, links in (("edge", template.edges), ("pair", template.pairs)):
        joined = (" ".join(sorted((ids[a], ids[b]))) for a, b in links if a != b)
        wanted[topic] = dict.fromkeys(ledger.facts(topic), False) | dict.fromkeys(joined, True)
    for topic, values in wanted.items():
        stored = ledger.facts(topic)
        yield from (Fact(topic, k, value) for k, value in values.items() if stored.get(k) != value)
