"""napari's File menu: readers, the writer and the sample."""
