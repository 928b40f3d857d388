"""Drawing where 95% of raters' labellings fall."""

from aam.arrays import Floats
from annotate.colours import ORANGE
from annotate.geometry.curves import Curve
from annotate.truth import GroundTruth, band_outline
from napari_truemark.canvas.marks import Overlay, Spread, ellipses, paths


def rater_spread(truth: GroundTruth, image: int, centres: Floats | None = None) -> list[Overlay]:
    """An ellipse round each landmark and a band along each curve, about (V, 2) `centres`.

    By default those are the mean of the image, which is an index into the truth's images.
    """
    centres = truth.mean[image] if centres is None else centres
    covariances, fixed = truth.image_covariance[image], ~truth.sliding
    bands = (_band(curve, centres, covariances) for curve in truth.curves)
    return [ellipses(centres[fixed], covariances[fixed]), *bands]


def _band(curve: Curve, centres: Floats, covariances: Floats) -> Spread:
    sliding = list(curve.sliding)
    radii = ellipses(centres[sliding], covariances[sliding]).radii
    return Spread(
        lambda times: paths(band_outline(curve, centres, times**2 * covariances), ORANGE), radii
    )
