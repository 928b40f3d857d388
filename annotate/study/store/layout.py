"""What a study's files hold, version by version. No class decides it.

To store a new field of `Labelling`, add it to `FIELDS` with the next version as its `since`: files
that lack it then give its default. A change of meaning needs a step in `migrations.py`.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal, NamedTuple

from aam.files import FileFormat
from annotate.study.records import Fact, Labelling, Record

VERSION = 2
STUDY_FORMAT = FileFormat("truemark-study", VERSION)
SEALED_FORMAT = FileFormat("truemark-labels", VERSION)
JOURNAL_FORMAT = FileFormat("truemark-journal", VERSION)

JSON = "json"
"""The type of a field that holds text, or a list of texts."""


class StoredField(NamedTuple):
    """One of a labelling's fields on the disk."""

    type: str
    default: Any
    since: int = 1


# Beside these, a labelling has the arrays `points` and `state` and, since 2, maybe `covariance`.
FIELDS = {
    "landmarks": StoredField(JSON, ()),
    "image": StoredField(JSON, ""),
    "rater": StoredField(JSON, ""),
    "round": StoredField("<i8", 1),
    "kind": StoredField(JSON, "manual"),
    "finished": StoredField("?", True),
    "seconds": StoredField("<f8", 0.0),
    "cursor": StoredField(JSON, ""),
    "trained_on": StoredField("?", False),
    "review": StoredField(JSON, ""),
    "note": StoredField(JSON, ""),
    "reviewer": StoredField(JSON, ""),
    "undoes_to": StoredField(JSON, ""),
    "id": StoredField(JSON, ""),
    "time": StoredField("<f8", 0.0),
    "replaces": StoredField(JSON, ()),
    "clicked": StoredField("<f8", 0.0, since=2),
    "corrects": StoredField("<i8", 0, since=2),
    "excluded": StoredField(JSON, (), since=2),
    "handles": StoredField(JSON, "", since=2),
    "basis": StoredField(JSON, "", since=2),
}
FACT_FIELDS = ("topic", "about", "value", "study", "id", "time", "replaces")
_fact_fields = attrgetter(*FACT_FIELDS)


class Topic(NamedTuple):
    """A kind of fact."""

    about: Literal["image", "landmark", "landmarks", "other"]
    """What its `about` is the id of; `landmarks` is two ids with a space between."""
    shared: bool = False
    """Whether it holds in every study that gets it, or is one study's own view."""
    can_conflict: bool = True
    """False where rival facts simply add up."""
    defaults: Mapping[str, Any] = {}
    """Where the value is a JSON object: the keys that an older file may lack."""


TOPICS = {
    "landmark": Topic("landmark", defaults={"hint": "", "place": None, "removed": False}),
    "edge": Topic("landmarks"),
    "pair": Topic("landmarks"),
    "curve": Topic("other"),
    "measurement": Topic("other"),
    "image": Topic(
        "image",
        can_conflict=False,
        defaults={"aliases": [], "fingerprint": None, "retired": False, "file": None, "box": None},
    ),
    "scale": Topic("image"),
    "subject": Topic("image"),
    "metadata": Topic("image"),
    "setting": Topic("other"),
    "drop": Topic("image", shared=True),
    "rater": Topic("other", shared=True),
    "same image": Topic("other", shared=True),
    "same landmark": Topic("other", shared=True),
    "twin landmark": Topic("other", shared=True),
    "seen": Topic("other", shared=True, can_conflict=False),
    "seen here": Topic("other", shared=True, can_conflict=False),
}


class Log(NamedTuple):
    """What one writer wrote in its first `length` actions. A longer log includes a shorter one."""

    writer: str
    length: int
    records: Sequence[Record]
    source: Path | None = None
    """The sealed file that it came from, if that can be copied as it is."""


Columns = dict[str, Iterable[Any]]
"""Many labellings, by the name of each field."""


def fields_of(version: int) -> list[str]:
    """The fields that every labelling in a sealed file of this version has."""
    return [name for name, field in FIELDS.items() if field.since <= version]


def labellings_from(columns: Columns) -> Iterable[Labelling]:
    """Records from their fields, with defaults for those that the file lacks."""
    defaults = Labelling._field_defaults | {name: field.default for name, field in FIELDS.items()}
    ordered = (columns.get(name) or repeat(defaults.get(name)) for name in Labelling._fields)
    return map(tuple.__new__, repeat(Labelling), zip(*ordered, strict=False))


def fact_as_json(fact: Fact) -> dict[str, Any]:
    """The object that stands for a fact in any file."""
    return dict(zip(FACT_FIELDS, _fact_fields(fact), strict=True))


def fact_from(stored: dict[str, Any]) -> Fact:
    """The record for what `fact_as_json` gave, in this or an earlier version."""
    value = stored["value"]
    if isinstance(value, dict):
        value = {**TOPICS[stored["topic"]].defaults, **value}
    return Fact(**{**stored, "value": value, "replaces": tuple(stored["replaces"])})
