"""Simulated studies of any size, with images to train on: the sample's wings, warped at random."""

from pathlib import Path

import numpy as np
import tifffile
from PIL import Image
from pydicom import Dataset, uid

from annotate import Labels, open_study
from annotate.exchange.exporting import write_labels
from truemark_sample import STUDY
from truemark_sample.draw import true_points

RATERS, ROUNDS, LANDMARKS = 3, 2, 68


def write_wings(folder: Path, count: int, width: int = 640) -> None:
    """`images/`, and `labels.csv` with 68 points by 3 simulated raters in 2 rounds."""
    sample, rng = open_study(STUDY), np.random.default_rng(0)
    sources = [Image.open(sample.path_of(name)).copy() for name in sample.images]
    corners = true_points()
    mixtures = rng.dirichlet(np.full(corners.shape[1], 0.1), LANDMARKS - corners.shape[1])
    shapes = np.concatenate([corners, mixtures @ corners], 1)
    size = np.array([width, width * 3 // 4])

    (folder / "images").mkdir(parents=True)
    names, truth = [f"{number:05}.jpg" for number in range(count)], []
    for number, name in enumerate(names):
        source = sources[number % len(sources)]
        inverse = (np.eye(2) + rng.normal(0, 0.03, (2, 2))) * 1.1 * source.width / width
        shift = np.array(source.size) / 2 - inverse @ size / 2 + rng.normal(0, 5, 2)
        matrix = tuple(np.column_stack([inverse, shift]).ravel())
        warped = source.transform(
            tuple(size), Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR, fillcolor="#ddd"
        )
        warped.save(folder / "images" / name, quality=85)
        truth.append((shapes[number % len(sources)] + 0.5 - shift) @ np.linalg.inv(inverse).T - 0.5)

    image, rater, round = np.indices((count, RATERS, ROUNDS)).reshape(3, -1)
    points = np.array(truth)[image] + rng.normal(0, width / 600, (len(image), LANDMARKS, 2))
    raters = np.char.add("simulated-", rater.astype(str))
    labels = Labels.of(names, range(LANDMARKS), points.round(2), image, raters, round=round + 1)
    write_labels(labels, folder / "labels.csv")


def write_stack_and_dicom(folder: Path) -> None:
    """The pictures of `images/`, grey and at half size, as `stack/all.tif` and in `dicom/`."""
    for name in ("stack", "dicom"):
        (folder / name).mkdir()
    with tifffile.TiffWriter(folder / "stack/all.tif") as stack:
        for path in sorted((folder / "images").iterdir()):
            pixels = np.asarray(Image.open(path).convert("L").reduce(2))
            stack.write(pixels, contiguous=True)
            scan = Dataset()
            scan.SOPClassUID, scan.PixelSpacing = uid.SecondaryCaptureImageStorage, [0.1, 0.1]
            scan.set_pixel_data(pixels, "MONOCHROME2", 8)
            scan.save_as(folder / "dicom" / f"{path.stem}.dcm", enforce_file_format=True)
