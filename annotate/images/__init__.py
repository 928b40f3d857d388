"""Image files: their pixels, their fingerprints, and matching their names."""
