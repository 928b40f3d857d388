"""Editing a study's template, with undo."""

from annotate.study.edits import set_template
from annotate.study.template import Template
from annotate.study.view import Study


class TemplateHistory:
    """The templates that a study has had in one sitting."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._earlier: list[Template] = []

    def store(self, template: Template) -> None:
        """Make this the study's template."""
        before = self._study.template
        set_template(self._study, template)
        self._earlier.append(before)

    def undo(self) -> bool:
        """Go back to the one before, if there is one."""
        if not self._earlier:
            return False
        set_template(self._study, self._earlier[-1])
        self._earlier.pop()
        return True
