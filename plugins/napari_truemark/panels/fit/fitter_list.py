"""A line for each fitter: its colour, whether it is shown, and its figures at this moment."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QCheckBox, QGridLayout, QLabel, QWidget

from annotate.colours import algorithm_colours
from annotate.glossary import explain
from annotate.scores.headings import FORMATS, TITLES
from napari_truemark.panel import Panel
from napari_truemark.widgets.controls import as_tooltip

if TYPE_CHECKING:
    from annotate.evaluation.one_image import Run

HOW_THEY_WORK = {
    "cascade": "Truemark's own: a chain of learnt regressions from patches round each landmark.",
    "iebm": "Saragih and Goecke: a learnt update for each stage, trained to shrink a bound on the "
    "error. No gradient, no residual.",
    "simultaneous": "Mercier et al.: Gauss-Newton on shape and appearance. A new Hessian each time "
    "makes its steps few and costly.",
    "regulated": "Mercier et al., with no Hessian: a step grows while it keeps its direction, and "
    "shrinks when it turns. Many, but cheap.",
    "linear": "A baseline: one learnt update, applied again and again.",
    "project-out": "A baseline: a descent on shape alone, with a Hessian that never changes.",
}
_SYMBOLS = (
    ("disc", "●"),
    ("square", "■"),
    ("diamond", "◆"),
    ("triangle_up", "▲"),
    ("triangle_down", "▼"),
    ("star", "★"),
)
_MEASURES = ("mahalanobis", "mm", "pixels")
_MOST_MEASURES = 2
"""There is room for no more. The plot offers them all."""
_HEADINGS = {key: TITLES[key] for key in _MEASURES} | {"iteration": "iteration", "ms": "ms"}


class FitterList(QWidget):
    """It calls `changed` when a fitter is hidden or shown."""

    def __init__(self, panel: Panel, changed: Callable[[], object]) -> None:
        super().__init__()
        self._panel, self._changed = panel, changed
        self.boxes: dict[str, QCheckBox] = {}
        self.cells: dict[str, dict[str, QLabel]] = {}
        self.colours: dict[str, str] = {}
        self.symbols: dict[str, str] = {}
        self._headings: dict[str, QLabel] = {}
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 4, 0)
        self._grid.setVerticalSpacing(1)

    def offer(self, fitters: Sequence[str]) -> None:
        """List these. One that was hidden stays hidden."""
        if list(fitters) == list(self.boxes):
            return
        hidden = [name for name in self.boxes if not self.shows(name)]
        while (item := self._grid.takeAt(0)) and (old := item.widget()):
            old.hide()
            old.deleteLater()
        self.boxes, self.cells, self.colours = {}, {}, algorithm_colours(fitters)
        self._headings = self._line(0)
        for key, heading in self._headings.items():
            heading.setText(_HEADINGS[key])
            heading.setToolTip(as_tooltip(explain(_HEADINGS[key])))
        for line, name in enumerate(fitters, 1):
            self.symbols[name], sign = _SYMBOLS[(line - 1) % len(_SYMBOLS)]
            box = self.boxes[name] = QCheckBox(f"{sign} {name}".replace("&", "&&"))
            box.setChecked(name not in hidden)
            box.setStyleSheet(f"QCheckBox {{ color: {self.colours[name]}; font-weight: bold }}")
            box.setToolTip(as_tooltip(f"{HOW_THEY_WORK.get(name, '')} Untick it to hide it."))
            self._panel.on(box.toggled, self._changed)
            self._grid.addWidget(box, line, 0)
            self.cells[name] = self._line(line)

    def shows(self, fitter: str) -> bool:
        """Whether the user wants to see it."""
        return self.boxes[fitter].isChecked()

    def show_steps(self, steps: "dict[Run, int]") -> None:
        """Each run's figures at its step. A measure that none of them has gets no column."""
        figures = {run.fit.fitter: _figures(run, step) for run, step in steps.items()}
        for place, (key, heading) in enumerate(self._headings.items(), 1):
            if figures:
                known = any(key in own for own in figures.values())
                for label in (heading, *(cells[key] for cells in self.cells.values())):
                    label.setVisible(known)
            for name, cells in self.cells.items():
                cells[key].setText(figures.get(name, {}).get(key, "-"))
                # A column only ever widens, so that it keeps still during a playback.
                widest = max(cells[key].sizeHint().width(), self._grid.columnMinimumWidth(place))
                self._grid.setColumnMinimumWidth(place, 0 if heading.isHidden() else widest)

    def _line(self, line: int) -> dict[str, QLabel]:
        labels = {key: QLabel() for key in _HEADINGS}
        for place, label in enumerate(labels.values(), 1):
            label.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            self._grid.addWidget(label, line, place)
        return labels


def _figures(run: "Run", step: int) -> dict[str, str]:
    last, fit = len(run.fit.shapes) - 1, run.fit
    errors = {
        key: format(values[step], FORMATS[key]) if np.isfinite(values[step]) else "-"
        for key, values in list(run.errors.items())[:_MOST_MEASURES]
    }
    iteration = "failed" if fit.failure and step == last else f"{step} of {last}"
    return errors | {"iteration": iteration, "ms": f"{1000 * fit.times[step]:.2f}"}
