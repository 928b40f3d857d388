"""How many raters and repeats a study needs, from the variances of a pilot."""

from itertools import product

import numpy as np

from annotate.agreement.summary import Agreement
from annotate.tables import Column, Table

_RATERS, _ROUNDS = (1, 2, 3, 5, 10), (1, 2, 3)
_SD_TOLERANCE = 0.1


def designs_table(found: Agreement) -> Table:
    """Only the designs that the pilot can speak of: rounds take repeats, and raters take raters."""
    spread = found.landmarks
    usable = np.isfinite(spread.total[:, 0]) & found.truth.between_raters & (spread.total[:, 0] > 0)
    total, within = spread.total[usable] ** 2, spread.within[usable] ** 2
    has_rounds = np.isfinite(within).all()
    within = np.minimum(np.nan_to_num(within), total)
    designs = list(product(_RATERS, _ROUNDS if has_rounds else (1,))) if usable.any() else []
    errors, images = [], list[int | None]()
    for raters, rounds in designs:
        of_cell = total - within + within / rounds
        errors.append(np.sqrt(of_cell.sum(1).mean() / raters))
        if raters == 1:
            images.append(None)
            continue
        # The estimate is the mean square between raters plus a share of that within them.
        variance = (
            2 * of_cell**2 / (raters - 1) + 2 * (rounds - 1) * (within / rounds) ** 2 / raters
        )
        relative_sd = np.sqrt(variance[:, 0]).sum() / total[:, 0].sum() / 2
        images.append(int(np.ceil((1.96 * relative_sd / _SD_TOLERANCE) ** 2)))
    return Table(
        "designs",
        "How many raters and rounds are needed",
        "What other designs would give, if these raters are typical. The truth's error is the root "
        "mean square distance of its mean from that of endless raters, at the mean pose. Images is "
        f"how many must be labelled so, for a landmark's sd to be within {_SD_TOLERANCE:.0%} 19 "
        "times in 20.",
        (
            Column("raters", "raters", [raters for raters, _ in designs], "d"),
            Column("rounds", "rounds", [rounds for _, rounds in designs], "d"),
            Column("pixels", "truth's error px", errors, ".2f"),
            Column("mm", "mm", np.array(errors) * found.mm_per_pixel, "#.3g"),
            Column("images", "images", images, ",d"),
        ),
    )
