from .matching.known import Known as Known
from .matching.reading import Reading as Reading
from .matching.reading import read_labels as read_labels
from .parsing.options import ReadOptions as ReadOptions
