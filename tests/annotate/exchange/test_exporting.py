import re
from dataclasses import replace

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose

from aam.errors import Caveat, TruemarkError
from annotate import ReadOptions, Session
from annotate.dataset import set_metadata
from annotate.exchange.exporting import ExportOptions, export_study, write_labels
from annotate.exchange.importing import import_files
from annotate.formats import FORMATS, Known, read_labels
from annotate.labels import Labels
from annotate.study.edits import create_study
from annotate.study.view import open_study
from annotate.truth import ground_truth, read_truth
from small_studies import PLACES, files_in, label_round, small_study

WRITTEN = [name for name, one in FORMATS.items() if one.written_as]


@pytest.fixture
def study(wings):
    return open_study(wings)


@pytest.mark.parametrize("name", ["o.csv", "o.tps", "o.json"])
def test_an_export_comes_back_as_what_the_study_has(study, tmp_path, name):
    for _ in range(2):
        export_study(study, tmp_path / name)
    assert import_files(study, [tmp_path / name]).records == ()


@pytest.mark.parametrize("format", ["tps", "dlc", "pts"])
@pytest.mark.parametrize("out", [".", ".."])
def test_an_export_needs_a_name(study, format, out):
    with pytest.raises(TruemarkError, match="needs a name of its own"):
        export_study(study, out, ExportOptions(format))


