"""Cascaded regression on local features, and the search for the object that gives it a start.

Points are complex numbers throughout. Lengths "in radii" are in the object's own frame, where the
mean shape is centred and its points' root mean square distance from the centre is 1.
"""
