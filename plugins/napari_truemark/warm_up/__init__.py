"""Compiling the kernels before the first fit needs them."""
