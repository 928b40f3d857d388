"""A small run of everything that the window fits with, which leaves the kernels in numba's cache.

`WarmUp` runs it in a process of its own, as compiling in a thread would make the window stutter.
"""

import psutil

import aam
from annotate.labelling.proposals import propose
from annotate.study.view import open_study
from napari_truemark.warm_up.background import record_warm_cache
from truemark_sample import STUDY

_IMAGES = 4


def rehearse() -> None:
    """Proposals first, as they are what a rater is soonest waiting for."""
    study = open_study(STUDY)
    labels = study.labels()
    rows = [labels.image.tolist().index(image) for image in range(_IMAGES)]
    images, shapes = [study.pixels(name) for name in labels.images[:_IMAGES]], labels.points[rows]
    for fitters in (["cascade"], None):
        model = aam.train(images, shapes, fitters)
        propose(model, images[0], any_way_round=True)
        for fitter in model.fitters:
            aam.fit(model, images[0], shapes[0], fitter)


if __name__ == "__main__":
    psutil.Process().nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))
    rehearse()
    record_warm_cache()
