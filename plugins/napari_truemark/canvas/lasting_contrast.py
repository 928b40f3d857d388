"""The contrast that the user sets lasts from image to image."""

from napari.layers import Image

from annotate.images.contrast import Limits, carried_over
from napari_truemark.canvas.picture import Picture


class Contrast:
    """Kept apart for grey and for colour images, and forgotten when another study opens."""

    def __init__(self) -> None:
        self._study: object = None
        self._chosen: dict[bool, tuple[Limits, Limits]] = {}
        """By whether an image is in colour: the user's limits, and that image's own."""
        self._applied: tuple[Limits, Limits] | None = None
        self._gamma = 1.0

    def remember(self, layer: Image | None, study: object) -> None:
        """Note what the user has set on a layer, before it shows another image."""
        if study != self._study:
            self._study = study
            self.forget()
        elif layer is not None and self._applied is not None:
            applied, own = self._applied
            if _limits(layer) != applied:
                self._chosen[layer.rgb] = _limits(layer), own
            self._gamma = layer.gamma

    def forget(self) -> None:
        """Go back to each picture's own contrast."""
        self._chosen, self._gamma = {}, 1.0

    def apply(self, layer: Image, picture: Picture) -> None:
        """Give a layer that shows a picture the user's contrast, or else the picture's own."""
        low, high = picture.limits
        if layer.rgb in self._chosen:
            low, high = carried_over(*self._chosen[layer.rgb], picture.limits)
        extremes = min(low, picture.extremes[0]), max(high, picture.extremes[1])
        # Each assignment makes napari redraw.
        if tuple(layer.contrast_limits_range) != extremes:
            layer.contrast_limits_range = extremes
        if _limits(layer) != (low, high):
            layer.contrast_limits = low, high
        if layer.gamma != self._gamma:
            layer.gamma = self._gamma
        self._applied = _limits(layer), picture.limits


def _limits(layer: Image) -> Limits:
    low, high = layer.contrast_limits
    return float(low), float(high)
