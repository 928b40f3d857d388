"""Painting a wing as a microscope sees it: light through a membrane, veins, hairs and dust."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter

from aam.arrays import Floats
from truemark_sample.anatomy import ALULA, COSTA, HIND_MARGIN, HUMERAL, SUBCOSTAL, VEINS, Point

WIDTH, HEIGHT = 640, 420
MM_PER_PIXEL = 0.005
_OVERSAMPLING = 4

Pose = Callable[[Floats], Floats]
"""From (N, 2) points of the anatomy to pixels."""


class _Layer:
    """Strokes in the anatomy's frame, drawn large and reduced to a smooth image from 0 to 1."""

    def __init__(self, pose: Pose) -> None:
        self._pose = pose
        self._image = Image.new("L", (WIDTH * _OVERSAMPLING, HEIGHT * _OVERSAMPLING))
        self._pen = ImageDraw.Draw(self._image)
        self._unit = float(np.linalg.norm(np.diff(self._place(np.array([(0, 0), (1, 0)])), axis=0)))

    def fill(self, outline: Floats) -> None:
        self._pen.polygon(self._place(outline).ravel().tolist(), 255)

    def dots(self, centres: Floats, widths: Floats | float, shades: Floats | float) -> None:
        radii, shades = np.broadcast_arrays(widths * self._unit / 2, shades, centres[:, 0])[:2]
        for (x, y), radius, shade in zip(self._place(centres), radii, shades, strict=True):
            self._pen.ellipse((x - radius, y - radius, x + radius, y + radius), round(255 * shade))

    def hairs(self, roots: Floats, tips: Floats, width: int) -> None:
        for line in np.hstack([self._place(roots), self._place(tips)]).tolist():
            self._pen.line(line, 255, width)

    def pixels(self) -> Floats:
        return np.asarray(self._image.reduce(_OVERSAMPLING)) / 255

    def _place(self, points: Floats) -> Floats:
        return (self._pose(points) + 0.5) * _OVERSAMPLING


def paint(pose: Pose, random: np.random.Generator) -> Image.Image:
    outline = np.vstack([smooth_path(part, 300) for part in (COSTA, HIND_MARGIN, ALULA)])
    membrane = _Layer(pose)
    membrane.fill(outline)
    inside, veins = membrane.pixels(), _veins(pose, random)
    density = (
        inside * (random.uniform(0.13, 0.22) + 0.025 * _clouds(random, 14))
        + inside * 0.3 * _membrane_hairs(pose, random)
        + veins * random.uniform(0.85, 1.2) * (1 + 0.07 * _clouds(random, 2))
        + 0.45 * gaussian_filter(veins, 5)
        + 0.8 * _fringe(pose, random)
        + _hinge(pose, random) * (1 + 0.3 * _clouds(random, 2.5))
    )
    amber = np.array([0.8, 1.05, 1.55]) + random.normal(0, 0.05, 3)
    light = _lamp(random) * np.exp(-density[..., None] * amber - _dust(random)[..., None])
    focus = random.uniform(0.45, 0.9)
    light = gaussian_filter(light, (focus, focus, 0))
    light += random.normal(0, random.uniform(0.006, 0.016), (HEIGHT, WIDTH, 1))
    return _captioned(Image.fromarray(np.round(255 * light.clip(0, 1)).astype(np.uint8)))


def smooth_path(path: Sequence[Point], count: int) -> Floats:
    """(count, 2) points on the line that is painted through these."""
    lengths = np.cumsum([0, *(np.hypot(a[0] - b[0], a[1] - b[1]) for a, b in pairwise(path))])
    return CubicSpline(lengths, path, bc_type="natural")(np.linspace(0, lengths[-1], count))


def _clouds(random: np.random.Generator, grain: float) -> Floats:
    field = gaussian_filter(random.normal(size=(HEIGHT, WIDTH)), grain)
    return field / field.std()


