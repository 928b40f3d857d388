"""Stretching deep pixels to what a screen or a page can show."""

import numpy as np

from aam.arrays import Array, Floats

Limits = tuple[float, float]
"""The values to show as black and as white."""

_SAMPLES_A_SIDE = 300
_PERCENTILES = np.linspace(0.1, 99.9, 400)
_MOST_IN_A_MARKER = 0.3
_LEAST_OVERLAP = 0.5


def contrast_limits(pixels: Array, window: Limits | None = None) -> Limits:
    """The file's own window if that shows anything, and else robust percentiles.

    Neither hot pixels, nor a marker or a border that lies far beyond all else, decide them.
    """
    step = max(1, max(pixels.shape) // _SAMPLES_A_SIDE)
    values = np.percentile(pixels[::step, ::step].astype(float), _PERCENTILES)
    values = _without_marker(-_without_marker(values)[::-1])
    low, high = float(-values[-1]), float(-values[0])
    if window is not None and window[0] < high and low < window[1]:
        return window
    if low == high:
        low, high = float(pixels.min()), float(pixels.max())
    return (low, high) if low < high else (min(low, 0), max(high, 1))


def carried_over(chosen: Limits, before: Limits, after: Limits) -> Limits:
    """Limits that were chosen on an image whose own were `before`, for one whose own are `after`.

    They stay as they are between images that are exposed alike. Otherwise they keep their place
    within the image's range, since the same numbers could show nothing at all.
    """
    shared = min(before[1], after[1]) - max(before[0], after[0])
    if shared >= _LEAST_OVERLAP * (max(before[1], after[1]) - min(before[0], after[0])):
        return chosen
    gain = (after[1] - after[0]) / (before[1] - before[0])
    low, high = (after[0] + gain * (limit - before[0]) for limit in chosen)
    return low, high


def as_bytes(pixels: Array, window: Limits | None = None) -> Array:
    """Any kind of pixels as 8-bit ones; deeper ones are stretched between their contrast limits."""
    if pixels.dtype == np.uint8:
        return pixels
    low, high = contrast_limits(pixels, window)
    scaled = (pixels - np.float32(low)) * np.float32(255 / (high - low))
    return scaled.clip(0, 255, out=scaled).astype(np.uint8)


def _without_marker(values: Floats) -> Floats:
    """Rising percentiles, up to a gap wider than all below it, if what lies above is flatter.

    A bright specimen on a dark ground also lies beyond a gap, but it varies more than the ground.
    """
    steps, below = np.diff(values), values - values[0]
    # Over two steps, as one percentile may fall on the marker's blurred edge.
    gaps = np.append(steps[:-1] + steps[1:], steps[-1])
    for last in np.flatnonzero(gaps > below[:-1]):
        # The two largest steps above may be the gap to a second marker.
        is_flat = np.sort(steps[last + 2 :])[:-2].sum() < below[last]
        if last >= (1 - _MOST_IN_A_MARKER) * len(values) and is_flat:
            return values[: last + 1]
    return values
