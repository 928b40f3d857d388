"""Which records count. The answer depends on the set of records, never on their order."""

from collections.abc import Iterable
from typing import Any

from annotate.study.records import Fact, Key, Labelling, Record


class Ledger:
    def __init__(self, records: Iterable[Record] = ()) -> None:
        self.records: dict[str, Record] = {}
        self.labellings: dict[Key, Labelling] = {}
        """The labelling that counts, for each image, rater, round and kind."""
        self._facts: dict[str, dict[str, Any]] = {}
        self._claims: dict[Key, tuple[Record, ...]] = {}
        self._replaced: set[str] = set()
        self.add(records)

    def add(self, records: Iterable[Record]) -> None:
        known, claims = self.records, self._claims
        for record in records:
            if record.id in known:
                continue
            known[record.id], key, alone = record, record.key, (record,)
            if (earlier := claims.setdefault(key, alone)) is not alone:
                claims[key] = earlier + alone
            for old in record.replaces:
                self._replaced.add(old)
                if old in known:
                    self._settle(known[old].key)
            self._settle(key)

    def facts(self, topic: str) -> dict[str, Any]:
        """The value that counts for everything under a topic."""
        return dict(self._facts.get(topic, {}))

    def claims(self, key: Key) -> tuple[Record, ...]:
        """The records that nothing has replaced; the first one counts."""
        return self._claims.get(key, ())

    def conflicts(self) -> list[tuple[Record, ...]]:
        return [
            claims
            for claims in list(self._claims.values())
            if len(claims) > 1 and not all(_agree(claims[0], other) for other in claims[1:])
        ]

    def _settle(self, key: Key) -> None:
        claims = self._claims[key]
        if len(claims) != 1 or claims[0].id in self._replaced:
            standing = (record for record in claims if record.id not in self._replaced)
            claims = tuple(sorted(standing, key=lambda record: record.precedence, reverse=True))
            self._claims[key] = claims
        if not claims:
            self.labellings.pop(key, None)
        elif isinstance(winner := claims[0], Fact):
            self._facts.setdefault(winner.topic, {})[winner.about] = winner.value
        else:
            self.labellings[key] = winner


def _agree(one: Any, other: Any) -> bool:
    return bool(one.agrees_with(other) and other.agrees_with(one))
