"""Many labellings as one table of arrays: what statistics, readers and writers exchange."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any, Self

import numpy as np

from aam.arrays import Array, Floats, Ints, Mask
from aam.errors import Caveat, TruemarkError
from annotate.geometry.curves import Curve
from annotate.geometry.quantities import Measurement
from annotate.images.names import Only, choose_images
from annotate.text.wording import counted, listed

MANUAL, ASSISTED, ALGORITHM = KINDS = ("manual", "assisted", "algorithm")
MEAN_RATER = "mean"
"""The name under which an export gives mean and final shapes."""
MAX_LANDMARKS = 10_000

UNCERTAINTY: dict[str, tuple[int, ...]] = {"confidence": (), "covariance": (2, 2)}
"""What a prediction may say of each point, and the shape of that."""

Links = tuple[tuple[int, int], ...]


class State(IntEnum):
    """What a rater did about one landmark. Only placed and occluded points have a position."""

    UNPLACED = 0
    PLACED = 1
    OCCLUDED = 2
    ABSENT = 3


def tidy_name(name: str) -> str:
    """A name as it is stored: composed, and with single spaces."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def name_key(name: str) -> str:
    """Equal for names that people mean to be the same, such as `AB` and `ab `."""
    return tidy_name(name).casefold()


@dataclass(frozen=True, eq=False, repr=False)
class Labels:
    """L labellings of I images with V landmarks, as arrays. An image may have no labelling.

    They come from ``study.labels()``, from `read_labels`, or from your arrays by `Labels.of`.

    Attributes
    ----------
    images, landmarks : tuple of str
        Their names.
    points : ndarray, (L, V, 2)
        x and y in pixels; NaN unless the state is placed or occluded.
    state : ndarray, (L, V)
        0 unplaced, 1 placed, 2 occluded, 3 absent.
    excluded : ndarray of bool, (L, V)
        Unplaced because a reviewer took the point out, and so not the rater's miss.
    image : ndarray of int, (L,)
        Indices into `images`.
    rater, round, kind : ndarray, (L,)
        Who made each labelling, in which round (from 1), and whether it is ``manual``,
        ``assisted`` or ``algorithm``.
    finished, reviewed, trained_on : ndarray of bool, (L,)
        Its rater has finished it; a reviewer has kept it; it is a fit to a training image.
    confidence : ndarray, (L, V), or None
        How sure an algorithm is of each point: any number, higher where it is surer.
    covariance : ndarray, (L, V, 2, 2), or None
        Each predicted point's own uncertainty in square pixels. Both are NaN where not stated,
        and serve scoring only: a study does not store them.
    mm_per_pixel, subject : ndarray, (I,)
        Each image's scale, and who or what it shows; NaN and empty where unknown.
    size : ndarray of int, (I, 2)
        Width and height in pixels; 0 where unknown.
    metadata : mapping of str to ndarray, (I,)
        The lab's own columns, as text; empty where an image has no value.
    edges, pairs : tuple of (int, int)
        The landmarks that lines join, and those that change places in a mirror.
    curves : tuple of Curve
    measurements : tuple of Measurement
        What the template measures on each shape.
    copies : mapping of str to str
        Further names of the images, each with its name in `images`.
    files : mapping of str to str
        The path of each image's file, by its name, where a study has it. Never exported.
    turned : mapping of str to int
        The EXIF orientation of each turned photograph, by any of its names.
    caveats : tuple of Caveat
        What is wrong with the study that these came from. Every result carries them on.
    """

    images: tuple[str, ...]
    landmarks: tuple[str, ...]
    edges: Links
    pairs: Links

    mm_per_pixel: Floats
    subject: Array
    size: Ints

    points: Floats
    state: Ints
    image: Ints
    rater: Array
    round: Ints
    kind: Array
    finished: Mask
    reviewed: Mask
    trained_on: Mask
    excluded: Mask

    copies: Mapping[str, str] = field(default_factory=dict)
    caveats: tuple[Caveat, ...] = ()
    metadata: Mapping[str, Array] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)
    curves: tuple[Curve, ...] = ()
    measurements: tuple[Measurement, ...] = ()
    confidence: Floats | None = None
    covariance: Floats | None = None
    turned: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        images: Any,
        landmarks: Any,
        points: Any,
        image: Any = None,
        rater: Any = "unknown",
        **columns: Any,
    ) -> Self:
        """Build labels from arrays, checking them and filling in what is left out.

        Parameters
        ----------
        images, landmarks : sequence of str
            The I images' and the V landmarks' names.
        points : array_like, (L, V, 2)
            x and y in pixels; NaN for an absent point.
        image : array_like of int, (L,), optional
            Each labelling's index into `images`. By default there is one for each, in order.
        rater : str or array_like of str, (L,)
        **columns
            Any other attribute, as an array or as one value for all. By default labellings are
            finished, ``manual`` and of round 1, so give predictions ``kind="algorithm"``.

        Raises
        ------
        TruemarkError
            If a shape, an index or a kind is wrong.

        Examples
        --------
        >>> Labels.of(["a.png"], ["base", "tip"], [[[3, 4], [30, 9]]], rater="Ann")
        <Labels: 1 labelling of 1 image by 1 rater, with 2 landmarks>
        """
        images, landmarks = tuple(map(str, images)), tuple(map(str, landmarks))
        rows = (len(images if image is None else image),)
        points = _points(points, (*rows, len(landmarks), 2))
        columns |= {"image": np.arange(*rows) if image is None else image, "rater": rater}
        if "state" not in columns:
            columns["state"] = np.where(np.isnan(points[..., 0]), State.ABSENT, State.PLACED)
        if unknown := sorted(columns.keys() - cls.__dataclass_fields__.keys()):
            raise TruemarkError(f"Labels have no column {listed(unknown)}.")

        for name, each in UNCERTAINTY.items():
            if columns.get(name) is not None:
                columns[name] = checked_uncertainty(name, columns[name], (*points.shape[:2], *each))

        def column(name: str, default: Any, shape: tuple[int, ...]) -> Any:
            try:
                return np.broadcast_to(np.asarray(columns.pop(name, default), type(default)), shape)
            except (TypeError, ValueError, OverflowError):
                wanted = f"one {type(default).__name__}, or an array of them of shape {shape}"
                raise TruemarkError(f"`{name}` must be {wanted}.") from None

        labels = cls(
            images=images,
            landmarks=landmarks,
            edges=tuple((int(a), int(b)) for a, b in columns.pop("edges", ())),
            pairs=tuple((int(a), int(b)) for a, b in columns.pop("pairs", ())),
            mm_per_pixel=column("mm_per_pixel", np.nan, (len(images),)),
            subject=column("subject", "", (len(images),)),
            size=column("size", 0, (len(images), 2)),
            points=points,
            state=column("state", np.uint8(0), points.shape[:2]),
            excluded=column("excluded", False, points.shape[:2]),
            **{name: column(name, value, rows) for name, value in _ROW_DEFAULTS.items()},
            **columns,
        )
        _check_indices("image", labels.image, len(images))
        for name, links in (("edges", labels.edges), ("pairs", labels.pairs)):
            _check_indices(name, links, len(landmarks))
        for curve in labels.curves:
            _check_indices("curves", curve.points, len(landmarks))
        if len(odd := labels.kind[~np.isin(labels.kind, KINDS)]):
            raise TruemarkError(f"There is no kind '{odd[0]}'; it is one of {listed(KINDS)}.")
        return labels

    def __repr__(self) -> str:
        return (
            f"<Labels: {counted(len(self), 'labelling')} of {counted(len(self.images), 'image')} "
            f"by {counted(len(np.unique(self.rater)), 'rater')}, "
            f"with {counted(len(self.landmarks), 'landmark')}>"
        )

    def __len__(self) -> int:
        return len(self.points)

    def choose_images(self, only: Only) -> list[int]:
        """Indices into `images`, from any of their names or from a text file that lists them."""
        return choose_images(only, self.images, self.copies)

    def take(self, rows: Mask | Ints) -> Self:
        """Only these labellings, by (L,) flags or by index. Images and landmarks all stay."""
        names = (*ROW_COLUMNS, *self.uncertainty)
        return replace(self, **{name: getattr(self, name)[rows] for name in names})

    @property
    def uncertainty(self) -> dict[str, Floats]:
        """Whichever of `confidence` and `covariance` there is, by name."""
        return {name: own for name in UNCERTAINTY if (own := getattr(self, name)) is not None}


