"""A fruit fly's wing, one unit long from hinge to tip, with the front margin at the top."""

from typing import NamedTuple

Point = tuple[float, float]


class Site(NamedTuple):
    """A landmark, and the scatter planted on it, in pixels on a wing of the usual size and pose."""

    name: str
    at: Point
    hint: str
    sd_along: float = 0.9
    sd_across: float = 0.7
    degrees: float = 0.0
    """The direction of `sd_along`, clockwise from the x axis."""


HUMERAL, SUBCOSTAL, FRONT = (0.085, -0.078), (0.225, -0.128), (0.58, -0.196)
L2, L3, L4, L5 = (0.83, -0.156), (0.996, -0.022), (0.974, 0.086), (0.665, 0.258)
HIND, NOTCH, FORK, ANAL = (0.42, 0.266), (0.135, 0.098), (0.205, -0.036), (0.175, 0.053)
ACV_FRONT, ACV_BACK = (0.37, -0.036), (0.376, 0.014)
PCV_FRONT, PCV_BACK = (0.6, 0.056), (0.585, 0.166)
_ROOT = (0.095, -0.034)

SITES = (
    Site("humeral break", HUMERAL, "The first gap in the front margin, next to the hinge."),
    Site("subcostal break", SUBCOSTAL, "The second gap in the front margin.", 1.2, 0.7, -20),
    Site("front margin", FRONT, "Where the front margin bulges most. Vague.", 4.5, 0.7, 0),
    Site("L2 tip", L2, "Where the second long vein runs into the margin.", 2.2, 0.7, 15),
    Site("L3 tip", L3, "Where the third long vein meets the wing's tip.", 1.0, 0.7, 70),
    Site("L4 tip", L4, "Where the fourth long vein meets the margin.", 1.1, 0.8, -55),
    Site("L5 tip", L5, "Where the fifth long vein fades into the hind margin.", 1.8, 0.8, -15),
    Site("hind margin", HIND, "On the margin, midway from the notch to L5. Vague.", 5.0, 0.9, 8),
    Site("alula notch", NOTCH, "The deepest point between the wing and its lobe.", 1.5, 0.9, 90),
    Site("anal crossvein", ANAL, "Where the little vein near the hinge joins L5.", 1.2, 0.8, 15),
    Site("radial fork", FORK, "Where L2 and L3 part.", 2.5, 0.7, -10),
    Site("ACV front", ACV_FRONT, "Where the short crossvein joins L3."),
    Site("ACV back", ACV_BACK, "Where the short crossvein joins L4."),
    Site("PCV front", PCV_FRONT, "Where the long crossvein joins L4."),
    Site("PCV back", PCV_BACK, "Where the long crossvein joins L5."),
)
EDGES = (
    *((n, n + 1) for n in range(8)),
    *((3, 10), (10, 11), (11, 4), (11, 12), (12, 13), (13, 5), (13, 14), (9, 14), (14, 6)),
)

COSTA = (
    *((-0.01, -0.04), HUMERAL, SUBCOSTAL, (0.4, -0.174), FRONT, (0.72, -0.186), L2),
    *((0.935, -0.098), L3, (0.998, 0.032), L4),
)
HIND_MARGIN = (
    *(L4, (0.92, 0.142), (0.81, 0.212), L5, (0.54, 0.273), HIND),
    *((0.3, 0.235), (0.195, 0.175), NOTCH),
)
MARGIN = "margin"
MARGIN_ENDS, MARGIN_POINTS = ("L4 tip", "alula notch"), 10
MARGIN_HINT = "The thin dark rim of the hind margin, inside the fringe of hairs."
ALULA = (NOTCH, (0.105, 0.128), (0.06, 0.125), (0.022, 0.085), (-0.01, 0.04))


class Vein(NamedTuple):
    path: tuple[Point, ...]
    first_width: float
    last_width: float
    last_darkness: float = 0.9


VEINS = (
    Vein(COSTA, 0.015, 0.004),
    Vein(HIND_MARGIN, 0.0028, 0.002, 0.6),
    Vein(ALULA, 0.002, 0.003, 0.7),
    Vein(((-0.01, -0.012), _ROOT, (0.165, -0.072), SUBCOSTAL), 0.019, 0.008),
    Vein((HUMERAL, (0.092, -0.056), _ROOT), 0.006, 0.006),
    Vein((_ROOT, (0.15, -0.031), FORK), 0.011, 0.009),
    Vein((FORK, (0.29, -0.07), (0.43, -0.107), (0.62, -0.133), (0.76, -0.142), L2), 0.007, 0.0055),
    Vein((FORK, ACV_FRONT, (0.65, -0.042), (0.85, -0.036), L3), 0.008, 0.0055),
    Vein(((0, 0.014), (0.17, 0.014), ACV_BACK, PCV_FRONT, (0.8, 0.069), L4), 0.008, 0.005, 0.7),
    Vein(((0, 0.03), ANAL, (0.38, 0.113), PCV_BACK), 0.009, 0.0065),
    Vein((PCV_BACK, (0.632, 0.205), L5), 0.0065, 0.004, 0.45),
    Vein((ACV_FRONT, (0.374, -0.01), ACV_BACK), 0.007, 0.007),
    Vein((PCV_FRONT, (0.596, 0.11), PCV_BACK), 0.0065, 0.0065),
    Vein((ANAL, (0.168, 0.07), (0.148, 0.078)), 0.006, 0.005),
    Vein(((0.02, 0.045), (0.148, 0.078), (0.22, 0.122), (0.29, 0.175)), 0.006, 0.003, 0.05),
)
