"""The commands that set a study up and look after it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from truemark_cli.terminal import note, print_table, progress_bar

if TYPE_CHECKING:
    from annotate.study.view import Study

StudyFolder = Annotated[Path, Argument(metavar="STUDY", help="The study's folder.")]
IgnoreDamage = Annotated[
    bool, Option("--ignore-damage", help="Go on although a file of labels is damaged or missing.")
]
TemplateSource = Annotated[
    str | None,
    Option(metavar="FILE_OR_NAME", help="A template file, or face68, face58 or ceph19."),
]


def opened(folder: Path, ignore_damage: bool = False) -> "Study":
    """The study, after saying what is wrong with it."""
    study = quietly_opened(folder, ignore_damage)
    note(*study.caveats())
    return study


def new(
    folder: StudyFolder,
    images: Annotated[Path | None, Option(metavar="DIR", help="The folder of images.")] = None,
    template: TemplateSource = None,
    rounds: Annotated[int, Option(help="How often each rater labels each image.")] = 2,
) -> None:
    """Make a study. Without a template, the first import or the viewer sets it."""
    from annotate.study.edits import create_study
    from annotate.study.template_file import read_template

    notes: list[str] = []
    landmarks = None if template is None else read_template(template)
    with progress_bar() as progress:
        create_study(folder, images, landmarks, rounds, progress, notes)
    note(*notes, f"Made {folder}. Next, label it with `truemark open` or use `truemark import`.")


def images(
    folder: StudyFolder,
    root: Annotated[
        Path | None, Argument(metavar="[DIR]", help="Where the images are, if they have moved.")
    ] = None,
    changed: Annotated[
        Literal["report", "keep", "relabel"],
        Option(help="For images whose pixels changed: keep their labels, or start afresh."),
    ] = "report",
) -> None:
    """Add new images, and find moved ones by their content."""
    from annotate.study.scanning import add_images

    study = quietly_opened(folder)
    with progress_bar() as progress:
        notes = add_images(study, root, changed, progress)
    note(*notes, *study.caveats())


def status(folder: StudyFolder) -> None:
    """Show who has finished what."""
    from annotate.study.design import design_of
    from annotate.study.status import progress_table, summary

    study = opened(folder)
    print(summary(study))
    if (design := design_of(study)).repeated is not None or design.wait:
        print(design)
    print_table(*progress_table(study))


def merge(
    folder: StudyFolder,
    others: Annotated[list[Path], Argument(metavar="OTHER...", help="Studies to take from.")],
) -> None:
    """Add the labellings of copies of the study, or of studies that were set up apart."""
    from annotate.study.merge import merge_studies

    study, sources = quietly_opened(folder), [quietly_opened(other) for other in others]
    with progress_bar() as progress:
        notes = merge_studies(study, sources, progress)
    note(*notes)
    status(folder)


def quietly_opened(folder: Path, ignore_damage: bool = False) -> "Study":
    """The study, with no word of what is wrong with it."""
    from annotate.study.view import open_study

    with progress_bar() as progress:
        study = open_study(folder, progress)
    study.ignore_damage = ignore_damage
    return study
