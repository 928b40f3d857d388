import shutil

import numpy as np
import pytest
from PIL import Image

from aam.errors import TruemarkError
from annotate.exchange.importing import import_files, plan_import
from annotate.formats import ReadOptions
from annotate.study import decisions
from annotate.study.edits import create_study, set_scale
from annotate.study.view import open_study

SHAPE = np.array([[5, 4], [50, 6], [44, 15], [20, 12.0]])


@pytest.fixture
def study(tmp_path):
    (tmp_path / "images").mkdir()
    for shade, name in enumerate("abcdef"):
        Image.new("L", (60, 20), shade).save(tmp_path / f"images/{name}.png")
    shutil.copy(tmp_path / "images/a.png", tmp_path / "images/a-again.png")
    return create_study(tmp_path / "study", tmp_path / "images")


@pytest.fixture
def take(study, tmp_path):
    """Import the given text, or a wide table of the given shapes."""

    def take(content, replace=False, into=study, **options):
        if isinstance(content, dict):
            content = "".join(f"{n},{','.join(map(str, s.ravel()))}\n" for n, s in content.items())
        (tmp_path / "in.txt").write_text(content)
        reading = ReadOptions(**options)
        return import_files(into, [tmp_path / "in.txt"], reading, replace=replace)

    return take


def on_disk(study):
    return {path: path.read_bytes() for path in study.folder.rglob("*") if path.is_file()}


def stored(study):
    return open_study(study.folder).labels()


def test_the_first_import_sets_the_template_and_a_study_needs_no_images(tmp_path, take):
    bare = create_study(tmp_path / "bare")
    take("image,landmark,x,y,subject\nfish,tail,1,2,carp\nfish,eye,,,\n", into=bare, rater="A")
    labels = stored(bare)
    assert (labels.landmarks, labels.images) == (("tail", "eye"), ("fish",))
    assert (labels.state.tolist(), labels.subject.tolist()) == ([[1, 3]], ["carp"])


def test_a_windows_path_finds_its_image_and_its_height_after_a_move(study, tmp_path, take):
    moved = open_study(shutil.move(study.folder, tmp_path / "moved"))
    take("LM=1\n7 17\nIMAGE=C:\\photos\\B.JPG\nSCALE=0.5\n", into=moved)
    labels = stored(moved)
    assert (labels.images[labels.image[0]], labels.points.tolist()) == ("b.png", [[[7, 3]]])
    assert moved.scales()["b.png"] == 0.5


def test_the_same_file_twice_changes_nothing(study, take):
    take({"b": SHAPE, "c": SHAPE}, mm_per_pixel=0.1)
    before = on_disk(study)
    for replace in (False, True):
        plan = take({"b": SHAPE, "c": SHAPE}, replace, mm_per_pixel=0.1)
        assert (plan.summary, on_disk(study)) == ("Labellings: 2 already in the study.", before)


def test_other_points_for_a_labelling_are_refused_with_the_ways_out(study, take):
    take({"b": SHAPE}, rater="AB")
    before = on_disk(study)
    with pytest.raises(TruemarkError, match=r"(?s)line 2: 'b.png' by 'AB'.*round=.*replace=True"):
        take({"c": SHAPE, "b": SHAPE + 1}, rater="ab ")
    assert on_disk(study) == before

    take({"b": SHAPE + 1}, rater="ab ", round=2)
    take({"b": SHAPE + 2}, rater="AB", replace=True)
    assert stored(study).points[:, 0].tolist() == [[7, 6], [6, 5]]


def test_naming_the_rater_on_a_second_import_makes_no_second_rater(study, take):
    for rater in (None, "Ann", None, "Ann"):
        take({"b": SHAPE, "c": SHAPE + 1}, rater=rater)
        assert len(stored(study)) == 2
    assert stored(study).rater.tolist() == ["Ann", "Ann"]
    assert "understates the scatter" in take({"b": SHAPE}, rater="Bob").summary


def test_a_fit_does_not_touch_the_manual_labelling(study, take):
    take({"b": SHAPE})
    take({"b": SHAPE + 1}, kind="algorithm", rater="unknown")
    assert stored(study).kind.tolist() == ["algorithm", "manual"]


@pytest.mark.parametrize("replace", [False, True])
def test_importing_again_does_not_undo_a_review(study, take, replace):
    take({"b": SHAPE, "c": SHAPE}, rater="A")
    with study:
        decisions.exclude(study, decisions.find_labelling(study, "b.png", "A", 1), "blurred")
    take({"b": SHAPE, "c": SHAPE}, replace, rater="A")
    assert len(stored(study)) == 1


def test_labellings_of_identical_copies_are_rounds_of_one_image(study, take):
    for _ in range(2):
        take({"a": SHAPE, "a-again": SHAPE + 1})
    labels = stored(study)
    assert (labels.round.tolist(), len(set(labels.image))) == ([1, 2], 1)


def test_one_unknown_image_stops_everything_unless_it_is_left_out(study, take):
    before = on_disk(study)
    with pytest.raises(TruemarkError, match="line 2: there is no image 'z'"):
        take({"b": SHAPE, "z": SHAPE})
    assert on_disk(study) == before
    take({"b": SHAPE, "z": SHAPE}, skip_misfits=True)
    assert len(stored(study)) == 1


