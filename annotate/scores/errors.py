"""The old name of `distances`."""

from annotate.scores.distances import mean_of_known

__all__ = ["mean_of_known"]
