"""The commands that set a study up and look after it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from aam.errors import TruemarkError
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

    study = quietly_opened(folder)
    study.ignore_damage = ignore_damage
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


def change(
    folder: StudyFolder,
    template: TemplateSource = None,
    rename: Annotated[
        tuple[str, str] | None, Option(metavar="OLD NEW", help="Rename a landmark.")
    ] = None,
    rename_rater: Annotated[
        tuple[str, str] | None,
        Option(metavar="OLD NEW", help="Rename a rater; onto another's name, join the two."),
    ] = None,
    rounds: Annotated[int | None, Option(help="The number of blind rounds.")] = None,
    repeat: Annotated[
        str | None,
        Option(metavar="N", help="How many images everyone does in every round: 12, 20% or all."),
    ] = None,
    rest: Annotated[
        Literal["shared", "model"] | None,
        Option(help="The other images are labelled once each, or left to the model."),
    ] = None,
    share: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Deal the rest out evenly among these raters."),
    ] = None,
    wait: Annotated[
        float | None, Option(metavar="DAYS", help="Before a rater gets an image again.")
    ] = None,
    scale: Annotated[float | None, Option(help="Millimetres per pixel.")] = None,
    image: Annotated[
        list[str] | None, Option(metavar="NAME", help="Give the scale to this image only.")
    ] = None,
    subjects: Annotated[
        str | None,
        Option(metavar="PATTERN_OR_TABLE", help="Who or what is in each image."),
    ] = None,
) -> None:
    """Change the template, a name, the rounds, the design, the scale or the subjects."""
    from annotate.exchange.subjects import read_subjects
    from annotate.study import edits
    from annotate.study.design import set_design
    from annotate.study.template_file import read_template

    if (
        sum(
            value is not None
            for value in (template, rename, rename_rater, rounds, design, scale, subjects)
        )
        != 1
    ):
        raise TruemarkError("Give one thing to change; `truemark set --help` lists them.")
    if image and scale is None:
        raise TruemarkError("--image goes with --scale.")
    study = opened(folder)
    if template is not None:
        before = study.template
        edits.set_template(study, read_template(template))
        if gone := [x.name for x in before.landmarks if x.id not in study.template.ids]:
            note(f"Taken out: {', '.join(gone)}. Their points return if the names do.")
    elif rename is not None:
        edits.rename_landmark(study, *rename)
    elif rename_rater is not None:
        edits.rename_rater(study, *rename_rater)
    elif rounds is not None:
        edits.set_rounds(study, rounds)
    elif design is not None:
        note(set_design(study, repeat, rest, share, wait))
    elif scale is not None:
        edits.set_scale(study, scale, image or None)
    elif subjects is not None:
        edits.set_subjects(study, read_subjects(subjects, list(study.images)))
    note(f"Changed {folder}.")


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


def quietly_opened(folder: Path) -> "Study":
    """The study, with no word of what is wrong with it."""
    from annotate.study.view import open_study

    with progress_bar() as progress:
        return open_study(folder, progress)
