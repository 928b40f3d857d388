"""Neutral names for raters, images and subjects, for whatever leaves the lab."""

import hmac
from dataclasses import replace

import numpy as np

from aam.errors import Caveat
from annotate.labels import ALGORITHM, MEAN_RATER, Labels, name_key
from annotate.study.view import Study

_CODE_LENGTH = 12


class Pseudonyms:
    """The neutral names of one study, which tell nothing of the real ones, nor of their order.

    An image or a subject keeps its neutral name in every export, report and pack of the study.
    Raters are numbered, so they keep theirs until another rater joins.

    Parameters
    ----------
    source : Study or Labels
        A study's id is the secret that the names are made from. For labels that come without
        their study, it is all their names together.
    """

    def __init__(self, source: Study | Labels) -> None:
        if isinstance(source, Study):
            secret, people = source.id, source.people()
            # By content, which outlasts a renaming and a merge.
            self._contents = {
                name: entry.fingerprint.pixels
                for name, entry in source.images.items()
                if entry.fingerprint
            }
        else:
            people = np.unique(source.rater[source.kind != ALGORITHM]).tolist()
            secret, self._contents = repr((source.images, source.subject.tolist(), people)), {}
        self._secret = secret.encode()
        order = sorted(set(map(name_key, people)), key=lambda key: self._code("rater", key))
        self._people = {key: number for number, key in enumerate(order, 1)}
        self._models: dict[str, int] = {}
        self._originals: dict[str, str] = {}

    def image(self, name: str) -> str:
        """An image's neutral name, such as ``image-3f9a1c0b77e2``."""
        neutral = f"image-{self._code('image', self._contents.get(name, name))}"
        self._originals[neutral] = name
        return neutral

    def original(self, neutral: str) -> str:
        """The real name of an image that `image` or `labels` has renamed."""
        return self._originals[neutral]

    def subject(self, name: str) -> str:
        """A subject's neutral name; empty for no subject."""
        return name and f"subject-{self._code('subject', name_key(name))}"

    def rater(self, name: str, is_person: bool = True) -> str:
        """``rater 2``, or ``model 1`` for the maker of fits. Truemark's own fitters stay named."""
        key = name_key(name)
        if is_person or key in self._people:
            return f"rater {self._people.setdefault(key, len(self._people) + 1)}"
        if name == MEAN_RATER or _is_our_fitter(name):
            return name
        return f"model {self._models.setdefault(key, len(self._models) + 1)}"

    def labels(self, labels: Labels, reorder: bool = True) -> Labels:
        """The labels under neutral names, and without their metadata, which may name anyone.

        Parameters
        ----------
        labels : Labels
        reorder : bool
            Put the images and the labellings in the order of their new names, as the old order
            is that of the real names.
        """
        raters, rater = np.unique(labels.rater, return_inverse=True)
        people = set(rater[labels.kind != ALGORITHM].tolist())
        neutral = [self.rater(name, n in people) for n, name in enumerate(raters.tolist())]
        renamed = replace(
            labels,
            images=tuple(map(self.image, labels.images)),
            rater=np.array(neutral, str)[rater],
            subject=np.array([self.subject(name) for name in labels.subject.tolist()], str),
            metadata={},
            copies={},
            files={self.image(name): path for name, path in labels.files.items()},
            turned={self.image(name): turn for name, turn in labels.turned.items()},
            caveats=tuple(map(_without_names, labels.caveats)),
        )
        return _in_name_order(renamed) if reorder else renamed

    def _code(self, what: str, name: str) -> str:
        message = f"{what} {name}".encode(errors="backslashreplace")
        return hmac.digest(self._secret, message, "sha256").hex()[:_CODE_LENGTH]


def _is_our_fitter(name: str) -> bool:
    from aam.registry import available_fitters  # Only labels with fits wait for numba.

    return name in available_fitters()


def _without_names(caveat: Caveat) -> Caveat:
    what = caveat.kind.replace("-", " ")
    return Caveat(caveat.kind, f"A caveat applies ({what}); its details would give names away.")


def _in_name_order(labels: Labels) -> Labels:
    order = np.argsort(np.array(labels.images, str))
    moved = replace(
        labels,
        images=tuple(labels.images[index] for index in order),
        mm_per_pixel=labels.mm_per_pixel[order],
        subject=labels.subject[order],
        size=labels.size[order],
        image=np.argsort(order)[labels.image],
    )
    return moved.take(np.lexsort((moved.kind, moved.round, moved.rater, moved.image)))
