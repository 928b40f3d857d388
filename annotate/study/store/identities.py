"""Which ids mean the same image, landmark or rater. It depends on the set of facts alone."""

from collections import defaultdict
from collections.abc import Iterable
from operator import attrgetter

from annotate.labels import name_key
from annotate.study.records import Fact, Labelling
from annotate.study.store.layout import TOPICS

IDENTITY_TOPICS = ("image", "same image", "same landmark", "twin landmark", "rater")
"""A new fact on one of these can change how every other record is read."""


class _Groups:
    """Ids that have been joined, each group with the tags of its members."""

    def __init__(self, tags: dict[str, str]) -> None:
        self._tags = tags
        self._groups: dict[str, set[str]] = {}

    def join(self, one: str, other: str) -> None:
        smaller, larger = sorted((self._group(one), self._group(other)), key=len)
        if smaller is not larger:
            larger |= smaller
            self._groups |= dict.fromkeys(smaller, larger)

    def share_a_tag(self, one: str, other: str) -> bool:
        ours, theirs = ({self._tags.get(id) for id in self._group(end)} for end in (one, other))
        return bool(ours & theirs - {None})

    def leaders(self) -> dict[str, str]:
        """For each id that does not stand for its group, the one that does: a tagged one."""
        leaders: dict[str, str] = {}
        for group in {id(group): group for group in self._groups.values()}.values():
            leader = min(group, key=lambda id: (id not in self._tags, id))
            leaders |= dict.fromkeys(group - {leader}, leader)
        return leaders

    def _group(self, id: str) -> set[str]:
        return self._groups.setdefault(id, {id})


class Identities:
    """Translates a record, as it is read, to the ids and names that now stand for its own."""

    def __init__(self, facts: Iterable[Fact]) -> None:
        by_topic = defaultdict(list)
        for fact in sorted(facts, key=attrgetter("precedence")):
            by_topic[fact.topic].append(fact)
        self._by_content: dict[str, str] = {}
        self._images = self._join_images(by_topic["image"], by_topic["same image"])
        self.first_listed = {self.image(f.about): f.time for f in reversed(by_topic["image"])}
        """When each image joined a study."""
        self._landmarks = _join_landmarks(
            by_topic["landmark"], by_topic["twin landmark"] + by_topic["same landmark"]
        )
        self._names: dict[str, str] = {fact.about: fact.value for fact in by_topic["rater"]}
        self._layouts: dict[tuple[str, ...], tuple[str, ...]] = {}
        self._changes_labellings = bool(self._images or self._landmarks or self._names)

    def image(self, id: str) -> str:
        """The id that stands for this image."""
        return self._images.get(id, id)

    def image_showing(self, digests: Iterable[str]) -> str | None:
        """The image that has, or ever had, one of these digests."""
        return next(
            (self.image(self._by_content[d]) for d in digests if d in self._by_content), None
        )

    def landmark(self, id: str) -> str:
        """The id that stands for this landmark."""
        return self._landmarks.get(id, id)

    def rater(self, stored: str) -> str:
        """The present name of the rater whose records bear this one."""
        return self._names.get(name_key(stored), stored) if self._names else stored

    def stored_names(self, rater: str) -> list[str]:
        """The keys of the names in this rater's records, to each of which a renaming applies."""
        key = name_key(rater)
        names = {key: rater} | self._names
        return sorted(stored for stored, name in names.items() if name_key(name) == key)

    def name_to_store(self, rater: str) -> tuple[str, list[Fact]]:
        """What a new record calls its rater, and any fact that this needs.

        After Ann became Anna, a new Ann is someone else, and is stored under a numbered name.
        """
        stored, number = rater, 1
        while name_key(self.rater(stored)) != name_key(rater):
            if name_key(stored) not in self._names:
                return stored, [Fact("rater", name_key(stored), rater)]
            number += 1
            stored = f"{rater} #{number}"
        return stored, []

    def fact(self, fact: Fact) -> Fact:
        """The fact, about the id that stands for its own."""
        kind, about = TOPICS[fact.topic].about, fact.about
        if kind == "image":
            about = self.image(about)
        elif kind != "other":
            about = " ".join(sorted(map(self.landmark, about.split())))
        return fact if about == fact.about else fact._replace(about=about)

    def labelling(self, labelling: Labelling) -> Labelling:
        """The labelling, with the ids and the name that stand for its own."""
        if not self._changes_labellings:
            return labelling
        image, rater = self.image(labelling.image), self.rater(labelling.rater)
        landmarks = self._layout(labelling.landmarks)
        if (image, rater, landmarks) == (labelling.image, labelling.rater, labelling.landmarks):
            return labelling
        if len(set(landmarks)) < len(landmarks):
            # Of two columns for one landmark, a placed point is the one that counts.
            columns = sorted(range(len(landmarks)), key=lambda v: bool(labelling.state[v]))
            counting = {landmarks[v]: labelling.landmarks[v] for v in columns}
            labelling, landmarks = labelling.on(tuple(counting.values())), tuple(counting)
        return labelling._replace(
            image=image,
            rater=rater,
            landmarks=landmarks,
            cursor=self.landmark(labelling.cursor),
            excluded=self._layout(labelling.excluded),
        )

    def _layout(self, ids: tuple[str, ...]) -> tuple[str, ...]:
        if (layout := self._layouts.get(ids)) is None:
            layout = self._layouts[ids] = tuple(map(self.landmark, ids))
        return layout

    def _join_images(self, images: list[Fact], links: list[Fact]) -> dict[str, str]:
        """The same pixels are the same image. No link joins two photographs that differ."""
        pictured = [fact for fact in images if fact.value["fingerprint"]]
        groups = _Groups({fact.about: "pixels" for fact in pictured if not fact.value["box"]})
        for fact in pictured:
            for digest in fact.value["fingerprint"][:2]:
                if (first := self._by_content.setdefault(digest, fact.about)) != fact.about:
                    groups.join(first, fact.about)
        for link in links:
            if not groups.share_a_tag(*link.value):
                groups.join(*link.value)
        return groups.leaders()


def _join_landmarks(landmarks: list[Fact], links: list[Fact]) -> dict[str, str]:
    """Twins are one landmark that two copies of a study both added.

    Other links run between studies, and never join two that their own study holds apart.
    """
    groups = _Groups({fact.about: fact.study for fact in reversed(landmarks)})
    for link in sorted(links, key=attrgetter("precedence")):
        if link.topic == "twin landmark" or not groups.share_a_tag(*link.value):
            groups.join(*link.value)
    return groups.leaders()
