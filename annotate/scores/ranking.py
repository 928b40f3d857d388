"""Scoring every rater and algorithm, and putting them in order."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from aam.arrays import Ints, Mask
from aam.errors import Caveat, TruemarkError
from annotate.images.names import Only
from annotate.labels import ALGORITHM, MANUAL, Labels, name_key
from annotate.scores.bootstrap import mean_error, resampling_units
from annotate.scores.choices import FAILURE_NME, Measure, ScoreOptions
from annotate.scores.distances import labelling_errors, rater_band
from annotate.scores.measures import HUMAN, MEASURES, Measured
from annotate.scores.predictions import as_sources, check_placement, distinct, matched
from annotate.scores.results import Score, Scores
from annotate.scores.yardsticks import Yardsticks
from annotate.text.wording import listed
from annotate.truth.estimate import GroundTruth
from annotate.truth.pooling import ratio

_MOST_GROUPS = 100


def score(
    truth: GroundTruth,
    fits: Labels | Sequence[Labels] | ArrayLike | Mapping[str, Labels | ArrayLike] = (),
    images: Sequence[str] | None = None,
    *,
    name: str = "algorithm",
    landmarks: Sequence[str] | None = None,
    confidence: ArrayLike | Mapping[str, ArrayLike] | None = None,
    covariance: ArrayLike | Mapping[str, ArrayLike] | None = None,
    as_is: bool = False,
    only: Only | None = None,
    normalise_by: tuple[str, str] | None = None,
    failure_at: float = FAILURE_NME,
    reference: str | None = None,
    by: Measure | None = None,
    within: Sequence[float] | None = None,
    split: str | None = None,
    margin: float | None = None,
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
    confidence : array_like (I, V), or a dict of such arrays by name, optional
        How sure the algorithm is of each point of an array: any number, higher where it is surer.
    covariance : array_like (I, V, 2, 2), or a dict of such arrays by name, optional
        Each point's own uncertainty in square pixels. `uncertainty_tables` scores both.
    as_is : bool
        Score an array even if it seems to be in other units, or to have y before x.
    only : path or sequence of str, optional
        The images to score everyone on, or a text file that lists them. By default those of the
        predictions, or all if there are none.
    normalise_by : (str, str), optional
        The landmarks whose distance normalises the mean error; by default the object's two ends.
    failure_at : float
        The normalised mean error above which a labelling fails.
    reference : str, optional
        A rater whose labellings alone are the truth. The covariance stays that of all raters.
    by : {"mahalanobis", "pixels", "mm", "nme"}, optional
        The measure for ranks and verdicts; by default Mahalanobis, or pixels without a covariance.
    within : sequence of float, optional
        The distances for success rates, in mm, or in pixels if no scored image has a scale. By
        default they suit the object's size.
    split : str, optional
        A column of the metadata, or ``subject``: each of its values gets results of its own.
    margin : float, optional
        Test whether each algorithm's error is within this of the raters', in the measure `by`.

    Returns
    -------
    Scores

    Examples
    --------
    >>> from annotate import ground_truth, open_study, score
    >>> truth = ground_truth(open_study("wings").labels())
    >>> predicted, names = truth.mean[::-1], truth.labels.images[::-1]
    >>> score(truth, predicted, names, name="net")["net"].rank
    1
    """
    options = ScoreOptions(
        normalise_by,
        failure_at,
        reference,
        by,
        None if within is None else tuple(within),
        split,
        margin,
    )
    if options.reference is not None:
        truth = truth.against(options.reference)
    if not truth.count.any():
        raise TruemarkError(f"No ground truth: it takes finished labellings of kind {MANUAL}.")
    landmarks = truth.labels.landmarks if landmarks is None else landmarks
    given = as_sources(fits, images, landmarks, name, confidence=confidence, covariance=covariance)
    caveats: list[Caveat] = []
    given = matched(truth, given, caveats)
    if images is not None and not as_is:
        check_placement(truth.labels, given)
    sets, held = distinct(truth.labels, given, caveats)
    answered = [image for labels in given.values() for image in labels.image.tolist()]
    if only is not None:
        answered = truth.labels.choose_images(only)
    scored: Mask = truth.count.sum(1) > 0
    if answered:
        scored &= np.isin(np.arange(len(scored)), answered)
    if not scored.any():
        raise TruemarkError("None of the images to be scored has a ground truth.")
    _check_answers(sets, scored)

    sticks, sources = Yardsticks.of(truth, options, scored), (truth.labels, *sets)
    errors = (labelling_errors(truth), *(labelling_errors(truth, labels) for labels in sets))
    parts = [Measured.of(truth, *pair, sticks) for pair in zip(sources, errors, strict=True)]
    wanted = [(s.finished | (s.kind == ALGORITHM)) & scored[s.image] for s in sources]
    if truth.reference:
        wanted[0] &= (truth.labels.rater != truth.reference) | (truth.labels.kind != MANUAL)
    origin = np.flatnonzero(np.concatenate(wanted))
    if not len(origin):
        raise TruemarkError(f"There is nobody to score against {truth.reference}.")
    measured = Measured.stacked(parts, origin)

    def ranked(chosen: Mask) -> tuple[Score, ...]:
        return _ranked(list(_results(truth, measured, chosen, sticks, options.failure_at)))

    return Scores(
        truth=truth,
        options=options,
        images=scored,
        units=resampling_units(truth.labels),
        measured=measured,
        sources=sources,
        errors=errors,
        origin=origin,
        band=rater_band(truth, parts[0].leading, sticks.measure),
        yardsticks=sticks,
        results=ranked(scored),
        groups={
            value: ranked(chosen) for value, chosen in _groups(truth.labels, scored, options.split)
        },
        given=held.union(*(s.rater.tolist() for s in sets)),
        reading_notes=tuple(caveats),
    )


