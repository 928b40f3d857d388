"""Our three layers. They only show things: whatever is done to them is put back."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image, Labels, Layer, Points, Shapes, Vectors
from numpy.typing import ArrayLike
from psygnal import Signal
from qtpy.QtCore import QTimer

from aam.arrays import Floats
from napari_truemark.canvas.axes import from_napari, to_napari
from napari_truemark.canvas.lasting_contrast import Contrast
from napari_truemark.canvas.layer_data import enlargement, finite, line_data, mark_data
from napari_truemark.canvas.marks import SOURCE, Lines, Marks, Names, Overlay, Spread
from napari_truemark.canvas.picture import Picture
from napari_truemark.canvas.style import MarkStyle

T = TypeVar("T")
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
    drawn = Signal()
    """The image or what is over it has changed."""
    moved = Signal()
    """The view was panned or zoomed."""

    def __init__(self, viewer: ViewerModel, style: MarkStyle) -> None:
        self.viewer, self.style = viewer, style
        self.enlargement: int | None = None
        """That of the ellipses on show, if there are any."""
        self.metadata: dict[str, Any] = {}
        """Given to the layers, so that napari's Save can tell which study they show."""
        self.withheld = False
        """While set, nothing is drawn over the image."""
        self.picture: Picture | None = None
        self._drawing: tuple[Overlay, ...] = ()
        self._layers: dict[str, Any] = {}
        self.caption_text, self._drawn_at_zoom = "", 0.0
        self._contrast = Contrast()
        self._writing = self._deferred = False
        self._repair, self._rescale = _timer(self._restore, 0), _timer(self._follow_zoom, 30)
        self._refit = _timer(self.show_all, 0)
        self._whole_view = np.full(3, np.nan)
        # napari takes over a second to make its first layers and text: better now than later.
        self.picture = Picture.of(np.zeros((40, 40, 3), np.uint8))
        self._write_image()
        self.picture = None
        self._write_image()
        self._write_corner(" ")
        self.draw()
        self._listeners = (
            (viewer.layers.events.removed, self._schedule_restore),
            (viewer.layers.events.reordered, self._schedule_restore),
            (viewer.scene.camera.events, self._camera_changed),
            (viewer.canvas.events.size, self._resized),
            (viewer.events.help, self._drop_help),
            (viewer.layers.events, self._layer_changed),
            (viewer.dims.events.point, self._plane_changed),
        )
        for event, listener in self._listeners:
            event.connect(listener)
        self._drop_help()

    @property
    def zoom(self) -> float:
        """Screen pixels for each pixel of the image."""
        return float(self.viewer.scene.camera.zoom)

    @property
    def has_image(self) -> bool:
        """Whether an image is on show."""
        return self.picture is not None

    @property
    def image_layer(self) -> Image | None:
        """The layer that shows the image, while there is one."""
        return self._layers.get("image") if self.has_image else None

    @property
    def names(self) -> list[Names]:
        """Those to write beside the marks, while the marks are to be seen, flat and in place."""
        marks, viewer = self._layers.get("marks"), self.viewer
        flat = viewer.dims.ndisplay == 2 and not viewer.canvas.grid.enabled
        return self._overlays(Names) if marks is not None and marks.visible and flat else []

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
            self.drawn.emit()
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
                self._write_overlays()
            finally:
                self._writing = False
            self._state_enlargement()
            self.drawn.emit()

    def restyle(self, style: MarkStyle) -> None:
        """Draw the same again, and all that follows, in another style."""
        self.style = style
        self.draw(*self._drawing)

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
        if text != self.caption_text:
            self.caption_text = text
            self.drawn.emit()

    def reset_contrast(self) -> None:
        """Forget the user's contrast, for this image and those to come."""
        self._contrast.forget()
        if self.picture is not None:
            self._contrast.apply(self._layers["image"], self.picture)

    def show_all(self) -> None:
        """Fit the whole image into view."""
        if self.picture is not None:
            self.frame(self.picture.cutout.box.edges, margin=0.02)
            self._whole_view = self._view()
        else:
            self.viewer.reset_view()

    def frame(self, points: ArrayLike, margin: float = 0.2) -> None:
        """Fill the canvas with the bounds of (..., 2) points."""
        corners = finite(points, (2,))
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

    def on_screen(self, points: Floats) -> Floats:
        """Where (..., 2) points of the image are, from the top left of napari's canvas."""
        camera, (rows, columns) = self.viewer.scene.camera, self.viewer.dims.displayed
        world = to_napari(points) if rows < columns else points
        vertical, horizontal = camera.orientation2d
        flips = [1 if vertical == "down" else -1, 1 if horizontal == "right" else -1]
        offsets = (world - camera.center[-2:]) * self.zoom * flips
        return from_napari(offsets + np.array(self.viewer.canvas.size) / 2)

    def owns(self, layer: Layer) -> bool:
        """Whether a layer is one of our three."""
        return any(layer is ours for ours in self._layers.values())

    @property
    def shows_foreign_layers(self) -> bool:
        """Whether any layer but ours is visible."""
        return bool(self._foreign(Layer))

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
        """Leave the viewer as it was. Nothing is drawn after this."""
        self.drawn.disconnect()
        self.moved.disconnect()
        for event, listener in self._listeners:
            event.disconnect(listener)
        self._repair.stop()
        self._refit.stop()
        self._rescale.stop()
        self._write_corner("")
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
        if old is not None:
            old.name = "last image"
        self._add("image", new, at=0)
        if old is not None:
            self._remove(old)

    def _remove(self, layer: Layer) -> None:
        if layer in self.viewer.layers:
            layer.locked = False
            self.viewer.layers.remove(layer)

    def _overlays(self, kind: type[T]) -> list[T]:
        return [item for item in self._drawing if isinstance(item, kind)]

    def _write_overlays(self) -> None:
        flat = {"ndim": 2, "opacity": 1, "blending": "translucent_no_depth"}
        if self._layers.get("lines") not in self.viewer.layers:
            vectors = Vectors(name="lines", vector_style="line", **flat)
            # Or its thumbnail, which is drawn line by line, takes longer than all the rest.
            vectors._max_vectors_thumbnail = 8  # noqa: SLF001
            self._add("lines", vectors)
        if self._layers.get("marks") not in self.viewer.layers:
            self._add(
                "marks", Points(name="marks", canvas_size_limits=(2, 60), antialiasing=0.6, **flat)
            )
        self._layers["marks"].metadata = self.metadata
        style, zoom, spreads = self.style, self.zoom, self._overlays(Spread)
        self.enlargement, self._drawn_at_zoom = enlargement(spreads, style, zoom), zoom
        lines = [*self._overlays(Lines), *(x.outline(self.enlargement or 1) for x in spreads)]
        _update(self._layers["lines"], **line_data(lines, style, zoom))
        _update(self._layers["marks"], **mark_data(self._overlays(Marks), style, zoom))

    def _state_enlargement(self) -> None:
        """In napari's own overlay, so that no screenshot of the ellipses can be without it."""
        if self.enlargement is None:
            self._write_corner("")
        elif self.enlargement == 1:
            self._write_corner("Ellipses at true size")
        else:
            self._write_corner(f"Ellipses enlarged {self.enlargement} times")

    def _write_corner(self, text: str) -> None:
        overlay = self.viewer.canvas.overlays.text
        overlay.update({"text": text, "visible": bool(text), "font_size": 8, "box": True})

    def _add(self, role: str, layer: Layer, at: int | None = None) -> None:
        camera = self.viewer.scene.camera
        view = camera.center, camera.zoom
        self._layers[role] = layer
        layer.locked = True
        self.viewer.layers.insert(len(self.viewer.layers) if at is None else at, layer)
        if (image := self._layers.get("image")) in self.viewer.layers:
            self.viewer.layers.selection.active = image
        camera.center, camera.zoom = view
        for name in (*_UNTRANSFORMED, "translate", *(("data",) if role != "image" else ())):
            getattr(layer.events, name).connect(self._schedule_restore)

    def _layer_changed(self, event: Any) -> None:
        if event.type in ("inserted", "removed", "visible", "data") and not self._writing:
            layer = event.value if event.type in ("inserted", "removed") else event.sources[0]
            if not self.owns(layer):
                self.foreign_changed.emit()
            elif event.type == "visible":
                self.drawn.emit()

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

    def _view(self) -> Floats:
        return np.array([*self.viewer.scene.camera.center[-2:], self.zoom])

    def _resized(self, _: object) -> None:
        """An image that filled the canvas goes on filling it."""
        if self.has_image and np.allclose(self._view(), self._whole_view, rtol=0.01):
            self._refit.start()

    def _drop_help(self, _: object = None) -> None:
        """napari's status bar would offer to transform our layers."""
        if self.viewer.help and self.owns(self.viewer.layers.selection.active):
            self.viewer.help = ""

    def _camera_changed(self, _: object) -> None:
        if self.zoom != self._drawn_at_zoom:
            self._rescale.start()
        self.moved.emit()

    def _follow_zoom(self) -> None:
        if self._drawing and self.zoom != self._drawn_at_zoom:
            self.draw(*self._drawing)


def _update(layer: Any, **values: Any) -> None:
    """Set only what differs, and tell napari once, as it rebuilds the layer at each word."""
    if not len(values["data"]):
        values = {"data": values["data"]}
    changed = False
    with layer.events.blocker_all():
        for name, value in values.items():
            if not np.array_equal(getattr(layer, name), value):
                setattr(layer, name, value)
                changed = True
    if changed:
        layer.refresh(thumbnail=False, highlight=False)


def _timer(action: Any, milliseconds: int) -> QTimer:
    timer = QTimer()
    timer.setSingleShot(True)
    timer.setInterval(milliseconds)
    timer.timeout.connect(action)
    return timer
