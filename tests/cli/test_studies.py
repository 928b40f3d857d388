import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from annotate import open_study
from command_line import refused, succeeds
from small_studies import files_in, label_round, small_study, write_image


def test_a_study_is_made_changed_and_merged_into(wings, tmp_path):
    study = tmp_path / "new"
    succeeds("new", study, "--images", wings / "images", "--rounds", 3)
    merged = succeeds("merge", study, wings).out.splitlines()
    assert merged[0] == "30 images, 25 landmarks, 3 rounds"
    assert merged[2].split()[:4] == ["simulated-A", "30", "30", "0"]
    succeeds("set", study, "--rename", "L2 TIP", "apex")
    succeeds("set", study, "--scale", 0.25, "--image", "wing-02.jpg")
    succeeds("set", study, "--subjects", r"wing-(\d)")
    labels = open_study(study).labels()
    assert labels.landmarks[3] == "apex"
    assert list(labels.mm_per_pixel[:2]) == [0.005, 0.25]
    assert set(labels.subject) == set("0123")


def test_subjects_come_from_a_table_as_a_spreadsheet_saves_it(wings, tmp_path):
    rows = "".join(f"Fly {n // 2};WING-{n:02}\r\n" for n in range(1, 31))
    (tmp_path / "s.csv").write_text(f"Our flies\r\n\r\nSubject;Image\r\n{rows}", "utf-8-sig")
    succeeds("set", wings, "--subjects", tmp_path / "s.csv")
    assert list(open_study(wings).labels().subject[:3]) == ["Fly 0", "Fly 1", "Fly 1"]


def test_bad_arguments_name_the_cause_and_change_nothing(wings, tmp_path):
    write_image(tmp_path / "images/a.png", seed=0)
    before, new = files_in(tmp_path), tmp_path / "new"
    for arguments, cause in (
        (("new", wings), "already holds a study"),
        (("new", new, "--images", tmp_path / "nowhere"), "no such folder"),
        (("new", new, "--template", "face99"), "face68"),
        (("new", new, "--rounds", 0), "rounds cannot be 0"),
        (("status", tmp_path), "not a study"),
        (("set", wings), "Give one thing"),
        (("set", wings, "--rename", "L2 tip", "l3 tip"), "Two landmarks"),
        (("set", wings, "--subjects", "wing-0"), "no subject for 'wing-10.jpg'"),
        (("images", wings, tmp_path / "images"), "one image folder"),
    ):
        assert cause in refused(*arguments)
    assert files_in(tmp_path) == before
    assert not new.exists()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display")
def test_open_without_a_display_says_so(wings, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    assert "no display" in refused("open", wings)


def test_a_name_that_the_output_cannot_encode_does_not_stop_a_command(tmp_path):
    label_round(small_study(tmp_path), "李")
    command = [
        sys.executable,
        "-c",
        "from truemark_cli.main import main; main()",
        "status",
        tmp_path,
    ]
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert (
        b"\\u674e"
        in subprocess.run(command, env=ascii_only, capture_output=True, check=True).stdout
    )


def test_the_version_is_the_projects():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert succeeds("--version").out == f"Truemark {project['version']}\n"


def test_help_imports_nothing_heavy():
    probe = "import sys, truemark_cli.main; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", probe], capture_output=True, text=True, check=True
    )
    assert not {"numpy", "h5py", "napari", "numba", "pandas"} & set(loaded.stdout.split())
