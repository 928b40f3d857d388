"""Where to cut each image, so that one landmark looks alike in all of them."""

import numpy as np

from aam.shape.procrustes import Similarity, align, is_mirrored, radius
from annotate.dataset.norms import usual_pose
from annotate.dataset.shapes import Dataset
from annotate.truth.object_frames import has_frame

TILE_REACH = 0.3
_PIXELS_WITHOUT_A_SHAPE = 40.0


def tile_frames(data: Dataset, landmark: int, reach: float = TILE_REACH) -> Similarity:
    """For each image, the map from a tile's coordinates, -1 to 1, to the image's pixels.

    The tiles are rotated, mirrored and scaled as the mean shape is. Each is centred on the
    landmark or, where that is missing, on where the other points put it; NaN without any point.

    Parameters
    ----------
    data : Dataset
    landmark : int
    reach : float
        From a tile's centre to its side, in radii of the shape.
    """
    pose = usual_pose(data)
    # Without the landmark itself, so that its errors do not turn or enlarge the tile.
    others = data.shapes.copy()
    others[:, landmark] = np.nan
    shapes = np.where(has_frame(others)[:, None, None], others, data.shapes)
    handed = np.where(is_mirrored(shapes, pose)[:, None, None], [1, -1], [1, 1])
    onto = align(pose * handed, shapes)
    own, expected = data.shapes[:, landmark], onto(pose * handed)[:, landmark]
    expected[np.isnan(shapes).all((1, 2))] = np.nan
    half_side = reach * float(radius(pose)) or _PIXELS_WITHOUT_A_SHAPE
    return Similarity(onto.linear * handed * half_side, np.where(np.isnan(own), expected, own))
