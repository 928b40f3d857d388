"""Syncing on other systems' volumes, whose answers are imitated here."""

import errno
import os
import stat
import sys
from types import SimpleNamespace

import pytest

from aam import files
from aam.errors import TruemarkError
from aam.outputs import Output
from annotate import Session, open_study

FULL_SYNC = 51


def failing(number):
    def fail(*_):
        raise OSError(number, os.strerror(number))

    return fail


def is_folder(descriptor):
    return stat.S_ISDIR(os.fstat(descriptor).st_mode)


@pytest.fixture
def macos(monkeypatch):
    """`synced` lists how each file, though no folder, was synced."""
    system = SimpleNamespace(F_FULLFSYNC=FULL_SYNC, synced=[])

    def note(descriptor, how="plain"):
        if not is_folder(descriptor):
            system.synced.append(how)

    system.fcntl = note
    monkeypatch.setattr(files, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setitem(sys.modules, "fcntl", system)
    monkeypatch.setattr(os, "fsync", note)
    return system


def test_on_macos_a_file_is_flushed_through_the_drives_cache(tmp_path, macos):
    files.write_file(tmp_path / "a", b"whole")
    assert macos.synced == [FULL_SYNC]


def test_on_macos_an_export_of_many_files_waits_for_the_drive_once(tmp_path, macos):
    Output("points", (".pts",)).write_all({tmp_path / f"{n}.pts": ["1 2"] for n in range(3)})
    assert macos.synced == ["plain", "plain", FULL_SYNC]


def test_a_mac_volume_that_refuses_a_full_sync_gets_a_plain_one(tmp_path, macos):
    macos.fcntl = failing(errno.ENOTSUP)
    files.write_file(tmp_path / "a", b"whole")
    assert macos.synced == ["plain"]


@pytest.mark.parametrize("number", [errno.EIO, errno.ENOSPC])
def test_a_sync_that_fails_is_no_refusal_and_replaces_nothing(tmp_path, macos, number):
    (tmp_path / "a").write_bytes(b"old")
    macos.fcntl = failing(number)
    with pytest.raises(TruemarkError, match=os.strerror(number)):
        files.write_file(tmp_path / "a", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize("number", [errno.EINVAL, errno.ENOTSUP, errno.EACCES, errno.EBADF])
def test_clicks_are_saved_on_a_share_that_cannot_sync_a_folder(wings, monkeypatch, number):
    monkeypatch.setattr(os, "fsync", lambda one: failing(number)() if is_folder(one) else None)
    with open_study(wings) as study:
        Session(study, "ann").place((30, 40))
    (saved,) = open_study(wings).stored_labellings("ann")
    assert saved.points[0].tolist() == [30, 40]
