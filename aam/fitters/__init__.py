"""The fitters that come with Truemark. Their table is in aam/registry.py."""
