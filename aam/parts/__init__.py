"""Jointed animals: a detector for each landmark, and a tree that joins their answers.

The ``cascade`` fitter uses these where held-out images show that the parts move apart. Points are
complex, in the pixels of a `Framing`.
"""
