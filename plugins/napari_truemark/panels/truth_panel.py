"""The ground truth of one image: every labelling, their mean, and the covariance ellipses."""

import numpy as np
from magicgui.widgets import CheckBox, ComboBox

from aam.progress import Progress
from annotate.colours import ORANGE, PURPLE, SKY, VERMILION
from annotate.exchange.exporting import ExportOptions, export_study
from annotate.labels import MANUAL
from annotate.truth import PROTOCOLS, GroundTruth
from napari_truemark.canvas.marks import Marks, Overlay, edges, ellipses
from napari_truemark.panel import Panel, Prerequisite
from napari_truemark.panels.image_choice import ImageChoice
from napari_truemark.widgets.controls import ask_new_file, column, form, row, text
from napari_truemark.widgets.table_view import TableView
from napari_truemark.workspace import Workspace

_EXPORTS = "Ground truth (*.h5);;Every labelling (*.csv *.tps *.xml *.json)"


class TruthPanel(Panel):
    """The Truth tab."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._truth: GroundTruth | None = None
        self.image = ImageChoice(self, self._show_image)
        self.protocol = ComboBox(label="Protocol", choices=PROTOCOLS, value=workspace.protocol)
        self.on(self.protocol.changed, self._change_protocol)
        self._points = CheckBox(text="Labellings", value=True)
        self._edges = CheckBox(text="Mean shape", value=True)
        self._ellipses = CheckBox(text="Ellipses", value=True)
        self.table, self.notes = TableView(), text()
        for signal in (self._points.changed, self._edges.changed, self._ellipses.changed):
            self.on(signal, self._draw)
        self.on(self.table.chosen, self._draw)
        self.export = self.button("Export…", self._export)
        self.widget = column(
            self.image.widget,
            row(self._points, self._edges, self._ellipses),
            text(
                "Dots are labellings and crosses are slips set aside. "
                "Each orange ellipse, round the mean, holds 95% of clicks."
            ),
            self.table,
            self.notes,
            form(self.protocol),
            row(
                self.export,
                self.button("Review suspects", lambda: workspace.panel_wanted.emit("Review")),
            ),
        )

    def prerequisite(self) -> Prerequisite | None:
        """Labellings."""
        return self.labels_prerequisite()

    def enter(self) -> None:
        """Catch up with the study and its ground truth."""
        self.protocol.value = self.workspace.protocol
        self.with_truth(self._show)

    def _change_protocol(self) -> None:
        self.workspace.protocol = self.protocol.value
        self.with_truth(self._show)

    def _show(self, truth: GroundTruth) -> None:
        self._truth, labels = truth, truth.labels
        self.notes.value = " ".join(truth.notes())
        self.image.offer([labels.images[index] for index in np.unique(labels.image)])
        self._show_image()

    def _show_image(self) -> None:
        truth, name = self._truth, self.image.name
        if truth is None or name is None:
            return
        labels = truth.labels
        self._index = labels.images.index(name)
        self._rows = rows = np.flatnonzero(labels.image == self._index)
        visible = self.workspace.look_at(name)
        self.table.clearSelection()
        self.table.show_rows(
            ("Rater", "Round", "Kind", "Slips"),
            (
                (
                    labels.rater[r],
                    labels.round[r],
                    labels.kind[r] if labels.finished[r] else "unfinished",
                    truth.set_aside[r].sum(),
                )
                for r in rows
                if visible
            ),
        )
        if not self.canvas.has_image:
            self.canvas.frame(labels.points[rows])
        self._draw()

    def _draw(self) -> None:
        truth = self._truth
        if truth is None or self.image.name is None:
            return
        labels, rows, mean = truth.labels, self._rows, truth.mean[self._index]
        points, manual = labels.points[rows], (labels.kind[rows] == MANUAL) & labels.finished[rows]
        drawing: list[Overlay] = []
        if self._edges.value:
            drawing += [edges(mean, labels.edges, ORANGE), Marks(mean, ORANGE, 5, "square", True)]
        if self._ellipses.value:
            drawing.append(ellipses(mean, truth.image_covariance[self._index]))
        if self._points.value:
            drawing += [
                Marks(points[manual], SKY, 4, filled=True),
                Marks(points[~manual], PURPLE, 7, "diamond"),
                Marks(points[truth.set_aside[rows]], VERMILION, 11, "x", True),
            ]
        if self.table.selected is not None:
            drawing.append(Marks(points[self.table.selected], SKY, 15))
        self.canvas.draw(*drawing)

    def _export(self) -> None:
        study, protocol = self.workspace.study, self.workspace.protocol
        path = ask_new_file(self.widget.native, "Export", study.folder / "truth.h5", _EXPORTS)
        if path is None:
            return

        def write(overwrite: bool, progress: Progress) -> list[str]:
            options = ExportOptions(protocol=protocol, overwrite=overwrite)
            return export_study(study, path, options, progress)

        self.workspace.save("Exporting", write, path)
