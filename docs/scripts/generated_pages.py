"""A MkDocs hook for the pages that are written elsewhere: the README, changelog and docstrings."""

import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

HOME = Path(__file__).parents[2]
PACKAGES = ("annotate", "aam")
NAME = re.compile(r"`([\w.]+)`")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    pages = {"index.md": outside_page("README.md"), "changelog.md": outside_page("CHANGELOG.md")}
    pages |= {f"api/{package}.md": api_page(package) for package in PACKAGES}
    for name, text in pages.items():
        files.append(File.generated(config, name, content=text))
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    """Lead links to the README to the front page, and python.md's names to their docstrings."""
    if page.file.src_uri == "python.md":
        for package in PACKAGES:
            for job, names in table_of_names(package):
                links = NAME.sub(rf"[`\1`][{package}.\1]", names)
                markdown = markdown.replace(f"| {job} | {names} |", f"| {job} | {links} |")
    return markdown.replace("](../README.md", "](index.md")


def outside_page(name: str) -> str:
    """A page of the repository's root, with links that work from inside docs/."""
    text = (HOME / name).read_text(encoding="utf-8")
    return text.replace("](docs/", "](").replace("](CHANGELOG.md", "](changelog.md")


def api_page(package: str) -> str:
    """The docstrings of a package's names, in the groups that python.md gives them."""
    parts = [f"# The `{package}` package"]
    for job, names in table_of_names(package):
        parts += [f"## {job}", *(f"::: {package}.{name}" for name in NAME.findall(names))]
    return "\n\n".join(parts)


def table_of_names(package: str) -> list[tuple[str, str]]:
    text = (HOME / "docs/python.md").read_text(encoding="utf-8")
    table = text.split(f"| For | In `{package}` |\n|---|---|\n")[1].split("\n\n")[0]
    return re.findall(r"^\| (.+) \| (.+) \|$", table, re.M)
