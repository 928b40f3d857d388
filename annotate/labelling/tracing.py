"""A traced curve's handles: the few points that a rater drags, from which its semilandmarks follow.

A labelling keeps each curve's handles as text. They count only while they still give its
semilandmarks, so whatever else moves those need not know of them.
"""

import json

import numpy as np

from aam.arrays import Floats
from aam.errors import TruemarkError
from aam.shape.procrustes import is_mirrored
from annotate.geometry.curves import Curve
from annotate.geometry.splines import evenly_spaced, resampled, spline
from annotate.images.boxes import Cutout
from annotate.labels import State
from annotate.study.records import Labelling
from annotate.study.template import Template

MOST_HANDLES = 200
_TOLERANCE = 0.35
"""In pixels: how closely handles follow a path, or a share of its size if that is more."""


def stored_handles(labelling: Labelling, curve: Curve) -> Floats | None:
    """The (K, 2) handles between the curve's ends that gave its semilandmarks, if any did."""
    through = json.loads(labelling.handles or "{}").get(labelling.landmarks[curve.sliding[0]])
    if through is None:
        return None
    given = resampled(np.array(through), len(curve.points), curve.closed)[1:-1]
    points = labelling.points[list(curve.sliding)]
    fits = any(np.abs(x - points).max() < 1e-3 for x in (given, given[::-1]))
    return np.array(through[1:-1]) if fits else None


def handles_of(labelling: Labelling, curve: Curve) -> Floats:
    """(K, 2): the stored handles or, as after an import, the semilandmarks that are placed."""
    handles, points = stored_handles(labelling, curve), labelling.points[list(curve.sliding)]
    return points[np.isfinite(points[:, 0])] if handles is None else handles


def with_handles(
    labelling: Labelling, template: Template, curve: Curve, handles: Floats
) -> Labelling:
    """A copy whose curve passes through these handles between its ends, which are placed."""
    points, state, sliding = labelling.points.copy(), labelling.state.copy(), list(curve.sliding)
    stored, key = json.loads(labelling.handles or "{}"), labelling.landmarks[sliding[0]]
    if len(handles):
        through = np.vstack([points[curve.points[0]], handles, points[curve.points[-1]]])
        points[sliding] = resampled(through, len(curve.points), curve.closed)[1:-1]
        if curve.closed and _runs_backwards(points[: len(template)], template, curve):
            points[sliding] = points[sliding[::-1]]
        state[sliding] = np.where(state[sliding] == State.OCCLUDED, State.OCCLUDED, State.PLACED)
        stored[key] = through.tolist()
    else:
        points[sliding], state[sliding] = np.nan, State.UNPLACED
        stored.pop(key, None)
    return labelling._replace(points=points, state=state, handles=json.dumps(stored))


def traced(labelling: Labelling, template: Template, curve: Curve, handles: Floats) -> Labelling:
    """`with_handles`, or an error that tells the rater what is lacking."""
    if len(handles) > MOST_HANDLES:
        raise TruemarkError(f"A curve can have up to {MOST_HANDLES} handles.")
    for end in curve.ends if len(handles) else ():
        if np.isnan(labelling.points[end, 0]):
            raise TruemarkError(
                f"{curve.name!r} ends at {template.names[end]!r}, which is not placed. "
                "Place that first, if only as a guess, or mark the curve absent."
            )
    return with_handles(labelling, template, curve, handles)


def snapped(labelling: Labelling, curve: Curve, cutout: Cutout) -> Floats:
    """The (K, 2) handles with which a curve follows the nearest edge in the image."""
    from annotate.labelling.snapping import snap_to_edge  # scipy is slow to import.

    ends, handles = labelling.points[list(curve.ends)], handles_of(labelling, curve)
    if np.isnan(ends).any() or (curve.closed and len(handles) < 2):
        raise TruemarkError(f"Trace {curve.name!r} roughly first.")
    path = spline(np.vstack([ends[0], handles, ends[1]]), curve.closed)
    edge = snap_to_edge(cutout.pixels, path - cutout.origin) + cutout.origin
    return handles_along(edge, ends, curve.closed)


def following(labelling: Labelling, template: Template, moved: set[int]) -> Labelling:
    """A copy in which the traced curves follow these landmarks, which have just been placed."""
    for curve in template.curves:
        # Any landmark can show that the specimen is a mirror image, which turns an outline round.
        if moved.isdisjoint(curve.sliding) and (curve.closed or not moved.isdisjoint(curve.ends)):
            handles = stored_handles(labelling, curve)
            if handles is None and curve.traced and not moved.isdisjoint(curve.ends):
                handles = labelling.points[list(curve.sliding)]
            if handles is not None and np.isfinite(labelling.points[list(curve.points)]).all():
                labelling = with_handles(labelling, template, curve, handles)
    return labelling


def place_for(through: Floats, xy: Floats, latest: int | None = None) -> int:
    """Where a new handle belongs among the handles of a curve through (K, 2) points, ends included.

    It goes where it makes the least detour. The gap after the `latest` handle is preferred, as a
    rater mostly works along the curve.
    """
    reach = np.hypot(*(through - xy).T)
    detours = reach[:-1] + reach[1:] - np.hypot(*np.diff(through, axis=0).T)
    if latest is not None and latest + 1 < len(detours):
        detours[latest + 1] *= 0.4
    return int(detours.argmin())


def handles_along(path: Floats, ends: Floats, closed: bool) -> Floats:
    """The few (K, 2) handles with which a curve between (2, 2) `ends` follows an (N, 2) path."""
    path = evenly_spaced(path, MOST_HANDLES)
    tolerance = max(_TOLERANCE, 1e-3 * np.ptp(path, axis=0).max())
    # Next to the ends, the curve leaves the path for the rater's own landmarks.
    inner = path[4:-4]
    chosen = sorted({0, len(inner) // 3, 2 * len(inner) // 3, len(inner) - 1})

    def misses(handles: list[int]) -> Floats:
        return distances_from(
            spline(np.vstack([ends[0], inner[handles], ends[1]]), closed, 6), inner
        )

    for _ in range(len(inner) // 3):
        if (off := misses(chosen)).max() < tolerance:
            break
        chosen = sorted({*chosen, int(off.argmax())})
    for spare in chosen[1:-1]:
        if misses(fewer := [x for x in chosen if x != spare]).max() < tolerance:
            chosen = fewer
    return inner[chosen]


def distances_from(path: Floats, points: Floats) -> Floats:
    """How far each of (M, 2) points lies from an (N, 2) path."""
    pieces, offsets = np.diff(path, axis=0), points[:, None] - path[:-1]
    share = (offsets * pieces).sum(-1) / np.maximum((pieces**2).sum(-1), 1e-12)
    return np.linalg.norm(offsets - share.clip(0, 1)[..., None] * pieces, axis=-1).min(1)


def _runs_backwards(points: Floats, template: Template, curve: Curve) -> bool:
    """Whether a closed outline goes round the other way from the template's, mirroring apart."""
    fixed = template.shape
    usual = _turning(fixed[list(curve.points)])
    fixed[[v for other in template.curves for v in other.sliding]] = np.nan
    clockwise = (not usual < 0) != bool(is_mirrored(points, fixed))
    return bool(_turning(points[list(curve.points)]) > 0) != clockwise


def _turning(ring: Floats) -> float:
    """Positive if it runs clockwise on the screen."""
    x, y = (ring - ring[0]).T
    return float(x[:-1] @ y[1:] - x[1:] @ y[:-1])
