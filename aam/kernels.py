"""How every numba kernel is compiled."""

from collections.abc import Callable
from typing import Any

import numba

# Sums may be reordered so that they vectorise, but NaN keeps its meaning: it must fail the bounds
# checks of a diverging fit.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compiled at the first call, cached on disk if possible, and run without the GIL."""
    options: dict[str, Any] = {
        "fastmath": _FAST_MATH,
        "error_model": "numpy",
        "no_cfunc_wrapper": True,
    }
    try:
        return numba.njit(cache=True, nogil=True, **options)(function)
    except RuntimeError:  # No folder can be written, as in a read-only install with no home.
        return numba.njit(nogil=True, **options)(function)
