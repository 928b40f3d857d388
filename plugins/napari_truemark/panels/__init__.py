"""The tabs. Each is a `Panel` in a module of its own, or in a folder if it has parts."""

from typing import NamedTuple


class Tab(NamedTuple):
    """Where a tab's panel is, as module:class, and what it is for."""

    panel: str
    purpose: str


PANELS = {
    "Study": Tab(
        "study.study_panel:StudyPanel", "Set the study up, and see how far each rater has got."
    ),
    "Template": Tab(
        "template.template_panel:TemplatePanel", "Say which landmarks to place, and in what order."
    ),
    "Label": Tab("label.label_panel:LabelPanel", "Place the landmarks. Every click is saved."),
    "Images": Tab(
        "images.images_panel:ImagesPanel", "Look over every image, correct it, and export."
    ),
    "Fit": Tab("fit.fit_panel:FitPanel", "Train a model, and watch it find the landmarks."),
    "Scores": Tab(
        "scores_panel:ScoresPanel", "See how closely raters and algorithms agree with each other."
    ),
    "Measure": Tab(
        "measure_panel:MeasurePanel", "Read off lengths and angles, and how well they repeat."
    ),
}
"""The tabs in working order. The panels are imported once the window is up."""
