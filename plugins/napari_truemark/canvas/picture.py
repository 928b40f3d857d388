"""An image made ready for the screen. This is the slow part of showing it, so it is done ahead."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from aam.arrays import Array
from annotate.images.contrast import as_bytes, contrast_limits

_COARSEST_SIDE = 1200


@dataclass(frozen=True, eq=False)
class Picture:
    """An image's pixels, their pyramid and their contrast limits."""

    pixels: Array
    """As they are in the file."""
    levels: list[Array]
    """To look at, each half the size of the last, so that napari draws no more than it shows."""
    limits: tuple[float, float]

    @classmethod
    def of(cls, pixels: Array) -> "Picture":
        """Prepare (height, width) or (height, width, 3) pixels."""
        # napari has no contrast limits for deep colour.
        levels = [as_bytes(pixels) if pixels.ndim == 3 else pixels]
        while max(levels[-1].shape) > _COARSEST_SIDE and min(levels[-1].shape[:2]) > 3:
            levels.append(_halved(levels[-1]))
        return cls(pixels, levels, contrast_limits(levels[0]))

    @property
    def size(self) -> tuple[int, ...]:
        """Width and height."""
        return self.pixels.shape[1::-1]


def _halved(pixels: Array) -> Array:
    """Resized over the whole extent, as napari assumes, so that odd sizes shift nothing."""
    image = Image.fromarray(pixels if pixels.dtype == np.uint8 else pixels.astype(np.float32))
    halved = image.resize((image.width // 2, image.height // 2), Image.Resampling.BILINEAR)
    return np.asarray(halved).astype(pixels.dtype, copy=False)
