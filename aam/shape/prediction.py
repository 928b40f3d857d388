"""Predicting some of a shape's points from the others."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from aam.arrays import Floats, Mask


@dataclass(frozen=True, eq=False)
class PointGaussian:
    """How V points move together: offsets = weights @ basis + noise, for standard normal weights.

    Time grows with the square of the smaller of K and the number of known points.
    """

    basis: Floats
    """(K, 2V): x and y of each point in turn."""
    noise: float = 0.0
    """The variance of each coordinate by itself. It may be 0 if the basis has full rank."""

    @classmethod
    def from_covariance(cls, covariance: Floats) -> Self:
        """From a positive definite (2V, 2V) covariance."""
        return cls(np.linalg.cholesky(covariance).T)

    def predict(self, known: Mask, offsets: Floats, slack: Floats | float = 0.0) -> Floats:
        """The likeliest (V, 2) offsets, given the (P, 2) `offsets` of the (V,) `known` points.

        slack: (2P,) further variance of the known coordinates, for those that are in doubt.
        """
        seen = self.basis[:, known.repeat(2)]
        weights = _weights(seen, self.noise + slack, offsets.reshape(-1, 1))
        return (weights.T @ self.basis).reshape(-1, 2)

    def variances(self, known: Mask) -> Floats:
        """(V,) each unknown point's variance, x and y together, once those `known` are given."""
        seen = self.basis[:, known.repeat(2)]
        unexplained = self.basis - _weights(seen, self.noise, seen.T @ self.basis)
        return ((self.basis * unexplained).sum(0) + self.noise).reshape(-1, 2).sum(1)

    def distances(self, known: Mask, offsets: Floats) -> Floats:
        """(N, P) Mahalanobis distances of the `known` points, each from where the others put it.

        offsets: (N, P, 2), of N shapes. This needs some noise.
        """
        seen = self.basis[:, known.repeat(2)]
        gain = np.linalg.solve(seen @ seen.T + self.noise * np.eye(len(seen)), seen).T
        flat = offsets.reshape(len(offsets), -1)
        residuals = (flat - flat @ gain @ seen).reshape(offsets.shape)
        by_point = (-1, 2, len(seen))
        explained = gain.reshape(by_point) @ seen.T.reshape(by_point).swapaxes(1, 2)
        precision = np.linalg.inv(self.noise * ((1 + 1e-9) * np.eye(2) - explained))
        squares = np.einsum("npx,pxy,npy->np", residuals, precision, residuals)
        return np.sqrt(np.maximum(squares, 0))


def _weights(seen: Floats, noise: Floats | float, offsets: Floats) -> Floats:
    """The likeliest (K, N) weights for (2P, N) offsets, by the smaller of two equal systems."""
    modes, coordinates = seen.shape
    if coordinates <= modes:
        return seen @ np.linalg.solve(seen.T @ seen + noise * np.eye(coordinates), offsets)
    weighted = seen / noise
    return np.linalg.solve(weighted @ seen.T + np.eye(modes), weighted @ offsets)
