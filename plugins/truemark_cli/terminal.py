"""Results go to standard output; progress and notes go to standard error."""

import json
import re
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from aam.errors import Remedy, worded
from aam.progress import Progress

if TYPE_CHECKING:
    from annotate.tables import Table

AsJson = Annotated[bool, Option("--json", help="Print JSON in place of tables.")]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace a file that is not an earlier result of this kind.")
]
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def in_the_terminal(remedy: Remedy) -> str:
    """Word a remedy as what to type."""
    words = [f"--{remedy.option.replace('_', '-')}"] if remedy.option else []
    if remedy.value is not None and remedy.value is not True:
        words.append(str(remedy.value))
    if remedy.command:
        return f"run `{' '.join(['truemark', remedy.command, 'STUDY', *words])}`"
    return f"{'give' if remedy.value is None else 'add'} {' '.join(words)}"


def note(*messages: object) -> None:
    """Print text, caveats and errors on standard error."""
    for message in messages:
        print(worded(message, in_the_terminal), file=sys.stderr)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns that are never wrapped or cut, so that a pipe gets the same as a screen."""
    from rich.cells import cell_len

    # A line break would split a row, and an escape would be obeyed by the terminal.
    cells = [[_CONTROL.sub(" ", str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (c + " " * (width - cell_len(c)) for c, width in zip(row, widths, strict=True))
        print("  ".join(padded).rstrip())


def print_tables(tables: "Iterable[Table]", markup: str = "text") -> None:
    """Each under its title and caption."""
    for number, table in enumerate(tables):
        if number:
            print()
        if markup == "text":
            print(textwrap.fill(f"{table.title}. {table.caption}", 100))
            print_table(*table.text())
        else:
            print("".join(table.lines(".md" if markup == "markdown" else ".tex")), end="")


def print_json(content: dict[str, Any]) -> None:
    """Strict JSON, on standard output."""
    print(json.dumps(content, indent=2, allow_nan=False))


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal; in a log, a line as each task begins."""
    if not sys.stderr.isatty():
        announced = set()

        def announce(task: str, done: int, total: int) -> None:
            if task not in announced:
                announced.add(task)
                note(f"{task} ...")

        yield announce
        return

    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress as Bar

    with Bar(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        line = bar.add_task("", total=None)
        yield lambda task, done, total: bar.update(
            line, description=escape(task), completed=done, total=total
        )
