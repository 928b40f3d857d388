"""Stretching deep pixels to what a screen or a page can show."""

import numpy as np

from aam.arrays import Array

_SAMPLES_A_SIDE = 300


def contrast_limits(pixels: Array) -> tuple[float, float]:
    """The values to show as black and as white: a few hot or dead pixels do not decide them."""
    if pixels.dtype == np.uint8:
        return 0, 255
    step = max(1, max(pixels.shape) // _SAMPLES_A_SIDE)
    low, high = np.percentile(pixels[::step, ::step], [0.1, 99.9])
    return float(low), float(high if high > low else low + 1)


def as_bytes(pixels: Array) -> Array:
    """Any kind of pixels as 8-bit ones, stretched between their contrast limits."""
    if pixels.dtype == np.uint8:
        return pixels
    low, high = contrast_limits(pixels)
    scaled = (pixels - np.float32(low)) * np.float32(255 / (high - low))
    return scaled.clip(0, 255, out=scaled).astype(np.uint8)
