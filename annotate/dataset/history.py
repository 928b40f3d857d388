"""Every shape that an image has had."""

from dataclasses import dataclass

from aam.arrays import Floats, Ints
from annotate.labels import ALGORITHM, MANUAL
from annotate.study.records import CHECKED, Labelling, stack
from annotate.study.view import Study


@dataclass(frozen=True, eq=False)
class Version:
    """A labelling, a fit or a checked shape, as it once stood.

    Attributes
    ----------
    time : float
        In seconds since 1970.
    who : str
        The rater, the model or whoever checked.
    what : str
        Such as "round 2", "proposed" or "corrected".
    points : (V, 2) array
        In pixels, on today's landmarks.
    state : (V,) array of `State`
    """

    time: float
    who: str
    what: str
    points: Floats
    state: Ints


def history(study: Study, image: str) -> list[Version]:
    """The versions of the image of this name, oldest first."""
    records = study.history(study.image(image).id)
    points, state = stack(records, study.template.ids)
    return [
        Version(x.time, x.reviewer if x.kind == CHECKED else x.rater, _what(x), *shape)
        for x, *shape in zip(records, points, state, strict=True)
    ]


def _what(record: Labelling) -> str:
    if record.kind == CHECKED:
        return "check withdrawn" if record.withdrawn else record.note
    if record.kind == ALGORITHM:
        return "proposed"
    if record.kind == MANUAL:
        what = f"round {record.round}"
    else:
        what = f"correction of round {record.corrects}" if record.corrects else "assisted"
    return f"{what}, {record.review} in review" if record.review else what
