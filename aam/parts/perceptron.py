"""A small perceptron that tells, from a place's features, which landmarks are near, and where."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import expit

from aam.arrays import Array, Floats, Ints, Mask
from aam.kernels import kernel

HIDDEN = (192, 192)
PEAK_WIDTH, REACH = 5.0, 12.0
"""In pixels: how near counts as on a landmark, and from how far the way to it is learnt."""
BATCH, RATE, WEIGHT_DECAY = 256, 4e-3, 0.3
DROPOUT, DROPPED_TOGETHER = 0.08, 16
WARM_UP = 30


@dataclass(frozen=True, eq=False)
class Perceptron:
    weights: tuple[Floats, ...]
    biases: tuple[Floats, ...]

    def layers(self, features: Floats) -> list[Floats]:
        """The input, each hidden layer and the output."""
        values = [features]
        for weights, bias in zip(self.weights, self.biases, strict=True):
            value = values[-1] @ weights
            value += bias
            values.append(value if weights is self.weights[-1] else np.maximum(value, 0, out=value))
        return values


def predict(perceptrons: tuple[Perceptron, ...], features: Floats) -> tuple[Floats, Array]:
    """Their mean (N, V) log odds of being on each landmark, and (N, V) offsets to it."""
    return _split(np.mean([own.layers(features)[-1] for own in perceptrons], 0))


def _split(outputs: Floats) -> tuple[Floats, Array]:
    count = outputs.shape[1] // 3
    return outputs[:, :count], REACH * np.ascontiguousarray(outputs[:, count:]).view(np.complex64)


class PerceptronLearner:
    """Adam with weight decay, on a logistic loss for the odds and a distance for the offsets."""

    def __init__(self, features: int, landmarks: int, seed: list[int]) -> None:
        self.random, self.steps, self.done = np.random.default_rng(seed), 0, 0
        sizes = list(pairwise((features, *HIDDEN, 3 * landmarks)))
        deviations = (features**-0.5, (2 / HIDDEN[0]) ** 0.5, 0.01)
        self.perceptron = Perceptron(
            tuple(
                deviation * self.random.standard_normal(size, np.float32)
                for size, deviation in zip(sizes, deviations, strict=True)
            ),
            tuple(np.zeros(outputs, np.float32) for _, outputs in sizes),
        )
        self.perceptron.biases[-1][:landmarks] = -4
        self._parameters = (*self.perceptron.weights, *self.perceptron.biases)
        self._moments = [np.zeros((2, *own.shape), np.float32) for own in self._parameters]

    def plan(self, steps: int) -> None:
        """Let the learning rate fall to nothing over this many further steps."""
        self.steps = self.done + steps

    def learn(self, features: Floats, offsets: Array, rows: Ints, cuts: Mask, steps: int) -> None:
        """Take steps on these rows.

        offsets: (N, V) to each landmark, huge where it is missing. cuts: (C, features), of which
        each sample draws one, for the features that it takes from another sample.
        """
        chances = np.ones(len(rows))
        if self.done:
            # Background that is taken for a landmark is seen more often, and the rest less.
            background = abs(offsets[rows]).min(1) > 4 * PEAK_WIDTH
            odds = predict((self.perceptron,), features[rows[background]])[0]
            chances[background] = 0.3 + np.minimum(30 * expit(odds.max(1)), 6)
        for batch in self.random.choice(rows, (steps, BATCH), p=chances / chances.sum()):
            cut = cuts[self.random.integers(len(cuts), size=BATCH)]
            dropped = self.random.random((BATCH, features.shape[1] // DROPPED_TOGETHER)) < DROPOUT
            self._step(self._gradients(_mixed(features, batch, cut, dropped), offsets[batch]))

    def _gradients(self, features: Floats, offsets: Array) -> list[Floats]:
        *inputs, outputs = self.perceptron.layers(features)
        (odds, predicted), distances = _split(outputs), abs(offsets)
        misses = (predicted - offsets) / REACH
        nearness = np.where(distances < 2 * REACH, _bell(distances / REACH), 0)
        directions = nearness * misses / (abs(misses) + 0.1)
        error = np.hstack(
            [expit(odds) - _bell(distances / PEAK_WIDTH), directions.view(np.float32)]
        )
        error /= len(features)
        by_weights: list[Floats] = []
        by_biases: list[Floats] = []
        for values, weights in zip(inputs[::-1], self.perceptron.weights[::-1], strict=True):
            by_weights.insert(0, values.T @ error)
            by_biases.insert(0, error.sum(0))
            if values is not features:
                error = (error @ weights.T) * (values > 0)
        return by_weights + by_biases

    def _step(self, gradients: list[Floats]) -> None:
        self.done += 1
        rate = RATE * min(self.done / WARM_UP, 1) * (1 - (self.done - 1) / self.steps)
        for values, moments, gradient in zip(
            self._parameters, self._moments, gradients, strict=True
        ):
            decay = WEIGHT_DECAY if values.ndim > 1 else 0.0
            _adam(
                values.reshape(-1), moments.reshape(2, -1), gradient.ravel(), rate, decay, self.done
            )


def _bell(deviations: Floats) -> Floats:
    # Cut off, since numbers too small for float32 are slow to multiply.
    return np.exp(-0.5 * np.minimum(deviations, 6) ** 2)


@kernel
def _mixed(features: Floats, batch: Ints, cut: Mask, dropped: Mask) -> Floats:
    """The batch's rows, with the previous row's features where `cut`, and some groups dropped."""
    mixed = np.empty(cut.shape, np.float32)
    for row in range(len(batch)):
        own, other = features[batch[row]], features[batch[row - 1]]
        for i in range(len(own)):
            kept, taken = own[i], other[i]
            mixed[row, i] = (taken if cut[row, i] else kept) * np.float32(1 / (1 - DROPOUT))
        for group in range(dropped.shape[1]):
            if dropped[row, group]:
                mixed[row, group * DROPPED_TOGETHER : (group + 1) * DROPPED_TOGETHER] = 0
    return mixed


@kernel
def _adam(
    values: Floats, moments: Floats, gradient: Floats, rate: float, decay: float, step: int
) -> None:
    unbias, kept = np.float32(1 / (1 - 0.98**step)), np.float32(1 - rate * decay)
    mean, square, tiny = moments[0], moments[1], np.float32(1e-12)
    for i in range(len(values)):
        mean[i] += np.float32(0.1) * (gradient[i] + tiny - mean[i])
        square[i] += np.float32(0.02) * (gradient[i] * gradient[i] + tiny * tiny - square[i])
        deviation = np.sqrt(unbias * square[i]) + np.float32(1e-8)
        values[i] = kept * values[i] - np.float32(rate) * mean[i] / deviation
