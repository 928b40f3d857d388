"""Renaming and joining raters, and making a pack for one who is outside the lab."""

from magicgui.widgets import ComboBox, LineEdit

from aam.errors import TruemarkError
from aam.progress import Progress
from annotate.labels import name_key
from annotate.study.edits import rename_rater
from napari_truemark.panel import Panel
from napari_truemark.widgets.controls import ask_choice, ask_new_file, row, section, text


class RaterSetting:
    """The Raters section of the Study tab."""

    def __init__(self, panel: Panel) -> None:
        self._workspace = panel.workspace
        self._names: list[str] = []
        self.old, self.new = ComboBox(choices=lambda _: self._names), LineEdit()
        self.new.native.setPlaceholderText("New name")
        self.rename = panel.button(
            "Rename", self._rename, "Onto another rater's name, it joins them"
        )
        self.outsider = LineEdit()
        self.outsider.native.setPlaceholderText("Their name")
        self.pack = panel.button("Make a pack…", self._pack)
        self.widget = section(
            "Raters: rename, or send a pack",
            row(self.old, self.new, self.rename),
            text(
                "A pack is a folder for an outside rater: images under neutral names, nobody's "
                "labels, and a file to double-click. Merge it when it comes back."
            ),
            row(self.outsider, self.pack),
        )

    def offer(self, names: list[str]) -> None:
        """These are the study's raters."""
        self._names = names
        self.old.reset_choices()
        self.rename.enabled = bool(names)

    def _rename(self) -> None:
        study, old, new = self._workspace.study, self.old.value, self.new.value.strip()
        other = next((x for x in self._names if x != old and name_key(x) == name_key(new)), None)
        question = f"Are {old} and {other} one person? Joining their work cannot be undone."
        if other is not None and not ask_choice(question, "Join them"):
            return

        def work(_: Progress) -> list[str]:
            rename_rater(study, old, new)
            return [f"{old} is now {other or new}."]

        session, blindness = self._workspace.session, self._workspace.blindness

        def carry_on() -> None:
            if session is not None and name_key(session.rater) in map(name_key, (old, new)):
                blindness.sign_in(new)

        self._workspace.change("Renaming", work, carry_on)

    def _pack(self) -> None:
        study, rater = self._workspace.study, self.outsider.value.strip()
        if not rater:
            raise TruemarkError("Type the name of the rater whom the pack is for.")
        suggestion = study.folder.resolve().with_name("pack")
        if (
            folder := ask_new_file(self.widget, "A new folder for the pack", suggestion, "")
        ) is None:
            return

        def work(progress: Progress) -> list[str]:
            from annotate.pack import make_pack

            *caveats, packed = make_pack(study, folder, rater, progress)
            return [packed, *caveats]

        self._workspace.change("Making the pack", work)
