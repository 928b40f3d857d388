"""How well raters agree: by landmark, by rater, and beside the variation among images."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