def _check_answers(sets: Sequence[Labels], scored: Mask) -> None:
    """An algorithm that misses every image would have no row, and so could not fail."""
    given, answering = set[str](), set[str]()
    for fits in sets:
        given.update(fits.rater[fits.kind == ALGORITHM].tolist())
        answering.update(fits.rater[scored[fits.image]].tolist())
    if silent := sorted(given - answering):
        raise TruemarkError(f"No prediction of {listed(silent)} is on an image to be scored.")


def _groups(labels: Labels, scored: Mask, column: str | None) -> list[tuple[str, Mask]]:
    if column is None:
        return []
    columns = {"subject": labels.subject, **labels.metadata}
    values = next((v for key, v in columns.items() if name_key(key) == name_key(column)), None)
    if values is None:
        raise TruemarkError(
            f"There is no column '{column}' to split by, only {listed(list(columns))}."
        )
    found = np.unique(values[scored]).tolist()
    if len(found) > _MOST_GROUPS:
        raise TruemarkError(
            f"'{column}' has {len(found):,} values; a split takes up to {_MOST_GROUPS}."
        )
    return [(value, scored & (values == value)) for value in found]


def _results(
    truth: GroundTruth, measured: Measured, scored: Mask, sticks: Yardsticks, failure_at: float
) -> Iterator[Score]:
    units, with_truth = resampling_units(truth.labels), (truth.count > 0).sum(1)
    has_scale, has_length = np.isfinite(sticks.mm_per_pixel), sticks.length > 0
    for rows, unanswered, missed_images in _entrants(measured, scored):
        image, missed = measured.image[rows], measured.missed_points[rows]
        points, nme = measured.points[rows], measured.nme[rows]
        owed, owed_in_mm = (
            (points + missed)[usable[image]].sum()
            + with_truth[unanswered][usable[unanswered]].sum()
            for usable in (np.isfinite(sticks.per_pixel(sticks.unit)), has_scale)
        )
        # What is left out counts as failed, so that leaving out the hard ones never pays.
        nme = np.where(missed > 0, np.inf, nme)[has_length[image] & (points + missed > 0)]
        nme = np.append(nme, np.full(has_length[unanswered].sum(), np.inf))
        answered = np.unique(image[points > 0])
        errors: dict[str, Any] = {
            key: mean_error(getattr(measured, key)[rows], units[image])
            for key in (*MEASURES, "adjusted_pixels", "adjusted_mm", "leading")
        }
        yield Score(
            name=str(measured.name[rows[0]]),
            kind=str(measured.kind[rows[0]]),
            trained_on=bool(measured.trained_on[rows[0]]),
            rows=rows,
            images=len(answered),
            scaled_images=int(has_scale[answered].sum()),
            **errors,
            success=tuple(ratio(measured.successes[rows].sum(0), owed).tolist()),
            clinical_success=tuple(
                ratio(measured.clinical_successes[rows].sum(0), owed_in_mm).tolist()
            ),
            curve_errors=nme,
            auc=float(ratio(np.maximum(1 - nme / failure_at, 0).sum(), len(nme))),
            failure_rate=float(ratio((nme > failure_at).sum(), len(nme))),
            missed_points=int(missed.sum()),
            missed_images=missed_images,
            extra_points=int(measured.extra_points[rows].sum()),
            unanswered=unanswered,
        )


def _entrants(measured: Measured, scored: Mask) -> Iterator[tuple[Ints, Ints, int]]:
    """For each row of the table: its labellings, the images that it owes and has no labelling of,
    and how many of those that it owes have no point."""
    kinds, kind = np.unique(measured.kind, return_inverse=True)
    who = np.unique(measured.name, return_inverse=True)[1] * len(kinds) + kind
    order = np.argsort(who, kind="stable")
    order = order[scored[measured.image[order]]]
    for rows in filter(len, np.split(order, np.flatnonzero(np.diff(who[order])) + 1)):
        # People share out the images among them; a prediction owes an answer on every one.
        owed = np.flatnonzero(scored & (measured.kind[rows[0]] == ALGORITHM))
        unanswered = np.setdiff1d(owed, measured.image[rows])
        missed = len(np.setdiff1d(owed, measured.image[rows][measured.points[rows] > 0]))
        for trained_on in np.unique(measured.trained_on[rows]):
            yield rows[measured.trained_on[rows] == trained_on], unanswered, missed


def _ranked(results: list[Score]) -> tuple[Score, ...]:
    values = np.round([r.leading.mean for r in results], 9)
    competes = np.array([r.competes for r in results], bool) & np.isfinite(values)
    ranks = np.searchsorted(np.sort(values[competes]), values) + 1
    people = {r.name for r in results if r.kind == HUMAN}
    return tuple(
        replace(
            results[i],
            rank=int(ranks[i]) if competes[i] else None,
            has_namesake=results[i].name in people,
        )
        for i in np.lexsort((values, ~competes))
    )
