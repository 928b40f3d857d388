"""The Scores tab's controls for the options of `truemark score`."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from magicgui.widgets import CheckBox, LineEdit

from aam.errors import TruemarkError
from annotate.labels import MANUAL
from annotate.scores.headings import TITLES
from annotate.truth import GroundTruth
from annotate.truth.means import finished
from napari_truemark.panel import Panel
from napari_truemark.widgets.controls import as_tooltip, ask_file, column, form, row
from napari_truemark.widgets.menu import Menu

_PERMUTATIONS = 999
_ALL_IMAGES = "Test list…"
_ABOUT = {
    "Truth": "What everyone is measured from: the mean of all raters, or one rater's labellings.",
    "Rank by": "The error that decides ranks and verdicts. Mahalanobis counts each landmark's "
    "error in standard deviations of the raters, so that a vague landmark weighs less. It is the "
    "default if any images were labelled more than once.",
    "Split": "Also score each value of a metadata column by itself, such as each site.",
    "Within": "The distances for success rates, with spaces between them: in mm, or in pixels if "
    "no image has a scale.",
    "Margin": "To show that an algorithm is as good as the raters, give the largest difference "
    "that would not matter, in the error that decides the ranks. Choose it before you look.",
    "NME from": "The normalised mean error is a share of the distance between these two "
    "landmarks. By default they are at the object's two ends.",
    "Failure at": "A labelling fails if its NME is above this share, such as 0.08.",
    "Protocol": "Fair measures each rater from the other raters, and suits any number of them. "
    "Mercier's counts a rater's own points in their truth, as that paper does, and flatters "
    "raters unless there are many.",
}


class ScoreChoices:
    """It calls `changed` when the user has made another choice."""

    def __init__(self, panel: Panel, changed: Callable[[], object]) -> None:
        self._changed, self._workspace = changed, panel.workspace
        self.only: Path | None = None

        def box(label: str, *choices: tuple[str, Any], about: str = "") -> Menu:
            control = Menu(_ABOUT[about or label], label)
            control.offer(choices)
            panel.on(control.changed, self._change)
            return control

        def line(label: str, usual: str) -> LineEdit:
            control = LineEdit(label=label, tooltip=as_tooltip(_ABOUT[label]))
            control.native.setPlaceholderText(usual)
            # On every keystroke: the panels' buttons take no focus, so editing may never finish.
            panel.on(control.changed, self._change)
            return control

        self.reference, self.split = box("Truth"), box("Split")
        self.by = box("Rank by", ("default", ""), *((t, key) for key, t in TITLES.items()))
        self.within, self.margin = line("Within", "to suit the size"), line("Margin", "no test")
        self.ends = box("NME from"), box("NME to", about="NME from")
        self.failure_at = line("Failure at", "0.08")
        self.protocol = box("Protocol", ("fair", "fair"), ("Mercier's", "mercier"))
        with self.protocol.changed.blocked():
            self.protocol.value = panel.workspace.protocol
        self.permuted = CheckBox(
            text="permutation p-values",
            tooltip=as_tooltip("For the Procrustes ANOVA, as geomorph gives them. It is slower."),
        )
        panel.on(self.permuted.changed, self._change)
        about = "Score everyone on the images in a text file. One that is left out is a miss."
        self.test_list = panel.button(_ALL_IMAGES, self._ask_for_list, as_tooltip(about))
        self.widget = column(
            row(
                form(self.reference, self.by, self.split, self.protocol),
                form(self.within, self.margin, *self.ends),
            ),
            row(form(self.failure_at), self.permuted),
        )

    def follow(self, truth: GroundTruth) -> None:
        """Offer this study's raters, columns and landmarks."""
        labels = truth.labels
        raters = np.unique(labels.rater[finished(labels, MANUAL)]).tolist()
        columns = [*(["subject"] if (labels.subject != "").any() else []), *labels.metadata]
        for control, usual, names in (
            (self.reference, "all raters", raters),
            (self.split, "nothing", columns),
            *((end, "an end", list(labels.landmarks)) for end in self.ends),
        ):
            control.offer([(usual, ""), *((name, name) for name in names)])

    @property
    def permutations(self) -> int:
        """For the ANOVA."""
        return _PERMUTATIONS if self.permuted.value else 0

    def keywords(self) -> dict[str, Any]:
        """For `annotate.score`, which checks them."""
        ends = tuple(end.value for end in self.ends)
        given = {
            "only": self.only,
            "reference": self.reference.value,
            "by": self.by.value,
            "split": self.split.value,
            "within": _numbers(self.within),
            "normalise_by": ends if all(ends) else None,
        }
        chosen = {key: value for key, value in given.items() if value}
        for key, control in (("margin", self.margin), ("failure_at", self.failure_at)):
            if len(numbers := _numbers(control)) > 1:
                raise TruemarkError(f"“{control.label}” takes one number.")
            if numbers:
                chosen[key] = numbers[0]
        return chosen

    def use_list(self, path: Path | None) -> None:
        """Score on the images in this file, or on all."""
        if path is not None:
            self._workspace.study.choose_images(path)
        self.only, self.test_list.text = path, "Drop the list" if path else _ALL_IMAGES
        self._changed()

    def _change(self) -> None:
        self._workspace.protocol = self.protocol.value
        self._changed()

    def _ask_for_list(self) -> None:
        if self.only is not None:
            self.use_list(None)
        elif path := ask_file(self.test_list.native, "A list of images", "Text (*.txt);;All (*)"):
            self.use_list(path)


def _numbers(control: LineEdit) -> list[float]:
    """A comma within a number is its decimal mark."""
    words = re.split(r"[;\s]+|,(?=\s|$)", control.value)
    try:
        return [float(word.replace(",", ".")) for word in words if word]
    except ValueError:
        raise TruemarkError(f"“{control.label}” takes numbers, with spaces between.") from None
