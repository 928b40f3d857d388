"""p-values for the Procrustes ANOVA by permuting residuals, which assumes no model of the noise.

This is Freedman and Lane's method, which geomorph calls RRPP.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from aam.arrays import Floats, Ints
from aam.progress import Progress
from annotate.agreement.twoway import EFFECTS, energy
from annotate.truth.pooling import Design

Residuals = Callable[[Floats], Floats]
"""What a model leaves of (N, K) values."""


def permutation_p_values(
    design: Design, values: Floats, permutations: int, progress: Progress
) -> dict[str, float]:
    """For image, rater and their interaction, each against the same error as its F.

    values: (N, K) aligned coordinates with no gaps. An effect that cannot be tested is left out.
    """
    cells = _means(design.cell)(values)[np.unique(design.cell, return_index=True)[1]]
    image, rater = design.cell_image, design.cell_rater
    additive, by_cell = _additive(image, rater), _one_way(design.cell)
    own_image, own_rater = image[design.cell], rater[design.cell]
    if energy(additive(cells)) > 1e-12 * energy(cells - cells.mean(0)):
        tests = [
            (cells, _one_way(rater), additive),
            (cells, _one_way(image), additive),
            (values, _additive(own_image, own_rater), by_cell),
        ]
    else:
        tests = [(values, _one_way(own_rater), by_cell), (values, _one_way(own_image), by_cell)]
    found = {}
    for name, (data, reduced, full) in zip(EFFECTS, tests, strict=False):
        residuals, rng, ratios = reduced(data), np.random.default_rng(0), []
        if not energy(full(data)):
            continue
        for done in range(permutations + 1):
            progress(f"Permuting for {name}", done, permutations + 1)
            shuffled = rng.permutation(residuals) if done else residuals
            # F is a rising function of this ratio.
            ratios.append(energy(reduced(shuffled)) / max(energy(full(shuffled)), 1e-300))
        found[name] = float(np.mean(np.array(ratios) >= ratios[0] * (1 - 1e-9)))
    return found


def _indicators(group: Ints) -> csr_array:
    return csr_array((np.ones(len(group)), (group, np.arange(len(group)))))


def _means(group: Ints) -> Callable[[Floats], Floats]:
    """Each row's group mean."""
    members, sizes = _indicators(group), np.maximum(np.bincount(group), 1)[:, None]
    return lambda values: (members @ values / sizes)[group]


def _one_way(group: Ints) -> Residuals:
    means = _means(group)
    return lambda values: values - means(values)


def _additive(image: Ints, rater: Ints) -> Residuals:
    """Raters' effects are fitted to what the images' means leave."""
    off_image, raters, images = _one_way(image), _indicators(rater), _indicators(image)
    shared = raters @ images.T
    normal = raters @ raters.T - shared / np.maximum(np.bincount(image), 1) @ shared.T
    inverse = np.linalg.pinv(normal.toarray(), rcond=1e-10, hermitian=True)
    return lambda values: off_image(values - (inverse @ (raters @ off_image(values)))[rater])
