"""Training's time and peak memory on many large images, and the time that compiling takes."""

import argparse
import os
import tempfile
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

import aam
from aam.arrays import Array, Floats
from annotate.images.pixels import load_image
from benchmarks.measuring import in_own_process, print_markdown
from truemark_sample import STUDY
from truemark_sample.draw import true_points

TWELVE_MEGAPIXELS = 6.7
"""Times the side of the sample's images."""


class Wings(Sequence[Any]):
    """The sample's colour images over and over, each enlarged anew as if it had been decoded."""

    def __init__(self, count: int, enlargement: float) -> None:
        self.count, self.enlargement = count, enlargement
        originals = map(load_image, sorted((STUDY / "images").iterdir()))
        self.widened = [self._stretched(image, 1) for image in originals]

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: Any) -> Any:
        return self._stretched(self.widened[index % len(self.widened)], 0)

    def _stretched(self, image: Array, axis: int) -> Array:
        places = np.arange(int(self.enlargement * image.shape[axis])) + 0.5
        return image.take((places / self.enlargement).astype(int), axis)

    def shapes(self) -> Floats:
        points = true_points()[np.arange(self.count) % len(self.widened)]
        return (points + 0.5) * self.enlargement - 0.5


def train_and_fit(count: int, enlargement: float) -> tuple[float, float]:
    """Wall and CPU seconds to train the default fitters and run each once."""
    images = Wings(count, enlargement)
    shapes, wall, cpu = images.shapes(), time.perf_counter(), time.process_time()
    model = aam.train(images, shapes)
    for fitter in model.fitters:
        aam.fit(model, images[0], fitter=fitter)
    return time.perf_counter() - wall, time.process_time() - cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[500, 5000])
    jobs = [("23 small images, compiling", 23, 1.0), ("23 small images, compiled", 23, 1.0)]
    jobs += [(f"{n:,} of 12 megapixels", n, TWELVE_MEGAPIXELS) for n in parser.parse_args().counts]

    def measured(name: str, *job: float) -> list[str]:
        (wall, cpu), memory = in_own_process(train_and_fit, *job)
        return [name, f"{wall:.1f}", f"{cpu:.1f}", f"{memory:.2f}"]

    with tempfile.TemporaryDirectory() as folder:
        os.environ["NUMBA_CACHE_DIR"] = folder
        print_markdown(("training", "s", "CPU s", "peak GB"), (measured(*job) for job in jobs))


if __name__ == "__main__":
    main()
