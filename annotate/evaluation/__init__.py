"""Testing fitters on a study's held-out images."""
