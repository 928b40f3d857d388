import errno
import os
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

from aam import TruemarkError
from annotate import open_study
from annotate.labelling.session import Session
from benchmarks.crashes import kill_writers
from small_studies import PLACES, files_in, label, label_round, small_study


def test_killed_writers_lose_no_action_that_was_shown_as_saved(tmp_path):
    actions, lost = kill_writers(tmp_path / "study", kills=9)
    assert actions >= 9
    assert lost == 0


class FillingDisk:
    """A stream that writes a few bytes at a time, and then has no room."""

    def __init__(self, stream, room):
        self.stream, self.room = stream, room

    def write(self, data):
        if self.room <= 0:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        self.room -= 7
        return self.stream.write(data[:7])

    def __getattr__(self, name):
        return getattr(self.stream, name)


def test_a_full_disk_is_loud_and_loses_nothing(tmp_path, monkeypatch):
    study = small_study(tmp_path)
    session = Session(study, "ann")
    session.place(PLACES[0])
    journal = study._store._journal
    journal._stream = FillingDisk(journal._stream, room=10**6)
    session.place(PLACES[1])

    def no_room(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    journal._stream.room = 50
    with monkeypatch.context() as full:
        full.setattr(os, "fsync", no_room)
        for _ in range(2):
            with pytest.raises(TruemarkError, match=r"Not saved.*No space"):
                session.place(PLACES[2])
    assert session.current == 2
    assert np.isnan(session.points[2]).all()
    np.testing.assert_array_equal(open_study(tmp_path).labels().points[0, :2], PLACES[:2])

    label(session, PLACES[2:])
    np.testing.assert_array_equal(open_study(tmp_path).labels().points, [PLACES])
    assert not list(tmp_path.rglob("*.partial"))


def test_a_read_only_folder_opens_and_refuses_clicks_clearly(tmp_path, monkeypatch):
    label_round(small_study(tmp_path), "ann")
    before, real_open = files_in(tmp_path), Path.open

    # Permission bits do not bind root, whom tests often run as.
    def read_only(path, mode="r", *arguments, **options):
        if "r" not in mode:
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        return real_open(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", read_only)
    study = open_study(tmp_path)
    with pytest.raises(TruemarkError, match=r"Not saved.*Permission denied"):
        Session(study, "bob").place(PLACES[0])
    assert len(study.labels()) == 3
    assert files_in(tmp_path) == before


def cut_short(content):
    return content[: len(content) // 2]


def points_zeroed(content):
    at = content.index(PLACES.tobytes())
    return content[:at] + bytes(250) + content[at + 250 :]


@pytest.mark.parametrize("damage", [cut_short, points_zeroed, lambda content: b""])
def test_a_half_copied_file_is_named_and_kept_and_the_rest_is_used(tmp_path, damage):
    study = small_study(tmp_path, names=["0.png"])
    before = set(study._store.folder.iterdir())
    label_round(study, "ann")
    (sealed,) = set(study._store.folder.iterdir()) - before
    label_round(study, "bob")
    whole = sealed.read_bytes()

    sealed.write_bytes(damage(whole))
    study = open_study(tmp_path)
    with pytest.raises(TruemarkError, match=f"{sealed.name}.*ignore_damage"):
        study.labels()
    labels = study.labels(ignore_damage=True)
    assert list(labels.rater) == ["bob"]
    assert [(c.kind, c.about) for c in labels.caveats] == [("damaged-file", (sealed.name,))]
    label_round(study, "cy")
    sealed.write_bytes(whole)
    assert len(open_study(tmp_path).labels()) == 3


def test_a_journal_cut_anywhere_gives_the_actions_before_the_cut(tmp_path):
    session = Session(small_study(tmp_path / "a"), "ann")
    for xy in PLACES[:3]:
        session.place(xy)
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    (journal,) = (tmp_path / "b").rglob("*.journal")
    whole = journal.read_bytes()
    for length in range(0, len(whole) + 1, 37):
        journal.write_bytes(whole[:length])
        placed = (open_study(tmp_path / "b").labels().state > 0).sum()
        assert placed == max(whole[:length].count(b"\n") - 1, 0)


def test_a_crashed_journal_is_sealed_later_but_a_live_one_is_left(tmp_path, monkeypatch):
    Session(small_study(tmp_path), "ann").place(PLACES[0])
    Session(open_study(tmp_path), "ann")
    assert len(list(tmp_path.rglob("*.journal"))) == 1
    monkeypatch.setattr("psutil.pid_exists", lambda pid: False)
    if os.name == "posix":  # Windows keeps the file while this process has it open.
        Session(open_study(tmp_path), "ann")
        assert not list(tmp_path.rglob("*.journal"))
    np.testing.assert_array_equal(open_study(tmp_path).labels().points[0, 0], PLACES[0])


@pytest.mark.skipif(os.name != "posix", reason="Windows does not let an open file be deleted")
def test_a_journal_deleted_under_its_writer_is_noticed_and_made_good(tmp_path):
    session = Session(small_study(tmp_path), "ann")
    session.place(PLACES[0])
    next(tmp_path.rglob("*.journal")).unlink()
    with pytest.raises(TruemarkError, match="Not saved"):
        session.place(PLACES[1])
    np.testing.assert_array_equal(open_study(tmp_path).labels().points[0, 0], PLACES[0])


def test_labels_from_a_newer_version_refuse_the_whole_study(tmp_path):
    small_study(tmp_path)
    with h5py.File(next(tmp_path.rglob("*.h5")), "r+") as file:
        file.attrs["version"] = 99
    with pytest.raises(TruemarkError, match="newer Truemark"):
        open_study(tmp_path)
