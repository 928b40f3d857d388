import numpy as np
import pytest

from annotate import Labels, ground_truth, open_study, score_files, score_tables, set_metadata
from annotate.formats.long_csv import streamed
from annotate.glossary import explain


@pytest.fixture
def fits(wings, tmp_path):
    """Close to the truth, but for one point, and with a circle round each."""
    truth = ground_truth(open_study(wings).labels())
    points = truth.mean + np.random.default_rng(0).normal(0, 0.2, truth.mean.shape)
    points[6, 3] += 30
    circles = np.broadcast_to(np.eye(2), (*points.shape, 2))
    names = truth.labels.images, truth.labels.landmarks
    labels = Labels.of(*names, points, rater="net", kind="algorithm", covariance=circles)
    (tmp_path / "fits.csv").write_text("".join(streamed([labels])))
    return tmp_path / "fits.csv"


def test_every_choice_gives_the_tables_that_python_does(user, wings, fits, tmp_path):
    names = [f"wing-{number:02}.jpg" for number in range(1, 31)]
    rows = (f"{name},{'ab'[number % 2]}\n" for number, name in enumerate(names))
    (tmp_path / "sites.csv").write_text("image,site\n" + "".join(rows))
    (tmp_path / "test.txt").write_text("\n".join(names[10:]))
    with open_study(wings) as study:
        set_metadata(study, tmp_path / "sites.csv")
    panel = user.open(wings, "Scores")
    panel.load(fits)
    user.wait()
    assert panel.verdicts.value == "net is better than the raters on 30 images."

    choices = panel.choices
    choices.within.value = "two"
    assert "“Within” takes numbers" in user.message
    choices.reference.value, choices.by.value, choices.split.value = "simulated-A", "mm", "site"
    choices.within.value, choices.margin.value = "0,005 0.02", "0.01"
    choices.use_list(tmp_path / "test.txt")
    user.wait()
    given = {"reference": "simulated-A", "by": "mm", "split": "site", "margin": 0.01}
    truth = ground_truth(open_study(wings).labels())
    scores = score_files(truth, fits, only=names[10:], within=[0.005, 0.02], **given)
    for table in score_tables(scores):
        panel.which.value = table.key
        assert panel.chosen.records() == table.records()

    assert {"groups", "ellipses", "by_landmark", "pairs", "repeats"} <= set(panel.which.choices)
    for key in panel.which.choices:
        panel.which.value = key
        seen = set()
        for page in range(panel.wide_table.pages.count()):
            panel.wide_table.pages.setCurrentIndex(page)
            user.wait()
            assert panel.table.horizontalScrollBar().maximum() == 0, key
            seen |= {column.title for column in panel.table.model().columns}
        assert seen == {column.title for column in panel.chosen.shown}
        numbers = (column.title for column in panel.chosen.shown if column.format)
        assert [title for title in numbers if not explain(title)] == []


def test_the_worst_point_is_shown_and_tables_and_figures_are_saved(
    user, wings, fits, tmp_path, monkeypatch
):
    panel = user.open(wings, "Scores")
    panel.load(fits)
    user.wait()
    panel.which.value = "worst_points"
    panel.table.selectRow(0)
    landmark = user.workspace.study.template.names[3]
    assert [panel.table.text(0, column) for column in range(3)] == ["net", "wing-07.jpg", landmark]
    assert user.workspace.image == "wing-07.jpg"

    monkeypatch.setattr(
        "napari_truemark.panels.results_panel.ask_new_file", lambda *_: tmp_path / "saved"
    )
    panel.which.value = "giving_up"
    for suffix, start in ((".md", b"Giving up"), (".tex", b"\\begin{table}"), (".pdf", b"%PDF")):
        panel.save_as(suffix)
        user.wait()
        assert (tmp_path / f"saved{suffix}").read_bytes().startswith(start)


def test_the_tabs_open_on_an_image_whose_marks_wait_until_a_row_is_chosen(user, wings):
    user.open(wings, "Scores")
    assert user.workspace.canvas.has_image and len(user.marks) == 0
    panel = user.go_to("Measure")
    assert user.workspace.canvas.has_image and len(user.marks) == 0
    panel.table.selectRow(0)
    truth = ground_truth(open_study(wings).labels())
    np.testing.assert_allclose(user.marks[:25], truth.mean[0])
