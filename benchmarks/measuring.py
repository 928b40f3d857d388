"""Timing fits, weighing a process, and printing what was found."""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

import numpy as np

import aam
from aam.arrays import Array, Floats, Ints

Result = TypeVar("Result")


def fit_all(
    model: aam.Model, fitter: str, images: Sequence[Array], which: Ints, starts: Iterable[Any]
) -> dict[str, Array]:
    """Whole fits through the Python API, in the form in which the peers answer."""
    aam.fit(model, images[0], fitter=fitter)
    shapes, seconds, flagged = [], [], []
    for image, start in zip(which.tolist(), starts, strict=True):
        began = time.perf_counter()
        fit = aam.fit(model, images[image], start, fitter)
        seconds.append(time.perf_counter() - began)
        shapes.append(fit.shape)
        flagged.append(bool(fit.failure))
    return {"shapes": np.array(shapes), "seconds": np.array(seconds), "flagged": np.array(flagged)}


def pixel_errors(shapes: Floats, truths: Floats) -> Floats:
    return np.nanmean(np.linalg.norm(shapes - truths, axis=-1), -1)


def in_own_process(work: Callable[..., Result], *arguments: Any) -> tuple[Result, float]:
    """The result, and the process's peak memory in GB."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(work, *arguments).result(), pool.submit(_peak_memory).result()


def _peak_memory() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def print_markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
