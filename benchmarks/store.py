"""Opening a large study, and saving a click in it."""

import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from annotate import open_study
from annotate.labelling.session import Session
from benchmarks.simulated_study import simulated_study


def measure(scratch: Path, labellings: int, per_file: int) -> str:
    (scratch / "images").mkdir()
    Image.new("L", (640, 480)).save(scratch / "images/blank.png")
    simulated_study(scratch / "study", labellings, per_file, scratch / "images")
    began = time.perf_counter()
    with open_study(scratch / "study") as study:
        session = Session(study, "simulated-0")
        opening = time.perf_counter() - began
        clicks = []
        for click in range(500):
            began = time.perf_counter()
            session.move(click % 68, (click, 100))
            clicks.append(1000 * (time.perf_counter() - began))
    usual, slow = np.percentile(clicks, [50, 99])
    size = f"{labellings:,} | {labellings // per_file:,}"
    return f"| {size} | {opening:.2f} s | {usual:.2f} ms | {slow:.2f} ms |"


if __name__ == "__main__":
    print("| labellings | files | open and resume | click, median | click, 99th percentile |")
    print("|---|---|---|---|---|")
    for size in (10_000, 100_000):
        for per_file in (size, 100):
            with tempfile.TemporaryDirectory() as folder:
                print(measure(Path(folder), size, per_file))
