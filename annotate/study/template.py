"""The ordered landmarks of a study, and the facts that store them."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from aam.arrays import Floats
from aam.errors import TruemarkError
from annotate.labels import MAX_LANDMARKS, Links, name_key, tidy_name
from annotate.study.records import Fact
from annotate.study.store.ledger import Ledger


@dataclass(frozen=True)
class Landmark:
    name: str
    hint: str = ""
    place: tuple[float, float] | None = None
    """Where it is on the reference picture, or on a sketch if there is none."""
    id: str = ""
    """Given by the study; labels stay with it through any renaming."""


@dataclass(frozen=True)
class Template:
    landmarks: tuple[Landmark, ...] = ()
    edges: Links = ()
    pairs: Links = ()
    """Landmarks that change places in a mirror."""
    picture: Path | None = None

    @classmethod
    def of(cls, names: Iterable[str], edges: Links = (), pairs: Links = ()) -> "Template":
        return cls(tuple(map(Landmark, names)), edges, pairs)

    def __len__(self) -> int:
        return len(self.landmarks)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(landmark.name for landmark in self.landmarks)

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(landmark.id for landmark in self.landmarks)

    @property
    def shape(self) -> Floats:
        """(V, 2) places, NaN where there is none."""
        places = [landmark.place or (np.nan, np.nan) for landmark in self.landmarks]
        return np.array(places, float).reshape(-1, 2)

    def changed(self, index: int, **fields: Any) -> "Template":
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
        paired = [index for pair in self.pairs for index in pair]
        for index in paired:
            if paired.count(index) > 1:
                raise TruemarkError(f"{self.names[index]!r} can have only one mirror partner.")


def stored_template(ledger: Ledger, picture: Path | None) -> Template:
    live = {id: value for id, value in ledger.facts("landmark").items() if not value["removed"]}
    landmarks, taken = [], set()
    for id in sorted(live, key=lambda id: (live[id]["order"], id)):
        name, place = live[id]["name"], live[id]["place"]
        # Two copies of a study can each give the same name to a different landmark.
        name = f"{name} ({id})" if name_key(name) in taken else name
        taken.add(name_key(name))
        landmarks.append(Landmark(name, live[id]["hint"], place and tuple(place), id))
    index = {landmark.id: number for number, landmark in enumerate(landmarks)}

    def links(topic: str) -> Links:
        ends = (about.split() for about, joined in ledger.facts(topic).items() if joined)
        known = (sorted((index[a], index[b])) for a, b in ends if a in index and b in index)
        return tuple(sorted((a, b) for a, b in known))

    return Template(tuple(landmarks), links("edge"), links("pair"), picture)


def with_ids(template: Template, ledger: Ledger) -> Template:
    """Identify each new landmark: as the stored one of that name, or else by a hash of its name.

    The hash makes two copies of a study agree when both add the same landmark.
    """
    stored = ledger.facts("landmark")
    by_name = {
        name_key(value["name"]): id
        for id, value in sorted(stored.items(), key=lambda item: not item[1]["removed"])
        if id not in template.ids
    }

    def identify(name: str) -> str:
        hashes = (hashlib.sha256(f"{n} {name}".encode()).hexdigest()[:10] for n in count())
        return by_name.get(name) or next(id for id in hashes if id not in stored)

    landmarks = (replace(x, id=x.id or identify(name_key(x.name))) for x in template.landmarks)
    return replace(template, landmarks=tuple(landmarks))


def template_facts(template: Template, ledger: Ledger) -> Iterator[Fact]:
    """What turns the stored landmarks, edges and pairs into these. Labels are never touched."""
    template.check()
    template = with_ids(template, ledger)
    ids = template.ids
    landmarks = {id: {**value, "removed": True} for id, value in ledger.facts("landmark").items()}
    for order, landmark in enumerate(template.landmarks):
        landmarks[landmark.id] = {
            "name": tidy_name(landmark.name),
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
