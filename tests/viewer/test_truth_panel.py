import numpy as np

from annotate import open_study
from annotate.truth import ground_truth, read_truth


def test_the_panel_draws_every_labelling_and_exports_the_truth(user, wings, tmp_path, monkeypatch):
    panel = user.open(wings, "Truth")
    truth = ground_truth(open_study(wings).labels())
    index = truth.labels.images.index(panel.image.name)
    expected = np.vstack([truth.mean[index], *truth.labels.points[truth.labels.image == index]])
    np.testing.assert_allclose(user.marks, expected)
    assert len(user.viewer.layers["lines"].data) > 15 * 40

    out = tmp_path / "truth.h5"
    monkeypatch.setattr("napari_truemark.panels.truth_panel.ask_new_file", lambda *_: out)
    user.push(panel.export)
    np.testing.assert_array_equal(read_truth(out).mean, truth.mean)
