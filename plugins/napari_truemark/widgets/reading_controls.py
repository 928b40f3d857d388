"""Controls for what a landmark file cannot say, made from the fields of `ReadOptions`."""

from dataclasses import Field, fields
from typing import Any, Literal, get_args, get_origin

from magicgui.widgets import CheckBox, ComboBox, LineEdit
from psygnal import Signal

from annotate.formats import ReadOptions
from napari_truemark.widgets.controls import column, form, section
from napari_truemark.widgets.remedies import control_title

_WHO = ("rater", "round", "kind", "as_is")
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
        return ReadOptions(**{name: _value(name, box) for name, box in self.boxes.items()})

    def _control(self, field: Field[Any]) -> Any:
        about = {"label": control_title(field.name), "tooltip": field.metadata["help"]}
        choices = _choices(field.type)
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


def _value(name: str, box: Any) -> Any:
    """What was typed, which `ReadOptions` checks. A scale may have a decimal comma."""
    if isinstance(box, CheckBox):
        return box.value
    text = box.value.strip()
    if text in ("", _UNSET):
        return None
    return (
        text.replace(",", ".")
        if name in ("mm_per_pixel", "scale_factor", "pixels_per_unit")
        else text
    )


def _choices(annotation: Any) -> tuple[str, ...]:
    """Those of `Literal[...] | None`."""
    literals = [part for part in get_args(annotation) if get_origin(part) is Literal]
    return get_args(literals[0]) if literals else ()
