from typing import get_args

from typer.testing import CliRunner

from aam.errors import TruemarkError
from annotate.formats.parsing.options import FormatName
from annotate.formats.readers import READERS
from annotate.formats.writers import WRITERS
from truemark_cli.main import app


def run(*arguments):
    return CliRunner().invoke(app, [str(argument) for argument in arguments])


def test_a_formula_for_a_name_survives_import_export_and_import(tmp_path):
    (tmp_path / "in.tps").write_text("LM=2\n7 17\n-1 -1\nIMAGE=a.png\n")
    for study in "ab":
        run("new", tmp_path / study)
    options = ["--rater", "=1+1", "--round", 2, "--kind", "assisted", "--image-height", 20]
    assert "y up" in run("import", tmp_path / "a", tmp_path / "in.tps", *options).stderr
    run("export", tmp_path / "a", tmp_path / "a.csv")
    run("import", tmp_path / "b", tmp_path / "a.csv", "--kind", "manual")
    assert run("export", tmp_path / "b", tmp_path / "b.csv").stdout == ""
    assert (tmp_path / "b.csv").read_text() == (
        "image,rater,round,landmark,x,y,kind,state,trained_on\n"
        "a.png,'=1+1,2,1,7.0,3.0,assisted,placed,false\n"
        "a.png,'=1+1,2,2,,,assisted,absent,false\n"
    )


def test_a_dry_run_and_a_refusal_store_nothing(wings, tmp_path):
    run("export", wings, tmp_path / "mean.csv", "--mean", "--only", wings / "test.txt")
    before = sorted(wings.rglob("*"))
    assert "7 new" in run("import", wings, tmp_path / "mean.csv", "--dry-run").stderr
    flipped = run("import", wings, tmp_path / "mean.csv", "--y-axis", "up")
    assert isinstance(flipped.exception, TruemarkError)
    assert sorted(wings.rglob("*")) == before


def test_every_format_can_be_chosen():
    assert set(get_args(FormatName)) == set(READERS)
    assert f"<{'|'.join(WRITERS)}>" in run("export", "--help").stdout
