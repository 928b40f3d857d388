"""Whether the fair protocol, its intervals and its verdicts keep their promises in simulation."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from aam.arrays import Floats
from annotate.scores import labelling_errors, score, shape_errors
from annotate.scores.results import NOT_DISTINGUISHABLE
from annotate.truth import ground_truth
from benchmarks.simulated_raters import Arcs, simulate

DESIGNS = ((1, 1), (1, 1, 1), (1,) * 11, (2, 2), (3, 3, 3), (5, 1), (5, 1, 1))


def fairness(
    rounds: Sequence[int], protocol: str = "fair", between: float = 0.5
) -> tuple[float, list[float]]:
    """The variance found over the true one, and each rater's score over an outsider's."""
    study = simulate(1500, rounds, between=between)
    truth = ground_truth(study.labels, protocol)
    found = np.linalg.solve(study.covariance, truth.covariance).trace(axis1=1, axis2=2).mean() / 2
    means = {r.name: r.mahalanobis.mean for r in score(truth, [study.outsider()]).results}
    outsider = means.pop("outsider")
    return float(found), [mean / outsider for mean in means.values()]


def coverage(
    images: int, rounds: Sequence[int], landmarks: int, studies: int
) -> tuple[float, float]:
    """How often an algorithm's interval holds its mean error on new images, and how often an
    algorithm as good as the raters is found not distinguishable from them."""
    covered = tied = 0
    for seed in range(studies):
        study = simulate(images, rounds, landmarks, between=0.5, seed=seed)
        truth = ground_truth(study.labels)
        scores = score(truth, [study.outsider()])
        interval = next(r for r in scores.results if r.name == "outsider").mahalanobis
        mean_noise = sum(0.5 + 0.5 / count for count in rounds) / len(rounds) ** 2
        offsets = np.sqrt(1 + mean_noise) * study.noise(20_000 // (images * landmarks) + 20, images)
        centred = replace(truth, mean=np.zeros_like(truth.mean))
        expected = shape_errors(centred, np.arange(images), offsets).mahalanobis.mean()
        covered += interval.low <= expected <= interval.high
        tied += scores.comparisons()[0].verdict == NOT_DISTINGUISHABLE
    return covered / studies, tied / studies


def error_rates(
    images: int, algorithms: int, studies: int, worse: float = 1.15
) -> tuple[float, float]:
    """How often any verdict among algorithms that equal the raters is wrong, and how often one that
    is worse by exactly the margin is shown to be equivalent. Both should be at most 5%."""
    wrong = shown = 0
    radial = np.linalg.norm(simulate(landmarks=1).noise(200_000), axis=-1).mean()
    margin = radial * (np.sqrt(worse**2 + 1 / 3) - np.sqrt(1 + 1 / 3))
    for seed in range(studies):
        study = simulate(images, seed=seed)
        truth = ground_truth(study.labels)
        equals = score(truth, [study.outsider(f"net{number}") for number in range(algorithms)])
        wrong += any(c.verdict != NOT_DISTINGUISHABLE for c in equals.comparisons())
        borderline = score(truth, study.outsider(worse=worse), by="pixels", margin=margin)
        shown += borderline.comparisons()[0].equivalent
    return wrong / studies, shown / studies


def on_curves(raters: str, slide: float, images: int = 600) -> dict[str, float]:
    """Ratios that should be 1, for raters whose semilandmarks slide by up to `slide` spacings.

    raters: a letter for each labelling of an image, such as `aab`.
    """
    arcs = Arcs.of(images)
    truth = ground_truth(arcs.labels([arcs.traced(slide) for _ in raters], raters))

    def errors(shapes: Floats) -> Floats:
        return shape_errors(truth, np.arange(images), shapes).point_mahalanobis

    outsider = errors(np.array([arcs.traced(slide) for _ in range(4)]))
    noise, on_curve = np.array([arcs.noise() for _ in range(4)]), np.s_[..., 1:-1]
    still, slid = (
        errors(np.array([arcs.shapes(by, across) for across in noise]))[on_curve].mean()
        for by in (0, 0.5)
    )
    own = np.nanmean(labelling_errors(truth).point_mahalanobis[on_curve])
    return {
        "sd found / true": np.sqrt(truth.covariance[1:-1].trace(0, 1, 2).mean()) / arcs.sd,
        "rater / outsider": own / outsider[on_curve].mean(),
        "semilandmark / landmark": outsider[on_curve].mean() / outsider[..., [0, -1]].mean(),
        "slid half a spacing / not": slid / still,
    }


def _named(rounds: Sequence[int]) -> str:
    return f"{len(rounds)} raters" if max(rounds) == 1 else "+".join(map(str, rounds)) + " rounds"


def main() -> None:
    print("| design | variance found / true | rater / outsider | the same under mercier |")
    print("|---" * 4 + "|")
    for rounds in DESIGNS:
        (found, ratios), (paper, paper_ratios) = fairness(rounds), fairness(rounds, "mercier")
        print(
            f"| {_named(rounds)} | {found:.3f} | {min(ratios):.3f} to {max(ratios):.3f} "
            f"| {paper:.2f}; {min(paper_ratios):.2f} to {max(paper_ratios):.2f} |"
        )
    print("\n| images | design | landmarks | interval covers | an equal is not distinguishable |")
    print("|---" * 5 + "|")
    for case in ((6, (1, 1, 1), 8), (12, (2, 2, 2), 16), (30, (1, 1), 68), (100, (1, 1, 1), 8)):
        covered, tied = coverage(*case, studies=500)
        print(f"| {case[0]} | {_named(case[1])} | {case[2]} | {covered:.1%} | {tied:.1%} |")
    print("\n| images | algorithms | any verdict wrong | wrongly equivalent |\n|---|---|---|---|")
    for images, algorithms in ((8, 3), (30, 3), (30, 10), (100, 5)):
        wrong, shown = error_rates(images, algorithms, studies=500)
        print(f"| {images} | {algorithms} | {wrong:.1%} | {shown:.1%} |")
    cases = [(raters, slide) for raters in ("ab", "abc", "aabb", "abcdef") for slide in (0, 0.3)]
    found_on_curves = [on_curves(*case, images=3000) for case in cases]
    print(f"\n| labellings | slide | {' | '.join(found_on_curves[0])} |\n{'|---' * 6}|")
    for (raters, slide), shares in zip(cases, found_on_curves, strict=True):
        print(f"| {raters} | {slide} | {' | '.join(f'{x:.3f}' for x in shares.values())} |")


if __name__ == "__main__":
    main()
