"""Ridge regression, solved at once for all the images and without each fold of them."""

import numpy as np
from scipy.linalg.blas import ssyr
from scipy.linalg.lapack import sposv

from aam.arrays import Floats


def fold_ridge(
    features: Floats, targets: Floats, trust: Floats, folds: list[slice], penalties: Floats
) -> tuple[Floats, Floats]:
    """Weights (P, K + 1, D, O) and biases (P, K + 1, O) for each of P penalties: without each of
    the K folds, then with all.

    features: (I, S, D) for S samples of each image. targets: (I, S, O), taken to have a mean of
    zero. trust: (I,) how much each image counts. A penalty is in images: with that many, a
    direction in which the features vary as much as they do on average is shrunk by half.
    """
    samples, length = features.shape[1:]
    counted = np.tile(trust.astype(np.float32), (len(folds) + 1, 1))
    for k, fold in enumerate(folds):
        counted[k, fold] = 0
    totals = np.maximum(counted.sum(1, keepdims=True), 1e-6)
    centres = counted @ features.mean(1) / totals
    root = np.sqrt(counted[-1])[:, None, None]
    x = features - centres[-1]
    x *= root
    y = (targets * root).astype(np.float32)

    grams = np.empty((len(folds) + 1, length, length), np.float32)
    moments = np.empty((len(folds) + 1, length, y.shape[-1]), np.float32)
    for k, fold in enumerate(folds):
        rows = x[fold].reshape(-1, length)
        np.matmul(rows.T, rows, out=grams[k])
        np.matmul(rows.T, y[fold].reshape(len(rows), -1), out=moments[k])
    for sums in (grams, moments):
        np.sum(sums[:-1], 0, out=sums[-1])
        np.subtract(sums[-1], sums[:-1], out=sums[:-1])
    # The floor keeps featureless images solvable.
    variance = max(np.trace(grams[-1]) / length / totals[-1, 0], 1e-6 * samples)

    # Each regression needs its own centre: about a shared one, the other folds' features would
    # sum to minus the held-out fold's, and give its answer away.
    shifts = centres - centres[-1]
    moments -= shifts[..., None] * (counted @ targets.sum(1, dtype=np.float32))[:, None]
    weights = np.empty((len(penalties), *moments.shape), np.float32)
    for k, shift in enumerate(shifts * np.sqrt(samples * totals)):
        gram = ssyr(-1, shift, a=grams[k].T, lower=1, overwrite_a=1)
        for p, penalty in enumerate(penalties):
            penalised = gram.copy("F")
            penalised.T.reshape(-1)[:: length + 1] += penalty * variance
            weights[p, k] = sposv(penalised, moments[k], lower=1, overwrite_a=1)[1]
    return weights, -(centres[:, None] @ weights)[..., 0, :]
