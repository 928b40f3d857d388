"""The Fit panel's model: trained here in the background, or loaded from a file."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from magicgui.widgets import CheckBox

import aam
import annotate
from aam.errors import TruemarkError
from aam.progress import Progress
from annotate.evaluation.one_image import apart_from
from annotate.text.wording import counted
from napari_truemark.panel import Panel
from napari_truemark.panels.fit.training_controls import TrainingControls
from napari_truemark.widgets.controls import ask_file, ask_new_file, column, row, section

if TYPE_CHECKING:
    from aam import Model

_FILES = "Truemark models (*.h5)"


class ModelChoice:
    """Holds `model`, and calls `changed` when there is a new one."""

    def __init__(self, panel: Panel, changed: Callable[[], object]) -> None:
        self._workspace, self._changed = panel.workspace, changed
        self.model: Model | None = None
        self.training = TrainingControls(panel)
        self.hold_out = CheckBox(
            text="Leave out the image in view, and others of its subject",
            value=True,
            tooltip="So that its error is a fair test",
        )
        self.train = panel.button(
            "Train", self._train, "Learn a model from the labelled images", primary=True
        )
        self._save = panel.button("Save…", self._ask_to_save)
        self._save.enabled = False
        self.buttons = row(self.train, panel.button("Load…", self._ask_to_load), self._save)
        self.details = section("", self.hold_out, self.training.widget)
        self.widget = column(self.buttons, self.details)
        self._say("No model yet")

    def refresh(self) -> None:
        """Load the workspace's model file, or drop a model that the template has outgrown."""
        path, self._workspace.model_file = self._workspace.model_file, None
        if path is not None:
            self.load(path)
        elif (
            self.model is not None and self.model.landmarks != self._workspace.study.template.names
        ):
            self.model, self._save.enabled = None, False
            self._say("The landmarks have changed, so train again")

    def load(self, path: Path) -> None:
        """Load a model in the background."""
        self._workspace.run("Loading the model", lambda _: aam.load_model(path), self._use)

    def _train(self) -> None:
        study, listed = self._workspace.study, self.training.images()
        fitters, settings = self.training.chosen_fitters(), self.training.settings()
        in_view = self._workspace.image if self.hold_out.value else None

        def work(progress: Progress) -> "Model":
            only = listed if in_view is None else apart_from(study, listed, in_view)
            return annotate.train_study(study, only, fitters, settings, progress)

        self._workspace.run("Training", work, self._use)

    def _say(self, status: str) -> None:
        self.details.setText(f"{status}. Training settings")

    def _use(self, model: "Model") -> None:
        if model.landmarks != self._workspace.study.template.names:
            raise TruemarkError("That model's landmarks are not this study's.")
        self.model, self._save.enabled = model, True
        self._say(f"Trained on {counted(len(model.image_names), 'image')}")
        self._changed()

    def _ask_to_load(self) -> None:
        if path := ask_file(self.widget.native, "Load a model", _FILES):
            self.load(path)

    def _ask_to_save(self) -> None:
        model, suggestion = self.model, self._workspace.study.folder / "model.h5"
        if model and (
            path := ask_new_file(self.widget.native, "Save the model", suggestion, _FILES)
        ):
            self._workspace.save(
                "Saving", lambda overwrite, _: aam.save_model(model, path, overwrite), path
            )
