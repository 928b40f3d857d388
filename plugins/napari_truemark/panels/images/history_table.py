"""The versions of one image: labellings, fits and checks, the latest first."""

import time
from collections.abc import Callable

from annotate.dataset import Version
from napari_truemark.panel import Panel
from napari_truemark.widgets.table_view import TableView


class HistoryTable:
    """Calls `chosen` when another version is selected, and `go_back` for its button."""

    def __init__(
        self, panel: Panel, chosen: Callable[[], object], go_back: Callable[[], object]
    ) -> None:
        self._versions: list[Version] = []
        self._chosen = chosen
        self.table = TableView(rows=3)
        self.restore = panel.button(
            "Go back", go_back, "Make the chosen version the final shape (G)"
        )
        panel.on(self.table.chosen, self._follow)

    @property
    def selected(self) -> Version | None:
        """The version that the user is looking at, if any."""
        return None if self.table.selected is None else self._versions[self.table.selected]

    def show(self, versions: list[Version]) -> None:
        """List versions, given oldest first, with none selected."""
        self.table.select([])
        self._versions, self.restore.enabled = versions[::-1], False
        self.table.show_rows(
            ("History", "By", "When"),
            (
                (x.what, x.who, time.strftime("%Y-%m-%d %H:%M", time.localtime(x.time)))
                for x in self._versions
            ),
        )

    def step(self, direction: int) -> None:
        """Select an earlier (-1) or a later (1) version; after the latest comes none."""
        place = -1 if self.table.selected is None else self.table.selected
        place = min(place - direction, len(self._versions) - 1)
        if place < 0:
            self.table.clearSelection()
        else:
            self.table.selectRow(place)

    def _follow(self) -> None:
        self.restore.enabled = self.selected is not None
        self._chosen()
