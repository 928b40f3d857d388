"""The bar above the image: how marks are drawn, the contrast, and napari's own panels."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from qtpy.QtCore import QSignalBlocker, Qt
from qtpy.QtGui import QColor, QIcon, QPixmap
from qtpy.QtWidgets import QComboBox, QHBoxLayout, QLabel, QPushButton, QSlider, QWidget
from superqt import QRangeSlider

from napari_truemark.canvas.layers import Canvas
from napari_truemark.canvas.style import ENLARGEMENTS, LARGEST_MARKS, OWN_COLOURS, SMALLEST_MARKS
from napari_truemark.preferences import remember

_SIZE_STEPS = 4
"""To the usual size."""
_CONTRAST_STEPS = 1000


class DisplayBar(QWidget):
    """None of its controls takes the keyboard, which stays with the labelling."""

    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self._canvas = canvas
        self._choices: dict[str, tuple[QComboBox, list[Any]]] = {}
        """By the field of the style that each sets."""
        self._titles: dict[QWidget, QLabel] = {}
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(4, 2, 4, 2)
        self._row.setSpacing(5)
        self.layers = self._add(QPushButton("Layers"), "Show napari's layer list and controls")
        self.layers.setCheckable(True)
        self.whole = self._add(QPushButton("Whole image"), "Zoom out to the whole image")
        self.names = self._choice(
            "names",
            [("Names", "names"), ("Numbers", "numbers"), ("No names", "none")],
            "What is written beside each point. Many points are numbered until you zoom in",
        )
        self.colour = self._choice("colour", OWN_COLOURS.items(), "The colour of the shape in hand")
        for index, (name, colour) in enumerate(OWN_COLOURS.items()):
            self.colour.setItemIcon(index, _swatch(colour))
            self.colour.setItemText(index, "")
            self.colour.setItemData(index, name, Qt.ItemDataRole.ToolTipRole)
        self.colour.setFixedWidth(58)
        self.mark_size = self._slider(QSlider, "Size", "Of the marks and the lines", 80)
        self.mark_size.setRange(
            round(SMALLEST_MARKS * _SIZE_STEPS), round(LARGEST_MARKS * _SIZE_STEPS)
        )
        self.mark_size.setPageStep(1)
        self.contrast = self._slider(
            QRangeSlider, "Contrast", "The grey levels that are shown as black and as white", 150
        )
        self.contrast.setRange(0, _CONTRAST_STEPS)
        self.reset = self._add(QPushButton("Reset"), "Go back to each image's own contrast")
        in_naparis_docks = self.whole, self._titles[self.contrast], self.contrast, self.reset
        for control in in_naparis_docks:
            self.layers.toggled.connect(control.setHidden)
        self._row.addStretch()
        self.ellipses = self._choice(
            "enlargement",
            [
                ("Ellipses: auto", None),
                *((f"Ellipses: {times}x", times) for times in ENLARGEMENTS),
            ],
            "An ellipse shows how far a point is likely to stray, and is often too small to see.\n"
            "Auto enlarges them until you zoom in. The image's corner says by how much",
        )
        policy = self.ellipses.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.ellipses.setSizePolicy(policy)
        self.whole.clicked.connect(lambda: canvas.show_all())
        self.mark_size.valueChanged.connect(lambda steps: self._restyle(size=steps / _SIZE_STEPS))
        self.contrast.valueChanged.connect(self._set_contrast)
        self.reset.clicked.connect(lambda: canvas.reset_contrast())
        canvas.drawn.connect(self._follow)
        self._follow()

    def _add(self, widget: Any, tooltip: str, stretch: int = 0) -> Any:
        widget.setToolTip(tooltip)
        widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._row.addWidget(widget, stretch)
        return widget

    def _slider(self, kind: Callable[..., Any], title: str, tooltip: str, widest: int) -> Any:
        label = self._add(QLabel(f" {title}"), tooltip)
        slider = self._add(kind(Qt.Orientation.Horizontal), tooltip, stretch=widest)
        self._titles[slider] = label
        slider.setMinimumWidth(widest // 2)
        slider.setMaximumWidth(widest)
        return slider

    def _choice(self, field: str, choices: Iterable[tuple[str, Any]], tooltip: str) -> QComboBox:
        box, offered = self._add(QComboBox(), tooltip), dict(choices)
        values = list(offered.values())
        self._choices[field] = box, values
        box.addItems(list(offered))
        box.currentIndexChanged.connect(lambda index: self._restyle(**{field: values[index]}))
        return box

    def _restyle(self, **changes: object) -> None:
        self._canvas.restyle(self._canvas.style.model_copy(update=changes))
        remember(style=self._canvas.style)

    def _follow(self) -> None:
        layer, style = self._canvas.image_layer, self._canvas.style
        for field, (box, values) in self._choices.items():
            value = getattr(style, field)
            with QSignalBlocker(box):
                box.setCurrentIndex(values.index(value) if value in values else -1)
        with QSignalBlocker(self.mark_size):
            self.mark_size.setValue(round(style.size * _SIZE_STEPS))
        self.ellipses.setVisible(self._canvas.enlargement is not None)
        self.contrast.setEnabled(layer is not None)
        self.reset.setEnabled(layer is not None)
        if layer is not None:
            layer.events.contrast_limits.connect(self._show_contrast)
            self._show_contrast()

    def _show_contrast(self) -> None:
        if (layer := self._canvas.image_layer) is not None:
            ends = np.interp(
                layer.contrast_limits, layer.contrast_limits_range, (0, _CONTRAST_STEPS)
            )
            with QSignalBlocker(self.contrast):
                self.contrast.setValue(tuple(ends.round().astype(int).tolist()))

    def _set_contrast(self, ends: tuple[int, int]) -> None:
        layer, (low, high) = self._canvas.image_layer, ends
        if layer is not None and low < high:
            limits = np.interp(ends, (0, _CONTRAST_STEPS), layer.contrast_limits_range)
            layer.contrast_limits = tuple(limits.tolist())


def _swatch(colour: str) -> QIcon:
    pixmap = QPixmap(12, 12)
    pixmap.fill(QColor(colour))
    return QIcon(pixmap)
