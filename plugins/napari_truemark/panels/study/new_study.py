"""Making a study from a folder of images, or from the images that are open in napari."""

from collections.abc import Callable
from pathlib import Path

from magicgui.types import FileDialogMode
from magicgui.widgets import ComboBox, FileEdit
from napari.layers import Image

from aam.errors import TruemarkError
from aam.progress import Progress
from annotate.study.edits import create_study
from annotate.study.template import Template
from annotate.study.template_file import BUILT_IN, read_template
from annotate.study.view import Study
from napari_truemark.io.layer_images import LayerImages, study_from_layers
from napari_truemark.panel import Panel
from napari_truemark.widgets.controls import form, row, section

_OWN_TEMPLATE = "my own, by clicking on an image"
_Made = tuple[Study, list[str]]


class NewStudy:
    """The New study section of the Study tab."""

    def __init__(self, panel: Panel) -> None:
        self._workspace, mode = panel.workspace, FileDialogMode.EXISTING_DIRECTORY
        self.images = FileEdit(
            label="Images", mode=mode, tooltip="The folder that holds your images"
        )
        self.folder = FileEdit(
            label="Study", mode=mode, tooltip="A new folder, where the labels will be kept"
        )
        self.template = ComboBox(label="Landmarks", choices=[_OWN_TEMPLATE, *BUILT_IN])
        for box in (self.images, self.folder):
            box.choose_btn.text = "Choose…"
        panel.on(self.images.changed, self._suggest_folder)
        self.create = panel.button("Create", self._from_folder, primary=True)
        self.from_layers = panel.button(
            "From the open layers", self._from_layers, "The visible images, in place of a folder"
        )
        self.widget = section(
            "New study",
            form(self.images, self.folder, self.template),
            row(self.create, self.from_layers),
        )

    def _suggest_folder(self) -> None:
        images = Path(self.images.line_edit.value)
        if images.name:
            self.folder.value = images.with_name(f"{images.name}-study")

    def _from_folder(self) -> None:
        images = _path(self.images, "Choose the folder of images.")

        def make(folder: Path, template: Template | None, progress: Progress) -> _Made:
            notes: list[str] = []
            return create_study(folder, images, template, progress=progress, notes=notes), notes

        self._make(make)

    def _from_layers(self) -> None:
        shown = self._workspace.canvas.foreign_pictures()
        layers = [LayerImages.of(layer) for layer in shown if isinstance(layer, Image)]
        self._make(lambda folder, *rest: study_from_layers(folder, layers, *rest))

    def _make(self, make: Callable[[Path, Template | None, Progress], _Made]) -> None:
        folder, choice = _path(self.folder, "Choose a folder for the study."), self.template.value
        template = None if choice == _OWN_TEMPLATE else read_template(choice)

        def done(made: _Made) -> None:
            study, notes = made
            self._workspace.use(study)
            self._workspace.notify(*notes)

        self._workspace.run("Making the study", lambda p: make(folder, template, p), done)


def _path(box: FileEdit, if_empty: str) -> Path:
    if not box.line_edit.value:
        raise TruemarkError(if_empty)
    return Path(box.line_edit.value).expanduser()
