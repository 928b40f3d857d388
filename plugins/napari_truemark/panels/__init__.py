"""The tabs. Each is a `Panel` in a module of its own, or in a folder if it has parts."""

PANELS = {
    "Study": "study.study_panel:StudyPanel",
    "Template": "template.template_panel:TemplatePanel",
    "Label": "label.label_panel:LabelPanel",
    "Images": "images.images_panel:ImagesPanel",
    "Fit": "fit.fit_panel:FitPanel",
    "Scores": "scores_panel:ScoresPanel",
    "Measure": "measure_panel:MeasurePanel",
}
"""The tabs in working order. A panel is imported when its tab is first shown."""
