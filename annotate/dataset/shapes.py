"""A study as a data set: one shape, one status and the lab's own columns for each image."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from aam.arrays import Array, Floats, Ints, Mask
from aam.errors import Caveat, TruemarkError
from annotate.labels import name_key

UNLABELLED, PROPOSED, LABELLED, CHECKED, DROPPED = STATUSES = (
    "unlabelled",
    "proposed",
    "labelled",
    "checked",
    "dropped",
)


@dataclass(frozen=True, eq=False)
class Dataset:
    """The best knowledge of each of a study's I images, with V landmarks. `read_dataset` makes it.

    Attributes
    ----------
    images, landmarks : tuple of str
    status : (I,) array of str
        ``unlabelled``, ``proposed`` (only a fit), ``labelled``, ``checked`` or ``dropped``.
    shapes : (I, V, 2) array
        What to draw and correct, in pixels: the final shape, or else the proposal. NaN where
        there is no point. A disputed point is shown where its latest rater put it.
    state : (I, V) array of `State`
    disputed : (I, V) array of bool
        Where the raters are split, so that the final shape has no point.
    covariance : (I, V, 2, 2) array
        A proposal's own uncertainty in square pixels; NaN where it has none.
    assisted : (I,) array of bool
        Whether the shape rests on no blind labelling alone: it may have begun as a fit.
    source : (I,) array of str
        Where the shape comes from, such as "corrected by AB", or why the image was dropped.
    failure : (I,) array of str
        Why the proposal's own model gave it up; empty otherwise.
    taken_back : (I,) array of bool
        Whether the image was checked, but work has arrived or its pixels have changed since.
    changed : (I,) array of bool
        Whether its file shows other pixels than were labelled, so that no labelling counts.
    raters : tuple of tuples of str
        The people who have finished each image.
    size : (I, 2) array
        Width and height of the whole frame; 0 where unknown.
    bounds : (I, 2, 2) array
        The top left and bottom right corners of its box, or else of the frame; NaN where unknown.
    mm_per_pixel : (I,) array
        NaN where unknown.
    subject : (I,) array of str
    metadata : mapping of str to (I,) array of str
    caveats : tuple of Caveat
        What is wrong with the study.
    """

    images: tuple[str, ...]
    landmarks: tuple[str, ...]
    status: Array
    shapes: Floats
    state: Ints
    disputed: Mask
    covariance: Floats
    assisted: Mask
    source: Array
    failure: Array
    taken_back: Mask
    changed: Mask
    raters: tuple[tuple[str, ...], ...]
    size: Ints
    bounds: Floats
    mm_per_pixel: Floats
    subject: Array
    metadata: Mapping[str, Array] = field(default_factory=dict)
    caveats: tuple[Caveat, ...] = ()

    @cached_property
    def final(self) -> Floats:
        """(I, V, 2) the final shapes in pixels; NaN unless the image is labelled or checked."""
        counts = np.isin(self.status, (LABELLED, CHECKED))[:, None] & ~self.disputed
        return np.where(counts[..., None], self.shapes, np.nan)

    def final_images(self) -> list[str]:
        """The names of the images that have a final shape."""
        return self.named(np.isfinite(self.final[..., 0]).sum(1) > 0)

    def named(self, chosen: Mask) -> list[str]:
        """The names of the images in an (I,) mask."""
        return [self.images[row] for row in np.flatnonzero(chosen)]

    def index(self, image: str) -> int:
        """The row of the image of exactly this name."""
        if image not in self._rows:
            raise TruemarkError(f"The study has no image called {image!r}.")
        return self._rows[image]

    def counts(self) -> list[str]:
        """Where the work stands, such as ``["35 left", "23 labelled", "3 lack a scale"]``."""
        counts = {status: int((self.status == status).sum()) for status in STATUSES}
        words = {UNLABELLED: "left"}
        phrases = [f"{n:,} {words.get(status, status)}" for status, n in counts.items() if n]
        if lacking := int((np.isnan(self.mm_per_pixel) & (self.status != DROPPED)).sum()):
            phrases.append(f"{lacking:,} {'lacks' if lacking == 1 else 'lack'} a scale")
        return phrases

    def matching(self, search: str) -> Mask:
        """(I,): the images that fit every word of a search, in any letter case.

        A word is looked for in the name, the status, the raters, the subject and the metadata.
        ``sex=F`` asks for a column's whole value, and ``mm_per_pixel=`` for an empty one.
        """
        found = np.ones(len(self.images), bool)
        for word in name_key(search).split():
            title, equals, value = word.partition("=")
            if equals and title in self._columns:
                found &= np.array(
                    [value.replace("_", " ") in x for x in self._columns[title]], bool
                )
            else:
                found &= np.array([word in line for line in self._lines], bool)
        return found

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.images)}

    @cached_property
    def _columns(self) -> dict[str, list[tuple[str, ...]]]:
        """Each image's values in each column. An underscore stands for a space in a search."""
        scales = ["" if np.isnan(scale) else f"{scale:g}" for scale in self.mm_per_pixel.tolist()]
        own = {"image": self.images, "status": self.status, "subject": self.subject}
        single = {**self.metadata, **own, "mm_per_pixel": scales}
        columns = {title: [(text,) for text in texts] for title, texts in single.items()}
        return {
            name_key(title).replace(" ", "_"): [
                tuple(name_key(text).replace("_", " ") for text in cell or ("",)) for cell in cells
            ]
            for title, cells in {**columns, "rater": self.raters}.items()
        }

    @cached_property
    def _lines(self) -> list[str]:
        raters = map(" ".join, self.raters)
        columns = (self.images, self.status, raters, self.subject, *self.metadata.values())
        return [name_key(" ".join(cells)) for cells in zip(*columns, strict=True)]
