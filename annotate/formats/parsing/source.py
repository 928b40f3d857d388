"""A file on its way in. It is decoded and parsed once, however many formats look at it."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from aam.progress import Progress
from annotate.formats.parsing.contents import fault
from annotate.formats.parsing.read_options import ReadOptions
from annotate.formats.parsing.sheet import Sheet


@dataclass(frozen=True)
class Source:
    path: Path
    text: str
    image: str
    """The image that the file stands for, if its format names none."""
    options: ReadOptions
    progress: Progress

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @property
    def is_json(self) -> bool:
        return self.suffix == ".json" or bool(re.match(r'[\[{]\s*["{]', self.start))

    @cached_property
    def start(self) -> str:
        """Enough of the text to recognise a format by."""
        return self.text[:20_000].lstrip()

    @cached_property
    def table(self) -> Sheet:
        return Sheet(self.path, self.text, self.progress)

    @cached_property
    def json(self) -> Any:
        try:
            return json.loads(self.text)
        except json.JSONDecodeError as error:
            raise fault(self.path, error.lineno, f"this is not valid JSON ({error.msg})") from None
        except RecursionError:
            raise fault(self.path, "", "the JSON is nested too deeply") from None
        except ValueError:
            raise fault(self.path, "", "a number in it has thousands of digits") from None

    def lines(self) -> list[tuple[int, str]]:
        """The lines that are neither blank nor comments, stripped, each with its number."""
        stripped = enumerate(map(str.strip, self.text.split("\n")), 1)
        return [(number, line) for number, line in stripped if line and line[0] != "#"]
