"""The fitters that come with Truemark. Their table is in aam/registry.py."""

from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    if name != "FITTERS":
        raise AttributeError(name)
    return import_module("aam.registry").available_fitters()
