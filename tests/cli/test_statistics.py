import base64
import csv
import json
import re
import subprocess
import sys
from base64 import b64decode
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from annotate.exchange.exporting import write_labels
from annotate.study.view import open_study
from benchmarks.simulated_raters import simulate
from command_line import refused, run, succeeds
from truemark_sample import STUDY
from truemark_sample.draw import BIAS, BIASED_LANDMARK, BIASED_RATER

ODD_NAMES = ("<b>x</b>", "=1+1", "_$\\frac{$ 李")


def as_json(*arguments):
    return json.loads(succeeds(*arguments, "--json").out)


def by_name(*arguments):
    return {result["name"]: result for result in as_json("score", *arguments)["results"]}


def make_study(name, labels):
    write_labels(labels, Path(f"{name}.csv"))
    succeeds("new", name)
    succeeds("import", name, f"{name}.csv")


def read_csv(path):
    with Path(path).open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


@pytest.fixture
def simulation(tmp_path, monkeypatch):
    """A study in which rater a swapped p1 and p5 on the first image, and a good algorithm."""
    monkeypatch.chdir(tmp_path)
    simulation = simulate(20)
    simulation.labels.points[0, [1, 5]] = simulation.labels.points[0, [5, 1]]
    make_study("study", simulation.labels)
    write_labels(simulation.outsider("net", 0.3), tmp_path / "net.csv")
    return simulation


@pytest.mark.parametrize("protocol", ["fair", "mercier"])
def test_scoring_from_the_export_equals_scoring_from_the_study(simulation, protocol):
    exported = succeeds("export", "study", "truth.h5", "--protocol", protocol)
    assert "Unreviewed suspects: 1" in exported.err
    scores = as_json("score", "study", "net.csv", "--protocol", protocol)
    assert scores == as_json("score", "truth.h5", "net.csv")
    assert (scores["protocol"], scores["unreviewed_suspects"]) == (protocol, 1)
    assert sorted(r["kind"] for r in scores["results"]) == ["algorithm", *["human"] * 3]
    promised = {"name", "labellings", "mahalanobis", "pixels", "missed_points", "missed_images"}
    assert promised | {"trained_on", "mahalanobis_low"} <= scores["results"][0].keys()
    assert as_json("check", "truth.h5")["suspects"] == as_json("check", "study")["suspects"]


def test_the_table_gives_the_verdict_and_the_csv_every_labelling(simulation):
    printed = succeeds("score", "study", "net.csv", "--out", "errors.csv")
    assert re.search(r"net +better +the raters", printed.out)
    assert "Unreviewed suspects: 1" in printed.err
    errors = [float(row["pixels"]) for row in read_csv("errors.csv") if row["name"] == "net"]
    assert np.mean(errors) == pytest.approx(by_name("study", "net.csv")["net"]["pixels"])


def test_a_file_that_names_no_kind_is_an_algorithms_and_its_gaps_are_misses(simulation, tmp_path):
    lines = [f"00003,p{v},{x},{y}" for v, (x, y) in enumerate(simulation.shapes[3][:-1])]
    (tmp_path / "mine.csv").write_text("\n".join(["image,landmark,x,y", *lines, "new,p0,1,1"]))
    (tmp_path / "test.txt").write_text("00003.png\n00004.png\n")
    mine = by_name("study", "mine.csv", "--only", "test.txt")["mine"]
    assert (mine["kind"], mine["missed_points"], mine["missed_images"]) == ("algorithm", 1, 1)
    assert mine["rank"] is None


def test_two_runs_of_one_fitter_are_two_rows_but_two_halves_are_one(simulation, tmp_path):
    again = simulation.outsider("net")
    for name, rows in (("first", again.image < 9), ("second", again.image >= 9)):
        write_labels(again.take(rows), tmp_path / f"{name}.csv")
    assert by_name("study", "first.csv", "second.csv")["net"]["labellings"] == 20
    assert {"net", "net (first.csv)"} < by_name("study", "net.csv", "first.csv").keys()


def test_the_studys_own_labellings_given_as_fits_are_not_flattered(simulation):
    assert by_name("study", "study.csv") == by_name("study")


def test_fail_above_has_a_status_of_its_own_for_a_worse_or_an_incomplete_algorithm(simulation):
    error = by_name("study", "net.csv")["net"]["pixels"]
    command = ("score", "study", "net.csv", "--by", "pixels", "--fail-above")
    assert [run(*command, error * factor).status for factor in (1.01, 0.99)] == [0, 3]
    write_labels(simulation.outsider("net").take(np.arange(5)), Path("some.csv"))
    failed = run("score", "study", "net.csv", "some.csv", "--fail-above", 99, "--json")
    assert (failed.status, "(some.csv) is incomplete" in failed.err) == (3, True)
    assert json.loads(failed.out)["results"]
    assert "no algorithm" in refused("score", "study", "--fail-above", 1)


