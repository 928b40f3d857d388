"""Whether marks may be shown to whoever is at the screen, and recording it when they are."""

from collections import defaultdict
from contextlib import suppress

from aam.errors import TruemarkError
from annotate.labelling.session import Session
from annotate.labelling.tasks import blind_work_left
from annotate.labels import MANUAL
from annotate.study.sightings import note_look
from annotate.study.view import Study


class Blindness:
    """One screen's guard. Whatever draws marks on an image asks `show` first.

    Seeing marks on an image ends a rater's blind work on it for good, so marks are withheld
    wherever the rater who is signed in has such work left, until they ask. With nobody signed
    in, they are withheld wherever anyone has begun such work and not completed its rounds.
    """

    def __init__(self, study: Study) -> None:
        self.study = study
        self.session: Session | None = None
        self.waived = False
        """The rater has asked for marks on every image, for as long as they are signed in."""
        self._revealed: set[str] = set()
        self._withheld: tuple[object, set[str]] = None, set()

    def sign_in(self, rater: str, was_watching: bool = True) -> Session:
        """Start a rater's session. `was_watching` is as for `Session`."""
        self.sign_out()
        self.session = Session(self.study, rater, was_watching)
        return self.session

    def sign_out(self) -> None:
        """End the session, and all that was granted to its rater."""
        self.session, self.waived, self._revealed = None, False, set()
        self._withheld = None, set()
        self.study.close()

    def withheld(self) -> set[str]:
        """The ids of the images on which no marks may be drawn."""
        if self.waived:
            return set()
        if self._withheld[0] != (revision := self.study.revision):
            self._withheld = revision, self._blind_images()
        return self._withheld[1] - self._revealed

    def show(self, *images: str) -> bool:
        """Whether marks may be drawn on all these images (by id). If so, the look is recorded."""
        allowed = self.withheld().isdisjoint(images)
        if allowed:
            self.note(*images)
        return allowed

    def note(self, *images: str) -> None:
        """Record that marks are on show for these images, whether that was allowed or not."""
        if self.session is not None:
            self.session.see_marks(*images)
            self._revealed.update(images)
            return
        # Where nothing can be written, nothing can be labelled either.
        with suppress(TruemarkError):
            note_look(self.study, images)

    def reveal(self, image: str) -> None:
        """Give up blindness on one image."""
        self.note(image)
        self._revealed.add(image)

    def _blind_images(self) -> set[str]:
        if self.session is not None:
            return blind_work_left(self.study, self.session.rater)
        # Whoever is looking may be a rater who has begun an image, or done its first round.
        begun, withheld = defaultdict(set), set()
        for x in self.study.stored_labellings():
            if x.kind == MANUAL and x.is_draft:
                withheld.add(x.image)
            elif x.kind == MANUAL and x.finished and (x.clicked or x.seconds):
                begun[x.rater].add(x.image)
        for rater, images in begun.items():
            withheld |= images & blind_work_left(self.study, rater)
        return withheld
