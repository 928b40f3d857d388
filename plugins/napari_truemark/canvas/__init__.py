"""What is drawn in napari's canvas. Nothing here knows of a study."""
