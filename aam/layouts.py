"""The parts that a layout is written in. Each packs a value into arrays, and unpacks it again.

Nothing in a file chooses what is built from it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

Tree = dict[str, Any]
"""Arrays of numbers or text by name, and further such dictionaries."""


class Layout(Protocol):
    def pack(self, value: Any) -> Any:
        """An array or a `Tree`."""

    def unpack(self, stored: Any) -> Any:
        """The inverse of `pack`."""


@dataclass(frozen=True)
class Scalar:
    """One dataset, which `convert` turns back into the value."""

    convert: Callable[[Any], Any]

    def pack(self, value: Any) -> Any:
        return np.asarray(value)

    def unpack(self, stored: Any) -> Any:
        return self.convert(stored)


ARRAY = Scalar(np.asarray)


class Items(Scalar):
    """A tuple of numbers or of texts, as one dataset."""

    def unpack(self, stored: Any) -> Any:
        return tuple(map(self.convert, stored))


@dataclass(frozen=True)
class Numbered:
    """A tuple, as a group with the members 0, 1 and so on."""

    item: Layout

    def pack(self, value: Any) -> Tree:
        return {str(index): self.item.pack(item) for index, item in enumerate(value)}

    def unpack(self, stored: Tree) -> Any:
        return tuple(self.item.unpack(stored[str(index)]) for index in range(len(stored)))


@dataclass(frozen=True)
class StoredAs:
    """A field that has another name in the file."""

    name: str
    layout: Layout


class Group:
    """An object, as a group with a member for each of the fields that are named here.

    A field that is None is left out, and one that a file lacks gets the default of its class.
    """

    def __init__(self, build: Callable[..., Any], *arrays: str, **others: Layout | StoredAs):
        self.build = build
        self.members = {
            field: member if isinstance(member, StoredAs) else StoredAs(field, member)
            for field, member in {**dict.fromkeys(arrays, ARRAY), **others}.items()
        }

    def pack(self, value: Any) -> Tree:
        return {
            member.name: member.layout.pack(getattr(value, field))
            for field, member in self.members.items()
            if getattr(value, field) is not None
        }

    def unpack(self, stored: Tree) -> Any:
        fields = {
            field: member.layout.unpack(stored[member.name])
            for field, member in self.members.items()
            if member.name in stored
        }
        return self.build(**fields)
