"""Users' names as file names and identifiers that are safe on every system."""

import re
from collections import Counter
from collections.abc import Iterable

_UNSAFE = re.compile(r'[<>:"/\\|?*\x00-\x1f]|^[. ]|[. ]$')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.I)


def file_name(name: str) -> str:
    """One path component, which cannot climb out of its folder."""
    name = _UNSAFE.sub("_", name.encode(errors="replace")[:230].decode(errors="ignore"))
    return f"_{name}" if not name or _DEVICE.match(name) else name


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with a number after any that an earlier one has in some letter case."""
    uses: Counter[str] = Counter()
    result = []
    for name in names:
        while uses[name.casefold()]:
            uses[name.casefold()] += 1
            name = f"{name}-{uses[name.casefold()]}"
        uses[name.casefold()] = 1
        result.append(name)
    return result
