"""Names for array types, whose shapes the docstrings give, and thinning a list."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


def evenly(count: int, most: int) -> Ints:
    """At most `most` of the indices into a list of `count`, evenly spaced from first to last."""
    return np.linspace(0, count - 1, min(count, most)).astype(int)
