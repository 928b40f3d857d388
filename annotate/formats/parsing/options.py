from annotate.formats.parsing.read_options import ReadOptions as ReadOptions