def _veins(pose: Pose, random: np.random.Generator) -> Floats:
    layer, thickness, count = _Layer(pose), random.uniform(0.9, 1.15), 900
    for vein in reversed(VEINS):
        widths = np.linspace(vein.first_width, vein.last_width, count) * thickness
        layer.dots(smooth_path(vein.path, count), widths, np.linspace(1, vein.last_darkness, count))
    layer.dots(np.array([HUMERAL, SUBCOSTAL]), 0.009, 0.15)
    return layer.pixels()


def _membrane_hairs(pose: Pose, random: np.random.Generator) -> Floats:
    x, y = np.meshgrid(np.arange(0, 1, 0.0125), np.arange(-0.2, 0.28, 0.011))
    x[::2] += 0.006
    roots = np.stack([x.ravel(), y.ravel()], -1) + random.normal(0, 0.002, (x.size, 2))
    layer = _Layer(pose)
    layer.hairs(roots, roots + 0.007 * np.stack([np.ones(x.size), 2 * roots[:, 1]], -1), 2)
    return layer.pixels()


def _fringe(pose: Pose, random: np.random.Generator) -> Floats:
    """Stout bristles along the front margin and fine hairs behind, all leaning towards the tip."""
    layer = _Layer(pose)
    for path, count, lean, length, width in (
        (COSTA, 170, 1.3, 0.011, 3),
        (HIND_MARGIN, 150, -0.7, 0.015, 1),
        (ALULA, 22, -0.3, 0.024, 1),
    ):
        roots = smooth_path(path, count)
        along = np.gradient(roots, axis=0)
        along /= np.linalg.norm(along, axis=1, keepdims=True)
        direction = along[:, ::-1] * (1, -1) + lean * along + random.normal(0, 0.12, (count, 2))
        layer.hairs(roots, roots + direction * length * random.uniform(0.7, 1.1, (count, 1)), width)
    return layer.pixels()


def _hinge(pose: Pose, random: np.random.Generator) -> Floats:
    """The scrap of thorax that tears off with the wing, different every time."""
    layer = _Layer(pose)
    centres = random.normal((-0.005, 0), (0.014, 0.022), (22, 2))
    layer.dots(centres, random.uniform(0.015, 0.04, 22), random.uniform(0.3, 0.9, 22))
    return gaussian_filter(layer.pixels(), 1.3)


def _lamp(random: np.random.Generator) -> Floats:
    y, x = np.mgrid[:HEIGHT, :WIDTH] / WIDTH
    centre = random.normal((0.5, 0.33), 0.13)
    falloff = random.uniform(0.2, 0.5) * ((x - centre[0]) ** 2 + (y - centre[1]) ** 2)
    tint = random.uniform(0.84, 0.96) * (1 + random.normal(0, 0.018) * np.array([1, 0, -1.4]))
    return (1 - falloff + 0.004 * _clouds(random, 25))[..., None] * tint


def _dust(random: np.random.Generator) -> Floats:
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    density = np.zeros((HEIGHT, WIDTH))
    for _ in range(random.integers(6, 18)):
        distance = np.hypot(x - random.uniform(0, WIDTH), y - random.uniform(0, HEIGHT))
        radius = random.lognormal(0.6, 0.7)
        if radius > 6:  # An air bubble in the mounting medium.
            density += 0.5 * np.exp(-(((distance - radius) / 1.3) ** 2))
        else:
            density += random.uniform(0.3, 1.2) / radius * np.exp(-((distance / radius) ** 2))
    return density


def _captioned(image: Image.Image) -> Image.Image:
    pen, font, ink = ImageDraw.Draw(image), ImageFont.load_default(11), (70, 70, 70)
    right, bottom = WIDTH - 12, HEIGHT - 9
    pen.rectangle((right - round(0.5 / MM_PER_PIXEL) + 1, bottom - 1, right, bottom), ink)
    pen.text((right, bottom - 5), "0.5 mm", ink, font, "rs")
    pen.text((10, bottom), "simulated", ink, font, "ls")
    return image
