"""The datasets of the exported ground truth, written down apart from the classes.

A dataset that is newer than a file leaves its attribute at the default, and an attribute that is
not listed here is neither written nor missed.
"""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from aam.errors import Caveat
from aam.files import FileFormat
from annotate.geometry.curves import Curve
from annotate.geometry.quantities import Measurement

TRUTH_FORMAT = FileFormat("truemark-truth", 3)


class Stored(NamedTuple):
    """One attribute's place in the file."""

    path: str
    attribute: str
    by_image: bool = False
    """Its first axis is the images."""
    since: int = 1
    """Files of an earlier version lack it."""
    encode: Callable[[Any], Any] = np.asarray
    decode: Callable[[Any], Any] = np.asarray


def _named(*names: str, group: str = "", by_image: bool = False, since: int = 1) -> list[Stored]:
    return [Stored(group + name, name, by_image, since) for name in names]


def _links(name: str) -> Stored:
    return Stored(name, name, encode=lambda links: np.array(links, np.int32).reshape(-1, 2))


def _records(name: str, record: Callable[[Any], Any], make: Callable[..., Any]) -> Stored:
    """A JSON object for each item, with the keys that `make` takes."""
    return Stored(
        name,
        name,
        since=2,
        encode=lambda items: np.array([json.dumps(record(item)) for item in items], str),
        decode=lambda texts: tuple(make(**_keywords(text)) for text in texts),
    )


def _fields(*names: str) -> Callable[[Any], dict[str, Any]]:
    return lambda item: {name: getattr(item, name) for name in names}


def _keywords(text: str) -> dict[str, Any]:
    return {key: tuple(v) if isinstance(v, list) else v for key, v in json.loads(text).items()}


LABELS = (
    Stored("image", "images", by_image=True),
    Stored("landmark", "landmarks"),
    _links("edges"),
    _links("pairs"),
    *_named("mm_per_pixel", "subject", "size", by_image=True),
    *_named("points", "state", "image", "rater", "round", "kind", group="labellings/"),
    *_named("finished", "reviewed", "trained_on", group="labellings/"),
    *_named("excluded", group="labellings/", since=2),
    Stored(
        "copies",
        "copies",
        since=2,
        encode=lambda copies: np.array(list(copies.items()), str).reshape(-1, 2),
        decode=lambda rows: dict(rows.tolist()),
    ),
    Stored(
        "turned",
        "turned",
        since=3,
        encode=lambda turned: np.array(list(turned.items()), str).reshape(-1, 2),
        decode=lambda rows: {name: int(orientation) for name, orientation in rows.tolist()},
    ),
    _records("caveats", Caveat.record, Caveat),
    _records("curves", _fields("name", "points", "traced"), Curve),
    _records("measurements", _fields("name", "kind", "parts"), Measurement),
)
TRUTH = (
    *_named("mean", "count", "assisted_mean", "image_covariance", "disputed", by_image=True),
    *_named("image_scale", "image_angle", "image_mirrored", by_image=True),
    *_named("pose", "covariance", "within", "between_raters"),
    Stored("freedom", "dof"),
    *_named("counted", "doubtful", "suspect", group="labellings/"),
)
METADATA_COLUMNS, METADATA_VALUES = "metadata/columns", "metadata/values"
"""(C,) and (I, C) text. A column's name may hold a slash, so it cannot name a dataset."""
FINAL, STATUS = "final", "status"
"""(I, V, 2) and (I,) text, in the export of a study. Nothing of the truth rests on them."""