def test_the_studys_scale_stays_unless_it_is_replaced(study, take):
    set_scale(study, 0.2)
    assert "keeps its own scale" in take({"b": SHAPE}, mm_per_pixel=0.1).notes[-1]
    assert study.scales()["b.png"] == 0.2
    take({"b": SHAPE}, replace=True, mm_per_pixel=0.1)
    assert (study.scales()["b.png"], study.scales()["c.png"]) == (0.1, 0.2)


def described(*rows):
    """A wide table from the image, round, subject and scale of each labelling."""
    points = ",".join(map(str, SHAPE.ravel()))
    header = "image,round,subject,mm_per_pixel,x1,y1,x2,y2,x3,y3,x4,y4\n"
    return header + "".join(f"{row},{points}\n" for row in rows)


def test_the_studys_subject_stays_unless_it_is_replaced(study, take):
    take(described("b,1,fly 1,"))
    assert take(described("b,1,fly 9,")).notes[-1].kind == "subject-kept"
    assert list(study.facts("subject").values()) == ["fly 1"]
    take(described("b,1,fly 9,"), replace=True)
    assert list(study.facts("subject").values()) == ["fly 9"]


def test_a_file_that_contradicts_itself_about_an_image_is_noted(study, take):
    table = described("b,1,fly 1,0.1", "b,2,Fly 1,0.2", "c,1,fly 2,0.3", "c,2,fly 3,0.3")
    about = {note.kind: note.about for note in take(table).notes if hasattr(note, "kind")}
    assert (about["several-scales"], about["several-subjects"]) == (("b.png",), ("c.png",))
    assert study.scales()["b.png"] == 0.1


@pytest.mark.parametrize(
    ("images", "wrong", "diagnosis"),
    [
        ("bc", SHAPE * (1, -1) + (0, 20), "flipped top to bottom.*y_axis"),
        ("bc", SHAPE * (-1, 1) + (60, 0), "flipped left to right"),
        ("bc", SHAPE[:, ::-1], "transposed.*swap_xy"),
        ("aef", SHAPE * (1, -1) + (0, 20), "mirror images"),
        ("e", SHAPE * 5, "75% of the points fall outside.*scale_factor"),
        ("e", (SHAPE + (5, 0))[[1, 2, 3, 3], ::-1], "outside.*swap_xy"),  # noqa: RUF005
        ("e", SHAPE / (60, 20), "units='image'"),
    ],
)
def test_a_wrong_convention_stops_the_import_with_its_diagnosis(take, images, wrong, diagnosis):
    take(dict.fromkeys("bcd", SHAPE))
    with pytest.raises(TruemarkError, match=diagnosis):
        take(dict.fromkeys(images, wrong), rater="B")
    assert take(dict.fromkeys(images, wrong), rater="B", as_is=True).records


def test_a_flip_is_noticed_without_images(tmp_path, take):
    bare = create_study(tmp_path / "bare")
    take({"b": SHAPE}, into=bare)
    with pytest.raises(TruemarkError, match="flipped top to bottom"):
        take({"b": SHAPE * (1, -1) + (0, 480)}, into=bare, rater="B")


def test_sloppy_raters_and_the_odd_mirrored_slip_are_let_in(study, take):
    take(dict.fromkeys("bcd", SHAPE))
    noise = np.random.default_rng(0).normal(0, 2, (2, *SHAPE.shape))
    take({"b": SHAPE + noise[0], "c": SHAPE + noise[1], "d": SHAPE * (-1, 1) + (60, 0)}, rater="B")
    assert len(stored(study)) == 6


def test_a_plan_shows_the_points_and_stores_nothing(study, tmp_path):
    before = on_disk(study)
    (tmp_path / "b.txt").write_text("500 300\n400 200\n")
    plan = plan_import(study, [tmp_path / "b.txt"])
    assert plan.labels.points.tolist() == [[[500, 300], [400, 200]]]
    assert "outside" in plan.obstacle.text
    assert on_disk(study) == before


@pytest.mark.parametrize(
    ("slip", "about"),
    [("Anne,1", ["line 4"]), ("Ann,11", ["line 4"]), ("Ann,1", [])],
)
def test_a_mistyped_rater_or_round_in_one_row_is_noted(take, slip, about):
    rows = [
        f"{image},{slip if (image, n) == ('b.png', 2) else 'Ann,1'},p{n},{5 + 9 * n},{3 + n * n}\n"
        for image in ("b.png", "c.png")
        for n in range(4)
    ]
    # Bob's lone point fills no gap in another labelling.
    plan = take("".join(["image,rater,round,landmark,x,y\n", *rows, "c.png,Bob,1,p0,5,3\n"]))
    found = [x for x in plan.notes if getattr(x, "kind", "") == "split-labellings"]
    assert [place.split(", ")[-1] for x in found for place in x.about] == about
    assert all("'b.png'" in x.text and "'Ann', round 1" in x.text for x in found)
