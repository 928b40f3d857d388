"""Bringing records from older files up to today's meaning, as they are read. No file is changed.

Version 1 derived ids from names, so that two studies could use one id for different landmarks or
images. Each such id now has its study's id put before it.
"""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

from annotate.study.records import POINTS_EXCLUDED, Fact, Labelling
from annotate.study.store.layout import TOPICS, Columns, fact_from, labellings_from

_HAS_A_STUDY = re.compile(r"[0-9a-f]{16}:")


def migrated_labellings(columns: Columns, version: int, study: str) -> Iterable[Labelling]:
    """The labellings in a file of this version, which lies in the study with this id."""
    if version < 2:
        columns = _labellings_from_1(columns, study)
    return labellings_from(columns)


def migrated_fact(stored: dict[str, Any], version: int, study: str) -> Fact:
    """A fact in a file of this version, which lies in the study with this id."""
    fact = fact_from(stored)
    return _fact_from_1(fact, study) if version < 2 else fact


def _qualified(id: str, study: str) -> str:
    return id if not id or _HAS_A_STUDY.match(id) else f"{study}:{id}"


def _labellings_from_1(columns: Columns, study: str) -> Columns:
    one = cache(lambda id: _qualified(id, study))
    several = cache(lambda ids: tuple(map(one, ids)))
    landmarks = list(map(several, columns["landmarks"]))
    excluded = [
        tuple(id for id, placed in zip(ids, state, strict=True) if not placed)
        if review == POINTS_EXCLUDED
        else ()
        for ids, state, review in zip(landmarks, columns["state"], columns["review"], strict=True)
    ]
    renamed = {name: list(map(one, columns[name])) for name in ("image", "cursor")}
    return columns | renamed | {"landmarks": landmarks, "excluded": excluded}


def _fact_from_1(fact: Fact, study: str) -> Fact:
    about, value = fact.about, fact.value
    if TOPICS[fact.topic].about == "landmarks":
        about = " ".join(_qualified(id, study) for id in about.split())
    elif TOPICS[fact.topic].about != "other":
        about = _qualified(about, study)
    elif about == "reference":
        value = _qualified(value, study)
    return fact._replace(about=about, value=value, study=study)
