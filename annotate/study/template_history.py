"""Editing a study's template, with undo."""

from annotate.study.edits import set_template
from annotate.study.template import Template
from annotate.study.view import Study


class TemplateHistory:
    """The templates that a study has had in one sitting, since it was last changed elsewhere."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._earlier: list[Template] = []
        self._latest = study.template

    def store(self, template: Template) -> None:
        """Make this the study's template."""
        self._catch_up()
        before = self._latest
        self._set(template)
        self._earlier.append(before)

    def undo(self) -> bool:
        """Go back to the one before, if there is one."""
        self._catch_up()
        if not self._earlier:
            return False
        self._set(self._earlier[-1])
        self._earlier.pop()
        return True

    def _set(self, template: Template) -> None:
        set_template(self._study, template)
        self._latest = self._study.template

    def _catch_up(self) -> None:
        """Going back past someone else's change would take that back too."""
        if self._study.template != self._latest:
            self._earlier.clear()
            self._latest = self._study.template
