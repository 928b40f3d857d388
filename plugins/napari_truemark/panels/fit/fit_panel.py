"""The Fit panel: run the fitters on one image, watch them, and see how they compare with people."""

import numpy as np
from magicgui.widgets import CheckBox, ComboBox
from qtpy.QtWidgets import QTabBar

from aam.arrays import Floats
from aam.progress import Progress
from annotate.colours import ORANGE
from annotate.evaluation.one_image import Referee, Run, make_start, run_fitters
from annotate.scores.headings import TITLES
from annotate.text.wording import listed
from annotate.truth import GroundTruth
from napari_truemark.canvas.marks import Marks, Names, Overlay, Spread, connections, paths
from napari_truemark.canvas.spread import rater_spread
from napari_truemark.jobs import Job
from napari_truemark.panel import Drag, Panel, Prerequisite
from napari_truemark.panels.fit import graphs, start_shape
from napari_truemark.panels.fit.evaluation_dialog import EvaluationDialog
from napari_truemark.panels.fit.fitter_list import FitterList
from napari_truemark.panels.fit.model_choice import ModelChoice
from napari_truemark.panels.fit.model_view import ModelView
from napari_truemark.panels.fit.playback import Playback
from napari_truemark.panels.fit.texture_view import TextureView
from napari_truemark.panels.image_choice import ImageChoice
from napari_truemark.widgets.controls import as_tooltip, column, row, stretch
from napari_truemark.widgets.menu import Menu
from napari_truemark.widgets.note_list import NoteList
from napari_truemark.widgets.plot import Graph, Plot
from napari_truemark.workspace import Workspace

_STARTS = [
    ("Start: searched", "found"),
    ("Start: true pose", "true-pose"),
    ("Start: displaced", "displaced"),
    ("Start: usual place", "usual"),
]
_ABOUT_STARTS = (
    "All fitters begin from one shape. In real use it is searched for. Mercier et al. lay the mean "
    "shape in the true pose, and Saragih and Goecke displace the truth at random."
)


