"""The library's remedies, worded as the window's controls are named."""

from aam.errors import Remedy

_PLACES = {
    "images": "use the buttons for images in the Study tab",
    "check": "see the Review tab",
    "review": "use the Review tab",
}
"""Where each command's work is done in the window."""


def control_title(option: str) -> str:
    """The label of an option's control."""
    return option.replace("_", " ").capitalize().replace("Mm ", "mm ")


def in_the_window(remedy: Remedy) -> str:
    """Word a remedy as what to press."""
    if remedy.command:
        return _PLACES.get(remedy.command, f"run `truemark {remedy.command}`")
    control = f"“{control_title(remedy.option)}”"
    if remedy.value is True:
        return f"tick {control}"
    return f"fill in {control}" if remedy.value is None else f"set {control} to {remedy.value}"
