"""Controls for what a landmark file cannot say, made from the fields of `ReadOptions`."""

import re
from dataclasses import Field, fields
from typing import Any, get_args

from magicgui.widgets import CheckBox, ComboBox, LineEdit
from psygnal import Signal

from aam.errors import TruemarkError
from annotate.formats.parsing.numerals import number
from annotate.formats.parsing.options import ReadOptions
from napari_truemark.widgets.controls import column, form, section

_WHO = ("rater", "round", "kind")
_UNSET = "as in the file"


class ReadingControls:
    changed = Signal()

    def __init__(self) -> None:
        self.boxes = {field.name: self._control(field) for field in fields(ReadOptions)}
        rest = [box for name, box in self.boxes.items() if name not in _WHO]
        self.widget = column(
            form(*(self.boxes[name] for name in _WHO)),
            section(
                "Coordinates and other options",
                form(*(box for box in rest if not isinstance(box, CheckBox))),
                *(box for box in rest if isinstance(box, CheckBox)),
            ),
        )

    def options(self) -> ReadOptions:
        return ReadOptions(**{field.name: self._value(field) for field in fields(ReadOptions)})

    def _control(self, field: Field[Any]) -> Any:
        about = {"label": _title(field.name), "tooltip": field.metadata["help"]}
        choices = get_args(_value_type(field))
        box: Any
        if choices:
            box = ComboBox(choices=[_UNSET, *choices], **about)
        elif field.type is bool:
            box = CheckBox(**about)
        else:
            box = LineEdit(**about)
            box.native.setPlaceholderText(_UNSET)
        # On every keystroke: the panels' buttons take no focus, so editing may never finish.
        box.changed.connect(lambda: self.changed.emit())
        return box

    def _value(self, field: Field[Any]) -> Any:
        value, kind = self.boxes[field.name].value, _value_type(field)
        if isinstance(value, bool):
            return value
        if value.strip() in ("", _UNSET):
            return None
        if kind not in (int, float):
            return value.strip()
        parsed = number(value)
        if parsed is None or parsed != parsed or (kind is int and not parsed.is_integer()):
            wanted = "a whole number" if kind is int else "a number"
            raise TruemarkError(f"{_title(field.name)} must be {wanted}, not '{value}'.")
        return kind(parsed)


def in_viewer_words(message: str) -> str:
    """A message with the command line's options named as their controls are."""
    names = [*(field.name.replace("_", "-") for field in fields(ReadOptions)), "replace", "as-is"]
    option = rf"(add )?--({'|'.join(names)})\b"
    return re.sub(option, lambda m: f"{'tick ' if m[1] else ''}“{_title(m[2])}”", message)


def _title(name: str) -> str:
    return re.sub("[_-]", " ", name).capitalize().replace("Mm ", "mm ")


def _value_type(field: Field[Any]) -> Any:
    """`X` of `X | None`."""
    return next(iter(get_args(field.type)), field.type)
