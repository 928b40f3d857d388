from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from aam.errors import Caveat, TruemarkError
from annotate import ReadOptions, Session
from annotate.exchange.exporting import ExportOptions, export_study, write_labels
from annotate.exchange.importing import import_files
from annotate.formats import FORMATS, Known, read_labels
from annotate.labels import Labels
from annotate.study.edits import create_study
from annotate.study.view import open_study
from annotate.truth import read_truth
from small_studies import PLACES, label_round, small_study

WRITTEN = [name for name, one in FORMATS.items() if one.written_as]


@pytest.fixture
def study(wings):
    return open_study(wings)


@pytest.mark.parametrize("name", ["o.csv", "o.tps", "o.json"])
def test_an_export_comes_back_as_what_the_study_has(study, tmp_path, name):
    for _ in range(2):
        export_study(study, tmp_path / name)
    assert import_files(study, [tmp_path / name]).records == ()


def test_mean_shapes_are_the_raters_mean(study, tmp_path):
    labels = study.labels()
    export_study(study, tmp_path / "mean.tps", ExportOptions(mean=True))
    means = read_labels([tmp_path / "mean.tps"], known=Known.of(labels)).labels
    assert_allclose(means.points, labels.points.reshape(30, 6, -1, 2).mean(1))


@pytest.mark.parametrize("format", WRITTEN)
@pytest.mark.parametrize("kind", ["mean", "assisted", "algorithm"])
def test_only_a_persons_blind_work_comes_back_as_manual(tmp_path, format, kind):
    if kind == "mean":
        study = small_study(tmp_path / "study")
        label_round(study, "ann")
        export_study(study, tmp_path / "out", ExportOptions(format, mean=True))
    else:
        labels = Labels.of(["0.png"], "abcde", [PLACES], [0], "bob", size=(64, 48), kind=kind)
        write_labels(labels, tmp_path / "out", ExportOptions(format))
    other = small_study(tmp_path / "other")
    renamed = (tmp_path / "out").rename(tmp_path / "by-cy")
    import_files(other, [renamed], ReadOptions(rater="cy", kind="manual"))
    assert set(other.labels().kind) == {"assisted" if kind == "assisted" else "algorithm"}


def test_a_mean_that_lost_its_kind_is_still_no_rater(tmp_path):
    (tmp_path / "a.csv").write_text("scorer,mean,mean\nbodyparts,t,t\ncoords,x,y\na.png,1,2\n")
    assert read_labels(tmp_path / "a.csv").labels.kind.tolist() == ["algorithm"]


@pytest.mark.parametrize("format", WRITTEN)
def test_a_studys_caveats_go_with_every_export(tmp_path, monkeypatch, format):
    study = small_study(tmp_path / "study")
    label_round(study, "ann")
    caveat = Caveat("conflict", "LM=2 & <b> are in conflict.")
    labels = replace(study.labels(), caveats=(caveat,))
    monkeypatch.setattr(study, "labels", lambda: labels)
    assert export_study(study, tmp_path / "out", ExportOptions(format)).count(caveat) == 1
    assert len(read_labels(tmp_path / "out", known=Known.of(labels)).labels) == 3
    if format in ("tps", "dlib", "coco"):
        assert "are in conflict" in (tmp_path / "out").read_text()


def test_the_truth_is_exported_with_a_count_of_unreviewed_suspects(study, tmp_path):
    options = ExportOptions(protocol="mercier", only=["wing-01.jpg", "wing-02.jpg"])
    notes = export_study(study, tmp_path / "o.h5", options)
    truth = read_truth(tmp_path / "o.h5")
    assert (truth.protocol, len(truth.mean)) == ("mercier", 2)
    assert any("suspects" in note for note in notes)
    export_study(study, tmp_path / "o.h5")


def test_formats_without_rounds_get_a_file_for_each(study, tmp_path):
    export_study(study, tmp_path / "o.csv", ExportOptions("dlc", rater="SIMULATED-a"))
    second = read_labels([tmp_path / "o-round2-manual.csv"]).labels
    assert_allclose(second.points, study.labels().points[1::6])


@pytest.mark.parametrize("name", ["mine.csv", "mine.tps", "model.h5"])
def test_someone_elses_file_is_replaced_only_on_request(study, tmp_path, name):
    (tmp_path / name).write_text("image,rater,round,landmark,x,y\n")
    with pytest.raises(TruemarkError, match="overwrite=True"):
        export_study(study, tmp_path / name)
    assert (tmp_path / name).read_text() == "image,rater,round,landmark,x,y\n"
    export_study(study, tmp_path / name, ExportOptions(overwrite=True))
    assert (tmp_path / name).stat().st_size > 1000


def test_a_studys_own_files_are_never_replaced(study):
    image, reference = study.path_of("wing-01.jpg"), study.template.picture
    for path in (*study.folder.glob("labels/*"), study.folder / "truemark.json", image, reference):
        before = path.read_bytes()
        with pytest.raises(TruemarkError, match=r"its own files|must end in"):
            export_study(study, path, ExportOptions("long", overwrite=True))
        assert path.read_bytes() == before


def test_a_tps_height_is_not_guessed_on_the_way_out(tmp_path):
    study = create_study(tmp_path / "study")
    (tmp_path / "a.txt").write_text("7 3\n")
    import_files(study, [tmp_path / "a.txt"])
    with pytest.raises(TruemarkError, match="image_height="):
        export_study(study, tmp_path / "o.tps")
    for options, y in ((ExportOptions(image_height=20), 17), (ExportOptions(y_axis="Down"), 3)):
        export_study(study, tmp_path / "o.tps", options)
        assert np.loadtxt(tmp_path / "o.tps", skiprows=1, max_rows=1).tolist() == [7, y]


@pytest.mark.parametrize("format", ["pts", "dlc"])
def test_a_format_without_kinds_gets_assisted_labellings_only_on_request(tmp_path, format):
    study = small_study(tmp_path / "study")
    label_round(study, "ann")
    session = Session(study, "bob")
    session.switch(assisted=True)
    session.finish(PLACES)
    for kind, count in ((None, 3), ("assisted", 1)):
        export_study(study, tmp_path / f"{kind}.out", ExportOptions(format, kind=kind))
        written = list(tmp_path.glob(f"{kind}*"))
        assert len(read_labels(written, ReadOptions(format=format)).labels) == count
    with pytest.raises(TruemarkError, match="kind="):
        export_study(study, tmp_path / "bob.out", ExportOptions(format, rater="bob"))
