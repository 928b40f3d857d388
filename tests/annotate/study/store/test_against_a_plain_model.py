"""Two copies of a study, each with its own rater, beside dictionaries that do the same."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from annotate import open_study
from annotate.labelling.session import Session
from annotate.study.merge import merge_studies
from small_studies import small_study

RATERS = ("ann", "bob", "cy")
copies = st.integers(0, len(RATERS) - 1)
landmarks = st.integers(0, 4)
places = st.tuples(st.floats(0, 63), st.floats(0, 47))


class Copy:
    def __init__(self, folder, rater):
        self.folder, self.rater = folder, rater
        self.known = {}
        """(rater, image) -> (how many changes it has had, points by landmark, finished)"""
        self.reopen()

    def reopen(self):
        self.session = Session(open_study(self.folder), self.rater)
        self.undo, self.redo = [], []

    def set(self, key, value):
        count, *before = self.known.get(key, (0, {}, False))
        self.known[key] = (count + 1, *value)
        return key, before

    def change(self, image, points=(), finished=None):
        _, old, was_finished = self.known.get((self.rater, image), (0, {}, False))
        self.undo.append(
            self.set((self.rater, image), (old | dict(points), finished or was_finished))
        )
        self.redo.clear()


class Studies(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.home = Path(tempfile.mkdtemp())
        small_study(self.home / "original", rounds=1)
        self.copies = [
            Copy(shutil.copytree(self.home / "original", self.home / r), r) for r in RATERS
        ]

    def teardown(self):
        for copy in self.copies:
            copy.session.study.close()
        shutil.rmtree(self.home, ignore_errors=True)

    @rule(which=copies, xy=places)
    def place(self, which, xy):
        copy = self.copies[which]
        if copy.session.task:
            copy.change(copy.session.image.name, {copy.session.current: xy})
            copy.session.place(xy)

    @rule(which=copies, index=landmarks, xy=places)
    def move(self, which, index, xy):
        copy = self.copies[which]
        if copy.session.task:
            copy.change(copy.session.image.name, {index: xy})
            copy.session.move(index, xy)

    @rule(which=copies)
    def finish(self, which):
        copy = self.copies[which]
        if copy.session.task and copy.session.state.any():
            if not copy.session.labelling.finished:
                copy.change(copy.session.image.name, finished=True)
            copy.session.finish()

    @rule(which=copies, direction=st.sampled_from([-1, 1]))
    def step(self, which, direction):
        self.copies[which].session.step_image(direction)

    @rule(which=copies, back=st.booleans())
    def undo_or_redo(self, which, back):
        copy = self.copies[which]
        source, target = (copy.undo, copy.redo) if back else (copy.redo, copy.undo)
        assert (copy.session.undo if back else copy.session.redo)() == bool(source)
        if source:
            target.append(copy.set(*source.pop()))

    @rule(which=copies, crash=st.booleans())
    def reopen(self, which, crash):
        copy = self.copies[which]
        journal = copy.session.study._store._journal
        if crash and journal:
            journal._stream.write(b'0badc0de [{"half a li')
            journal.close()
        else:
            copy.session.study.close()
        copy.reopen()

    @rule(into=copies, other=copies)
    def merge(self, into, other):
        copy, other = self.copies[into], self.copies[other]
        merge_studies(copy.session.study, [open_study(other.folder)])
        for key, value in other.known.items():
            copy.known[key] = max(value, copy.known.get(key, value), key=lambda value: value[0])

    @invariant()
    def the_disk_agrees(self):
        for copy in self.copies:
            study = open_study(copy.folder)
            labels, stored = study.labels(), {}
            for row, points in enumerate(labels.points):
                placed = {int(v): tuple(points[v]) for v in np.flatnonzero(labels.state[row])}
                key = labels.rater[row], labels.images[labels.image[row]]
                stored[key] = placed, labels.finished[row]
            assert stored == {key: value[1:] for key, value in copy.known.items() if value[1]}
            assert not study._store.ledger.conflicts()


TestStudies = Studies.TestCase
TestStudies.settings = settings(max_examples=6, stateful_step_count=30)
