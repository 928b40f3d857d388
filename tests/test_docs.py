"""The manual's commands and examples run, and what it says of keys, names and pages is so."""

import inspect
import re
import shlex
from pathlib import Path

import pytest

import aam
import annotate
from command_line import succeeds
from napari_truemark.shortcuts import help_rows
from truemark_cli.main import COMMANDS

HOME = Path(__file__).parents[1]
PAGES = [HOME / "README.md", *sorted(HOME.glob("docs/*.md"))]
TEXT = {page.name: page.read_text(encoding="utf-8") for page in PAGES}
BLOCKS = {
    name: re.findall(r"^```(sh|output|python|yaml)\n(.*?)^```", text, re.M | re.S)
    for name, text in TEXT.items()
}


def wording(text):
    """Without the figures, whose last digits differ between machines."""
    return re.sub(r"-?\d[\d.,]*", "0", " ".join(text.split()))


@pytest.mark.parametrize("page", [name for name, blocks in BLOCKS.items() if blocks])
def test_the_examples_run(page, wings, monkeypatch):
    monkeypatch.chdir(wings.parent)
    names, printed = {}, ""
    for language, code in BLOCKS[page]:
        if language == "python":
            exec(code, names)
        elif language == "yaml":
            Path("template.yaml").write_text(code, encoding="utf-8")
            assert annotate.read_template("template.yaml").landmarks
        elif language == "output":
            for line in code.splitlines():
                assert line == "..." or wording(line) in wording(printed)
        else:
            printed = ""
            for line in code.replace("\\\n", " ").splitlines():
                program, *arguments = shlex.split(line, comments=True)
                assert program == "truemark"
                result = succeeds(*arguments)
                printed += result.err + result.out


def test_every_link_leads_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", TEXT[page.name]):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_the_keys_are_those_of_the_shortcut_table():
    table = "".join(f"| {keys} | {meaning} |\n" for keys, meaning in help_rows())
    assert f"|---|---|\n{table}\n" in TEXT["labelling.md"]


def test_the_reference_lists_every_command_and_public_name():
    for name in COMMANDS:
        assert f"`{name}" in TEXT["reference.md"]
    for package in (aam, annotate):
        table = TEXT["python.md"].split(f"| In `{package.__name__}` |")[1].split("\n\n")[0]
        for name in package.__all__:
            assert inspect.ismodule(getattr(package, name)) or f"`{name}`" in table
