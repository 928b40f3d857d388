"""The command that changes one of a study's settings."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from aam.errors import TruemarkError
from truemark_cli.studies import StudyFolder, TemplateSource, opened
from truemark_cli.terminal import note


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
        list[str] | None, Option(metavar="NAME", help="Deal the rest out among these raters.")
    ] = None,
    wait: Annotated[
        float | None, Option(metavar="DAYS", help="Before a rater gets an image again.")
    ] = None,
    scale: Annotated[float | None, Option(help="Millimetres per pixel.")] = None,
    image: Annotated[
        list[str] | None, Option(metavar="NAME", help="Give the scale to this image only.")
    ] = None,
    override: Annotated[
        bool, Option("--override", help="With --scale: also replace the images' own scales.")
    ] = False,
    subjects: Annotated[
        str | None, Option(metavar="PATTERN_OR_TABLE", help="Who or what is in each image.")
    ] = None,
    metadata: Annotated[
        Path | None,
        Option(metavar="TABLE", help="`image` and any columns, such as subject and mm_per_pixel."),
    ] = None,
) -> None:
    """Change the template, a name, the rounds, the design, the scale or the metadata."""
    from annotate.dataset.metadata import set_metadata
    from annotate.exchange.subjects import read_subjects
    from annotate.study import edits
    from annotate.study.design import set_design
    from annotate.study.template_file import read_template

    design = next((x for x in (rounds, repeat, rest, share, wait) if x is not None), None)
    changes = (template, rename, rename_rater, design, scale, subjects, metadata)
    if sum(value is not None for value in changes) != 1:
        raise TruemarkError("Give one thing to change; `truemark set --help` lists them.")
    if (image or override) and (scale is None or (image and override)):
        raise TruemarkError("--image, or else --override, goes with --scale.")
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
    elif design is not None:
        note(set_design(study, repeat, rest, share, wait, rounds))
    elif scale is not None:
        note(*edits.set_scale(study, scale, image or None, override))
    elif subjects is not None:
        edits.set_subjects(study, read_subjects(subjects, list(study.images)))
    elif metadata is not None:
        note(*set_metadata(study, metadata))
    note(f"Changed {folder}.")
