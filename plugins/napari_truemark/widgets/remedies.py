"""The library's remedies, worded as the window's controls are named."""

from aam.errors import Remedy

_PLACES = {
    "images": "use the buttons for images in the Study tab",
    "new": "close this study, and use “New study”",
    "merge": "use “Merge a study” in the Study tab",
    "import": "use “Import labels” in the Study tab",
    "set": "use the Study tab",
    "check": "see Suspects in the Images tab",
    "review": "use Suspects in the Images tab",
    "conflicts": "use Conflicts in the Images tab",
    "list": "see the Images tab",
    "propose": "press “Propose” in the Images tab",
    "approve": "press “Approve” in the Images tab",
    "drop": "use “Drop” or “Restore” in the Images tab",
}
"""Where each command's work is done in the window."""
_OPTIONS = {
    "ignore_damage": "press the button below",
    "model": "use “Propose with a saved model” under More",
}
"""The options whose controls are not simply named after them."""


def control_title(option: str) -> str:
    """The label of an option's control."""
    return option.replace("_", " ").capitalize().replace("Mm ", "mm ")


def in_the_window(remedy: Remedy) -> str:
    """Word a remedy as what to press."""
    if remedy.command:
        return _PLACES.get(remedy.command, f"run `truemark {remedy.command}`")
    if remedy.option in _OPTIONS:
        return _OPTIONS[remedy.option]
    control = f"“{control_title(remedy.option)}”"
    if remedy.value is True:
        return f"tick {control}"
    return f"fill in {control}" if remedy.value is None else f"set {control} to {remedy.value}"
