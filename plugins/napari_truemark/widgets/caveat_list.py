"""What is wrong with a study: one line that cannot be missed, and the details on request."""

from collections.abc import Sequence
from textwrap import shorten

from aam.errors import Caveat
from annotate.colours import VERMILION
from annotate.text.wording import counted
from napari_truemark.widgets.controls import column, section
from napari_truemark.widgets.note_list import NoteList


class CaveatList:
    """It takes no room while there is nothing to say."""

    def __init__(self, unfolded: bool = False) -> None:
        self.details = NoteList()
        self._section = section("", self.details)
        self._section.toggleButton().setStyleSheet(
            f"background: {VERMILION}; color: white; font-weight: bold; text-align: left"
        )
        if unfolded:
            self._section.expand(animate=False)
        self.widget = column(self._section)
        self.widget.visible = False

    def show(self, caveats: Sequence[Caveat]) -> None:
        """Show these in place of the last."""
        kinds = ", ".join(dict.fromkeys(caveat.kind.replace("-", " ") for caveat in caveats))
        self._section.setText(f"{counted(len(caveats), 'warning')}: {shorten(kinds, 32)}")
        self.details.show_notes(caveats)
        self.widget.visible = bool(caveats)
