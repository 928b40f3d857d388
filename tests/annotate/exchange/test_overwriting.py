"""The one rule for outputs, for every writer, by command and in Python."""

import shutil
from pathlib import Path

import pytest

from aam.errors import TruemarkError
from annotate import ExportOptions, export_study, open_study
from annotate.formats import FORMATS
from command_line import run
from small_studies import files_in, label_round, small_study

WRITTEN = {name: one.written_as for name, one in FORMATS.items() if one.written_as} | {None: ".h5"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    study = small_study(tmp_path_factory.mktemp("study"))
    for rater, shift in (("ann", 0.0), ("bob", 0.7)):
        label_round(study, rater, shift)
    return study.folder


@pytest.fixture(params=["command", "python"])
def export(request, folder):
    """Export, and say whether that was allowed."""

    def by_command(out, **options):
        words = [f"--{k}" if v is True else f"--{k}={v}" for k, v in options.items() if v]
        return run("export", folder, out, *words).status == 0

    def in_python(out, **options):
        try:
            return bool(export_study(open_study(folder), str(out), ExportOptions(**options)))
        except TruemarkError:
            return False

    return by_command if request.param == "command" else in_python


@pytest.mark.parametrize(
    ("export", "name"), [("command", "tps"), *(("python", n) for n in WRITTEN)], indirect=["export"]
)
def test_only_our_own_unchanged_export_is_replaced(export, tmp_path, name):
    out = tmp_path / f"out{WRITTEN[name]}"
    assert export(out, format=name)
    ours = files_in(tmp_path)
    assert export(out, format=name)
    # The first and the last take in a companion, such as the table beside a TPS file.
    for edited in {min(ours), max(ours)}:
        edited.write_bytes(ours[edited] + b"\n")
        before = files_in(tmp_path)
        assert not export(out, format=name)
        assert files_in(tmp_path) == before
        assert export(out, format=name, overwrite=True)
        assert edited.read_bytes() != before[edited]


def test_an_export_is_replaced_by_a_later_one_but_not_by_another_kind(export, tmp_path):
    out = tmp_path / "out.csv"
    assert export(out, rater="ann")
    assert export(out)
    assert ",bob," in out.read_text()
    before = out.read_bytes()
    assert not export(out, mean=True)
    assert not export(out, format="wide")
    assert out.read_bytes() == before


def test_a_raters_file_in_our_own_layout_is_not_ours(export, tmp_path):
    theirs = "image,rater,round,landmark,x,y,kind,state,trained_on\n0,c,1,a,1,2,manual,placed,no"
    (tmp_path / "cy.csv").write_text(theirs)
    assert not export(tmp_path / "cy.csv")
    assert (tmp_path / "cy.csv").read_text() == theirs


@pytest.mark.parametrize("export", ["python"], indirect=True)
@pytest.mark.parametrize("name", [name for name in WRITTEN if name])
def test_a_suffix_never_lies(export, tmp_path, name):
    for suffix in {".h5", ".tps", ".csv", ".png"} - {WRITTEN[name]}:
        assert not export(tmp_path / f"out{suffix}", format=name, overwrite=True)
    assert not list(tmp_path.iterdir())


def test_files_left_from_a_larger_export_are_named(folder, tmp_path):
    study, out = open_study(folder), tmp_path / "out.pts"
    export_study(study, out, ExportOptions(rater="ann"))
    notes = export_study(study, out, ExportOptions(rater="ann", only=["0.png", "2.png"]))
    assert [n.about for n in notes if getattr(n, "kind", "") == "other-files"] == [("1.pts",)]


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("score wings --out", "scores.csv"),
        ("report wings", "report.html"),
        ("train wings", "model.h5"),
        ("fit released.h5 wings/images --out", "fits.csv"),
    ],
)
def test_no_other_command_replaces_an_export_or_a_users_file(wings, monkeypatch, command, name):
    monkeypatch.chdir(wings.parent)
    shutil.copy(Path(__file__).parents[2] / "fixtures/version-1/model.h5", "released.h5")
    for make in (_by_hand, _exported) if name != "report.html" else (_by_hand,):
        before = make(wings.parent / name)
        result = run(*command.split(), name)
        assert (result.status, (wings.parent / name).read_bytes()) == (1, before)
        assert "--overwrite" in result.err


def _by_hand(path):
    path.write_text("specimen,mass\nA,1.5\n")
    return path.read_bytes()


def _exported(path):
    export_study(open_study("wings"), path, ExportOptions(only=["wing-01.jpg"], overwrite=True))
    return path.read_bytes()