def test_the_choices_of_scoring_reach_the_tables_and_the_report(simulation):
    Path("sex.csv").write_text(
        "image,sex\n" + "".join(f"{n:05},{'fm'[n % 2]}\n" for n in range(20))
    )
    succeeds("set", "study", "--metadata", "sex.csv")
    choices = ("--reference", "B", "--by", "nme", "--within", 7, "--split", "sex", "--margin", 0.5)
    printed = succeeds(
        "score", "study", "net.csv", *choices, "--by-landmark", "--tables", "markdown"
    )
    succeeds("report", "study", "report.html", "net.csv", *choices)
    for text in (printed.out, Path("report.html").read_text("utf-8")):
        for words in ("adjusted NME", "within 7 px", "By sex", "within 0.5 of", "The worst points"):
            assert words in text
    assert re.search(r"\| m \| net \| 1 \|", printed.out)


def test_results_never_overwrite_the_predictions(simulation):
    before = Path("net.csv").read_bytes()
    assert "--overwrite" in refused("score", "study", "net.csv", "--out", "net.csv")
    assert Path("net.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("decision", "points"),
    [
        (["keep"], 480),
        (["swap"], 480),
        (["swap", "--landmark", "p5", "--landmark", "P1"], 480),
        (["relabel"], 472),
        (["exclude", "--reason", "rushed"], 472),
        (["exclude", "--reason", "rushed", "--landmark", "p1", "--landmark", "p5"], 478),
    ],
)
def test_each_decision_clears_the_queue_is_recorded_and_can_be_undone(simulation, decision, points):
    before = as_json("check", "study")
    (suspect,) = before["suspects"]
    assert [suspect[k] for k in ("image", "rater", "round", "reason")] == [
        "00000.png",
        "a",
        1,
        "swapped",
    ]
    succeeds("review", "study", decision[0], "00000", "A", *decision[1:], "--reviewer", "Kim")
    after = as_json("check", "study")
    assert not after["suspects"]
    assert [made["reviewer"] for made in after["decisions"]] == ["Kim"]
    assert np.isfinite(open_study("study").labels().points[..., 0]).sum() == points
    succeeds("review", "study", "undo", "00000.png", "a")
    assert as_json("check", "study") == before


