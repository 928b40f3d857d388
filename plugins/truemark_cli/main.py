"""The table of commands. Each imports its work only when run, so that `--help` is instant."""

import atexit
import gc
import io
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from aam.errors import TruemarkError, worded
from truemark_cli import (
    changing,
    conflicts,
    dataset,
    demo,
    evaluation,
    exchange,
    measuring,
    models,
    review,
    statistics,
    studies,
    window,
)
from truemark_cli.terminal import in_the_terminal, note

COMMANDS: dict[str, Callable[..., None]] = {
    "demo": demo.demo,
    "new": studies.new,
    "open": window.open_viewer,
    "import": exchange.import_,
    "export": exchange.export,
    "images": studies.images,
    "set": changing.change,
    "status": studies.status,
    "merge": studies.merge,
    "conflicts": conflicts.conflicts,
    "settle": conflicts.settle,
    "list": dataset.list_,
    "propose": dataset.propose,
    "approve": dataset.approve,
    "drop": dataset.drop,
    "pack": dataset.pack,
    "train": models.train,
    "fit": models.fit,
    "evaluate": evaluation.evaluate,
    "score": statistics.score,
    "agreement": statistics.agreement,
    "measure": measuring.measure,
    "check": review.check,
    "review": review.review,
    "report": statistics.report,
}

app = typer.Typer(
    help="Landmark ground truth: label, measure agreement, train, fit and score.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for name, command in COMMANDS.items():
    app.command(name)(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"Truemark {version('napari-truemark')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Only declares the options that come before a command."""


def main() -> None:
    """Run the command, and turn what the user can mend into a message and status 1."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe on Windows cannot carry every script that a rater's name may be in.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Imports and records make many objects and few cycles: by default a tenth of a run is scanning.
    gc.set_threshold(100_000)
    # Nor need Python scan them on its way out, which takes a quarter of a second after scipy.stats.
    atexit.register(gc.freeze)
    try:
        app(prog_name="truemark")
    except (TruemarkError, OSError) as error:
        note(f"Error: {worded(error, in_the_terminal)}")
        sys.exit(1)
