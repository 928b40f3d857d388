import json

import numpy as np
import pytest
from scipy import linalg, stats

from aam import TruemarkError
from annotate import Labels, ReadOptions, ground_truth, open_study, read_labels, score, score_files
from annotate.formats.long_csv import streamed
from annotate.scores import uncertainty_tables
from annotate.scores.tables import scores_json
from benchmarks.simulated_raters import simulate


@pytest.fixture(scope="module")
def truth():
    return ground_truth(simulate(150).labels)


def honest(truth, seed=0):
    """Predictions whose errors are drawn from the covariances that they state."""
    rng = np.random.default_rng(seed)
    roots = rng.normal(size=(*truth.mean.shape, 2)) + 2 * np.eye(2)
    offsets = (roots @ rng.normal(size=(*truth.mean.shape, 1)))[..., 0]
    return truth.mean + offsets, roots @ roots.swapaxes(-1, -2)


def scored(truth, points, **stated):
    scores = score(truth, points, truth.labels.images, **stated)
    return {table.key: table.records()[0] for table in uncertainty_tables(scores)}


def test_ellipses_hold_what_the_chi_square_says_and_too_small_ones_are_told_how_much(truth):
    points, covariance = honest(truth)
    offsets = points - truth.mean
    squares = np.einsum("ivx,ivxy,ivy->iv", offsets, np.linalg.inv(covariance), offsets)
    found = scored(truth, points, covariance=covariance)["ellipses"]
    for level in (50, 95):
        assert found[f"in_{level}"] == pytest.approx(
            np.mean(stats.chi2.cdf(squares, 2) < level / 100)
        )
        assert found[f"in_{level}_low"] < level / 100 < found[f"in_{level}_high"]
    widen = scored(truth, points, covariance=covariance / 9)["ellipses"]["widen_by"]
    assert widen == pytest.approx(3, rel=0.05)
    mended = covariance / 9 * widen**2 * 1.000001
    assert scored(truth, points, covariance=mended)["ellipses"]["in_95"] == pytest.approx(
        0.95, 1e-3
    )


def test_a_semilandmark_is_held_by_a_band_across_its_curve(wings):
    truth = ground_truth(open_study(wings).labels())
    points = truth.mean + np.random.default_rng(0).normal(0, 0.8, truth.mean.shape)
    circles = np.broadcast_to(0.64 * np.eye(2), (*truth.mean.shape, 2))
    rows = scores_json(score(truth, points, truth.labels.images, covariance=circles))
    rows = [
        row
        for row, slides in zip(rows["ellipses_by_landmark"], truth.sliding, strict=True)
        if slides
    ]
    across = np.abs(truth.offsets(points, np.arange(30)))[:, truth.sliding]
    expected = (across / 0.8 < stats.norm.ppf(0.975)).mean(0)
    assert [row["in_95"] for row in rows] == pytest.approx(expected)
    assert all(row["stretch"] is None for row in rows)


def test_shapes_are_compared_with_the_raters_by_generalised_eigenvalues(truth):
    points, covariance = honest(truth)
    pairs = list(
        zip(truth.image_covariance.reshape(-1, 2, 2), covariance.reshape(-1, 2, 2), strict=True)
    )
    small, large = np.array([linalg.eigvalsh(own, raters) for raters, own in pairs]).T
    found = scored(truth, points, covariance=covariance)["ellipses"]
    assert found["stretch"] == pytest.approx(stats.gmean(np.sqrt(large / small)), rel=1e-3)
    assert found["size"] == pytest.approx(stats.gmean((large * small) ** 0.25), rel=1e-3)

    cos, sin = np.cos(np.radians(20)), np.sin(np.radians(20))
    turn = np.array([[cos, -sin], [sin, cos]])
    turned = scored(truth, points, covariance=4 * turn @ truth.image_covariance @ turn.T)[
        "ellipses"
    ]
    assert (turned["axis_angle"], turned["size"]) == pytest.approx((20, 2))
    circles = scored(truth, points, covariance=0 * covariance + np.eye(2))["ellipses"]
    assert circles["axis_angle"] is None
    assert circles["stretch"] == pytest.approx(turned["circle_stretch"])


def test_giving_up_points_by_hand(truth):
    points, covariance = honest(truth)
    errors = np.linalg.norm(points - truth.mean, axis=-1)
    order = np.argsort(np.trace(covariance, axis1=2, axis2=3), axis=None)
    found = scored(truth, points, covariance=covariance)["giving_up"]
    assert found["keeping_75_pixels"] == pytest.approx(errors.ravel()[order[:900]].mean())
    assert 0.2 < found["gain"] < 0.9
    assert scored(truth, points, confidence=-errors)["giving_up"]["gain"] == pytest.approx(1)
    alike = scored(truth, points, confidence=np.ones(errors.shape))
    assert alike.keys() == {"giving_up"}
    assert alike["giving_up"]["keeping_50_pixels"] == pytest.approx(errors.mean())
    assert alike["giving_up"]["gain"] == pytest.approx(0, abs=1e-9)


