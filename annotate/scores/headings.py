"""How each measure of error is headed and rounded, in every table."""

from collections.abc import Sequence

from aam.arrays import Floats
from annotate.tables import Column

TITLES = {"mahalanobis": "Mahalanobis", "pixels": "px", "mm": "mm", "nme": "NME"}
FORMATS = {"mahalanobis": ".3f", "pixels": ".2f", "mm": "#.3g", "nme": ".2%"}


def success_columns(thresholds: Sequence[float], unit: str, shares: Floats) -> list[Column]:
    """shares: (T, N), a row for each threshold."""
    return [
        Column(f"within_{limit:g}_{unit}", f"within {limit:g} {TITLES[unit]}", values, ".1%")
        for limit, values in zip(thresholds, shares, strict=True)
    ]
