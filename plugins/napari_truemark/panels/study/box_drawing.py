"""Dragging a box around each of several specimens on one photograph."""

import numpy as np

from aam.arrays import Floats
from aam.errors import TruemarkError
from annotate.colours import ORANGE, SKY
from annotate.images.boxes import Box
from annotate.study.boxing import add_boxes, move_box, remove_box
from annotate.study.catalogue import ImageEntry
from annotate.text.wording import counted
from napari_truemark.canvas.marks import Lines, Marks
from napari_truemark.panel import Drag, Panel
from napari_truemark.panels.image_choice import ImageChoice
from napari_truemark.widgets.controls import section, text


class BoxDrawing:
    """The Several specimens section of the Study tab."""

    def __init__(self, panel: Panel) -> None:
        self._panel, self._workspace = panel, panel.workspace
        self._chosen: str | None = None
        self._has_handles = False
        """Only after a click, or the next box could not start beside the one just drawn."""
        self.image = ImageChoice(panel, self._show_image)
        self.status = text()
        self.remove = panel.button("Remove the chosen box", self._remove)
        self.widget = section(
            "Several specimens on one image",
            text(
                "Drag a box around each; it becomes an image of the study. Click a box to choose "
                "it, and drag a corner to change it."
            ),
            self.image.widget,
            self.status,
            self.remove,
            opened=lambda _: self._workspace.attempt(self.refresh),
        )

    def refresh(self) -> None:
        """Follow a change in the study."""
        if not self.widget.isExpanded():
            return
        study, last = self._workspace.study, self._workspace.image
        if last in study.images:
            self._workspace.image = study.images[last].whole.name
        self.image.offer(list(dict.fromkeys(entry.whole.name for entry in study.present_images())))
        self._show_image()

    def click(self, xy: Floats) -> None:
        """Choose the smallest box under the mouse."""
        if self.widget.isExpanded():
            under = {name: box for name, box in self._boxes().items() if box.holds(xy)}
            self._chosen = min(under, key=lambda name: np.prod(under[name].size), default=None)
            self._has_handles = True
            self._draw()

    def grab(self, xy: Floats) -> Drag | None:
        """From a corner of the chosen box, change it; from elsewhere, draw a new one."""
        photograph = self._photograph()
        if photograph is None or not self.widget.isExpanded():
            return None
        anchor, start, moved = xy, xy, None
        if self._has_handles and (chosen := self._boxes().get(self._chosen or "")):
            corners = _corners(chosen)
            if (corner := self._panel.nearest(corners, xy)) is not None:
                anchor, start, moved = corners[corner - 2], corners[corner], self._chosen

        def drag(offset: Floats, released: bool) -> None:
            low, high = np.sort([anchor, start + offset], 0) + 0.5
            box = Box(*np.round([*low, *high]).astype(int).tolist())
            if not released:
                self._draw(box)
                return
            try:
                if moved is None:
                    (self._chosen,) = add_boxes(self._workspace.study, photograph.name, [box])
                    self._has_handles = False
                else:
                    move_box(self._workspace.study, moved, box)
                self._workspace.notify()
            finally:
                self._workspace.changed.emit()

        return drag

    def _photograph(self) -> ImageEntry | None:
        return self._workspace.study.image(self.image.name) if self.image.name else None

    def _boxes(self) -> dict[str, Box]:
        images = self._workspace.study.images.values()
        return {e.name: e.box for e in images if e.box and e.whole.name == self.image.name}

    def _show_image(self) -> None:
        if self.image.name:
            self._workspace.look_at(self.image.name, marks=False)
        self._draw()

    def _draw(self, dragged: Box | None = None) -> None:
        boxes = self._boxes()
        if self._chosen not in boxes:
            self._chosen = None
        chosen = f"; {self._chosen} is chosen" if self._chosen else ""
        self.status.value = f"{counted(len(boxes), 'specimen')} in boxes here{chosen}."
        self.remove.enabled = self._chosen is not None
        drawing: list[Lines | Marks] = [Lines([_sides(box) for box in boxes.values()], SKY)]
        if marked := dragged or boxes.get(self._chosen or ""):
            drawing.append(Lines(_sides(marked), ORANGE))
            if self._has_handles:
                drawing.append(Marks(_corners(marked), ORANGE, symbol="square"))
        self._workspace.canvas.draw(*drawing)

    def _remove(self) -> None:
        if self._chosen is None:
            raise TruemarkError("Click a box first.")
        remove_box(self._workspace.study, self._chosen)
        self._workspace.changed.emit()


def _corners(box: Box) -> Floats:
    """(4, 2), in order round the box."""
    (left, top), (right, bottom) = box.edges
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]])


def _sides(box: Box) -> Floats:
    corners = _corners(box)
    return np.stack([corners, np.roll(corners, 1, 0)], 1)
