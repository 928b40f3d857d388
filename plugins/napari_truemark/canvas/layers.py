"""Our three layers. They only show things: whatever is done to them is put back."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image, Labels, Layer, Points, Shapes, Vectors
from napari.utils.colormaps.standardize_color import transform_color
from numpy.typing import ArrayLike
from psygnal import Signal
from qtpy.QtCore import QTimer

from aam.arrays import Array, Floats
from napari_truemark.canvas.axes import from_napari, to_napari, to_vectors
from napari_truemark.canvas.lasting_contrast import Contrast
from napari_truemark.canvas.marks import SOURCE, Lines, Marks, Overlay
from napari_truemark.canvas.picture import Picture

_LINE_PIXELS = 1.5
_UNTRANSFORMED = {
    "scale": (1, 1),
    "rotate": np.eye(2),
    "shear": (0,),
    "affine": np.eye(3),
    "mode": "pan_zoom",
}


class Canvas:
    """An image with lines and marks over it, in napari's viewer."""

    foreign_changed = Signal()
    """A layer that is not ours has come or gone, been shown or filled, or shows another plane."""

    def __init__(self, viewer: ViewerModel) -> None:
        self.viewer = viewer
        self.metadata: dict[str, Any] = {}
        """Given to the layers, so that napari's Save can tell which study they show."""
        self.withheld = False
        """While set, nothing is drawn over the image."""
        self.picture: Picture | None = None
        self._drawing: tuple[Overlay, ...] = ()
        self._layers: dict[str, Any] = {}
        self._mark_sizes = np.empty(0)
        self._contrast = Contrast()
        self._writing = self._deferred = False
        self._repair, self._rescale = _timer(self._restore, 0), _timer(self._follow_zoom, 30)
        # napari takes over a second to make its first layers: better now than at the first image.
        self.picture = Picture.of(np.zeros((40, 40, 3), np.uint8))
        self._write_image()
        self.picture = None
        self._write_image()
        self.draw()
        self._listeners = (
            (viewer.layers.events.removed, self._schedule_restore),
            (viewer.layers.events.reordered, self._schedule_restore),
            (viewer.scene.camera.events.zoom, self._zoomed),
            (viewer.layers.events, self._layer_changed),
            (viewer.dims.events.point, self._plane_changed),
        )
        for event, listener in self._listeners:
            event.connect(listener)

    @property
    def zoom(self) -> float:
        """Screen pixels for each pixel of the image."""
        return float(self.viewer.scene.camera.zoom)

    @property
    def has_image(self) -> bool:
        """Whether an image is on show."""
        return self.picture is not None

    @property
    def _origin(self) -> tuple[int, int]:
        """A box lies at its place in the frame, so that the canvas is in the frame's pixels."""
        return self.picture.cutout.origin if self.picture else (0, 0)

    def show(self, picture: Picture | None) -> None:
        """Show an image, or none. What was drawn on another one goes."""
        before, self.picture = self.picture, picture
        self.describe({})
        if picture is None or picture is not before:
            self.draw()
            self._write_image()
        if picture is not None and (before is None or before.cutout.box != picture.cutout.box):
            self.show_all()

    def describe(self, metadata: dict[str, Any]) -> None:
        """Say, in the image layer's metadata, what is now on show. `show` forgets it."""
        if (image := self._layers.get("image")) is not None:
            image.metadata = metadata

    def draw(self, *drawing: Overlay) -> None:
        """Replace what is drawn over the image."""
        self._drawing = () if self.withheld else drawing
        if self._layers and not self._deferred:
            self._writing = True
            try:
                self._write_lines([item for item in self._drawing if isinstance(item, Lines)])
                self._write_marks([item for item in self._drawing if isinstance(item, Marks)])
            finally:
                self._writing = False

    @contextmanager
    def drawing_once(self) -> Iterator[None]:
        """Write the layers only at the end, however often an image is shown or drawn on."""
        self._deferred = True
        try:
            yield
        finally:
            self._deferred = False
            self.draw(*self._drawing)

    def caption(self, text: str) -> None:
        """Write in the canvas's corner; nothing if `text` is empty."""
        overlay = self.viewer.canvas.overlays.text
        overlay.update({"text": text, "visible": bool(text), "font_size": 9, "box": True})

    def show_all(self) -> None:
        """Fit the whole image into view."""
        if self.picture is not None:
            self.frame(self.picture.cutout.box.edges, margin=0.02)
        else:
            self.viewer.reset_view()

    def frame(self, points: ArrayLike, margin: float = 0.2) -> None:
        """Fill the canvas with the bounds of (..., 2) points."""
        corners = _finite(points, (2,))
        if len(corners):
            low, high = corners.min(0), corners.max(0)
            self.zoom_to((low + high) / 2, np.maximum(high - low, 20) * (1 + 2 * margin))

    def zoom_to(self, centre: ArrayLike, span: ArrayLike | None) -> None:
        """Centre on a point, with `span` pixels of the image in view, or at the present zoom."""
        camera = self.viewer.scene.camera
        camera.center = tuple(to_napari(centre))
        if span is not None:
            camera.zoom = float(np.min(from_napari(self.viewer.canvas.size) / np.asarray(span)))
            self._follow_zoom()

    def position(self, world: ArrayLike) -> Floats | None:
        """Where a mouse event is in the image; None if it is not meant for what we show."""
        image, active = self._layers.get("image"), self.viewer.layers.selection.active
        foreign_tool = active is not None and not self.owns(active) and active.mode != "pan_zoom"
        if foreign_tool or self.viewer.dims.ndisplay != 2 or image is None or not image.visible:
            return None
        return from_napari(image.world_to_data(world)) + self._origin

    def owns(self, layer: Layer) -> bool:
        """Whether a layer is one of our three."""
        return any(layer is ours for ours in self._layers.values())

    def foreign_marks(self) -> list[Layer]:
        """The visible layers of points, shapes or vectors that are not ours, nor empty."""
        return [x for x in self._foreign(Points, Shapes, Vectors) if len(x.data)]

    def foreign_pictures(self) -> list[Layer]:
        """The visible image and label layers that are not ours."""
        return self._foreign(Image, Labels)

    def hide_foreign_layers(self) -> None:
        """Hide every layer but ours."""
        for layer in self.viewer.layers:
            shown = self.has_image if layer is self._layers.get("image") else self.owns(layer)
            if layer.visible != shown:
                layer.visible = shown

    def close(self) -> None:
        """Leave the viewer as it was."""
        for event, listener in self._listeners:
            event.disconnect(listener)
        self._repair.stop()
        self._rescale.stop()
        self.caption("")
        layers, self._layers, self.picture, self._writing = self._layers, {}, None, True
        for layer in layers.values():
            self._remove(layer)

    def _foreign(self, *kinds: type[Layer]) -> list[Layer]:
        layers = self.viewer.layers
        return [x for x in layers if isinstance(x, kinds) and x.visible and not self.owns(x)]

    def _write_image(self) -> None:
        picture, old = self.picture, self._layers.get("image")
        if picture is None:
            if old is not None:
                old.visible = False
            return
        rgb, levels = picture.levels[0].ndim == 3, picture.levels
        self._contrast.remember(old, self.metadata.get(SOURCE))
        if old is not None and old in self.viewer.layers and old.rgb == rgb:
            # Replacing every layer at once crashes napari, so the layer stays and its data goes.
            old.data = levels
            if tuple(from_napari(old.translate)) != self._origin:
                old.translate = to_napari(self._origin)
            self._contrast.apply(old, picture)
            if not old.visible:
                old.visible = True
            return
        new = Image(levels, name="image", rgb=rgb, multiscale=True, contrast_limits=picture.limits)
        new.interpolation2d, new.translate = "linear", to_napari(self._origin)
        self._contrast.apply(new, picture)
        self._add("image", new, at=0)
        if old is not None:
            self._remove(old)
            new.name = "image"

    def _remove(self, layer: Layer) -> None:
        if layer in self.viewer.layers:
            layer.locked = False
            self.viewer.layers.remove(layer)

    def _write_lines(self, items: list[Lines]) -> None:
        if self._layers.get("lines") not in self.viewer.layers:
            self._add("lines", Vectors(ndim=2, name="lines", vector_style="line", opacity=0.9))
        segments = [_finite(item.segments, (2, 2)) for item in items]
        _update(
            self._layers["lines"],
            to_vectors(np.concatenate([np.empty((0, 2, 2)), *segments])),
            edge_color=_repeat([transform_color(item.colour)[0] for item in items], segments),
            edge_width=_LINE_PIXELS / self.zoom,
        )

    def _write_marks(self, items: list[Marks]) -> None:
        if self._layers.get("marks") not in self.viewer.layers:
            self._add("marks", Points(ndim=2, name="marks", canvas_size_limits=(2, 60)))
        self._layers["marks"].metadata = self.metadata
        points = [_finite(item.points, (2,)) for item in items]
        colours = _repeat([transform_color(item.colour)[0] for item in items], points)
        self._mark_sizes = _repeat([item.size for item in items], points)
        _update(
            self._layers["marks"],
            to_napari(np.concatenate([np.empty((0, 2)), *points])),
            border_color=colours,
            face_color=colours * _repeat([[1, 1, 1, item.filled] for item in items], points),
            symbol=_repeat([item.symbol for item in items], points),
            border_width=np.minimum(1.7 / self._mark_sizes, 1),
            size=self._mark_sizes / self.zoom,
        )

    def _add(self, role: str, layer: Layer, at: int | None = None) -> None:
        camera = self.viewer.scene.camera
        view = camera.center, camera.zoom
        self._layers[role] = layer
        layer.locked = True
        self.viewer.layers.insert(len(self.viewer.layers) if at is None else at, layer)
        self.viewer.layers.selection.active = self._layers.get("image")
        camera.center, camera.zoom = view
        for name in (*_UNTRANSFORMED, "translate", *(("data",) if role != "image" else ())):
            getattr(layer.events, name).connect(self._schedule_restore)

    def _layer_changed(self, event: Any) -> None:
        if event.type in ("inserted", "removed", "visible", "data") and not self._writing:
            layer = event.value if event.type in ("inserted", "removed") else event.sources[0]
            if not self.owns(layer):
                self.foreign_changed.emit()

    def _plane_changed(self, _: object) -> None:
        if self.viewer.dims.ndim > 2:
            self.foreign_changed.emit()

    def _schedule_restore(self, _: object) -> None:
        if not self._writing:
            self._repair.start()

    def _restore(self) -> None:
        self._writing = True
        for role, layer in self._layers.items():
            for name, value in _UNTRANSFORMED.items():
                setattr(layer, name, value)
            layer.translate = to_napari(self._origin if role == "image" else (0, 0))
        if self._layers.get("image") not in self.viewer.layers:
            self._write_image()
        layers, image = self.viewer.layers, self._layers.get("image")
        if image in layers and layers.index(image) > 0:
            layers.move(layers.index(image), 0)
        self._writing = False
        self.draw(*self._drawing)

    def _zoomed(self, _: object) -> None:
        self._rescale.start()

    def _follow_zoom(self) -> None:
        marks, lines = self._layers.get("marks"), self._layers.get("lines")
        if marks is not None and len(marks.data) == len(self._mark_sizes) > 0:
            marks.size = self._mark_sizes / self.zoom
        if lines is not None:
            lines.edge_width = _LINE_PIXELS / self.zoom


def _update(layer: Any, data: Floats, **style: Any) -> None:
    """Set only what differs, as each assignment makes napari rebuild the layer."""
    if layer.data.shape != data.shape:
        layer.data = data
    elif not np.array_equal(layer.data, data):
        layer.data[:] = data
        layer.refresh(thumbnail=False, extent=False, highlight=False)
    for name, value in style.items():
        if len(data) and not np.array_equal(getattr(layer, name), value):
            setattr(layer, name, value)


def _finite(values: ArrayLike, item_shape: tuple[int, ...]) -> Floats:
    items = np.asarray(values, float).reshape(-1, *item_shape)
    return items[np.isfinite(items).all(tuple(range(1, items.ndim)))]


def _repeat(values: list[Any], groups: list[Floats]) -> Array:
    return np.repeat(values, np.array([len(group) for group in groups], int), axis=0)


def _timer(action: Any, milliseconds: int) -> QTimer:
    timer = QTimer()
    timer.setSingleShot(True)
    timer.setInterval(milliseconds)
    timer.timeout.connect(action)
    return timer
