"""An image made ready for the screen. This is the slow part of showing it, so it is done ahead."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from aam.arrays import Array
from annotate.images.boxes import Cutout
from annotate.images.contrast import Limits, as_bytes, contrast_limits

_COARSEST_SIDE = 1200


@dataclass(frozen=True, eq=False)
class Picture:
    """An image's pixels, their pyramid and their contrast limits."""

    cutout: Cutout
    """As it is in the file: a whole frame, or a box's part of it."""
    levels: list[Array]
    """To look at, each half the size of the last, so that napari draws no more than it shows."""
    limits: Limits
    """Black and white, until the user chooses others."""
    extremes: Limits
    """The ends of the contrast slider."""

    @classmethod
    def of(cls, image: Array | Cutout) -> "Picture":
        """Prepare (height, width) or (height, width, 3) pixels."""
        cutout = image if isinstance(image, Cutout) else Cutout.of(image)
        pixels = cutout.pixels
        if pixels.ndim == 3:
            # napari has no contrast limits for deep colour.
            levels, limits, extremes = [as_bytes(pixels)], (0.0, 255.0), (0.0, 255.0)
        else:
            levels, limits = [pixels], contrast_limits(pixels, cutout.window)
            extremes = _slider_range(pixels, limits)
        while max(levels[-1].shape) > _COARSEST_SIDE and min(levels[-1].shape[:2]) > 3:
            levels.append(_halved(levels[-1]))
        return cls(cutout, levels, limits, extremes)

    @property
    def size(self) -> tuple[int, ...]:
        """Width and height of the whole frame."""
        return self.cutout.frame_size


def _slider_range(pixels: Array, limits: Limits) -> Limits:
    """Not out to a marker, which would squeeze all that matters into a sliver of the slider."""
    low, high = contrast_limits(pixels)
    lowest, highest = max(2 * low - high, pixels.min()), min(2 * high - low, pixels.max())
    return min(float(lowest), limits[0]), max(float(highest), limits[1])


def _halved(pixels: Array) -> Array:
    """Resized over the whole extent, as napari assumes, so that odd sizes shift nothing."""
    image = Image.fromarray(pixels if pixels.dtype == np.uint8 else pixels.astype(np.float32))
    halved = image.resize((image.width // 2, image.height // 2), Image.Resampling.BILINEAR)
    return np.asarray(halved).astype(pixels.dtype, copy=False)
