"""A study as a data set: final shapes and statuses, doubt, checking, metadata and neutral names."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
