"""Curves and measurements as plain geometry on arrays of points."""
