from .packing import make_pack as make_pack
from .program import packed_for as packed_for