def test_withholding_the_ellipses_of_bad_points_does_not_pay(truth):
    points, covariance = honest(truth)
    whole = scored(truth, points, covariance=covariance)["ellipses"]["in_95"]
    covariance[np.linalg.norm(points - truth.mean, axis=-1) > 5] = np.nan
    assert scored(truth, points, covariance=covariance)["ellipses"]["in_95"] < whole


def test_uncertainty_follows_its_point_through_any_order_and_a_file(truth, tmp_path):
    points, covariance = honest(truth)
    images, landmarks = truth.labels.images, truth.labels.landmarks
    expected = scored(truth, points, covariance=covariance)
    points, covariance = points[::-1, ::-1], covariance[::-1, ::-1]
    images, landmarks = images[::-1], landmarks[::-1]
    fits = Labels.of(
        images, landmarks, points, None, "algorithm", covariance=covariance, kind="algorithm"
    )
    (tmp_path / "fits.csv").write_text("".join(streamed([fits])))
    arrays = {"images": images, "landmark_names": landmarks, "covariance": covariance}
    np.savez(tmp_path / "algorithm.npz", points=points, **arrays)
    as_dict = {"covariance": {"algorithm": covariance}, "landmarks": landmarks}
    for scores in (
        score(truth, {"other": points, "algorithm": points}, images, **as_dict),
        score_files(truth, tmp_path / "fits.csv"),
        score_files(truth, tmp_path / "algorithm.npz"),
    ):
        for table in uncertainty_tables(scores):
            (found,) = table.records()
            assert found["name"] == "algorithm"
            assert found | {"name": 0} == pytest.approx(expected[table.key] | {"name": 0}, rel=2e-3)


def test_a_files_covariance_is_converted_with_its_points(tmp_path):
    path = tmp_path / "fits.csv"
    path.write_text("image,landmark,x,y,var_x,cov_xy,var_y\na.png,p,5,6,4,1,9\na.png,q,1,2,,,\n")
    options = ReadOptions(y_axis="up", image_height=100, scale_factor=2, swap_xy=True)
    covariance = read_labels(path, options).labels.covariance
    np.testing.assert_allclose(covariance[0], [[[36, -4], [-4, 16]], np.full((2, 2), np.nan)])


COCO = {
    "images": [{"id": 1, "file_name": "a.png"}],
    "annotations": [{"image_id": 1, "score": 1, "keypoints": [50, 60, 0.25, 10, 20, 0.75]}],
}
DEEPLABCUT = "scorer" + ",n" * 6 + "\nbodyparts,p,p,p,q,q,q\ncoords" + ",x,y,likelihood" * 2


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "image;landmark;x;y;Confidence\na.png;p;50;60;0,25\na.png;q;10;20;0,75\n"),
        ("a.csv", f"{DEEPLABCUT}\na.png,50,60,0.25,10,20,0.75\n"),
        ("a.json", json.dumps(COCO)),
        ("a.txt", "0 0.3 0.4 0.5 0.5 0.5 0.6 0.25 0.1 0.2 0.75\n"),
        ("a.npy", np.array([[50, 60, 0.25], [10, 20, 0.75]])),
    ],
)
def test_each_format_gives_its_confidences(tmp_path, name, content):
    if isinstance(content, str):
        (tmp_path / name).write_text(content)
    else:
        np.save(tmp_path / name, content)
    options = ReadOptions(image_width=100, image_height=100)
    assert read_labels(tmp_path / name, options).labels.confidence.tolist() == [[0.25, 0.75]]


def test_a_confidence_in_words_is_passed_over(tmp_path):
    (tmp_path / "a.csv").write_text("image,landmark,x,y,confidence\na.png,p,5,6,high\n")
    reading = read_labels(tmp_path / "a.csv")
    assert reading.labels.confidence is None
    assert "Columns not read: 'confidence'." in reading.notes


def test_what_is_no_covariance_is_refused(truth, tmp_path):
    points, covariance = honest(truth)
    with pytest.raises(TruemarkError, match="`confidence` have the shape"):
        scored(truth, points, confidence=points)
    covariance[3, 2] = [[1, 2], [2, 1]]
    with pytest.raises(TruemarkError, match=r"covariance\[3, 2\]"):
        scored(truth, points, covariance=covariance)
    (tmp_path / "a.csv").write_text("image,landmark,x,y,var_x,var_y\na.png,p,5,6,-1,2\n")
    with pytest.raises(TruemarkError, match="line 2: var_x"):
        read_labels(tmp_path / "a.csv")
