"""What users are told: errors and caveats, each with the options that mend it as data.

The library never spells an option. The terminal, the window and Python each word a `Remedy`.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Remedy:
    """An option or a command that mends what an error or a caveat is about.

    Attributes
    ----------
    purpose : str
        The first half of a sentence, such as "To replace it".
    option : str
        The option's name in Python, such as ``y_axis``. Empty for a command alone.
    value : object
        What to set it to: True for a switch, and None where only the user knows.
    command : str
        The command that takes the option, if that is not the one that was run.
    """

    purpose: str
    option: str = ""
    value: object = None
    command: str = ""


Wording = Callable[[Remedy], str]
"""A front end's second half of a remedy's sentence, such as "add --overwrite"."""


def in_python(remedy: Remedy) -> str:
    """Word a remedy as a keyword argument."""
    argument = f"{remedy.option}={remedy.value!r}"
    if remedy.value is None:
        argument = f"`{remedy.option}=...`" if remedy.option else ""
    if remedy.command:
        return f"use the command `{remedy.command}`" + (f" with {argument}" if argument else "")
    return f"pass {argument}"


class Caveat(str):
    """Something that was left out, assumed or in conflict: a sentence that is also data.

    Parameters
    ----------
    kind : str
        A fixed word for scripts, such as ``damaged-file``.
    text : str
        What happened, without the remedies.
    *remedies : Remedy
    about : iterable of str
        Every file, image or rater concerned, however few of them `text` names.
    """

    kind: str
    text: str
    remedies: tuple[Remedy, ...]
    about: tuple[str, ...]

    def __new__(cls, kind: str, text: str, *remedies: Remedy, about: Iterable[str] = ()) -> Self:
        caveat = super().__new__(cls, _joined(text, remedies, in_python))
        caveat.kind, caveat.text, caveat.remedies, caveat.about = kind, text, remedies, tuple(about)
        return caveat

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.kind, self.text, *self.remedies

    def record(self) -> dict[str, Any]:
        """The caveat as JSON holds it: ``kind``, ``text`` and ``about``."""
        return {"kind": self.kind, "text": self.text, "about": list(self.about)}


class TruemarkError(Exception):
    """Input or circumstances that the user can mend.

    Parameters
    ----------
    text : str
        Names the place and the cause.
    *remedies : Remedy
        The options that would mend it.
    """

    def __init__(self, text: str, *remedies: Remedy) -> None:
        super().__init__(text, *remedies)
        self.text, self.remedies = text, remedies

    def __str__(self) -> str:
        return worded(self, in_python)

    def at(self, place: object) -> "TruemarkError":
        """The same error, with a file, a line or an image named before it."""
        return TruemarkError(f"{place}: {self.text}", *self.remedies)


def worded(message: object, wording: Wording) -> str:
    """An error, a caveat or plain text, with any remedies in a front end's words."""
    if isinstance(message, Caveat | TruemarkError):
        return _joined(message.text, message.remedies, wording)
    return str(message)


def _joined(text: str, remedies: Iterable[Remedy], wording: Wording) -> str:
    return " ".join([text, *(f"{remedy.purpose}, {wording(remedy)}." for remedy in remedies)])
