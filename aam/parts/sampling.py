"""The detectors' training samples: places in the images, seen as if the animal had moved."""

import numpy as np

from aam.arrays import Array, Floats, Mask
from aam.fitters.cascade.patches import axes_of
from aam.parts.framing import BRIGHTNESS, FEATURE_PLACES, FEATURES, STEPS, FramedImage, Framing
from aam.shape.procrustes import as_complex
from aam.threads import in_threads

SAMPLES, BACKGROUND_SHARE = 90_000, 0.45
MISSES = (3, 6, 14)
"""The deviations of the samples around a landmark, in pixels."""
ROTATION, SCALE, SKEW = 0.27, 0.12, 0.08
"""The deviations of the samples' poses, in radians and as shares of the size."""
SWUNG_SHARE, SWING = 0.2, 3
"""Some samples are rotated this many times as far."""
JOINT_ROTATION, JOINT_SHIFT = 0.25, 0.7
"""How a limb's surroundings move against it: in radians, and in steps of their patch."""
RELIT_SHARE, RELIGHTING = 0.4, 0.5
"""Brightness is relative to the whole frame's, which anything that enters the frame changes."""
CUTS, CUT_DISTANCES = 2000, (3, 25)
"""Beyond a line this many pixels away, some samples show another sample's surroundings."""
MOST_CUT, CUT_IMAGES = 0.8, 10
"""The share of those, with up to this many images. It falls with the root of their number."""


def draw_samples(images: list[FramedImage], shapes: Array, seed: int) -> tuple[Floats, Array]:
    """(N, FEATURES), equally many from each image in turn, and the (N, V) ways to the landmarks.

    The way to a missing landmark is huge.
    """
    each = SAMPLES // len(images)
    features = np.empty((each * len(images), FEATURES), np.float32)
    offsets = np.empty((len(features), shapes.shape[1]), np.complex64)
    rarity = np.isfinite(shapes).mean(0).clip(1e-3) ** -0.5

    def sample(i: int) -> None:
        random, rows = np.random.default_rng([seed, i]), slice(each * i, each * (i + 1))
        places = _places(images[i].framing, shapes[i], rarity, each, random)
        rotations = random.normal(0, ROTATION, each)
        rotations[random.random(each) < SWUNG_SHARE] *= SWING
        poses = np.exp(random.normal(0, SCALE, each) + 1j * rotations)
        features[rows] = images[i].distorted_features(*_distorted(places, poses, random))
        gain, level = random.normal(0, RELIGHTING, (2, each)) * (random.random(each) < RELIT_SHARE)
        features[rows, BRIGHTNESS] *= np.exp(gain)[:, None]
        features[rows, BRIGHTNESS] += level[:, None]
        offsets[rows] = np.nan_to_num((shapes[i] - places[:, None]) / poses[:, None], nan=1e3)

    list(in_threads(sample, range(len(images))))
    return features, offsets


def draw_cuts(images: int, seed: int) -> Mask:
    """(CUTS, FEATURES) the features that lie beyond a random line.

    A few frames show each limb before the same few things, which would be learnt as part of it.
    With many frames, what stays beside a limb tells it from the others, and is worth learning.
    """
    random = np.random.default_rng(seed)
    directions = np.exp(2j * np.pi * random.random((CUTS, 1)))
    beyond = (FEATURE_PLACES * directions).real > random.uniform(*CUT_DISTANCES, (CUTS, 1))
    share = MOST_CUT * min(CUT_IMAGES / images, 1) ** 0.5
    return beyond & (random.random((CUTS, 1)) < share)


def _places(
    framing: Framing, shape: Array, rarity: Floats, count: int, random: np.random.Generator
) -> Array:
    """Some anywhere, and the rest near a landmark: more often one that few images have."""
    places = framing.width * random.random(count) + 1j * framing.height * random.random(count)
    near, chances = round((1 - BACKGROUND_SHARE) * count), np.isfinite(shape) * rarity
    misses = random.choice(MISSES, near) * as_complex(random.standard_normal((near, 2)))
    places[:near] = random.choice(shape, near, p=chances / chances.sum()) + misses
    return places


def _distorted(places: Array, poses: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """The centres and axes of each size of patch. The smallest keeps its place and pose."""
    shifts, bends, skews = as_complex(random.standard_normal((3, len(STEPS), len(places), 2)))
    bends[0] = 0
    poses = poses * np.exp(JOINT_ROTATION * (0.5 * bends.real + 1j * bends.imag))
    axes = axes_of(poses) + (SKEW * poses * skews)[..., None] * [1, -1j]
    return places + JOINT_SHIFT * (STEPS - STEPS[0])[:, None] * shifts, axes
