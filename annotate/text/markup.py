"""Tables as Markdown and as LaTeX, in which every name stays text."""

import re
from collections.abc import Iterator, Sequence

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    # After a line break, these would be read as its options.
    | {"[": "{[}", "*": "{*}"}
)

Row = Sequence[str]


def markdown_table(
    caption: str, header: Row, rows: Sequence[Row], right: Sequence[bool]
) -> Iterator[str]:
    """Lines of a pipe table under its caption. right: which columns are aligned to the right."""
    yield f"{_markdown(caption)}\n\n"
    yield f"| {' | '.join(map(_markdown, header))} |\n"
    yield f"|{'|'.join('--:' if is_right else '---' for is_right in right)}|\n"
    for row in rows:
        yield f"| {' | '.join(map(_markdown, row))} |\n"


def latex_table(
    caption: str, header: Row, rows: Sequence[Row], right: Sequence[bool]
) -> Iterator[str]:
    """Lines of a `table` environment that needs no package."""
    yield f"\\begin{{table}}\n\\caption{{{_latex(caption)}}}\n"
    alignment = "".join("r" if is_right else "l" for is_right in right)
    yield f"\\begin{{tabular}}{{{alignment}}}\n\\hline\n"
    yield f"{' & '.join(map(_latex, header))} \\\\\n\\hline\n"
    for row in rows:
        yield f"{' & '.join(map(_latex, row))} \\\\\n"
    yield "\\hline\n\\end{tabular}\n\\end{table}\n"


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", " ".join(text.split()))


def _latex(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX)
