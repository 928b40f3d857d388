"""Counts and lists of names, as messages give them."""

from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], most: int = 6) -> str:
    """Names for a message: `'a', 'b' and 7 more`."""
    shown = ", ".join(f"'{name[:200]}'" for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")
