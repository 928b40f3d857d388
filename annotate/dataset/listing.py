"""The list of a data set's images, as scripts read it."""

import math
from typing import Any

from annotate.dataset.anonymity import Pseudonyms
from annotate.dataset.doubt import Doubt


def image_records(doubt: Doubt, pseudonyms: Pseudonyms) -> list[dict[str, Any]]:
    """JSON data for each image. A column of the lab's that has one of our names gains a prefix."""
    data, records = doubt.data, []
    for row, image in enumerate(data.images):
        record = {
            "image": image,
            "status": str(data.status[row]),
            "doubt": _known(round(float(doubt.image[row]), 3)),
            "doubt_reason": doubt.reason(row),
            "shape_source": data.source[row],
            "raters": list(data.raters[row]),
            "subject": data.subject[row],
            "mm_per_pixel": _known(float(data.mm_per_pixel[row])),
            "neutral_name": pseudonyms.image(image),
        }
        for column, cells in data.metadata.items():
            record[f"metadata.{column}" if column in record else column] = cells[row]
        records.append(record)
    return records


def _known(value: float) -> float | None:
    return None if math.isnan(value) else value
