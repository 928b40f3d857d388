"""A file on its way in. It is decoded and parsed once, however many formats look at it."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from defusedxml import DefusedXmlException

from aam.progress import Progress
from annotate.formats.parsing.contents import fault
from annotate.formats.parsing.read_options import ReadOptions
from annotate.formats.parsing.sheet import Sheet


@dataclass(frozen=True)
class Source:
    path: Path
    text: str
    """Empty for a binary format, which opens `path` itself."""
    image: str
    """The image that the file stands for, if its format names none."""
    options: ReadOptions
    progress: Progress
    template: Sequence[str] = ()
    """The landmarks that are expected, if any; they settle what a row of numbers leaves open."""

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
        return Sheet(
            self.path, self.text, self.progress, self.options.separator, self.options.decimal
        )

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

    @contextmanager
    def parsing_xml(self) -> Iterator[None]:
        """Turns what defusedxml raises into our own errors."""
        try:
            yield
        except ParseError as error:
            raise fault(self.path, "", f"this is not valid XML ({error})") from None
        except DefusedXmlException:
            cause = "it defines XML entities, which are never expanded"
            raise fault(self.path, "", cause) from None

    def lines(self, part: str | None = None) -> list[tuple[int, str]]:
        """The numbered, stripped lines of the text or a part, without blanks and comments."""
        stripped = enumerate(map(str.strip, (part or self.text).split("\n")), 1)
        return [(number, line) for number, line in stripped if line and line[0] != "#"]
