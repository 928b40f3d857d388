"""Shapes: aligning them, and the linear model of how they vary."""
