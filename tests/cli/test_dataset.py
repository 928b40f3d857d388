import csv
import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from annotate import open_study
from annotate.dataset import DatasetEditor
from annotate.formats import read_labels
from command_line import refused, succeeds
from specimens import NAMES, TRUE, add, add_rater, moved, specimen_study


@pytest.fixture
def folder(tmp_path):
    """Five images are labelled, ten have imported fits, and one of those is astray."""
    with specimen_study(tmp_path / "study") as study:
        add_rater(study, "Anna", NAMES[:5])
    fits = {name: TRUE[name] for name in NAMES[5:15]} | {NAMES[7]: moved(TRUE[NAMES[7]], 3, -14)}
    with (tmp_path / "fits.csv").open("w", newline="") as stream:
        table = csv.writer(stream)
        table.writerow(["image", "rater", "kind", "landmark", "x", "y"])
        for name, points in fits.items():
            for landmark, xy in zip("abcde", points, strict=True):
                table.writerow([name, "net", "algorithm", landmark, *xy])
    succeeds("import", study.folder, tmp_path / "fits.csv")
    return study.folder


def listed(folder, *options):
    return json.loads(succeeds("list", folder, "--json", *options).out)["images"]


def statuses(folder):
    return "".join(image["status"][0] for image in listed(folder))


def test_the_list_has_status_doubt_and_metadata_and_shows_the_most_doubtful_first(folder, tmp_path):
    (tmp_path / "t.csv").write_text("image,sex,status,subject\n07.png,F,Endangered,Fly\x1b07\n")
    succeeds("set", folder, "--metadata", tmp_path / "t.csv")
    (found,) = listed(folder, "--find", "sex=f")
    assert found.items() >= {"image": "07.png", "status": "proposed", "sex": "F"}.items()
    assert (found["metadata.status"], found["subject"]) == ("Endangered", "Fly\x1b07")
    doubts = [image["doubt"] for image in listed(folder)]
    assert (max(doubts[:15]), doubts[15:]) == (found["doubt"], [None] * 5)
    first = succeeds("list", folder).out.splitlines()[1]
    assert first.startswith("07.png")
    assert "Fly 07" in first
    assert first.endswith("'d' lies far from where the other points put it.")


def test_approving_and_dropping_can_be_undone(folder, tmp_path):
    (tmp_path / "some.txt").write_text("05.png\n06\n")
    succeeds("approve", folder, "00.png", "--only", tmp_path / "some.txt")
    assert "--reason" in refused("drop", folder, "01.png")
    succeeds("drop", folder, "01.png", "08.png", "--reason", "torn")
    assert statuses(folder) == "cdlllccpdppppppuuuuu"
    assert "doubtful: '07.png'" in succeeds("approve", folder).err
    assert statuses(folder) == "cdlllcccdccccccuuuuu"
    succeeds("approve", folder, "--undo")
    succeeds("drop", folder, "01.png", "08.png", "--undo")
    assert statuses(folder) == "lllllppppppppppuuuuu"


def test_the_export_has_the_correction_and_names_what_it_left_out(folder, tmp_path):
    with open_study(folder) as study:
        DatasetEditor(study).correct(NAMES[7], TRUE[NAMES[7]])
        add(study, NAMES[0], "Anna", TRUE[NAMES[0]], kind="assisted", corrects=1)
    succeeds("drop", folder, NAMES[1], "--reason", "torn")
    notes = succeeds("export", folder, tmp_path / "out.csv", "--mean").err
    labels = read_labels([tmp_path / "out.csv"]).labels
    assert labels.images == (NAMES[0], *NAMES[2:5], NAMES[7])
    assert_allclose(
        labels.points[np.argsort(labels.image)[[0, -1]]], [TRUE[NAMES[n]] for n in (0, 7)]
    )
    assert [name for name in NAMES if name not in notes] == list(labels.images)


def test_a_pack_comes_back_by_merging(folder, tmp_path):
    succeeds("pack", folder, tmp_path / "pack", "--rater", "Maria")
    assert "exists" in refused("pack", folder, tmp_path / "pack", "--rater", "Maria")
    image = listed(folder)[19]["neutral_name"]
    with open_study(tmp_path / "pack") as pack:
        add(pack, f"{image}.png", "Maria", TRUE[NAMES[19]])
    succeeds("merge", folder, tmp_path / "pack")
    assert listed(folder)[19].items() >= {"image": NAMES[19], "raters": ["Maria"]}.items()
