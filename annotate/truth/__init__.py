"""Ground truth from repeated labellings, under the `fair` and the `mercier` protocol."""

from annotate.truth.covariance import ellipse_outlines
from annotate.truth.estimate import FAIR, MERCIER, PROTOCOLS, GroundTruth, ground_truth
from annotate.truth.export import TRUTH_FORMAT, TRUTH_OUTPUT, read_truth, write_truth

__all__ = [
    "FAIR",
    "MERCIER",
    "PROTOCOLS",
    "TRUTH_FORMAT",
    "TRUTH_OUTPUT",
    "GroundTruth",
    "ellipse_outlines",
    "ground_truth",
    "read_truth",
    "write_truth",
]
