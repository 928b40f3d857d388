"""The points of Student's t. To import scipy for them would slow a small scoring by a quarter."""

import math
from functools import lru_cache

import numpy as np

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(48)
_NEWTON_STEPS = 100


@lru_cache(maxsize=256)
def critical_t(dof: int, alpha: float) -> float:
    """What |t| exceeds with the probability `alpha`, for two degrees of freedom or more.

    With t = sqrt(dof) tan(a), the angle's density is in proportion to cos(a)^(dof - 1). Its tail
    is convex, so Newton's method climbs to the answer from zero without overshooting.
    """
    scale = 2 * math.exp(math.lgamma((dof + 1) / 2) - math.lgamma(dof / 2)) / math.sqrt(math.pi)
    angle = 0.0
    for _ in range(_NEWTON_STEPS):
        # Ten standard deviations on, nothing is left of the density.
        half_span = min(math.pi / 2 - angle, 10 / math.sqrt(dof)) / 2
        tail = scale * half_span * _WEIGHTS @ np.cos(angle + half_span * (_NODES + 1)) ** (dof - 1)
        angle += (tail - alpha) / (scale * math.cos(angle) ** (dof - 1))
        if tail < alpha * (1 + 1e-9):
            break
    return math.sqrt(dof) * math.tan(angle)
