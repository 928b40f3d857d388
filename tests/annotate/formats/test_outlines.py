"""Curves in TPS and StereoMorph files, on half a circle, whose even spacing is known."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from aam.errors import TruemarkError
from annotate import ReadOptions, create_study, export_study, import_files
from annotate.formats import Known
from annotate.geometry.curves import Curve
from annotate.labels import Labels

DOWN = {"y_axis": "down"}


def arc(count, side=1, power=1):
    angle = np.pi * np.linspace(0, 1, count) ** power
    return 200 + 100 * np.stack([np.cos(angle), side * np.sin(angle)], -1)


def rows(points):
    return "".join(f"{x} {y}\n" for x, y in points)


def tps(name, *outlines, landmarks=arc(2)):  # noqa: B008
    curves = "".join(f"POINTS={len(points)}\n{rows(points)}" for points in outlines)
    return f"LM={len(landmarks)}\n{rows(landmarks)}CURVES={len(outlines)}\n{curves}ID={name}\n"


def template():
    names = ["right", "left", "rim.1", "rim.2", "rim.3"]
    curves = (Curve("rim", (0, 2, 3, 4, 1), traced=True),)
    return Known.of(Labels.of([], names, np.zeros((0, 5, 2)), [], [], curves=curves))


def test_curves_make_the_template_and_are_resampled_where_counts_differ(tmp_path):
    text = tps("a", arc(9), arc(5, -1)) + tps("b", arc(9), arc(5, -1))
    (tmp_path / "in.tps").write_text(text + tps("c", arc(14, power=1.3), arc(5, -1)))
    study = create_study(tmp_path / "study")
    import_files(study, tmp_path / "in.tps", ReadOptions(**DOWN))
    labels = study.labels()
    assert [curve.points for curve in labels.curves] == [(0, *range(2, 9), 1), (0, 9, 10, 11, 1)]
    assert_allclose(labels.points[:, 2:9], [arc(9)[1:-1]] * 3, atol=0.3)
    assert not import_files(study, tmp_path / "in.tps", ReadOptions(**DOWN)).records
    export_study(study, tmp_path / "o.csv")
    sliders = (tmp_path / "o-sliders.csv").read_text().split()
    assert (sliders[:2], sliders[-1]) == (["before,slide,after", "1,3,4"], "11,12,2")


def test_an_outline_with_no_landmarks_gets_ends_of_its_own(read):
    labels = read("a.tps", tps("a", arc(4), landmarks=()), **DOWN).labels
    assert labels.landmarks == ("curve 1 start", "curve 1.1", "curve 1.2", "curve 1 end")
    assert_allclose(labels.points, [arc(4)])


def test_an_outline_drawn_backwards_lands_on_the_templates_curve(read):
    labels = read("a.tps", tps("a", arc(12)[::-1]), template(), **DOWN).labels
    assert_allclose(labels.points[0, 2:], arc(5)[1:-1], atol=0.3)
    with pytest.raises(TruemarkError, match="does not run between 'right' and 'left'"):
        read("a.tps", tps("a", arc(12) + 90), template(), **DOWN)


def test_stereomorphs_curves_go_by_name(read):
    text = (
        "<shapes type=list>\n<landmarks.pixel type=matrix>\nleft\t100\t200\nright\t300\t200\n"
        f"</landmarks.pixel>\n<curves.pixel type=list>\n<Rim type=matrix >\n{rows(arc(300))}"
        "</Rim>\n</curves.pixel>\n</shapes>\n"
    )
    assert_allclose(read("a.txt", text, template()).labels.points[0, 2:], arc(5)[1:-1], atol=0.1)
    assert len(read("a.txt", text).labels.curves[0].sliding) == 20


def test_a_file_of_the_fixed_landmarks_alone_leaves_the_curves_unplaced(read):
    labels = read("a.txt", rows(arc(2)), template()).labels
    assert labels.state.tolist() == [[1, 1, 0, 0, 0]]


def test_a_template_without_curves_takes_their_points_only_if_it_has_room(read):
    text = tps("a", arc(4))
    assert len(read("a.tps", text, curves=True, **DOWN).labels.landmarks) == 6
    assert_allclose(
        read("a.tps", text, Known(tuple("abcdef")), **DOWN).labels.points[0, 2:], arc(4)
    )
    assert any("not read" in note for note in read("a.tps", text, Known(("a", "b")), **DOWN).notes)


@pytest.mark.parametrize("count", [2, 9])
def test_named_semilandmarks_of_another_count_span_the_whole_curve(read, count):
    names = ["right", *(f"rim.{n}" for n in range(1, count + 1)), "left"]
    table = "".join(f"a,{n},{x},{y}\n" for n, (x, y) in zip(names, arc(count + 2), strict=True))
    labels = read("a.csv", "image,landmark,x,y\n" + table, template()).labels
    assert_allclose(labels.points[0, 2:], arc(5)[1:-1], atol=2)