def test_an_exclusion_needs_a_reason_and_the_report_gives_it(simulation, tmp_path):
    assert "reason" in refused("review", "study", "exclude", "00000", "a")
    succeeds("review", "study", "exclude", "00000", "a", "--reason", "the wing is torn")
    succeeds("report", "study", "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "the wing is torn" in page
    assert "3 raters placed 8 landmarks on 20 images, giving 59 manual labellings" in page


def test_a_damaged_study_stops_every_result_unless_told_and_then_each_carries_the_caveat(
    simulation,
):
    succeeds("import", "study", "net.csv")
    (fits,) = sorted(Path("study/labels").glob("*.h5"), key=lambda path: path.stat().st_mtime_ns)[
        -1:
    ]
    fits.write_bytes(fits.read_bytes()[:500])
    for command in (["score"], ["agreement"], ["check"], ["report", "report.html"]):
        assert "--ignore-damage" in refused(command[0], "study", *command[1:])
    succeeds("export", "study", "truth.h5", "--ignore-damage")
    for source in ("study", "truth.h5"):
        for command in ("score", "agreement", "check", "measure"):
            assert as_json(command, source, "--ignore-damage")["caveats"][0]["about"] == [fits.name]
    assert succeeds("report", "truth.h5", "report.html").err.count(fits.name) == 1
    assert fits.name in Path("report.html").read_text("utf-8")


def test_an_anonymous_report_has_no_name_and_no_picture_but_the_same_numbers(wings, monkeypatch):
    monkeypatch.chdir(wings.parent)
    succeeds("review", wings, "exclude", "wing-03", "simulated-A", "--round", 2, "--reason", "Zoe")
    fits = open_study(wings).labels().take(np.arange(0, 100, 6))
    write_labels(
        replace(fits, rater=np.full(17, "Zoenet"), kind=np.full(17, "algorithm")), "Zoe.csv"
    )
    succeeds("report", wings, "out.html", "Zoe.csv", "--parts", "parts", "--anonymous")
    for path in (Path("out.html"), *Path("parts").iterdir()):
        text = re.sub(r'src="[^"]*"', "", path.read_text("latin-1"))
        assert not re.search(r"simulated|wing-|wings|Zoe|<image", text), path
    expected = [result["mahalanobis_low"] for result in by_name(wings, "Zoe.csv").values()]
    assert [float(row["mahalanobis_low"]) for row in read_csv("parts/scores.csv")] == expected


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.sources = set(), set(), []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.sources += [value for name, value in attrs if name == "src"]

    def handle_data(self, data):
        self.texts.add(data)


def test_odd_names_stay_text_in_the_page_its_figures_and_its_tables(simulation, tmp_path):
    labels = replace(simulation.labels, rater=np.tile(ODD_NAMES, 20))
    labels = replace(labels, landmarks=(*ODD_NAMES, *labels.landmarks[3:]))
    make_study("odd", labels)
    write_labels(replace(simulation, labels=labels).outsider("_$^$<i>"), tmp_path / "fits.csv")
    succeeds("report", "odd", "odd.html", "fits.csv", "--parts", "parts")

    page = Page(tmp_path / "odd.html")
    assert set(ODD_NAMES) <= page.texts
    assert not page.tags & {"b", "i", "script", "link"}
    figures = {path.stem: path.read_bytes() for path in tmp_path.glob("parts/*.svg")}
    embedded = (source.removeprefix("data:image/svg+xml;base64,") for source in page.sources)
    assert set(map(base64.b64decode, embedded)) == set(figures.values())
    texts = {name: set(ElementTree.fromstring(svg).itertext()) for name, svg in figures.items()}
    assert "_$^$<i>" in texts.pop("error-curves")
    assert all(
        set(ODD_NAMES) <= found
        for found in map(texts.get, ("ellipses", "spreads", "intervals", "biases-1"))
    )
    assert all(Path(f"parts/{name}.pdf").read_bytes().startswith(b"%PDF") for name in figures)
    assert "| \\<b\\>x\\</b\\> |" in Path("parts/raters.md").read_text("utf-8")
    assert "\\_\\$\\textbackslash{}frac\\{\\$ 李 &" in Path("parts/raters.tex").read_text("utf-8")
    assert "'=1+1" in [row["rater"] for row in read_csv("parts/raters.csv")]
    cells = [c for path in tmp_path.glob("parts/*.csv") for r in read_csv(path) for c in r.values()]
    assert not any(cell.startswith("=") for cell in cells)

    succeeds("export", "odd", "out.csv")
    succeeds("new", "copy")
    succeeds("import", "copy", "out.csv")
    assert by_name("copy").keys() == set(ODD_NAMES)


@pytest.mark.parametrize(
    ("images", "rounds", "landmarks"), [(1, (1,), 1), (12, (1,), 5), (6, (2,), 2)]
)
def test_a_slight_study_still_gets_a_report(tmp_path, monkeypatch, images, rounds, landmarks):
    monkeypatch.chdir(tmp_path)
    make_study("slight", simulate(images, rounds, landmarks).labels)
    succeeds("report", "slight", "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert ("too few repeats" in page) == (rounds == (1,))
    assert not re.search(r"\bnan\b", re.sub(r'src="[^"]*"', "", page))


def test_the_picture_is_in_the_report_unless_declined(tmp_path):
    for option, expected in (("--picture", True), ("--no-picture", False)):
        succeeds("report", STUDY, tmp_path / "wings.html", option)
        ellipses = Page(tmp_path / "wings.html").sources[0].partition(",")[2]
        assert (b"<image" in b64decode(ellipses)) == expected


def test_the_samples_planted_bias_is_found():
    (found,) = as_json("agreement", STUDY, "--permutations", 9)["biases"]
    assert (found["rater"], found["landmark"]) == (BIASED_RATER, BIASED_LANDMARK)
    assert (found["x"], found["y"]) == pytest.approx(BIAS, abs=1.5)


def test_scoring_waits_for_no_heavy_library():
    script = (
        "import sys; from truemark_cli.main import app;"
        "app(['score', sys.argv[1]], standalone_mode=False);"
        "assert not {'numba', 'scipy.stats', 'matplotlib', 'pandas', 'napari'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, STUDY], check=True, capture_output=True)


def test_a_line_break_or_an_escape_in_a_cell_stays_out_of_the_terminal(simulation):
    succeeds("review", "study", "exclude", "00000.png", "a", "--reason", "torn\x1b[2J\nwing")
    assert "torn [2J wing" in succeeds("check", "study").out


def test_fail_above_judges_a_file_that_the_study_holds_already_and_no_other(simulation):
    write_labels(simulation.outsider("bad", 3), Path("bad.csv"))
    succeeds("import", "study", "bad.csv")
    failed = run("score", "study", "bad.csv", "net.csv", "--fail-above", 1.5)
    assert (failed.status, "Failed: bad has" in failed.err) == (3, True)
    succeeds("import", "study", "net.csv")
    succeeds("score", "study", "net.csv", "--fail-above", 1.5)
