"""From the landmarks' covariance to each measurement's expected error (the delta method).

The covariance is the joint one of all the landmarks that a measurement uses. A rater's errors at
neighbouring points go together, above all along a curve, and treating them as independent would
miss the error of an area several times over.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from aam.arrays import Array, Floats, Ints
from aam.shape.procrustes import as_complex
from annotate.geometry.curves import Curve
from annotate.geometry.quantities import CENTROID_SIZE, KINDS, Measurement, evaluate, value_of
from annotate.labels import Labels
from annotate.measurements.reliability import LEAST_IMAGES
from annotate.truth import GroundTruth
from annotate.truth.pooling import Design

_TYPICAL_SHAPES = 100
_MOST_POINTS = 2_000_000
"""In one array. It bounds the time and memory that a huge study or a very long curve takes."""
_STEP = 1e-3


@dataclass(frozen=True)
class Propagated:
    """The error of one labelling's measurement, with slips set aside as in the ground truth.

    Attributes
    ----------
    expected : float
        The standard deviation that the landmarks' covariance gives; NaN with too few repeats.
    observed : float
        That of the measured values themselves, in the same labellings.
    shares : dict of str to float
        Each landmark's or curve's share of the variance that they would cause one by one, largest
        first.
    """

    expected: float = np.nan
    observed: float = np.nan
    shares: dict[str, float] = field(default_factory=dict)


def propagate(truth: GroundTruth, name: str, unit_per_pixel: Floats) -> Propagated:
    """`unit_per_pixel` is (I,): what turns the measurement into its unit; NaN to leave one out."""
    labels = truth.labels
    used = _landmarks_of(name, labels)
    whole = np.isfinite(truth.mean[:, used]).all((1, 2)) & np.isfinite(unit_per_pixel)
    rows = np.flatnonzero(truth.counted[:, used].all(1) & whole[labels.image])
    repeated: Ints = np.flatnonzero(np.bincount(labels.image[rows], minlength=len(whole)) > 1)
    repeated = _some(
        repeated, max(1000, _MOST_POINTS // len(used) * len(repeated) // (len(rows) + 1))
    )
    if len(repeated) < LEAST_IMAGES:
        return Propagated()
    rows = rows[np.isin(labels.image[rows], repeated)]
    image, points = labels.image[rows], labels.points[rows][:, used]
    design = Design.of(len(whole), image, labels.rater[rows])
    measurements, curves = _on(used, name, labels)

    typical = _some(repeated, int(np.clip(_MOST_POINTS // len(used) ** 2, 1, _TYPICAL_SHAPES)))
    gradient = _gradients(truth.mean[typical][:, used], measurements, curves)[name]
    # A gradient changes frames by the transpose of what carries an offset into the image.
    frames = truth.frames.take(typical)
    slopes = frames.to_pose(gradient.T * np.abs(frames.factor) ** 2 * unit_per_pixel[typical])
    slopes = slopes[:, np.isfinite(slopes).all(0)]
    if not slopes.size:
        return Propagated()
    offsets = as_complex(points - truth.mean[image][:, used]).T
    errors = _contrasts(design, truth.frames.take(image).to_pose(offsets).T)

    def variance(columns: Ints | slice) -> float:
        """The mean over the typical shapes of g' C g, where C is errors' errors."""
        rows = np.hstack([errors[:, columns].real, errors[:, columns].imag])
        g = np.vstack([slopes[columns].real, slopes[columns].imag])
        if len(g) < g.shape[1]:
            return float(((rows.T @ rows) * (g @ g.T)).sum() / g.shape[1])
        return float(((rows @ g) ** 2).sum() / g.shape[1])

    values = evaluate(points, measurements, curves)[name] * unit_per_pixel[image]
    observed = np.sqrt(np.nansum(_contrasts(design, values[:, None]) ** 2))
    parts = {source: variance(columns) for source, columns in _sources(used, labels).items()}
    total = sum(parts.values())
    shares = {x: parts[x] / total for x in sorted(parts, key=lambda x: -parts[x]) if total}
    return Propagated(float(np.sqrt(variance(slice(None)))), float(observed), shares)


def _some(indices: Ints, most: int) -> Ints:
    return indices[:: max(1, -(-len(indices) // most))]


def _contrasts(design: Design, values: Array) -> Array:
    """Rows whose outer products add up to the covariance of one labelling by a new rater.

    This is `pooling.pooled` for (N, K) values, with the covariances between the columns kept.
    """
    rounds = np.bincount(design.cell)
    raters = np.bincount(design.cell_image, minlength=design.images)
    cell = np.zeros((len(rounds), values.shape[1]), values.dtype)
    np.add.at(cell, design.cell, values / rounds[design.cell, None])
    own = values - cell[design.cell]
    if (raters > 1).sum() < LEAST_IMAGES and (rounds > 1).any():
        return own / np.sqrt((rounds - 1).sum())
    mean = np.zeros((design.images, values.shape[1]), values.dtype)
    np.add.at(mean, design.cell_image, cell / raters[design.cell_image, None])
    weight = np.sqrt((1 - 1 / raters[design.cell_image]) / rounds)[design.cell, None]
    contrasts = np.vstack([cell - mean[design.cell_image], (own * weight)[rounds[design.cell] > 1]])
    return contrasts / np.sqrt(np.maximum(raters - 1, 0).sum())


def _needed(name: str, labels: Labels) -> list[Measurement]:
    """This measurement, after those that it is made of."""
    wanted, needed = {name}, []
    for measurement in reversed(labels.measurements):
        if measurement.name in wanted:
            needed.append(measurement)
            wanted.update(() if KINDS[measurement.kind].of_path else measurement.named)
    return needed[::-1]


def _landmarks_of(name: str, labels: Labels) -> list[int]:
    needed = _needed(name, labels)
    if CENTROID_SIZE in (name, *(part for x in needed for part in x.named)):
        return list(range(len(labels.landmarks)))
    followed = {part for x in needed if KINDS[x.kind].of_path for part in x.named}
    on_curves = (v for curve in labels.curves if curve.name in followed for v in curve.points)
    return sorted({*on_curves, *(v for x in needed for v in x.landmarks)})


def _on(used: list[int], name: str, labels: Labels) -> tuple[list[Measurement], list[Curve]]:
    """What gives this measurement on shapes that have only the `used` landmarks."""
    new = {old: index for index, old in enumerate(used)}
    measurements = [measurement.renumbered(new) for measurement in _needed(name, labels)]
    whole = (curve for curve in labels.curves if new.keys() >= set(curve.points))
    return measurements, [replace(x, points=tuple(new[v] for v in x.points)) for x in whole]


def _sources(used: list[int], labels: Labels) -> dict[str, Ints]:
    """Columns by the name of their landmark or, for semilandmarks, of their curve."""
    curve_of = {v: curve.name for curve in labels.curves for v in curve.sliding}
    columns: dict[str, list[int]] = {}
    for column, v in enumerate(used):
        columns.setdefault(curve_of.get(v, labels.landmarks[v]), []).append(column)
    return {source: np.array(own) for source, own in columns.items()}


def _gradients(
    shapes: Floats, measurements: list[Measurement], curves: list[Curve]
) -> dict[str, Array]:
    """Complex (J, K) for each measurement of (J, K, 2) shapes: its change by x, plus i by y."""
    values, by_name = evaluate(shapes, measurements, curves), {x.name: x for x in curves}
    z = as_complex(shapes)
    size = np.where(values[CENTROID_SIZE] > 0, values[CENTROID_SIZE], np.nan)
    gradients = {CENTROID_SIZE: (z - z.mean(1, keepdims=True)) * (1 / size[:, None])}
    for x in measurements:
        if KINDS[x.kind].of_values and x.named:
            gradients[x.name] = sum(
                _partial(x, part, values)[:, None] * gradients[part] for part in set(x.named)
            )
        else:
            gradients[x.name] = _differenced(x, shapes, by_name)
    return gradients


def _partial(measurement: Measurement, part: str, values: Mapping[str, Floats]) -> Floats:
    step = 1e-6 * (1 + np.abs(values[part]))
    above, below = (
        value_of(measurement, np.empty((0, 2)), {}, {**values, part: values[part] + change})
        for change in (step, -step)
    )
    return (above - below) / (2 * step)


def _differenced(measurement: Measurement, shapes: Floats, curves: Mapping[str, Curve]) -> Array:
    gradient = np.zeros(shapes.shape)
    steps = _STEP * np.array([np.eye(2), -np.eye(2)])[:, :, None]
    on_curves = (v for name in measurement.named for v in curves[name].points)
    for point in {*measurement.landmarks, *on_curves}:
        moved = np.tile(shapes, (2, 2, 1, 1, 1))
        moved[..., point, :] += steps
        above, below = value_of(measurement, moved, curves, {})
        gradient[:, point] = (above - below).T / (2 * _STEP)
    return as_complex(gradient)
