"""A study of twenty specimens whose true shapes are known, and simulated labellings for it."""

import numpy as np

from annotate.study.records import Labelling
from small_studies import PLACES, small_study

NAMES = [f"{number:02}.png" for number in range(20)]
TRUE = dict(zip(NAMES, PLACES + np.random.default_rng(0).normal(0, 0.5, (20, 5, 2)), strict=True))


def specimen_study(folder):
    return small_study(folder, NAMES)


def labelling(study, image, rater, points, **fields):
    points = np.array(points, float)
    state = fields.pop("state", np.where(np.isnan(points[:, 0]), 3, 1))
    ids, image = study.template.ids, study.image(image).id
    return Labelling(ids, points, np.array(state, np.uint8), image, rater, **fields)


def add(study, image, rater, points, **fields):
    study.commit([labelling(study, image, rater, points, **fields)])


def add_rater(study, rater, images=NAMES, seed=0, **fields):
    """Label these images near their true shapes, and return the points by image."""
    noise = np.random.default_rng(seed).normal(0, 0.3, (len(images), 5, 2))
    points = {image: TRUE[image] + own for image, own in zip(images, noise, strict=True)}
    study.commit([labelling(study, image, rater, points[image], **fields) for image in images])
    return points


def moved(points, landmark, by):
    points = np.array(points)
    points[landmark] += by
    return points
