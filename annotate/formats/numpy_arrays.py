"""NumPy's `.npy` and `.npz`: an array of (shapes, landmarks, 2), perhaps beside arrays of names."""

import io
from tokenize import TokenError

import numpy as np

from aam.arrays import Array
from aam.errors import TruemarkError
from annotate.formats.parsing.archive import ARCHIVE_ERRORS, open_archive
from annotate.formats.parsing.columns import listed_images
from annotate.formats.parsing.contents import Contents, Specimen, check_size, fault, point_names
from annotate.formats.parsing.json_values import numbers
from annotate.formats.parsing.numerals import MAX_COORDINATE, check_whole_points
from annotate.formats.parsing.source import Source
from annotate.labels import UNCERTAINTY, checked_uncertainty
from annotate.text.decoding import read_bytes
from annotate.text.wording import listed

_POINTS = ("points", "landmarks", "keypoints", "shapes", "coordinates", "predictions")
_IMAGES = ("images", "image", "image_names", "names", "files", "filenames", "ids")
_LANDMARKS = ("landmark_names", "landmarks", "landmark", "keypoint_names", "bodyparts")

_STATED = {
    "confidence": ("scores", "keypoint_scores", "likelihood", "confidences", "confidence"),
    "covariance": ("covariances", "covariance"),
}


def recognises(source: Source) -> bool:
    return source.suffix in (".npy", ".npz")


def read(source: Source) -> Contents:
    path, arrays = source.path, _arrays(source)
    stated = {
        name: arrays.pop(key)
        for name, keys in _STATED.items()
        for key in keys
        if key in arrays and arrays[key].dtype.kind in "iuf"
    }
    points, notes = _points(source, arrays), []
    check_size(path, *points.shape[:2])
    if points.shape[-1] == 3:
        points, stated["confidence"] = points[..., :2], points[..., 2]
        notes.append("Each point's third number is taken as its confidence.")
    points, stated = numbers(path, "", points), _of_each_point(source, stated, points.shape[:2])
    check_whole_points(path, "", points)
    images = _names(source, arrays, _IMAGES, len(points)) or listed_images(source, len(points))
    names = point_names(path, "", _names(source, arrays, _LANDMARKS, points.shape[1]))
    records = [
        Specimen(f"shape {n + 1}", image, points[n], names) for n, image in enumerate(images)
    ]
    for name, values in stated.items():
        records = [r._replace(**{name: own}) for r, own in zip(records, values, strict=True)]
    return Contents(records, notes)


def _of_each_point(
    source: Source, stated: dict[str, Array], shape: tuple[int, ...]
) -> dict[str, Array]:
    """Without a confidence that is of whole shapes, as a detector's is."""
    found = {}
    for name, values in stated.items():
        wanted = (*shape, *UNCERTAINTY[name])
        if values.shape == wanted or (1, *values.shape) == wanted:
            try:
                found[name] = checked_uncertainty(name, values, wanted)
            except TruemarkError as error:
                raise error.at(str(source.path)) from None
        elif name == "covariance" or values.size != shape[0]:
            raise fault(source.path, "", f"the {name} is {values.shape}, but {wanted} is needed")
    return found


def _arrays(source: Source) -> dict[str, Array]:
    try:
        if source.suffix == ".npy":
            members = {"points": read_bytes(source.path)}
        else:
            archive = open_archive(source.path)
            members = {name.removesuffix(".npy"): archive.read(name) for name in archive.namelist()}
        return {
            name: np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
            for name, content in members.items()
        }
    except (*ARCHIVE_ERRORS, MemoryError, OverflowError, TypeError, SyntaxError, TokenError):
        cause = "it is damaged or holds pickled objects; save plain arrays of numbers and of text"
        raise fault(source.path, "", cause) from None


def _points(source: Source, arrays: dict[str, Array]) -> Array:
    numeric = {n: a for n, a in arrays.items() if a.dtype.kind in "iuf" and a.ndim in (2, 3)}
    meant = [name for name in _POINTS if name in numeric] or list(numeric)
    if len(meant) != 1:
        cause = f"exactly one array should be called 'points', but it has {listed(list(arrays))}"
        raise fault(source.path, "", cause if source.suffix == ".npz" else "it holds no points")
    points = numeric[meant[0]]
    if points.shape[-1] != 2 and not _ends_in_confidence(points):
        raise fault(
            source.path,
            "",
            f"the array is {points.shape}, but (shapes, landmarks, 2) is needed. 3-D points are "
            "not read; if a third number is a confidence, save it apart as 'confidence' in an .npz",
        )
    return points if points.ndim == 3 else points[None]


def _ends_in_confidence(points: Array) -> bool:
    """Fractions beside pixels are no depth, and no flags of visibility."""
    if points.shape[-1] != 3:
        return False
    known = np.nan_to_num(points, posinf=MAX_COORDINATE, neginf=-MAX_COORDINATE)
    third = known[..., 2]
    in_range = ((third >= 0) & (third <= 1)).all()
    return bool(in_range and (third % 1).any() and np.abs(known[..., :2]).max() > 10)


def _names(
    source: Source, arrays: dict[str, Array], keys: tuple[str, ...], count: int
) -> list[str]:
    for key in keys:
        if key in arrays and arrays[key].dtype.kind in "US":
            if arrays[key].size != count:
                raise fault(source.path, "", f"'{key}' should hold {count:,} names")
            cells = arrays[key].ravel().tolist()
            return [c.decode(errors="replace") if isinstance(c, bytes) else c for c in cells]
    return []
