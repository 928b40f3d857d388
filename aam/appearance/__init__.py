"""Appearance: warping an image to the mean shape, and the linear model of what is seen there."""
