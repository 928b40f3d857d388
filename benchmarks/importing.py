"""Import and export speed of the main formats, at a million points and at a tenth of that.

python -m benchmarks.importing [FORMAT...]
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from annotate.exchange.exporting import ExportOptions, write_labels
from annotate.exchange.importing import import_files
from annotate.formats import FORMATS, ReadOptions
from annotate.labels import Labels
from annotate.study.edits import create_study

SIDE = 2000


def simulated(points, landmarks, raters=1):
    count = points // landmarks
    shapes = np.random.default_rng(0).uniform(1, SIDE - 1, (count, landmarks, 2)).round(3)
    images = [f"image-{number:06}.jpg" for number in range(-(-count // raters))]
    image, rater = np.divmod(np.arange(count), raters)
    return Labels.of(images, range(landmarks), shapes, image, rater, size=(SIDE, SIDE))


def rows(template, points):
    return "".join(template.format(n=n, x=x, y=y) for n, (x, y) in enumerate(points.tolist()))


# Some formats that are only read: a suffix, and the text of one image's file.
READ_ONLY = {
    "asf": (".asf", lambda p: f"{len(p)}\n" + rows("0 0 {x} {y} {n} {n} {n}\n", p / SIDE)),
    "ljson": (".ljson", lambda p: json.dumps({"version": 2, "landmarks": {"points": p.tolist()}})),
    "napari": (".csv", lambda p: "index,axis-0,axis-1\n" + rows("{n},{y},{x}\n", p)),
    "imagej": (".csv", lambda p: " ,X,Y\n" + rows("{n},{x},{y}\n", p)),
}


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def measure(name, points, landmarks, raters=1):
    """Seconds to write the files (None if we do not), and to import them into a new study."""
    labels, writing = simulated(points, landmarks, raters), None
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "out")
        if FORMATS[name].written_as:
            writing = seconds(lambda: write_labels(labels, out, ExportOptions(format=name)))
        else:
            suffix, text = READ_ONLY[name]
            out.mkdir()
            for image, shape in zip(labels.images, labels.points, strict=True):
                (out / image).with_suffix(suffix).write_text(text(shape))
        study = create_study(Path(scratch, "study"))
        options = ReadOptions(image_width=SIDE, image_height=SIDE)
        importing = seconds(lambda: import_files(study, [out], options))
        assert study.labels().points.shape == labels.points.shape
    return writing, importing


def main(names):
    measure("long", 1000, 10)
    print("| format | landmarks | raters | import 0.1 M | import 1 M | growth | write 1 M |")
    print("|---|---|---|---|---|---|---|")
    few_landmarks = [("long", 20, 6), ("long", 12, 6), ("long", 12, 1)] * ("long" in names)
    for name, landmarks, raters in [*((name, 68, 1) for name in names), *few_landmarks]:
        (_, small), (writing, large) = (measure(name, n, landmarks, raters) for n in (10**5, 10**6))
        written = "" if writing is None else f"{writing:.1f} s"
        print(
            f"| {FORMATS[name].title} | {landmarks} | {raters} | {small:.2f} s | {large:.1f} s "
            f"| {large / small:.1f} x | {written} |",
            flush=True,
        )


if __name__ == "__main__":
    main(
        sys.argv[1:]
        or [name for name, one in FORMATS.items() if one.written_as or name in READ_ONLY]
    )