class FitPanel(Panel):
    """The Fit tab. Every fitter runs whenever the image, the model or the start changes."""

    fills_its_tab = True

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.start: Floats | None = None
        self.runs: list[Run] = []
        self._referee: Referee | None = None
        self._fitting_for: object = None
        self._framed: str | None = None
        self._job: Job | None = None
        self._wants_result = False
        """The user was looking at the fits' end, and so is shown the end of the next ones."""
        self.models = ModelChoice(self, self._show_image)
        self.image = ImageChoice(self, self._show_image)
        self.start_kind = ComboBox(choices=_STARTS, tooltip=as_tooltip(_ABOUT_STARTS))
        self.any_way_round = CheckBox(
            text="any way round", tooltip="Search at every rotation, and for a mirror image"
        )
        self.restart = self.button("Again", self._new_start, "A new start of this kind")
        self.restart.max_width = 60
        self.on(self.start_kind.changed, self._new_start)
        self.on(self.any_way_round.changed, self._new_start)
        self.playback = Playback(self, self._draw)
        self.fitters, self.textures = FitterList(self, self._draw), TextureView(self, self._draw)

        self.views, self.plot = QTabBar(), Plot()
        self.views.setStyleSheet("QTabBar::tab { padding: 3px 6px; min-width: 0 }")
        self.views.setDrawBase(False)
        self.views.setUsesScrollButtons(False)
        for view, about in graphs.ABOUT.items():
            self.views.setTabToolTip(self.views.addTab(view), as_tooltip(about))
        self.measure = Menu("What the plot measures the error in")
        self.measure.min_width = 130
        self.on(self.views.currentChanged, self._offer_moments)
        self.on(self.measure.changed, self._draw)
        self.plot.scrubbed.connect(self.playback.go_near)
        self.notes = NoteList()

        self._fitting = column(
            row(self.start_kind, self.restart, self.any_way_round),
            self.playback.widget,
            self.fitters,
            row(self.views, self.measure),
            self.plot,
            self.textures.widget,
        )
        stretch(self._fitting, 0, 0, 0, 0, 3, 2)
        self._fitting.enabled = False
        self.model_view: ModelView | None = None
        self.evaluation: EvaluationDialog | None = None
        self.show_model = self.button("Model…", self._show_model, "See what the model has learnt")
        self.evaluate = self.button("Evaluate…", self._evaluate, "Test fitters on the whole study")
        self.models.buttons.extend([self.show_model, self.evaluate])
        self.widget = column(self.models.widget, self.image.widget, self._fitting, self.notes)
        stretch(self.widget, 0, 0, 1, 0)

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
        """Stop the playback, and close the model's window."""
        super().leave()
        self.playback.pause()
        self._close_model_view()

    def grab(self, xy: Floats) -> Drag | None:
        """Move, rotate or scale the start."""
        if self.start is None or self.canvas.withheld or self.playback.position:
            return None
        return start_shape.grab(self, self.start, xy, self._move_start)

    def _images(self) -> list[str]:
        return [e.name for e in self.workspace.study.images.values() if e.present]

    def _use_truth(self, truth: GroundTruth) -> None:
        def keep(referee: Referee) -> None:
            self._referee = referee
            self._show_image()

        if self._referee is None or self._referee.truth is not truth:
            self.wait_for("Scoring the raters", lambda _: Referee.of(truth), keep)

    @property
    def _judge(self) -> Referee | None:
        """The referee, once it knows the image in view and may show it."""
        referee = None if self.canvas.withheld else self._referee
        return referee if referee and self.image.name in referee.truth.labels.images else None

    def _show_image(self) -> None:
        name, model = self.image.name, self.models.model
        if name is None or not self.in_front:
            return
        # An image that cannot be read must still take the last one's fits away.
        self.workspace.attempt(lambda: self.workspace.look_at(name))
        may_draw = self.canvas.has_image and not self.canvas.withheld and model is not None
        self._fitting.enabled = self.show_model.enabled = may_draw
        if self.model_view and (self.canvas.withheld or self.model_view.model is not model):
            self._close_model_view()
        self.fitters.offer(model.fitters if model else ())
        self.textures.fitter.offer([(name, name) for name in self.fitters.boxes])
        if self._fitting_for != (name, model, self._judge):
            self._fitting_for = name, model, self._judge
            self._new_start()
        self._draw()

    def _new_start(self) -> None:
        self.any_way_round.enabled = self.start_kind.value == "found"
        self._set_start(None)
        self._fit()

    def _move_start(self, start: Floats, released: bool) -> None:
        self._set_start(start)
        if released:
            self._fit()

    def _set_start(self, start: Floats | None) -> None:
        if self._job is not None:
            self._job.cancel()
        if self.runs:
            self._wants_result = 0 < self.playback.position == self.playback.last
        self._show_runs(start, [])

    def _fit(self) -> None:
        """From `start`, or from a new one if there is none."""
        model, picture, referee = self.models.model, self.canvas.picture, self._judge
        name, given, kind = self.image.name, self.start, self.start_kind.value
        if model is None or picture is None or referee is None or name is None:
            return
        settings, any_way_round = self.models.training.settings(), self.any_way_round.value

        def work(progress: Progress) -> tuple[Floats, list[Run]]:
            start, cutout = given, picture.cutout
            if start is None:
                progress("Finding a start", 0, 0)
                true_shape = referee.true_shape(name)
                start = make_start(kind, model, cutout, true_shape, settings, any_way_round)
            return start, run_fitters(model, cutout, start, referee, name, progress)

        self._job = self.workspace.run("Fitting", work, lambda found: self._show_runs(*found))

    def _show_runs(self, start: Floats | None, runs: list[Run]) -> None:
        if start is not None and self.in_front and self._framed != self.image.name:
            self._framed = self.image.name
            self.canvas.frame([start, *(run.fit.points for run in runs)], margin=0.2)
        self.start, self.runs = start, runs
        if measures := list(dict.fromkeys(key for run in runs for key in run.errors)):
            self.measure.offer([(TITLES[key], key) for key in measures])
        if runs or start is None:  # Not during a drag, which must not move the panel about.
            self.notes.show_notes(self._notes())
        self._offer_moments(self._wants_result)

    @property
    def _was_trained_on(self) -> bool:
        name, model = self.image.name, self.models.model
        return bool(
            name and model and self.workspace.study.image(name).is_among(model.image_digests)
        )

    def _notes(self) -> list[str]:
        model, notes = self.models.model, []
        if model is None:
            return []
        if self._was_trained_on:
            notes.append("The model was trained on this image, so these errors flatter it.")
        for fit in (run.fit for run in self.runs):
            if fit.failure:
                notes.append(f"{fit.fitter}: {fit.failure}")
            elif lost := [model.landmarks[v] for v in np.flatnonzero(np.asarray(fit.lost))]:
                notes.append(f"{fit.fitter} could not find {listed(lost)}.")
        return [*notes, *model.notes]

    @property
    def _view(self) -> str:
        return list(graphs.ABOUT)[self.views.currentIndex()]

    def _offer_moments(self, at_end: bool | None = None) -> None:
        """Those at which any fitter takes a step, on the axis of the plot in view."""
        by_time = self._view == graphs.BY_TIME
        moments = np.unique(np.concatenate([[0], *(run.moments(by_time) for run in self.runs)]))
        self.playback.offer(moments, self.playback.position > 0 if at_end is None else at_end)
        self.measure.enabled = self._view in (graphs.BY_ITERATION, graphs.BY_TIME)
        self.plot.setToolTip(as_tooltip(graphs.ABOUT[self._view]))
        self._draw()

    def _draw(self) -> None:
        if not self.in_front or (name := self.image.name) is None:
            return
        moment, by_time, referee = self.playback.moment, self._view == graphs.BY_TIME, self._judge
        steps = {run: run.step_at(moment, by_time) for run in self.runs}
        shown = {run: step for run, step in steps.items() if self.fitters.shows(run.fit.fitter)}
        self.fitters.show_steps(steps)
        self.textures.show_steps(steps)
        graph = Graph(empty="" if self.models.model else "Train or load a model to see it fit.")
        if self.runs and referee:
            colours, raters = self.fitters.colours, referee.raters(name)
            graph = graphs.graph_of(self._view, list(shown), colours, self.measure.value, raters)
        self.plot.show_graph(graph, moment)

        drawing, template, caption = list[Overlay](), self.workspace.study.template, ""
        if referee and referee.truth.labels.landmarks == template.names:
            index = referee.truth.labels.images.index(name)
            # At true size: inside an enlarged ellipse, a poor fit would look as good as a rater.
            spreads = rater_spread(referee.truth, index)
            drawing += (x.outline(1) for x in spreads if isinstance(x, Spread))
            drawing.append(Names(referee.truth.mean[index], template.names, template.curves))
            drawing.append(Marks(referee.truth.mean[index], ORANGE, 5, "square", filled=True))
        if self.start is not None and not self.playback.position:
            drawing += start_shape.overlays(self.start, template)
            caption = "The start is white. Drag inside it to move it, or its square to rotate it."
        elif self.runs:
            drawing += (overlay for item in shown.items() for overlay in self._overlays(*item))
            caption = f"After {moment:.2f} ms" if by_time else f"Iteration {moment:.0f}"
            caption += " on a training image" if self._was_trained_on else ""
            caption += ". Any ground truth is orange."
        self.canvas.caption(caption)
        self.canvas.draw(*drawing)

    def _overlays(self, run: Run, step: int) -> list[Overlay]:
        """A fitter's shape and, if its pictures are on show, the way that each point has come."""
        fit, template = run.fit, self.workspace.study.template
        colour, shapes = self.fitters.colours[fit.fitter], fit.shapes[: step + 1]
        if step == len(fit.shapes) - 1 and not fit.failure:
            shapes = np.where(np.isnan(fit.points), np.nan, shapes)
        trail = shapes if fit.fitter == self.textures.fitter.value else shapes[-1:]
        return [
            connections(shapes[-1], template.edges, template.curves, colour),
            paths(trail.swapaxes(0, 1), colour),
            Marks(shapes[-1], colour, 11, self.fitters.symbols[fit.fitter]),
        ]

    def _show_model(self) -> None:
        self._close_model_view()
        if self.models.model is not None:
            self.model_view = ModelView(self, self.models.model)
            self.model_view.show()

    def _evaluate(self) -> None:
        self.evaluation = self.evaluation or EvaluationDialog(self, self.models.training.settings)
        self.evaluation.show()
        self.evaluation.raise_()

    def _close_model_view(self) -> None:
        if self.model_view is not None:
            self.model_view.close()
            self.model_view = None
