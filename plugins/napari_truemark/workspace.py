"""What the panels share: the open study, the rater at work, the canvas and background jobs."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from napari.components import ViewerModel
from napari.layers import Layer
from psygnal import Signal

from aam.errors import TruemarkError
from aam.outputs import OVERWRITE
from aam.progress import Progress
from annotate.labelling.blindness import Blindness
from annotate.labelling.read_ahead import ReadAhead
from annotate.labelling.session import Session
from annotate.study.view import Study, open_study
from annotate.truth import GroundTruth, ground_truth
from napari_truemark.canvas.layers import Canvas
from napari_truemark.canvas.marks import SOURCE
from napari_truemark.canvas.picture import Picture
from napari_truemark.foreign_layers import WATCHED, images_marked_by
from napari_truemark.io.shown_images import on_the_canvas
from napari_truemark.jobs import CancelledError, Job, Jobs
from napari_truemark.preferences import read_preferences, remember_study
from napari_truemark.warm_up.background import WarmUp
from napari_truemark.widgets.controls import ask_to_replace

T = TypeVar("T")


class Workspace:
    """One for each dock widget. Panels speak to each other only through it."""

    opened = Signal()
    """Another study is open, or none: forget everything about the last one."""
    changed = Signal()
    """The study's contents changed: the panel in front is entered again."""
    notified = Signal(tuple, bool)
    panel_wanted = Signal(str)
    key_pressed = Signal()
    """A shortcut is about to act, perhaps to change the image: a click or a drag must end first."""
    withholding = Signal(bool)
    found_damage = Signal()
    """The last error was that some labels cannot be read."""

    def __init__(self, viewer: ViewerModel) -> None:
        self.canvas = Canvas(viewer, read_preferences().style)
        self.jobs = Jobs(self.attempt)
        self.warm_up = WarmUp()
        self.image: str | None = None
        """The name of the image that was last looked at."""
        self.protocol = "fair"
        self.model_file: Path | None = None
        """A model for the Fit panel to load when it is next entered."""
        self._study: Study | None = None
        self._truth: tuple[object, GroundTruth] | None = None
        self._shown: Picture | None = None
        """The picture of `image`, which a panel may since have replaced on the canvas."""
        self.canvas.foreign_changed.connect(self._follow_foreign_layers)

    @property
    def has_study(self) -> bool:
        """Whether a study is open."""
        return self._study is not None

    @property
    def study(self) -> Study:
        """The open study; an error for the user if there is none."""
        if self._study is None:
            raise TruemarkError("Open a study first.")
        return self._study

    @property
    def session(self) -> Session | None:
        """That of the rater who is signed in."""
        return self.blindness.session if self.has_study else None

    def open(self, folder: Path, tab: str | None = None) -> None:
        """Open a study in the background, and then `use` it."""
        self.run("Opening the study", partial(open_study, folder), partial(self.use, tab=tab))

    def use(self, study: Study, tab: str | None = None) -> None:
        """Take up a study in place of the last, in a tab or else in that of its next step."""
        self._release()
        self._study = study
        self.blindness = Blindness(study)
        WATCHED.add(study)
        self.pictures = ReadAhead(study, Picture.of)
        self.canvas.metadata = {SOURCE: str(study.folder.resolve())}
        self.canvas.hide_foreign_layers()
        remember_study(study.folder)
        self.opened.emit()
        self.panel_wanted.emit(tab or next_step(study))

    def close_study(self) -> None:
        """Go back to the start page."""
        self._release()
        self.canvas.metadata = {}
        self.opened.emit()
        self.panel_wanted.emit("Study")

    def close(self) -> None:
        """Seal the study's journal, and stop all work."""
        self._release()
        self.warm_up.stop()
        self.jobs.close()

    def notify(self, *lines: object, error: bool = False) -> None:
        """Show text, errors or caveats on the message line; clear it if there are none."""
        self.notified.emit(lines, error)

    def attempt(self, action: Callable[[], object]) -> None:
        """Run an action, and show the user what they can mend if it fails."""
        try:
            action()
        except (TruemarkError, OSError) as error:
            self.notify(error, error=True)
            if any(x.option == "ignore_damage" for x in getattr(error, "remedies", ())):
                self.found_damage.emit()

    def ignore_damage(self) -> None:
        """Go on without the labels that cannot be read, until another study is opened."""
        self.study.ignore_damage = True
        self.notify()
        self.changed.emit()

    def run(self, title: str, work: Callable[[Progress], T], done: Callable[[T], Any]) -> Job:
        """Do `work` in the background, then call `done` here, unless it fails or is cancelled."""
        return self.jobs.start(title, work, done)

    def save(self, title: str, write: Callable[[bool, Progress], object], path: Path) -> None:
        """Call `write(overwrite, progress)` in the background, and ask before it overwrites."""

        def work(overwrite: bool, progress: Progress) -> object:
            try:
                return write(overwrite, progress)
            except TruemarkError as error:
                if OVERWRITE not in error.remedies:
                    raise
                return error

        def done(outcome: object) -> None:
            if not isinstance(outcome, TruemarkError):
                self.notify(*(outcome if isinstance(outcome, list) else [f"Wrote {path}."]))
            elif ask_to_replace(outcome.text):
                self.run(title, lambda progress: work(True, progress), done)

        self.run(title, lambda progress: work(False, progress), done)

    def change(
        self,
        title: str,
        work: Callable[[Progress], list[str] | None],
        then: Callable[[], object] = lambda: None,
    ) -> None:
        """Alter the study in the background; call `then`, redraw, and show the work's notes."""

        def done(notes: list[str] | None) -> None:
            if study is not self._study:
                study.close()  # Again, as the work has gone on writing to it.
                self.notify(*(f"In {study.folder.resolve().name}: {x}" for x in notes or ()))
                return
            then()
            self.changed.emit()
            if notes:
                self.notify(*notes)

        def as_far_as_it_gets(progress: Progress) -> list[str] | None:
            try:
                return work(progress)
            except CancelledError:
                study.reload()
                return ["Cancelled. Doing it again will complete it."]

        # Work that cannot stop in time has changed the study all the same, and must say so.
        study = self.study
        self.run(title, as_far_as_it_gets, done).reports_if_cancelled = True

    @property
    def truth_at_hand(self) -> GroundTruth | None:
        """The ground truth as it now stands, if it has been computed."""
        version, truth = self._truth or (None, None)
        return truth if version == (self.study.revision, self.protocol) else None

    def with_truth(self, done: Callable[[GroundTruth], object]) -> Job | None:
        """Call `done` with the ground truth as it now stands, computing it if need be."""
        study, protocol = self.study, self.protocol
        version = study.revision, protocol
        if (truth := self.truth_at_hand) is not None:
            done(truth)
            return None

        def keep(truth: GroundTruth) -> None:
            self._truth = version, truth
            done(truth)

        return self.run(
            "Computing the ground truth",
            lambda progress: ground_truth(study.labels(), protocol, progress),
            keep,
        )

    def look_at(self, name: str, marks: bool = True) -> bool:
        """Put an image on the canvas, or a bare canvas if it has no file.

        Returns whether marks may be drawn. They may not, and the canvas drops them, where they
        would spoil blind work.
        """
        entry = self.study.image(name)
        self.image = name
        self.withhold(marks and not self.blindness.show(entry.id))
        picture = None
        try:
            if entry.present:
                picture = self.pictures.get(name)
        finally:
            self.canvas.show(picture)
            self.canvas.describe(on_the_canvas(self.study, entry))
            if picture is not self._shown:
                # What they drew on the last image must not end blindness on this one too.
                self.canvas.hide_foreign_layers()
            self._shown = picture
        return not self.canvas.withheld

    def withhold(self, withheld: bool) -> None:
        """Forbid or allow marks on the canvas."""
        self.canvas.withheld = withheld
        if withheld:
            self.canvas.draw()
        self.withholding.emit(withheld)

    def clear_marks(self) -> None:
        """Leave the image bare: no marks, no caption, and no word of marks that are withheld."""
        self.canvas.draw()
        self.canvas.caption("")
        self.withhold(False)

    def reveal(self) -> None:
        """Give up blindness on the image in view."""
        if self.image is not None:
            self.blindness.reveal(self.study.image(self.image).id)
        self.changed.emit()

    def waive_blindness(self) -> None:
        """Show marks on every image that is looked at, until the rater signs out."""
        self.blindness.waived = True
        self.changed.emit()

    def _follow_foreign_layers(self) -> None:
        if self.has_study and (layers := self.canvas.foreign_marks()):
            self.attempt(lambda: self._note_foreign_marks(layers))

    def _note_foreign_marks(self, layers: list[Layer]) -> None:
        plane = self.canvas.viewer.dims.current_step[:-2]
        images = {id for layer in layers for id in images_marked_by(layer, plane, self.study)}
        if (
            self.image is not None
            and self._shown is not None
            and self.canvas.picture is self._shown
        ):
            images.add(self.study.image(self.image).id)
        spoilt = images & self.blindness.withheld()
        self.blindness.note(*images)
        if spoilt:
            self.notify("Another layer has shown marks on this image, so it is no longer blind.")

    def _release(self) -> None:
        self.jobs.cancel_all()
        if self._study is not None:
            WATCHED.discard(self._study)
            self._study.close()
        self._study = self.image = self._truth = None
        self.canvas.show(None)


def next_step(study: Study) -> str:
    """The tab in which a study's work goes on."""
    if study.has_labellings():
        return "Images"
    if not study.images:
        return "Study"
    return "Label" if study.template.landmarks else "Template"
