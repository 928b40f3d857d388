"""Who is to label what: the rounds, the repeated images, the rest, and the wait between rounds."""

from magicgui.widgets import ComboBox, FloatSpinBox, LineEdit, SpinBox

from aam.progress import Progress
from annotate.study.design import design_of, set_design
from annotate.study.edits import MAX_ROUNDS
from napari_truemark.panel import Panel
from napari_truemark.widgets.controls import form, section, text

_ALL = "all"
_RESTS = [("shared out among raters", "shared"), ("left to the model", "model")]


class DesignSetting:
    """The Design section of the Study tab."""

    def __init__(self, panel: Panel) -> None:
        self._workspace = panel.workspace
        self.summary = text()
        self.rounds = SpinBox(
            label="Blind rounds",
            min=1,
            max=MAX_ROUNDS,
            tooltip="How often each rater labels a repeated image, seeing no earlier marks",
        )
        self.repeat = LineEdit(
            label="Repeat", tooltip="The images that everyone labels in every round: 30, 20% or all"
        )
        self.rest = ComboBox(
            label="The rest are",
            choices=_RESTS,
            tooltip="Who labels the images that are not repeated",
        )
        self.share = LineEdit(label="Among", tooltip="Raters' names, with commas between them")
        self.share.native.setPlaceholderText("whoever reaches them")
        self.wait = FloatSpinBox(
            label="Wait (days)", max=1000, step=0.5, tooltip="Before a rater gets an image again"
        )
        for box in (self.repeat, self.rest):
            panel.on(box.changed, self._offer)
        self.apply = panel.button("Apply", self._apply)
        self.widget = section(
            "Design: rounds and repeats",
            self.summary,
            form(self.rounds, self.repeat, self.rest, self.share, self.wait),
            self.apply,
        )

    def refresh(self) -> None:
        """Show the design as it is stored."""
        study = self._workspace.study
        design = design_of(study)
        self.summary.value, self.rounds.value = str(design), study.rounds
        self.repeat.value = _ALL if design.repeated is None else str(len(design.repeated))
        self.rest.value, self.wait.value = design.rest, design.wait
        self.share.value = ", ".join(design.raters)
        self._stored = self.repeat.value, self.share.value
        self._offer()

    def _offer(self) -> None:
        self.rest.enabled = self.repeat.value.strip().lower() != _ALL
        self.share.enabled = self.rest.enabled and self.rest.value == "shared"

    def _apply(self) -> None:
        study, rounds, wait = self._workspace.study, self.rounds.value, self.wait.value
        stored_repeat, stored_share = self._stored
        # Only what was changed, or the images would be dealt out afresh.
        repeat = self.repeat.value if self.repeat.value != stored_repeat else None
        dealing = self.share.enabled and self.share.value != stored_share
        share = self.share.value.split(",") if dealing else None
        rest = self.rest.value if self.rest.enabled else None

        def work(_: Progress) -> list[str]:
            new_rounds = rounds if rounds != study.rounds else None
            return [str(set_design(study, repeat, rest, share, wait, new_rounds))]

        self._workspace.change("Saving the design", work)
