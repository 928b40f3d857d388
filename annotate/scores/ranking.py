"""Scoring every rater and algorithm, and putting them in order."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from aam.arrays import Ints, Mask
from aam.errors import Caveat, TruemarkError
from annotate.images.names import Only
from annotate.labels import ALGORITHM, MANUAL, Labels
from annotate.scores.bootstrap import mean_error, resampling_units
from annotate.scores.errors import labelling_errors, rater_band
from annotate.scores.measures import MEASURES, Measured, Normaliser, normaliser_of
from annotate.scores.options import FAILURE_NME, ScoreOptions
from annotate.scores.predictions import as_sources, check_placement, distinct, matched
from annotate.scores.results import Score, Scores
from annotate.truth.estimate import GroundTruth
from annotate.truth.pooling import ratio


def score(
    truth: GroundTruth,
    fits: Labels | Sequence[Labels] | ArrayLike | Mapping[str, Labels | ArrayLike] = (),
    images: Sequence[str] | None = None,
    *,
    name: str = "algorithm",
    landmarks: Sequence[str] | None = None,
    as_is: bool = False,
    only: Only | None = None,
    normalise_by: tuple[str, str] | None = None,
    failure_at: float = FAILURE_NME,
) -> Scores:
    """Score the study's raters and algorithms, and any predictions, against the ground truth.

    Predictions are matched by the names of their images and landmarks, in any order and letter
    case. A point or an image that they leave out is a miss.

    Parameters
    ----------
    truth : GroundTruth
    fits : Labels, sequence of Labels, array_like (I, V, 2), or a dict of such arrays by name
        Predictions, as x and y in pixels; NaN for a point that is left out.
    images : sequence of str, optional
        The name of each image of an array.
    name : str
        The algorithm that made a lone array.
    landmarks : sequence of str, optional
        The name of each landmark of an array; by default the truth's, in its order.
    as_is : bool
        Score an array even if it seems to be in other units, or to have y before x.
    only : path or sequence of str, optional
        The images to score everyone on, or a text file that lists them. By default those of the
        predictions, or all if there are none.
    normalise_by : (str, str), optional
        The landmarks whose distance normalises the mean error; by default the object's two ends.
    failure_at : float
        The normalised mean error above which a labelling fails.

    Returns
    -------
    Scores

    Examples
    --------
    >>> from annotate import ground_truth, open_study
    >>> truth = ground_truth(open_study("wings").labels())
    >>> predicted, names = truth.mean[::-1], truth.labels.images[::-1]
    >>> score(truth, predicted, names, name="net")["net"].rank
    1
    """
    options = ScoreOptions(normalise_by, failure_at)
    if not truth.count.any():
        raise TruemarkError(f"No ground truth: it takes finished labellings of kind {MANUAL}.")
    given = as_sources(
        fits, images, truth.labels.landmarks if landmarks is None else landmarks, name
    )
    caveats: list[Caveat] = []
    given = matched(truth, given, caveats)
    if images is not None and not as_is:
        check_placement(truth.labels, given)
    sets = distinct(truth.labels, given, caveats)
    answered = [image for labels in given.values() for image in labels.image.tolist()]
    if only is not None:
        answered = truth.labels.choose_images(only)
    scored: Mask = truth.count.sum(1) > 0
    if answered:
        scored &= np.isin(np.arange(len(scored)), answered)
    if not scored.any():
        raise TruemarkError("None of the images to be scored has a ground truth.")

    normaliser, own = normaliser_of(truth, options.normalise_by), labelling_errors(truth)
    parts = [Measured.of(truth, truth.labels, own, normaliser)]
    parts += (Measured.of(truth, f, labelling_errors(truth, f), normaliser) for f in sets)
    sources = (truth.labels, *sets)
    wanted = [(s.finished | (s.kind == ALGORITHM)) & scored[s.image] for s in sources]
    origin = np.flatnonzero(np.concatenate(wanted))
    measured = Measured.stacked(parts, origin)
    results = list(_results(truth, measured, scored, normaliser, options))
    return Scores(
        truth,
        options,
        scored,
        resampling_units(truth.labels),
        measured,
        sources,
        origin,
        rater_band(truth, own),
        normaliser.description,
        _ranked(results),
        tuple(caveats),
    )


def _results(
    truth: GroundTruth,
    measured: Measured,
    scored: Mask,
    normaliser: Normaliser,
    options: ScoreOptions,
) -> Iterator[Score]:
    units, has_scale = resampling_units(truth.labels), np.isfinite(truth.labels.mm_per_pixel)
    points_in_mm, has_length = (truth.count > 0).sum(1) * has_scale, normaliser.length > 0
    for rows, unanswered, missed_images in _entrants(measured, scored):
        image, missed = measured.image[rows], measured.missed_points[rows]
        points, nme = measured.points[rows], measured.nme[rows]
        owed = (points + missed)[has_scale[image]].sum() + points_in_mm[unanswered].sum()
        # What is left out counts as failed, so that leaving out the hard ones never pays.
        nme = np.where(missed > 0, np.inf, nme)[has_length[image] & (points + missed > 0)]
        nme = np.append(nme, np.full(has_length[unanswered].sum(), np.inf))
        errors: dict[str, Any] = {
            key: mean_error(getattr(measured, key)[rows], units[image])
            for key in (*MEASURES, "adjusted_pixels", "leading")
        }
        yield Score(
            name=str(measured.name[rows[0]]),
            kind=str(measured.kind[rows[0]]),
            trained_on=bool(measured.trained_on[rows[0]]),
            rows=rows,
            images=len(np.unique(image[points > 0])),
            scaled_images=len(np.unique(image[(points > 0) & has_scale[image]])),
            **errors,
            success=tuple(ratio(measured.successes[rows].sum(0), owed).tolist()),
            auc=float(ratio(np.maximum(1 - nme / options.failure_at, 0).sum(), len(nme))),
            failure_rate=float(ratio((nme > options.failure_at).sum(), len(nme))),
            missed_points=int(missed.sum()),
            missed_images=missed_images,
        )


def _entrants(measured: Measured, scored: Mask) -> Iterator[tuple[Ints, Ints, int]]:
    """For each row of the table: its labellings, the images that it owes and has no labelling of,
    and how many of those that it owes have no point."""
    kinds, kind = np.unique(measured.kind, return_inverse=True)
    who = np.unique(measured.name, return_inverse=True)[1] * len(kinds) + kind
    order = np.argsort(who, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(who[order])) + 1):
        # People share out the images among them; a prediction owes an answer on every one.
        owed = np.flatnonzero(scored & (measured.kind[rows[0]] == ALGORITHM))
        unanswered = np.setdiff1d(owed, measured.image[rows])
        missed = len(np.setdiff1d(owed, measured.image[rows][measured.points[rows] > 0]))
        for trained_on in np.unique(measured.trained_on[rows]):
            yield rows[measured.trained_on[rows] == trained_on], unanswered, missed


def _ranked(results: list[Score]) -> tuple[Score, ...]:
    values = np.round([r.leading.mean for r in results], 9)
    competes = np.array([r.competes for r in results]) & np.isfinite(values)
    ranks = np.searchsorted(np.sort(values[competes]), values) + 1
    return tuple(
        replace(results[i], rank=int(ranks[i]) if competes[i] else None)
        for i in np.lexsort((values, ~competes))
    )