def test_an_export_to_several_files_names_ones_that_exist(study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wrote = export_study(study, "o.csv", ExportOptions("dlc"))[-1]
    assert "6 files ('o-simulated-A-round1-manual.csv', " in wrote
    assert (tmp_path / "o-simulated-A-round1-manual.csv").is_file()


def test_mean_shapes_are_the_raters_mean(study, tmp_path):
    labels = study.labels()
    export_study(study, tmp_path / "mean.tps", ExportOptions(mean=True))
    means = read_labels([tmp_path / "mean.tps"], known=Known.of(labels)).labels
    # A mean's semilandmarks are spaced evenly again, which moves them a little.
    assert_allclose(means.points, labels.points.reshape(30, 6, -1, 2).mean(1), atol=0.05)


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


def test_the_truth_is_exported_for_the_chosen_images_and_protocol(study, tmp_path):
    options = ExportOptions(protocol="mercier", only=["wing-01.jpg", "wing-02.jpg"])
    notes = export_study(study, tmp_path / "o.h5", options)
    truth = read_truth(tmp_path / "o.h5")
    assert (truth.protocol, len(truth.mean)) == ("mercier", 2)
    assert any("mercier: ground truth on 2 images" in note for note in notes)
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


@pytest.fixture
def described(tmp_path):
    """Three labelled images, of which two show one fly and two have a scale."""
    study = small_study(tmp_path / "study")
    label_round(study, "Annabel")
    (tmp_path / "about.csv").write_text(
        "image,subject,sex,x,ID,mm_per_pixel\n0.png,Fly-A,=f,7,N 1,0.5\n1.png,Fly-A,m,,,0.5\n"
        "2.png,Fly-B,m,,,\n"
    )
    set_metadata(study, tmp_path / "about.csv")
    return study


@pytest.mark.parametrize("format", ["long", "wide", "tps"])
def test_subjects_and_metadata_come_back_as_typed(described, tmp_path, format):
    export_study(described, tmp_path / "out", ExportOptions(format, mean=True))
    other = small_study(tmp_path / "other")
    import_files(other, tmp_path / "out")
    back = other.labels()
    assert back.subject.tolist() == ["Fly-A", "Fly-A", "Fly-B"]
    assert {title: cells[0] for title, cells in back.metadata.items()} == {
        "sex": "=f",
        "x": "7",
        "ID": "N 1",
    }
    assert_allclose(back.points, described.labels().points)


def test_tps_has_a_scale_for_all_or_for_none(described, tmp_path):
    notes = export_study(described, tmp_path / "o.tps")
    assert "SCALE=" not in (tmp_path / "o.tps").read_text()
    assert [note.about for note in notes if getattr(note, "kind", "") == "mixed-scales"] == [
        ("2.png",)
    ]
    back = read_labels(tmp_path / "o.tps", ReadOptions(image_height=48)).labels
    assert_allclose(back.mm_per_pixel, [0.5, 0.5, np.nan])
    export_study(described, tmp_path / "o.tps", ExportOptions(only=["0.png", "1.png"]))
    assert (tmp_path / "o.tps").read_text().count("SCALE=0.5") == 2


def test_a_tps_id_and_comment_survive_a_round_trip(tmp_path):
    study = small_study(tmp_path / "study")
    points = "".join(f"{x} {48 - y}\n" for x, y in PLACES)
    (tmp_path / "in.tps").write_text(f"LM=5\n{points}IMAGE=0.png\nID=MUS 7\nCOMMENT=torn, left\n")
    import_files(study, tmp_path / "in.tps")
    export_study(study, tmp_path / "o.tps", ExportOptions(mean=True))
    assert {"ID=MUS 7", "COMMENT=torn, left"} <= set((tmp_path / "o.tps").read_text().split("\n"))


def test_a_subjects_photographs_give_one_mean(described, tmp_path):
    export_study(described, tmp_path / "o.csv", ExportOptions(mean=True, by_subject=True))
    assert read_labels(tmp_path / "o.csv").labels.images == ("Fly-A", "Fly-B")
    with pytest.raises(TruemarkError, match="mean=True"):
        ExportOptions(by_subject=True)


@pytest.mark.parametrize("format", [*WRITTEN, None])
def test_an_anonymous_export_holds_no_real_name(described, tmp_path, format):
    (tmp_path / "sent").mkdir()
    out = tmp_path / "sent" / ("out" if format else "out.h5")
    export_study(described, out, ExportOptions(format, anonymous=True))
    files = files_in(tmp_path / "sent")
    written = b" ".join([*files.values(), *(path.name.encode() for path in files)])
    assert b"image-" in written
    assert not re.search(rb"Annabel|\d\.png|Fly-|sex|study/", written)


def test_the_truth_file_has_the_final_shapes_of_the_chosen_images(described, tmp_path):
    export_study(described, tmp_path / "o.h5", ExportOptions(only=["1.png"]))
    with h5py.File(tmp_path / "o.h5") as file:
        assert file["status"].asstr()[()].tolist() == ["labelled"]
        assert_allclose(file["final"], [PLACES + 1])


@pytest.mark.parametrize("format", WRITTEN)
def test_boxes_go_back_on_their_photograph(tmp_path, format):
    study = small_study(tmp_path / "study", ["plate.png"])
    shapes = [(PLACES / 2).round(), (PLACES / 2).round() + np.array([32, 22])]
    rows = (f"plate.png,{n},{','.join(map(str, s.ravel()))}\n" for n, s in enumerate(shapes))
    header = "image,object," + ",".join(f"{name}_x,{name}_y" for name in "abcde")
    (tmp_path / "in.csv").write_text(f"{header}\n{''.join(rows)}")
    import_files(study, tmp_path / "in.csv")
    export_study(study, tmp_path / "out", ExportOptions(format))
    if format in ("coco", "dlib", "dlc"):
        assert re.findall(r"plate\.png#?", (tmp_path / "out").read_text()) == ["plate.png"]
    assert not import_files(study, tmp_path / "out").records
    other = small_study(tmp_path / "other", ["plate.png"])
    import_files(other, tmp_path / "out")
    assert other.labels().images == ("plate.png#1", "plate.png#2")
    assert_allclose(other.labels().points, shapes, atol=1e-6)


@pytest.mark.parametrize("image", ["APHID_1.png", "SCALE_1.png", "IMAGE_1.png"])
def test_no_name_passes_for_a_tps_key_with_readers_that_search_each_line(tmp_path, image):
    write_labels(Labels.of([image], "abcde", [PLACES], [0], "A", size=(64, 48)), tmp_path / "o.tps")
    lines = [
        line for line in (tmp_path / "o.tps").read_text().split("\n") if "COMMENT=" not in line
    ]
    for key in ("ID", "IMAGE", "SCALE"):
        assert next((line for line in lines if key in line), f"{key}=").startswith(f"{key}=")
    assert np.isnan(read_labels(tmp_path / "o.tps", ReadOptions(y_axis="down")).labels.mm_per_pixel)


def test_a_ground_truth_at_hand_serves_only_an_export_of_the_same_labels(study, tmp_path):
    truth = ground_truth(study.labels())
    planted = replace(truth, covariance=2 * truth.covariance)
    export_study(study, tmp_path / "all.h5", truth=planted)
    assert_allclose(read_truth(tmp_path / "all.h5").covariance, planted.covariance)
    export_study(study, tmp_path / "first.h5", ExportOptions(round=1), truth=planted)
    assert set(read_truth(tmp_path / "first.h5").labels.round) == {1}
