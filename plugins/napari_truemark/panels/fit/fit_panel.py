"""The Fit panel: run the fitters on one image, watch them, and see how they compare with people."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from magicgui.widgets import CheckBox, ComboBox, Slider
from qtpy.QtCore import QTimer

import aam
from aam.arrays import Floats
from aam.progress import Progress
from annotate.colours import BLUE, ORANGE, PURPLE, SKY, VERMILION, YELLOW
from annotate.scores import RaterBand, rater_band, shape_errors
from annotate.study.view import Study
from annotate.text.wording import listed
from annotate.truth import GroundTruth
from napari_truemark.canvas.marks import Marks, Overlay, connections
from napari_truemark.canvas.spread import rater_spread
from napari_truemark.jobs import Job
from napari_truemark.panel import Drag, Panel, Prerequisite
from napari_truemark.panels.fit import start_shape
from napari_truemark.panels.fit.evaluation_dialog import EvaluationDialog
from napari_truemark.panels.fit.model_choice import ModelChoice
from napari_truemark.panels.fit.model_view import ModelView
from napari_truemark.panels.image_choice import ImageChoice
from napari_truemark.widgets.controls import column, form, row, text
from napari_truemark.widgets.table_view import TableView
from napari_truemark.workspace import Workspace

if TYPE_CHECKING:
    from aam import Fit

T = TypeVar("T")
_STYLES = (
    (SKY, "disc", "●"),
    (YELLOW, "square", "■"),
    (PURPLE, "diamond", "◆"),
    (VERMILION, "triangle_up", "▲"),
    (BLUE, "triangle_down", "▼"),
    ("white", "star", "★"),
)
_PLAYBACK_FRAMES = 20


class FitPanel(Panel):
    """The Fit tab."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.start: Floats | None = None
        self.fits: list[Fit] = []
        self._truth: GroundTruth | None = None
        self._band: RaterBand | None = None
        self._fitting_for: object = None
        self._job: Job | None = None
        self.models = ModelChoice(self, self._show_image)
        self.image = ImageChoice(self, self._show_image)
        self.fitter = ComboBox(
            choices=lambda _: self.models.model.fitters if self.models.model else ()
        )
        self.any_way_round = CheckBox(text="any way round")
        self.run = self.button("Run", lambda: self._run([self.fitter.value]))
        self.run_all = self.button(
            "Run all", lambda: self._run(list(map(str, self.fitter.choices)))
        )
        self.iteration = Slider(label="Iteration", min=0, max=0)
        self.on(self.iteration.changed, self._draw)
        self._playback = QTimer()
        self._playback.setInterval(60)
        self._playback.timeout.connect(self._advance)
        self.table, self.raters = TableView(), text()
        self.table.setMinimumHeight(130)
        self.model_view: ModelView | None = None
        self.show_model = self.button("Show the model…", self._show_model)
        self._fitting = column(
            text(
                "The start, at iteration 0, is green. Drag inside it to move it, "
                "or drag its square to rotate and scale it."
            ),
            row(
                self.button("Find the object", self._find),
                self.any_way_round,
                self.button("Usual place", self._usual_place),
            ),
            row(self.fitter, self.run, self.run_all),
            form(self.iteration),
            self.table,
            self.raters,
            self.show_model,
        )
        self._fitting.enabled = False
        self.evaluation: EvaluationDialog | None = None
        self.evaluate = self.button("Evaluate…", self._evaluate, "Test fitters on the whole study")
        self.widget = column(self.models.widget, self.image.widget, self._fitting, self.evaluate)

    def prerequisite(self) -> Prerequisite | None:
        """Labellings, and the images' files."""
        if self.workspace.has_study and not self._images():
            return Prerequisite("Fitting needs the study's images. Say where they are.", "Study")
        return self.labels_prerequisite()

    def enter(self) -> None:
        """Catch up with the study and its ground truth."""
        self.image.offer(self._images())
        self.models.refresh()
        self._show_image()
        self.with_truth(self._use_truth)

    def leave(self) -> None:
        """Stop the work that only this tab waits for."""
        super().leave()
        self._playback.stop()
        self._close_model_view()

    def grab(self, xy: Floats) -> Drag | None:
        """Move, rotate or scale the start."""
        if self.start is None or self.canvas.withheld or self.iteration.value:
            return None
        return start_shape.grab(self, self.start, xy, self._set_start)

    def _images(self) -> list[str]:
        return [e.name for e in self.workspace.study.images.values() if e.present]

    def _use_truth(self, truth: GroundTruth) -> None:
        def keep(band: RaterBand) -> None:
            self._truth, self._band = truth, band
            self._draw()

        if self._truth is not truth:
            self.workspace.run("", lambda _: rater_band(truth), keep)

    def _show_image(self) -> None:
        name, model = self.image.name, self.models.model
        if name is None or not self.in_front:
            return
        self._fitting.enabled = self.workspace.look_at(name) and model is not None
        if self.model_view and (self.canvas.withheld or self.model_view.model is not model):
            self._close_model_view()
        if self._fitting_for != (name, model):
            self._fitting_for = name, model
            self.fitter.reset_choices()
            self._set_start(None)
            self._find()
        self._draw()

    def _in_background(
        self, title: str, work: Callable[[Progress], T], done: Callable[[T], object]
    ) -> None:
        if self._job is not None:
            self._job.cancel()
        self._job = self.workspace.run(title, work, done)

    def _find(self) -> None:
        model, picture = self.models.model, self.canvas.picture
        any_way_round = self.any_way_round.value
        if model is None or picture is None:
            return
        pixels, origin = picture.cutout.pixels, picture.cutout.origin

        def find(_: Progress) -> Floats | None:
            start = aam.fit(model, pixels, any_way_round=any_way_round, origin=origin).shapes[0]
            return start if np.isfinite(start).all() else None

        self._in_background("Finding the object", find, self._set_start)

    def _usual_place(self) -> None:
        if self.models.model is not None and self.canvas.picture is not None:
            cutout = self.canvas.picture.cutout
            self._set_start(self.models.model.usual_start(cutout.pixels.shape) + cutout.origin)

    def _set_start(self, start: Floats | None) -> None:
        if self._job is not None:
            self._job.cancel()
        self.start = start
        self._show_fits([])

    def _run(self, fitters: Sequence[str]) -> None:
        model, picture, start = self.models.model, self.canvas.picture, self.start
        if model is None or picture is None:
            return

        def work(_: Progress) -> "list[Fit]":
            # Twice, as a fitter's first time would be mostly that of loading its kernels.
            pixels, origin = picture.cutout.pixels, picture.cutout.origin
            fits = [aam.fit(model, pixels, start, x, origin=origin) for x in (*fitters, *fitters)]
            return fits[len(fitters) :]

        self._in_background("Fitting", work, self._show_fits)

    def _show_fits(self, fits: "list[Fit]") -> None:
        self.fits = fits
        with self.iteration.changed.blocked():
            self.iteration.value = 0
            self.iteration.max = max((len(fit.shapes) - 1 for fit in fits), default=0)
        self._playback.stop()
        if fits and self.in_front:
            self._playback.start()
        if failures := [f"{fit.fitter}: {fit.failure}" for fit in fits if fit.failure]:
            self.workspace.notify(*failures, error=True)
        elif lost := [_lost_points(fit, self.workspace.study) for fit in fits if np.any(fit.lost)]:
            self.workspace.notify(*lost)
        self._draw()

    def _advance(self) -> None:
        last = int(self.iteration.max)
        self.iteration.value = min(self.iteration.value + max(last // _PLAYBACK_FRAMES, 1), last)
        if self.iteration.value == last:
            self._playback.stop()

    def _draw(self) -> None:
        if not self.in_front or self.image.name is None:
            return
        template = self.workspace.study.template
        step = self.iteration.value
        shapes = [x.shapes[step] if step < len(x.shapes) - 1 else x.points for x in self.fits]
        drawing: list[Overlay] = []
        if known := self._truth_here():
            truth, index = known
            drawing += [
                Marks(truth.mean[index], ORANGE, 5, "square", filled=True),
                *rater_spread(truth, index),
            ]
        if self.start is not None and self.iteration.value == 0:
            drawing += start_shape.overlays(self.start, template)
        else:
            for points, (colour, symbol, _) in zip(shapes, _STYLES, strict=False):
                drawing += [
                    connections(points, template.edges, template.curves, colour),
                    Marks(points, colour, 11, symbol),
                ]
        self.canvas.draw(*drawing)
        self._tabulate(shapes)
        shown = next((x for x in shapes if np.isfinite(x).all()), self.start)
        if (
            self.model_view
            and self.model_view.isVisible()
            and self.canvas.picture
            and shown is not None
        ):
            self.model_view.show_fit(self.canvas.picture.pixels, shown)

    def _show_model(self) -> None:
        self._close_model_view()
        if self.models.model is not None:
            self.model_view = ModelView(self, self.models.model)
            self.model_view.show()
            self._draw()

    def _evaluate(self) -> None:
        self.evaluation = self.evaluation or EvaluationDialog(self)
        self.evaluation.show()
        self.evaluation.raise_()

    def _close_model_view(self) -> None:
        if self.model_view is not None:
            self.model_view.close()
            self.model_view = None

    def _truth_here(self) -> tuple[GroundTruth, int] | None:
        truth, name = self._truth, self.image.name
        if truth is None or self.canvas.withheld or name not in truth.labels.images:
            return None
        return truth, truth.labels.images.index(name)

    def _tabulate(self, shapes: list[Floats]) -> None:
        known, rows, notes = self._truth_here(), [], []
        for fit, points, (*_, sign) in zip(self.fits, shapes, _STYLES, strict=False):
            errors = shape_errors(*known, points) if known else None
            measures = (errors.mahalanobis, errors.pixels) if errors else (np.nan, np.nan)
            name = f"{sign} {fit.fitter} (failed)" if fit.failure else f"{sign} {fit.fitter}"
            rows.append((name, *map(_number, measures), f"{1000 * fit.seconds:.1f}"))
        colours = [colour for colour, *_ in _STYLES]
        self.table.show_rows(("Fitter", "Mahalanobis", "px", "ms"), rows, colours)

        if known and (band := self._band):
            truth, index = known
            low, mean, high = (_number(x[index]) for x in (band.minimum, band.mean, band.maximum))
            unit = "Mahalanobis" if band.measure == "mahalanobis" else "px"
            if np.isfinite(band.mean[index]):
                notes.append(
                    f"Raters here: minimum {low}, mean {mean}, maximum {high} "
                    f"({unit}, {truth.protocol} protocol)."
                )
        model = self.models.model
        if model and self.workspace.study.image(self.image.name or "").is_among(
            model.image_digests
        ):
            notes.append("The model was trained on this image, so these errors flatter it.")
        self.raters.value = " ".join(notes)


def _lost_points(fit: "Fit", study: Study) -> str:
    names = [study.template.names[index] for index in np.flatnonzero(np.asarray(fit.lost))]
    return f"{fit.fitter} could not find {listed(names)}."


def _number(value: Floats | float) -> str:
    return f"{float(value):.2f}" if np.isfinite(value) else "-"
