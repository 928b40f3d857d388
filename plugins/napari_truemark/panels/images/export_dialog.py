"""A window that asks what to export, and in which format."""

from magicgui.widgets import CheckBox, ComboBox, RadioButtons
from qtpy.QtWidgets import QDialog, QVBoxLayout

from aam.progress import Progress
from annotate.formats import FORMATS
from annotate.truth import PROTOCOLS
from napari_truemark.panel import Panel
from napari_truemark.widgets.controls import ask_new_file, column, form, row, text

FINAL, TRUTH, LABELLINGS = "Final shapes", "Ground truth", "Every labelling"
_ABOUT = {
    FINAL: "One shape for each image, for your analysis: as it was checked, or else the raters' "
    "mean. Dropped images, and proposals that nobody approved, are named and left out.",
    TRUTH: "One HDF5 file with the blind means, their covariances, every labelling and the final "
    "shapes. Algorithms can be scored against it.",
    LABELLINGS: "Each rater's points in each round, for a study of measurement error.",
}
_STEMS = {FINAL: "shapes", TRUTH: "truth", LABELLINGS: "labellings"}


class ExportDialog(QDialog):
    """It keeps its choices from one export to the next."""

    def __init__(self, panel: Panel) -> None:
        super().__init__(panel.widget.native)
        self.setWindowTitle("Truemark: export")
        self._workspace = panel.workspace
        self.what, self._about = RadioButtons(choices=list(_ABOUT)), text()
        self.what.value = FINAL
        self._about.min_height = 4 * self.fontMetrics().lineSpacing()
        written = [(one.title, key) for key, one in FORMATS.items() if one.written_as]
        self.format = ComboBox(label="Format", choices=written, value="tps")
        self.protocol = ComboBox(
            label="Protocol",
            choices=PROTOCOLS,
            value=panel.workspace.protocol,
            tooltip="fair: each rater counts equally, and slips are set aside.\n"
            "mercier: the plain mean of all labellings, as Mercier and others published it",
        )
        self.by_subject = CheckBox(
            text="One aligned mean for each subject",
            tooltip="Several photographs of one subject are turned onto each other and averaged",
        )
        self.anonymous = CheckBox(text="Anonymous: neutral names for raters, images and subjects")
        self.export = panel.button("Export…", self._export, primary=True)
        self._content = column(
            self.what,
            self._about,
            form(self.format, self.protocol),
            self.by_subject,
            self.anonymous,
            row(panel.button("Cancel", self.reject), self.export),
        )
        QVBoxLayout(self).addWidget(self._content.native)
        panel.on(self.what.changed, self._offer)
        self._offer()

    def _offer(self) -> None:
        what = self.what.value
        self._about.value = _ABOUT[what]
        self.format.enabled, self.protocol.enabled = what != TRUTH, what == TRUTH
        self.by_subject.enabled = what == FINAL

    def _export(self) -> None:
        study, what = self._workspace.study, self.what.value
        format = None if what == TRUTH else self.format.value
        suffix = ".h5" if format is None else FORMATS[format].written_as
        suggestion = study.folder / f"{_STEMS[what]}{suffix}"
        path = ask_new_file(self, "Export", suggestion, f"{what} (*{suffix})")
        if path is None:
            return
        path = path if path.suffix else path.with_suffix(suffix)
        choices = {
            "format": format,
            "protocol": self.protocol.value,
            "mean": what == FINAL,
            "by_subject": what == FINAL and self.by_subject.value,
            "anonymous": self.anonymous.value,
        }

        truth = self._workspace.truth_at_hand

        def write(overwrite: bool, progress: Progress) -> list[str]:
            from annotate.exchange.exporting import ExportOptions, export_study

            options = ExportOptions(**choices, overwrite=overwrite)
            *notes, written = export_study(study, path, options, progress, truth=truth)
            return [written, *notes]

        self.accept()
        self._workspace.save("Exporting", write, path)
