"""The Fit panel's model: trained here in the background, or loaded from a file."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from magicgui.widgets import CheckBox

import aam
import annotate
from aam.errors import TruemarkError
from aam.progress import Progress
from napari_truemark.panel import Panel
from napari_truemark.widgets.controls import ask_file, ask_new_file, column, row, text

if TYPE_CHECKING:
    from aam import Model

_FILES = "Truemark models (*.h5)"


class ModelChoice:
    """Holds `model`, and calls `changed` when there is a new one."""

    def __init__(self, panel: Panel, changed: Callable[[], object]) -> None:
        self._workspace, self._changed = panel.workspace, changed
        self.model: Model | None = None
        self._status = text("Train a model on the labelled images, or load one.")
        self.hold_out = CheckBox(
            text="without this image", value=True, tooltip="So that its error is a fair test"
        )
        self.train = panel.button("Train", self._train)
        self._save = panel.button("Save…", self._ask_to_save)
        self._save.enabled = False
        self.widget = column(
            self._status,
            row(self.train, self.hold_out, panel.button("Load…", self._ask_to_load), self._save),
        )

    def refresh(self) -> None:
        """Load the workspace's model file, or drop a model that the template has outgrown."""
        path, self._workspace.model_file = self._workspace.model_file, None
        if path is not None:
            self.load(path)
        elif (
            self.model is not None and self.model.landmarks != self._workspace.study.template.names
        ):
            self.model, self._save.enabled = None, False
            self._status.value = "The landmarks have changed. Train a model again."

    def load(self, path: Path) -> None:
        """Load a model in the background."""
        self._workspace.run("Loading the model", lambda _: aam.load_model(path), self._use)

    def _train(self) -> None:
        study = self._workspace.study
        left_out = self._workspace.image if self.hold_out.value else None

        def work(progress: Progress) -> "Model":
            labelled = (study.images_by_id[id].name for id in study.labelled_images())
            only = sorted(name for name in labelled if name != left_out)
            return annotate.train_study(study, only, progress=progress)

        self._workspace.run("Training", work, self._use)

    def _use(self, model: "Model") -> None:
        if model.landmarks != self._workspace.study.template.names:
            raise TruemarkError("That model's landmarks are not this study's.")
        self.model, self._save.enabled = model, True
        self._status.value = " ".join(
            [f"Trained on {len(model.image_names)} images.", *model.notes]
        )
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
