import shutil
from pathlib import Path

import numpy as np
import pytest

from aam import TruemarkError
from annotate import Session, Template, open_study
from annotate.study.records import Fact, Labelling
from annotate.study.store.layout import FACT_FIELDS, FIELDS
from small_studies import PLACES, label_round, small_study


def test_the_layout_has_a_place_for_every_field():
    assert set(Labelling._fields) == {*FIELDS, "points", "state", "covariance"}
    assert Fact._fields == FACT_FIELDS


@pytest.mark.parametrize("sealed", [False, True])
def test_every_field_comes_back_from_the_disk(tmp_path, sealed):
    study = small_study(tmp_path)
    ids, image = study.template.ids, study.image("0.png").id
    plain = Labelling(ids[:2], PLACES[:2], np.ones(2, np.uint8), image, "é \udcfc")
    texts = {name: name for name, field in FIELDS.items() if field.default == ""}
    full = plain._replace(
        **texts | {"image": image, "id": ""}, round=3, kind="algorithm", seconds=2.5
    )
    full = full._replace(corrects=2, trained_on=True, excluded=ids[4:], clicked=1.5)
    full = full._replace(covariance=np.arange(8.0).reshape(2, 2, 2))
    stored = study.append(plain, full)
    if sealed:
        study.close()
    np.testing.assert_equal(open_study(tmp_path).stored_labellings(), stored)


def test_an_images_journal_grows_in_proportion_to_its_landmarks(tmp_path):
    sizes = []
    for count in (20, 200):
        study = small_study(tmp_path / str(count), template=Template.of(map(str, range(count))))
        session = Session(study, "ann")
        for number in range(count):
            session.place((number / 7, number / 9))
        sizes.append(next(study.folder.rglob("*.journal")).stat().st_size)
        np.testing.assert_array_equal(open_study(study.folder).labels().points[0], session.points)
    assert sizes[1] < 11 * sizes[0]


def sealed_labels(folder):
    study = small_study(folder, ["0.png"])
    before = set(folder.glob("labels/*"))
    label_round(study, "ann")
    (path,) = set(folder.glob("labels/*")) - before
    return path


def test_no_flipped_bit_goes_unnoticed(tmp_path):
    path = sealed_labels(tmp_path)
    whole = path.read_bytes()
    for at in (*range(0, len(whole), 211), *range(len(whole) - 30, len(whole), 3)):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 8]) + whole[at + 1 :])
        with pytest.raises(TruemarkError, match="damaged"):
            open_study(tmp_path).labels()


@pytest.mark.parametrize("name", [b"labellings", b"facts", b"finished"])
def test_a_flipped_bit_in_a_name_is_noticed_in_version_1_too(tmp_path, name):
    fixture = Path(__file__).parents[3] / "fixtures/version-1/study"
    for path in shutil.copytree(fixture, tmp_path / "study").glob("labels/*.h5"):
        whole = path.read_bytes()
        path.write_bytes(whole.replace(name, name[:-1] + bytes([name[-1] ^ 8]), 1))
    assert "damaged-file" in {caveat.kind for caveat in open_study(tmp_path / "study").caveats()}


@pytest.mark.parametrize("name", ["Copy of {}", "{} (Ann's conflicted copy)", "old/ann.H5"])
def test_a_renamed_file_still_counts_once(tmp_path, name):
    path = sealed_labels(tmp_path)
    renamed = path.parent / name.format(path.name)
    renamed.parent.mkdir(exist_ok=True)
    shutil.copy(path, renamed)
    for _ in range(2):
        study = open_study(tmp_path)
        assert (len(study.labels()), study.caveats()) == (1, [])
        path.unlink(missing_ok=True)


def test_a_stray_file_is_named_and_a_placeholder_for_an_unsynced_one_stops_results(tmp_path):
    path = sealed_labels(tmp_path)
    for name in ("notes.docx", ".DS_Store", f"._{path.name}"):
        path.with_name(name).write_text("something")
    assert [caveat.about for caveat in open_study(tmp_path).labels().caveats] == [("notes.docx",)]
    path.rename(path.with_name(f".{path.name}.icloud")).write_text("bplist00")
    with pytest.raises(TruemarkError, match="icloud"):
        open_study(tmp_path).labels()
