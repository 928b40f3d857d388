"""Counts and lists of names, as messages give them."""

import re
from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    """`1 image`, `2,000 images`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], most: int = 6) -> str:
    """Names for a message: `'a', 'b' and 7 more`."""
    shown = ", ".join(f"'{name[:200]}'" for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")


def readable(text: str) -> str:
    """Text from the system, with each byte that was not UTF-8 spelt out, as in `fl%FCgel`."""
    if text.isascii():
        return text
    return re.sub("[\ud800-\udfff]", lambda byte: f"%{ord(byte[0]) & 0xFF:02X}", text)


def first_few(lines: Sequence[str], most: int = 20) -> list[str]:
    """Indented lines for a message, and how many are left out."""
    more = [f"... and {len(lines) - most:,} more."] if len(lines) > most else []
    return [f"  {line}" for line in (*lines[:most], *more)]
