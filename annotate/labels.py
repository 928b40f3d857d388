"""Many labellings as one table of arrays: what statistics, readers and writers exchange."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any, Self

import numpy as np

from aam.arrays import Array, Floats, Ints, Mask
from aam.errors import Caveat
from annotate.images.names import Only, choose_images

MANUAL, ASSISTED, ALGORITHM = KINDS = ("manual", "assisted", "algorithm")
MAX_LANDMARKS = 10_000

Links = tuple[tuple[int, int], ...]


class State(IntEnum):
    UNPLACED = 0
    PLACED = 1
    OCCLUDED = 2
    ABSENT = 3


def tidy_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def name_key(name: str) -> str:
    """Equal for names that people mean to be the same, such as `AB` and `ab `."""
    return tidy_name(name).casefold()


@dataclass(frozen=True, eq=False)
class Labels:
    """L labellings of I images with V landmarks. An image may have no labelling.

    Build one with `Labels.of`, which fills in the columns that are left out.
    """

    images: tuple[str, ...]
    landmarks: tuple[str, ...]
    edges: Links
    pairs: Links
    """Landmarks that change places in a mirror."""

    mm_per_pixel: Floats
    """(I,), NaN where unknown."""
    subject: Array
    """(I,) text: who or what is in the image; empty where unknown."""
    size: Ints
    """(I, 2) width and height; 0 where unknown."""

    points: Floats
    """(L, V, 2), NaN unless the state is placed or occluded."""
    state: Ints
    """(L, V) of `State`."""
    image: Ints
    """(L,) index into `images`."""
    rater: Array
    """(L,) text, one spelling for each rater."""
    round: Ints
    kind: Array
    """(L,) one of `KINDS`."""
    finished: Mask
    reviewed: Mask
    """(L,): a reviewer has looked at the labelling and kept it."""
    trained_on: Mask
    """(L,): a fit by a model that was trained on this image."""
    excluded: Mask
    """(L, V): unplaced because a reviewer took the point out, and so not the rater's miss."""

    copies: Mapping[str, str] = field(default_factory=dict)
    """Further names of the images, each with its name in `images`."""
    caveats: tuple[Caveat, ...] = ()
    """What is wrong with the study that these came from. Every result carries them on."""

    @classmethod
    def of(
        cls, images: Any, landmarks: Any, points: Any, image: Any, rater: Any, **columns: Any
    ) -> Self:
        """Each column is an array, or one value for every row."""
        points = np.asarray(points, float).reshape(len(image), len(landmarks), 2)
        columns = {"image": image, "rater": rater, **columns}
        if "state" not in columns:
            columns["state"] = np.where(np.isnan(points[..., 0]), State.ABSENT, State.PLACED)

        def column(name: str, default: Any, shape: tuple[int, ...]) -> Any:
            return np.broadcast_to(np.asarray(columns.pop(name, default), type(default)), shape)

        return cls(
            images=tuple(map(str, images)),
            landmarks=tuple(map(str, landmarks)),
            edges=tuple((int(a), int(b)) for a, b in columns.pop("edges", ())),
            pairs=tuple((int(a), int(b)) for a, b in columns.pop("pairs", ())),
            mm_per_pixel=column("mm_per_pixel", np.nan, (len(images),)),
            subject=column("subject", "", (len(images),)),
            size=column("size", 0, (len(images), 2)),
            points=points,
            state=column("state", np.uint8(0), points.shape[:2]),
            excluded=column("excluded", False, points.shape[:2]),
            **{name: column(name, value, (len(points),)) for name, value in _ROW_DEFAULTS.items()},
            **columns,
        )

    def __len__(self) -> int:
        return len(self.points)

    def choose_images(self, only: Only) -> list[int]:
        """Indices into `images`, from any of their names or from a text file that lists them."""
        return choose_images(only, self.images, self.copies)

    def take(self, rows: Mask | Ints) -> Self:
        """Only these labellings; the images and landmarks stay as they are."""
        return replace(self, **{name: getattr(self, name)[rows] for name in ROW_COLUMNS})


_ROW_DEFAULTS: dict[str, Any] = {
    "image": 0,
    "rater": "",
    "round": 1,
    "kind": MANUAL,
    "finished": True,
    "reviewed": False,
    "trained_on": False,
}
ROW_COLUMNS = ("points", "state", "excluded", *_ROW_DEFAULTS)
