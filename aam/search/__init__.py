"""Finding the object in an image, for fits that are given no start."""
