"""Matching what files hold to a study's images, landmarks and coordinates."""
