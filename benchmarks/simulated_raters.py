"""Studies with a known answer, for the statistics' tests and benchmarks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from aam.arrays import Array, Floats
from annotate.geometry.curves import Curve
from annotate.labels import ALGORITHM, Labels

SLIPS = ("swap", "mirror", "stray")


@dataclass(frozen=True)
class Simulation:
    labels: Labels
    shapes: Floats
    """(I, V, 2) where the landmarks really are."""
    root: Floats
    """(V, 2, 2) a square root of the covariance of one labelling by a new rater."""
    rng: np.random.Generator

    @property
    def covariance(self) -> Floats:
        return self.root @ self.root.swapaxes(1, 2)

    def noise(self, *leading: int) -> Floats:
        unit = self.rng.normal(size=(*leading, len(self.root), 2))
        return np.einsum("vij,...vj->...vi", self.root, unit)

    def outsider(self, name: str = "outsider", worse: float = 1.0) -> Labels:
        """An algorithm whose errors are `worse` times a rater's."""
        points = self.shapes + worse * self.noise(len(self.shapes))
        images, landmarks = self.labels.images, self.labels.landmarks
        return Labels.of(images, landmarks, points, np.arange(len(points)), name, kind=ALGORITHM)


def simulate(
    images: int = 40,
    rounds: Sequence[int] = (1, 1, 1),
    landmarks: int = 8,
    between: float = 0.0,
    seed: int = 0,
) -> Simulation:
    """Raters a, b, c ... who do these rounds, with noise of 3 by 1.5 px in a random direction.

    between: the share of the variance that is a rater's own reading of an image, and so stays the
    same over their rounds.
    """
    rng = np.random.default_rng(seed)
    phase = np.linspace(0, 2 * np.pi, landmarks, endpoint=False)
    outline = np.stack([np.cos(phase), np.sin(phase)], 1) * rng.uniform(150, 300, (landmarks, 2))
    shapes = (
        outline + rng.normal(0, 6, (images, landmarks, 2)) + rng.uniform(400, 900, (images, 1, 2))
    )
    angle = rng.uniform(0, np.pi, landmarks)
    axes = np.stack([np.cos(angle), -np.sin(angle), np.sin(angle), np.cos(angle)], 1)

    rater = np.repeat(np.arange(len(rounds)), rounds)
    image = np.arange(images).repeat(len(rater))
    labels = Labels.of(
        [f"{number:05}.png" for number in range(images)],
        [f"p{number}" for number in range(landmarks)],
        shapes[image],
        image,
        np.tile([chr(ord("a") + number) for number in rater], images),
        round=np.tile(np.concatenate([1 + np.arange(count) for count in rounds]), images),
    )
    exact = Simulation(labels, shapes, axes.reshape(-1, 2, 2) * [3, 1.5], rng)
    noise = np.sqrt(between) * exact.noise(images, len(rounds))[:, rater]
    noise += np.sqrt(1 - between) * exact.noise(images, len(rater))
    return replace(
        exact, labels=replace(labels, points=labels.points + noise.reshape(-1, landmarks, 2))
    )


@dataclass(frozen=True)
class Arcs:
    """Half ellipses of varied proportions, each with two fixed ends and semilandmarks between."""

    axes: Floats
    """(I, 2) in pixels."""
    semilandmarks: int
    rng: np.random.Generator
    sd: float = 2.0

    @classmethod
    def of(cls, images: int, semilandmarks: int = 10, seed: int = 0) -> "Arcs":
        rng = np.random.default_rng(seed)
        return cls(rng.uniform([280, 160], [320, 240], (images, 2)), semilandmarks, rng)

    def shapes(self, slid: Floats | float = 0.0, across: Floats | float = 0.0) -> Floats:
        """(I, V, 2), with the semilandmarks slid by so many spacings and off by so many pixels."""
        places = np.arange(self.semilandmarks + 2.0) + np.zeros((len(self.axes), 1))
        off = np.zeros_like(places)
        places[:, 1:-1] += slid
        off[:, 1:-1] += across
        phase = np.pi * places / (self.semilandmarks + 1)
        unit = np.stack([np.cos(phase), np.sin(phase)], -1)
        normal = unit * self.axes[:, None, ::-1]
        normal /= np.linalg.norm(normal, axis=-1, keepdims=True)
        return 500 + unit * self.axes[:, None] + off[..., None] * normal

    def noise(self) -> Floats:
        return self.rng.normal(0, self.sd, (len(self.axes), self.semilandmarks))

    def traced(self, slide: float) -> Floats:
        """One labelling of each image, whose semilandmarks slide by up to `slide` spacings."""
        shapes = self.shapes(self.rng.uniform(-slide, slide, self.noise().shape), self.noise())
        shapes[:, [0, -1]] += self.rng.normal(0, self.sd, (len(shapes), 2, 2))
        return shapes

    def labels(self, shapes: Sequence[Floats], raters: Sequence[str]) -> Labels:
        """shapes: an (I, V, 2) for each entry of `raters`, who may recur."""
        images, landmarks = len(self.axes), self.semilandmarks + 2
        return Labels.of(
            [f"{number:05}.png" for number in range(images)],
            [f"p{number}" for number in range(landmarks)],
            np.concatenate(shapes),
            np.tile(np.arange(images), len(raters)),
            np.repeat(list(raters), images),
            round=np.repeat([raters[: n + 1].count(r) for n, r in enumerate(raters)], images),
            curves=(Curve("arc", tuple(range(landmarks))),),
        )


def with_slips(
    labels: Labels, covariance: Floats, share: float, kinds: Sequence[str], seed: int
) -> tuple[Labels, Array]:
    """Slips of these kinds in turn, and the kind that each labelling got, if any.

    A stray point is moved by a Mahalanobis distance of 8 under `covariance` (I, V, 2, 2).
    """
    rng, points = np.random.default_rng(seed), labels.points.copy()
    planted = np.full(len(labels), "", object)
    rows = rng.choice(len(labels), round(share * len(labels)), replace=False)
    for number, row in enumerate(rows):
        planted[row] = kinds[(number + seed) % len(kinds)]
        a, b = rng.choice(len(labels.landmarks), 2, replace=False)
        if planted[row] == "swap":
            points[row, [a, b]] = points[row, [b, a]]
        elif planted[row] == "mirror":
            points[row, :, 0] = 2 * points[row, :, 0].mean() - points[row, :, 0]
        else:
            way = rng.normal(size=2)
            unit = np.sqrt(way @ np.linalg.solve(covariance[labels.image[row], a], way))
            points[row, a] += 8 * way / unit
    return replace(labels, points=points), planted