def is_no_covariance(matrices: Floats) -> Mask:
    """Which of (..., 2, 2) matrices no ellipse has, rounding aside. One that is all NaN passes."""
    xx, xy, yx, yy = (matrices[..., row, column] for row in (0, 1) for column in (0, 1))
    reach = np.sqrt(np.abs(xx * yy))
    sound = (xx >= 0) & (yy >= 0) & (np.abs(xy) <= 1.01 * reach) & (np.abs(xy - yx) <= 0.01 * reach)
    return ~sound & ~np.isnan(matrices).all((-2, -1))


def checked_uncertainty(name: str, given: Any, shape: tuple[int, ...]) -> Floats:
    """A `confidence` or a `covariance` as an array of that shape, or an error that says why not."""
    values = _numbers(given, shape, f"The values of `{name}`")
    if np.isinf(values).any():
        raise TruemarkError(f"A {name} is infinite. Give NaN for one that is unknown.")
    if name == "covariance" and (wrong := is_no_covariance(values)).any():
        row, landmark = np.argwhere(wrong)[0]
        raise TruemarkError(
            f"covariance[{row}, {landmark}] is {values[row, landmark].tolist()}, but must be "
            "symmetric and positive semidefinite, or else all NaN."
        )
    return values


def _numbers(given: Any, shape: tuple[int, ...], what: str) -> Floats:
    try:
        values = np.asarray(given, float)
    except (TypeError, ValueError):
        raise TruemarkError(f"{what} must be an array of numbers of shape {shape}.") from None
    # Axes of length 1 may be left out, but no others: (V, L, 2) would reshape without complaint.
    if values.squeeze().shape != tuple(n for n in shape if n != 1) and (values.size or all(shape)):
        raise TruemarkError(
            f"{what} have the shape {values.shape}, but {counted(shape[0], 'labelling')} of "
            f"{counted(shape[1], 'landmark')} need {shape}."
        )
    return values.reshape(shape)


def _points(given: Any, shape: tuple[int, int, int]) -> Floats:
    points = _numbers(given, shape, "The points")
    if np.isinf(points).any():
        raise TruemarkError("A point is infinite. Give NaN for one that is missing.")
    if (halves := np.isnan(points[..., 0]) != np.isnan(points[..., 1])).any():
        return np.where(halves[..., None], np.nan, points)
    return points


def _check_indices(name: str, indices: Ints | Sequence[Any], count: int) -> None:
    if len(indices) and not 0 <= np.min(indices) <= np.max(indices) < count:
        raise TruemarkError(f"`{name}` must hold indices from 0 to {count - 1}.")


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
