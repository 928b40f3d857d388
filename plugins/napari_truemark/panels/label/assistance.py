"""Assisted labelling in the Label panel: proposals, and retraining in the background."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from magicgui.widgets import CheckBox

from aam.arrays import Floats
from aam.errors import TruemarkError
from aam.progress import Progress
from annotate.labelling import proposals
from annotate.labelling.session import Session
from napari_truemark.jobs import Job
from napari_truemark.panel import Panel
from napari_truemark.widgets.controls import column, row, text

if TYPE_CHECKING:
    from aam import Model


class Assistance:
    """The controls for assisted labelling, with its model and the current proposal."""

    def __init__(self, panel: Panel, redraw: Callable[[], None]) -> None:
        self._workspace, self._redraw = panel.workspace, redraw
        self._session: Session | None = None
        self.model: Model | None = None
        self.doubt: dict[str, float] = {}
        self._proposal: proposals.Proposal | None = None
        self._wanted: object = None
        self._trained_from: object = None
        self._training: Job | None = None
        self._ranking: Job | None = None

        self.switch = CheckBox(
            text="Propose the points for me",
            tooltip="A model places the points and you correct them. This is not blind labelling",
        )
        self.doubtful_first = CheckBox(
            text="Least certain first",
            tooltip="Begin with the images that the model is least sure of",
        )
        self.any_way_round = CheckBox(
            text="Any way round", tooltip="Specimens may be rotated or mirrored"
        )
        self._status = text()
        self._options = column(row(self.doubtful_first, self.any_way_round), self._status)
        self._options.visible = False
        panel.on(self.switch.changed, self._switched)
        panel.on(self.doubtful_first.changed, self._rank)
        panel.on(self.any_way_round.changed, self._propose_again)
        self.widget = column(self.switch, self._options)

    @property
    def shape(self) -> Floats | None:
        """The proposed (V, 2) points, if there is a proposal."""
        return self._proposal.shape if self._proposal else None

    @property
    def covariance(self) -> Floats | None:
        """The (V, 2, 2) uncertainty of `shape`."""
        return self._proposal.covariance if self._proposal else None

    def begin(self, session: Session | None) -> None:
        """Follow another session, or none, with proposals off."""
        self._session = None
        self.switch.value = False
        self._session, self._proposal, self._wanted = session, None, None

    def refit(self, pinned: Floats) -> None:
        """Fit again around the rater's own (V, 2) points, which are NaN where unplaced."""
        if self._proposal is not None:
            self._proposal = self._proposal.around(pinned)

    def follow(self) -> None:
        """Keep the model and the proposal up with the session."""
        session = self._session
        if session is None:
            return
        task = session.task if session.assisted else None
        if self.model is not None and self.model.landmarks != session.study.template.names:
            self.model = None
        if session.assisted:
            self._retrain(session)
        wanted = task if task and self.model and not session.queue.is_done(task) else None
        if wanted != self._wanted:
            self._wanted, self._proposal = wanted, None
            if wanted is not None and self.model is not None:
                self._propose(self.model, session)

    def _switched(self) -> None:
        session, self._options.visible = self._session, self.switch.value
        if session is None or session.assisted == self.switch.value:
            return

        def switch(is_possible: bool) -> None:
            if session is not self._session or session.assisted == self.switch.value:
                return
            if not is_possible:
                self.switch.value = False
                raise TruemarkError("Finish one image first, to learn from.")
            session.switch(self.switch.value, self.doubt)
            self._trained_from = None if self.model is None else self._trained_from
            self._redraw()

        if self.switch.value:
            self._workspace.run("", lambda _: proposals.can_propose(session.study), switch)
        else:
            switch(True)

    def _retrain(self, session: Session) -> None:
        study = session.study
        if self._training in self._workspace.jobs.running:
            return
        version = session.finishes, study.template
        if version != self._trained_from:
            self._trained_from = version
            self._training = self._workspace.run(
                "" if self.model else "Learning from the labelled images",
                lambda progress: proposals.train_proposer(study, progress),
                self._trained,
            )

    def _trained(self, model: "Model") -> None:
        self.model = model
        self._status.value = f"The model has learnt from {len(model.image_names)} images."
        self._rank()
        self._redraw()

    def _propose(self, model: "Model", session: Session) -> None:
        wanted, image, any_way_round = self._wanted, session.image.id, self.any_way_round.value
        cutout = self._workspace.pictures.get(session.image.name).cutout

        def done(proposal: proposals.Proposal) -> None:
            if wanted == self._wanted:
                self._proposal = proposal
                self._workspace.blindness.note(image)
                if proposal.failure:
                    self._workspace.notify(
                        f"No proposal. {proposal.failure} Place points yourself."
                    )
                self._redraw()

        def work(_: Progress) -> proposals.Proposal:
            return proposals.propose(model, cutout.pixels, any_way_round, cutout.origin)

        self._workspace.run("", work, done)

    def _propose_again(self) -> None:
        self._wanted = self._proposal = None
        self._redraw()

    def _rank(self) -> None:
        model, session, any_way_round = self.model, self._session, self.any_way_round.value
        if not self.doubtful_first.value:
            if self._ranking is not None:
                self._ranking.cancel()
            if self.doubt:
                self._ranked({})
        elif model and session and self._ranking not in self._workspace.jobs.running:

            def work(progress: Progress) -> dict[str, float]:
                return proposals.doubts(model, session.study, any_way_round, progress)

            self._ranking = self._workspace.run("", work, self._ranked)

    def _ranked(self, doubt: dict[str, float]) -> None:
        self.doubt = doubt
        if self._session is not None and self._session.assisted:
            self._session.requeue(doubt)
            self._redraw()  # The image in hand may have left the queue.
