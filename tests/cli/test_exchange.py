import re
from importlib.resources import files

import yaml

from annotate.formats import FORMATS, SUFFIXES
from command_line import refused, succeeds


def test_a_formula_for_a_name_survives_import_export_and_import(tmp_path):
    (tmp_path / "in.tps").write_text("LM=2\n7 17\n-1 -1\nIMAGE=a.png\n")
    for study in "ab":
        succeeds("new", tmp_path / study)
    options = ["--rater", "=1+1", "--round", 2, "--kind", "assisted", "--image-height", 20]
    assert "y up" in succeeds("import", tmp_path / "a", tmp_path / "in.tps", *options).err
    succeeds("export", tmp_path / "a", tmp_path / "a.csv")
    succeeds("import", tmp_path / "b", tmp_path / "a.csv", "--kind", "manual")
    assert succeeds("export", tmp_path / "b", tmp_path / "b.csv").out == ""
    assert (tmp_path / "b.csv").read_text() == (
        "image,rater,round,landmark,x,y,kind,state,trained_on\n"
        "a.png,'=1+1,2,1,7.0,3.0,assisted,placed,false\n"
        "a.png,'=1+1,2,2,,,assisted,absent,false\n"
    )


def test_a_dry_run_and_a_refusal_store_nothing(wings, tmp_path):
    succeeds("export", wings, tmp_path / "mean.csv", "--mean", "--only", wings / "test.txt")
    before = sorted(wings.rglob("*"))
    assert "7 new" in succeeds("import", wings, tmp_path / "mean.csv", "--dry-run").err
    assert "flipped" in refused("import", wings, tmp_path / "mean.csv", "--y-axis", "up")
    assert sorted(wings.rglob("*")) == before


def test_a_remedy_is_worded_as_an_option(tmp_path):
    (tmp_path / "a.csv").write_text("id,x1,y1\nwing-01,1,2\n")
    succeeds("new", tmp_path / "bare")
    assert "give --rater" in succeeds("import", tmp_path / "bare", tmp_path / "a.csv").err
    message = refused("import", tmp_path / "bare", tmp_path / "a.csv", "--y-axis", "up")
    assert "give --image-height" in message


def test_the_commands_and_napari_offer_every_format_in_the_table():
    for command, names in (
        ("import", list(FORMATS)),
        ("export", [name for name, one in FORMATS.items() if one.written_as]),
    ):
        assert "|".join(names) in re.sub(r"\s", "", succeeds(command, "--help").out)
    manifest = yaml.safe_load(files("napari_truemark").joinpath("napari.yaml").read_text())
    patterns = manifest["contributions"]["readers"][-1]["filename_patterns"]
    # Arrays and archives that are dropped on napari are images as a rule.
    assert set(patterns) == {f"*{suffix}" for suffix in {*SUFFIXES} - {".npy", ".npz", ".zip"}}
