"""Which records count. The answer depends on the set of records, never on their order."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any

from annotate.labels import ASSISTED, MANUAL, name_key
from annotate.study.records import CHECKED, Fact, FactKey, Labelling, LabellingKey, Record
from annotate.study.store.identities import Identities
from annotate.study.store.layout import TOPICS

Key = LabellingKey | FactKey


class Ledger:
    """The records as they are read: under today's ids and names, and with their true kinds."""

    def __init__(self, home: str, records: Sequence[Record] = ()) -> None:
        self.home = home
        """The id of the study whose own view counts."""
        facts = [record for record in records if isinstance(record, Fact)]
        self.identities = Identities(facts)
        self.records: dict[str, Record] = {}
        self.labellings: dict[LabellingKey, Labelling] = {}
        """The labelling that counts in each place."""
        self.checks: dict[LabellingKey, Labelling] = {}
        self.seen: dict[str, dict[str, float]] = {}
        """By the key of a rater's name and by image: when they first saw marks on it."""
        self.latest_time = max(map(attrgetter("time"), records), default=0.0)
        self._facts: dict[str, dict[str, dict[str, Any]]] = defaultdict(dict)
        self._claims: dict[Key, tuple[Any, ...]] = {}
        self._replaced: set[str] = set()
        self._corrected: dict[str, Key] = {}
        for fact in facts:
            self._note_sighting(fact)
        self.add(records)

    def add(self, records: Iterable[Record]) -> None:
        """Take in records that are not on one of the `IDENTITY_TOPICS`, or any at the start."""
        known, claims = self.records, self._claims
        for stored in records:
            if stored.id in known:
                continue
            record: Record
            blind_place = None
            if isinstance(stored, Fact):
                self._note_sighting(stored)
                record = self.identities.fact(stored)
            else:
                record = self.identities.labelling(stored)
                if record.clicked and self._follows_a_look(record):
                    blind_place = record.key
                    record = record._replace(kind=ASSISTED, corrects=record.round)
            known[record.id], key = record, record.key
            claims[key] = claims[key] + (record,) if key in claims else (record,)
            for old in record.replaces:
                if blind_place is None:
                    self._replaced.add(old)
                else:
                    self._corrected[old] = blind_place
                if old in known:
                    self._settle(known[old].key)
            self._settle(key)

    def facts(self, topic: str, study: str | None = None) -> dict[str, Any]:
        """The value that counts for everything under a topic, in our own or another's view."""
        study = "" if TOPICS[topic].shared else study or self.home
        return dict(self._facts[topic].get(study, {}))

    def studies(self, topic: str) -> list[str]:
        """Those with facts under a topic; ours first."""
        return sorted(self._facts[topic], key=lambda study: (study != self.home, study))

    def everyones_facts(self, topic: str) -> dict[str, Any]:
        """Our own values and, where we have none, those of the studies that were merged in."""
        views = [self.facts(topic, study) for study in reversed(self.studies(topic))]
        return {about: value for view in views for about, value in view.items()}

    def claims(self, key: Key) -> tuple[Any, ...]:
        """The records that nothing has replaced; the first one counts.

        A point that a reviewer took out of one rival is out of them all.
        """
        claims = self._claims.get(key, ())
        if len(claims) > 1 and isinstance(key, LabellingKey):
            excluded = set().union(*(claim.excluded_now() for claim in claims))
            return tuple(claim.without(excluded) for claim in claims) if excluded else claims
        return claims

    def rivals(self) -> list[tuple[Any, ...]]:
        """The claims on each place that has more than one."""
        return [self.claims(key) for key, claims in self._claims.copy().items() if len(claims) > 1]

    def conflicts(self) -> list[tuple[Any, ...]]:
        """The rivals that differ, so that it matters which counts."""
        differing = (
            (first, *others)
            for first, *others in self.rivals()
            if self._can_conflict(first)
            and not all(first.agrees_with(other) or _is_empty(other) for other in others)
        )
        return sorted(differing, key=lambda claims: repr(claims[0].key))

    def _can_conflict(self, record: Record) -> bool:
        if isinstance(record, Labelling):
            return True
        return TOPICS[record.topic].can_conflict and record.study in ("", self.home)

    def _note_sighting(self, fact: Fact) -> None:
        if fact.topic == "seen":
            images = self.seen.setdefault(name_key(self.identities.rater(fact.value["rater"])), {})
            image = self.identities.image(fact.value["image"])
            images[image] = min(images.get(image, fact.time), fact.time)

    def _follows_a_look(self, labelling: Labelling) -> bool:
        """The look may have been in another window or copy, which the labelling knew nothing of."""
        looked = self.seen.get(labelling.key.rater, {}).get(labelling.image)
        return labelling.kind == MANUAL and looked is not None and looked < labelling.clicked

    def _stands(self, record: Record) -> bool:
        """A finished blind labelling outlives a change that proves to have followed a look."""
        if record.id in self._replaced:
            return False
        place = self._corrected.get(record.id)
        return place is None or (
            isinstance(record, Labelling) and record.finished and record.key == place
        )

    def _settle(self, key: Key) -> None:
        claims = self._claims[key]
        if len(claims) != 1 or claims[0].id in self._replaced or claims[0].id in self._corrected:
            for passed in (claim for claim in claims if not self._stands(claim)):
                if isinstance(passed, Labelling) and not passed.finished:
                    del self.records[passed.id]
            standing = filter(self._stands, claims)
            self._claims[key] = tuple(sorted(standing, key=attrgetter("precedence"), reverse=True))
            claims = self.claims(key)
        if isinstance(key, FactKey):
            facts = self._facts[key.topic].setdefault(key.study, {})
            if claims:
                facts[key.about] = claims[0].value
            else:
                facts.pop(key.about, None)
            return
        counting = self.checks if key.kind == CHECKED else self.labellings
        if claims:
            counting[key] = claims[0]
        else:
            counting.pop(key, None)


def _is_empty(record: Record) -> bool:
    return isinstance(record, Labelling) and not (record.finished or record.is_draft)
