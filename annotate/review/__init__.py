"""Finding the labellings that a reviewer should look at."""

from annotate.review.suspect_queue import Suspect, suspects
from annotate.review.tables import decisions_table, suspects_table

__all__ = ["Suspect", "decisions_table", "suspects", "suspects_table"]
