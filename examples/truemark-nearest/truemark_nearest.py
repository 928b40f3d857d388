"""A fitter that copies the landmarks of the training image that is most alike in colour."""

import numpy as np

import aam


def thumbnail(image):
    """16 x 16 of its pixels, in colour."""
    rows, columns = (np.linspace(0, side - 1, 16).astype(int) for side in image.shape[:2])
    return np.broadcast_to(np.atleast_3d(image[np.ix_(rows, columns)]), (16, 16, 3)).astype(float)


def train(data, settings, progress):
    thumbnails = []
    for row in range(len(data)):
        progress("Making thumbnails", row, len(data))
        thumbnails.append(thumbnail(data.image(row)))
    return {"thumbnails": np.array(thumbnails), "places": data.points / data.sizes[:, None]}


def fit(parameters, image, start):
    differences = abs(parameters["thumbnails"] - thumbnail(image)).mean((1, 2, 3))
    height, width = image.shape[:2]
    return aam.Fit(parameters["places"][None, differences.argmin()] * (width, height))


# The parameters are a dictionary of arrays already, so there is nothing to convert.
FITTER = aam.Fitter(train, fit, save=dict, load=dict, needs_start=False)
