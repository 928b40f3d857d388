"""What the Fit tab trains on, which fitters, and with which settings."""

from magicgui.widgets import CheckBox, FloatSpinBox, SpinBox
from qtpy.QtWidgets import QPlainTextEdit

from aam.errors import TruemarkError
from aam.settings import DEFAULTS, Displacement, Settings
from napari_truemark.panel import Panel
from napari_truemark.widgets.controls import as_tooltip, ask_file, column, form, row, text

_MODES = "Below 1, the share of the training set's variation to keep. From 1 up, how many modes."


class TrainingControls:
    """The choices of `truemark train`."""

    def __init__(self, panel: Panel) -> None:
        from aam.registry import available_fitters

        self._workspace = panel.workspace
        self.names = QPlainTextEdit()
        self.names.setPlaceholderText("All labelled images. Or name some here, one on each line.")
        self.names.setStyleSheet("QPlainTextEdit { border: 1px solid gray }")
        self.names.setFixedHeight(4 * self.names.fontMetrics().lineSpacing())
        self.fitters = {
            name: CheckBox(text=name, value=not fitter.baseline)
            for name, fitter in available_fitters().items()
        }
        self.shape_modes = _number("Shape modes", DEFAULTS.shape_modes, 0.01, 1000, _MODES)
        self.appearance_modes = _number(
            "Appearance modes", DEFAULTS.appearance_modes, 0.01, 1000, _MODES
        )
        self.pixels = SpinBox(
            label="Pixels",
            value=DEFAULTS.pixels,
            min=200,
            max=100_000,
            step=1000,
            tooltip="How many pixels the model's picture has. More is finer, and slower.",
        )
        usual = DEFAULTS.displacement
        self.shift = _number("Shift", usual.shift, 0, 2, "Along each axis, in the object's radii.")
        self.turn = _number("Rotation", usual.turn, 0, 180, "Either way, in degrees.")
        self.scale = _number("Scale", usual.scale, 0, 0.9, "Either way, as a share of the size.")
        self.modes = _number("Shape", usual.modes, 0, 5, "In standard deviations of each mode.")
        boxes = list(self.fitters.values())
        self.widget = column(
            self.names,
            row(
                panel.button("List them all", self._list_all, "So that you can delete some"),
                panel.button("From a file…", self._ask_for_list, "A text file of image names"),
            ),
            *(row(*boxes[first : first + 3]) for first in range(0, len(boxes), 3)),
            form(self.shape_modes, self.appearance_modes, self.pixels),
            text("How far a start may be off, in iebm's training and in a displaced start:"),
            row(form(self.shift, self.turn), form(self.scale, self.modes)),
        )

    def settings(self) -> Settings:
        """As they stand now."""
        ranges = (box.value for box in (self.shift, self.turn, self.scale, self.modes))
        modes = self.shape_modes.value, self.appearance_modes.value
        return Settings(*modes, self.pixels.value, Displacement(*ranges))

    def chosen_fitters(self) -> list[str] | None:
        """None while they are the default ones, of which training leaves out any that it must."""
        from aam.registry import get_fitter

        chosen = [name for name, box in self.fitters.items() if box.value]
        if not chosen:
            raise TruemarkError("Tick at least one fitter to train.")
        usual = [name for name in self.fitters if not get_fitter(name).baseline]
        return None if chosen == usual else chosen

    def images(self) -> list[str]:
        """The training list, by the study's names."""
        names = list(filter(None, map(str.strip, self.names.toPlainText().splitlines())))
        return self._workspace.study.choose_images(names) if names else self._labelled()

    def _labelled(self) -> list[str]:
        study = self._workspace.study
        return sorted(study.images_by_id[id].name for id in study.labelled_images())

    def _list_all(self) -> None:
        self.names.setPlainText("\n".join(self._labelled()))

    def _ask_for_list(self) -> None:
        if path := ask_file(self.widget.native, "A list of images", "Text (*.txt *.csv);;All (*)"):
            self.names.setPlainText("\n".join(self._workspace.study.choose_images(path)))


def _number(label: str, value: float, least: float, most: float, tooltip: str) -> FloatSpinBox:
    step, about = 1 if value > 1 else 0.01, as_tooltip(tooltip)
    return FloatSpinBox(label=label, value=value, min=least, max=most, step=step, tooltip=about)
