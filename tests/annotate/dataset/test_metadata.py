import numpy as np
import pytest

from aam.errors import TruemarkError
from annotate.dataset import edit_metadata, read_dataset, set_metadata
from annotate.study.boxing import add_boxes
from annotate.study.edits import set_scale
from small_studies import files_in
from specimens import NAMES, add_rater

TABLE = [
    ["Image", "Sex", "Tag no.", "Subject", "mm per pixel"],
    ["00.png", "F", "007", "Fly Å", "0.5"],
    ["01", "NA", "1.50", "fly å", ""],
    ["02.png", "", "=1+1", "B2", "0.25"],
]


def table(study, rows, separator=",", encoding="utf-8"):
    path = study.folder.parent / "table.csv"
    path.write_text("".join(separator.join(row) + "\n" for row in rows), encoding)
    return path


@pytest.mark.parametrize(
    "how", [(",", "utf-8"), (";", "utf-8-sig"), ("\t", "utf-16"), (", ", "utf-8")]
)
def test_cells_are_kept_as_typed(study, how):
    notes = set_metadata(study, table(study, [*TABLE, ["lost.png", "M", "", "", ""]], *how))
    data = read_dataset(study)
    assert {column: list(cells[:4]) for column, cells in data.metadata.items()} == {
        "Sex": ["F", "NA", "", ""],
        "Tag no.": ["007", "1.50", "=1+1", ""],
    }
    assert list(data.subject[:4]) == ["Fly Å", "Fly Å", "B2", ""]
    np.testing.assert_array_equal(data.mm_per_pixel[:4], [0.5, np.nan, 0.25, np.nan])
    assert [note.about for note in notes[:-1]] == [("lost.png",), tuple(NAMES[3:])]


def test_a_second_table_changes_only_its_own_cells(study):
    set_metadata(study, table(study, TABLE))
    set_metadata(study, table(study, [["image", "sex", "mm/px"], ["00.png", "", ""]]))
    data = read_dataset(study)
    assert [list(cells[:2]) for cells in data.metadata.values()] == [["", "NA"], ["007", "1.50"]]
    assert data.mm_per_pixel[0] == 0.5


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([["file", "sex"], ["00.png", "F"]], "the column `image`"),
        ([["image", "sex"], ["a.png", "F"]], "none of the study's images"),
        ([["image", "sex", "Sex"], ["00.png", "F", "F"]], "two columns"),
        ([["image", "sex"], ["00.png", "F"], ["00", "M"]], "line 3: 00 has two values"),
        ([*TABLE, ["03.png", "F", "", "", "big"]], "03.png: the scale 'big'"),
        ([*TABLE, ["03.png", "F", "", "", "0"]], "03.png: the scale '0' is not a number above 0"),
    ],
)
def test_a_bad_table_says_why_and_changes_nothing(study, rows, cause):
    before = files_in(study.folder)
    with pytest.raises(TruemarkError, match=cause):
        set_metadata(study, table(study, rows))
    assert files_in(study.folder) == before


def test_a_search_takes_words_and_whole_values(study):
    add_rater(study, "Anna B", NAMES[1:3])
    edit_metadata(study, NAMES[:2], "sex", "female")
    edit_metadata(study, NAMES[2:4], "sex", "Male")
    set_scale(study, 1, NAMES[1:])
    data = read_dataset(study)
    for search, found in {
        "": NAMES,
        "male": NAMES[:4],
        "SEX=male": NAMES[2:4],
        "sex=female anna": NAMES[1:2],
        "rater=anna_b status=labelled": NAMES[1:3],
        "mm_per_pixel=": NAMES[:1],
    }.items():
        assert data.named(data.matching(search)) == found


def test_a_study_wide_scale_names_the_images_that_keep_their_own_and_can_override_them(study):
    set_scale(study, 0.5, NAMES[:2])
    (caveat,) = set_scale(study, 0.1)
    assert (caveat.about, caveat.remedies[0].option) == (tuple(NAMES[:2]), "override")
    assert read_dataset(study).mm_per_pixel.tolist() == [0.5] * 2 + [0.1] * 18
    set_scale(study, 0.2, override=True)
    assert set_scale(study, 0.3) == []
    assert read_dataset(study).mm_per_pixel.tolist() == [0.3] * 20


def test_a_row_for_a_photograph_holds_for_its_boxes_unless_they_have_their_own(study):
    add_boxes(study, "00.png", [(0, 0, 30, 48), (30, 0, 64, 48)])
    rows = [["image", "sex", "plate"], ["00.png#2", "M", ""], ["00.png", "F", "P1"]]
    set_metadata(study, table(study, rows))
    metadata = read_dataset(study).metadata
    assert [list(cells[:3]) for cells in metadata.values()] == [["F", "M", ""], ["P1", "P1", ""]]
