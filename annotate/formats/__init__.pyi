from .matching.known import Known as Known
from .matching.reading import Reading as Reading
from .matching.reading import read_labels as read_labels
from .parsing.format import Format as Format
from .parsing.read_options import ReadOptions as ReadOptions

FORMATS: dict[str, Format]
SUFFIXES: tuple[str, ...]
FORMAT_TITLES: str
