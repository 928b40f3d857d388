"""Moving a roughly traced curve onto the nearest edge in the image.

The image is straightened into a strip along the curve. There an edge is a nearly straight track of
high local energy (Morrone and Owens 1987), which peaks on a step and on the middle of a thin line
alike. The best smooth track is found by dynamic programming, and then again along that track.
"""

import numpy as np
from scipy.ndimage import correlate1d, gaussian_filter, gaussian_filter1d, map_coordinates
from scipy.special import dawsn

from aam.arrays import Array, Floats, Ints
from aam.errors import TruemarkError
from annotate.geometry.splines import arc_lengths, evenly_spaced

_REACH = 0.04
"""How far to look on either side, as a share of the curve's length."""
_LEAST_REACH, _MOST_REACH = 6, 24
"""The same in samples. Along a longer curve, the samples are over a pixel apart."""
_WIDTHS = (1.0, 2.0, 4.0)
"""Of the edges to look for, in samples."""
_ACROSS, _ALONG = 0.5, 2.0
"""The strip's spacing, in samples."""
_CLEAR = 2.2
"""An edge's least energy, over the strip's usual energy."""
_TURN_COST, _DISTANCE_COST = 0.03, 0.35


def snap_to_edge(pixels: Array, path: Floats) -> Floats:
    """The (M, 2) edge nearest to an (N, 2) path, in grey or colour pixels."""
    length = float(arc_lengths(path)[-1])
    sample = max(1.0, _REACH * length / _MOST_REACH)
    reach = max(_REACH * length / sample, _LEAST_REACH)
    image, corner, shrunk = _part_around(pixels, path, sample, reach + 6 * max(_WIDTHS))
    path = (path - corner) / shrunk
    count, sample = max(round(length / sample / _ALONG), 8), sample / shrunk

    path = evenly_spaced(path, count)
    tries = [_nearest_edge(image, path, sample, reach, width) for width in _WIDTHS]
    # A wider filter finds a fainter edge, but places it less well.
    clearest = max(clarity for _, clarity in tries)
    if clearest < _CLEAR:
        raise TruemarkError("There is no clear edge near this curve. Add handles to refine it.")
    enough = min(0.6 * clearest, 2 * _CLEAR)
    chosen = next(n for n, (_, clarity) in enumerate(tries) if clarity >= enough)
    width, path = _WIDTHS[chosen], evenly_spaced(tries[chosen][0], count)
    path = _centred(image, path, sample, width)
    return path * shrunk + corner


def _part_around(
    pixels: Array, path: Floats, sample: float, margin: float
) -> tuple[Floats, Floats, int]:
    """(channels, height, width) near the path, its first pixel's place, and by what it shrank."""
    size, shrunk = np.array(pixels.shape[1::-1]), int(sample)
    low = np.clip(path.min(0) - margin * sample, 0, size - 1).astype(int)
    high = np.clip(path.max(0) + margin * sample, low + 1, size).astype(int)
    shrunk = min(shrunk, *(high - low))
    width, height = (high - low) // shrunk
    part = np.atleast_3d(pixels[low[1] :, low[0] :][: height * shrunk, : width * shrunk])
    blocks = part.reshape(height, shrunk, width, shrunk, -1).mean(1, np.float32).mean(2)
    return np.nan_to_num(blocks.transpose(2, 0, 1)), low + (shrunk - 1) / 2, shrunk


def _nearest_edge(
    image: Floats, path: Floats, sample: float, reach: float, width: float
) -> tuple[Floats, float]:
    """The edge of this width within reach of the path, and how far it stands out."""
    energy, offsets, normals = _strip(image, path, sample, reach, width, 1.5)
    # A clear edge counts nearly as much as a strong one, so that the nearer of the two wins.
    level = max(_CLEAR, 0.3 * np.median(energy.max(1)))
    track = _cheapest_track(_DISTANCE_COST * np.abs(offsets) / reach - energy / (energy + level))
    offset = gaussian_filter1d(offsets[track], 1.5, mode="nearest")
    clarity = float(np.median(energy[np.arange(len(track)), track]))
    return path + offset[:, None] * normals, clarity


def _centred(image: Floats, path: Floats, sample: float, width: float) -> Floats:
    """A path that lies on an edge, moved to its very middle. Where the edge fades, it stays."""
    energy, offsets, normals = _strip(image, path, sample, 1.5 + width, width, 3)
    weights = (energy / np.maximum(energy.max(1, keepdims=True), 1e-30)) ** 8
    peaks = weights @ offsets / np.maximum(weights.sum(1), 1e-30)
    trust = np.minimum(energy.max(1) / _CLEAR, 1) ** 4
    return path + gaussian_filter1d(peaks * trust, 3, mode="nearest")[:, None] * normals


def _strip(
    image: Floats, path: Floats, sample: float, reach: float, width: float, smoothing: float
) -> tuple[Floats, Floats, Floats]:
    """(N, M) energies over the usual one, at (M,) offsets along the path's (N, 2) normals."""
    along = np.gradient(gaussian_filter1d(path, 2, 0, mode="nearest"), axis=0)
    normals = sample * along[:, ::-1] * (1, -1) / np.maximum(np.hypot(*along.T), 1e-9)[:, None]
    spare = round(5 * width / _ACROSS)
    half = round(reach / _ACROSS) + spare
    offsets = np.arange(-half, half + 1) * _ACROSS
    x, y = np.moveaxis(path[:, None] + offsets[:, None] * normals[:, None], -1, 0)
    strip = np.array([map_coordinates(plane, [y, x], order=1, mode="nearest") for plane in image])
    energy = _local_energy(gaussian_filter(strip, (0, smoothing * width**0.5, 0)), width / _ACROSS)
    # Nothing stands out of a blank strip but rounding errors.
    usual = max(np.quantile(energy, 0.4), 0.02 * energy.max(), 1e-5 * np.abs(strip).max(), 1e-30)
    return energy[:, spare:-spare] / usual, offsets[spare:-spare], normals


def _local_energy(strip: Floats, width: float) -> Floats:
    """The response across a (channels, N, M) strip to a line filter and its Hilbert transform."""
    u = np.arange(-round(5 * width), round(5 * width) + 1) / (width * 2**0.5)
    line = (1 - 2 * u**2) * np.exp(-(u**2))
    step = 2 / np.pi**0.5 * (u + (1 - 2 * u**2) * dawsn(u))
    even, odd = (correlate1d(strip, x - x.mean(), mode="nearest") for x in (line, step))
    return np.sqrt((even**2 + odd**2).sum(0))


def _cheapest_track(cost: Floats) -> Ints:
    """A column for each row of (N, M) costs, with a further cost for each step sideways."""
    columns = np.arange(cost.shape[1])
    turns = _TURN_COST * (columns[:, None] - columns) ** 2
    total, came_from = cost[0], []
    for row in cost[1:]:
        arrivals = total + turns
        came_from.append(arrivals.argmin(1))
        total = row + arrivals[columns, came_from[-1]]
    track = [int(total.argmin())]
    for before in reversed(came_from):
        track.append(before[track[-1]])
    return np.array(track[::-1])
