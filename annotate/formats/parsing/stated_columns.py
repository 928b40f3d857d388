"""The columns in which a table of predictions gives each point's confidence or covariance."""

from collections import defaultdict

import numpy as np

from aam.arrays import Floats, Ints
from aam.errors import TruemarkError
from annotate.formats.parsing.columns import find_columns
from annotate.formats.parsing.contents import fault
from annotate.formats.parsing.rows import Row
from annotate.formats.parsing.sheet import Block
from annotate.formats.parsing.source import Source
from annotate.labels import is_no_covariance

STATED_TITLES = {
    "confidence": ("confidence", "likelihood", "conf", "score"),
    "var_x": ("var_x",),
    "cov_xy": ("cov_xy",),
    "var_y": ("var_y",),
}


class StatedColumns:
    """Gathers their numbers block by block."""

    def __init__(self, source: Source, header: Row) -> None:
        self._source = source
        self.columns = find_columns(source.path, header, STATED_TITLES)
        self._blocks: dict[str, list[Floats]] = defaultdict(list)
        if not {"var_x", "var_y"} <= self.columns.keys():
            self.columns = {name: at for name, at in self.columns.items() if name == "confidence"}

    @property
    def notes(self) -> list[str]:
        text = "The points' stated uncertainty is read for scoring. A study does not store it."
        return [text] if any(np.isfinite(b).any() for x in self._blocks.values() for b in x) else []

    def add(self, block: Block) -> None:
        for name, column in list(self.columns.items()):
            try:
                self._blocks[name].append(self._source.table.numbers(block, [column])[:, 0])
            except TruemarkError:
                if name != "confidence":
                    raise
                # A rater's word for it, such as `high`, leaves the column unread.
                del self.columns[name], self._blocks[name]

    def by_row(self, lines: Ints) -> dict[str, Floats]:
        """Whichever of `confidence` (N,) and `covariance` (N, 2, 2) the file has."""
        values = {name: np.concatenate(blocks) for name, blocks in self._blocks.items()}
        if "var_x" in values:
            xx, yy = values.pop("var_x"), values.pop("var_y")
            xy = values.pop("cov_xy", 0 * xx)
            values["covariance"] = np.stack([xx, xy, xy, yy], -1).reshape(-1, 2, 2)
            if (wrong := is_no_covariance(values["covariance"])).any():
                cause = "var_x, cov_xy and var_y are not the covariance of any ellipse"
                raise fault(self._source.path, int(lines[wrong.argmax()]), cause)
        return {name: own for name, own in values.items() if np.isfinite(own).any()}
