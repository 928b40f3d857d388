"""What each term in a table's heading or beside a control means, in plain words."""

import re

_TERMS = {
    "Mahalanobis": "The distance from the truth, counted in standard deviations of the raters at "
    "that landmark. A typical rater scores about 1.25, and lower is better.",
    "px": "The mean distance in pixels.",
    "mm": "The mean distance in millimetres, on the images that have a scale.",
    "ms": "The time that one fit takes, in milliseconds.",
    "NME": "Normalised mean error: the mean distance as a share of the object's length.",
    "adjusted": "A rater's distance from the other raters, corrected so that it compares fairly "
    "with an algorithm's. For an algorithm it is the plain distance.",
    "AUC": "The area under the curve of how many labellings are within each error. 1 is perfect.",
    "failures": "The share of labellings that are too far off, or that leave a point out.",
    "rank": "1 is the closest to the truth. A row that leaves something out has no rank.",
    "kind": "Who made it: a person working blind (human, manual), a person who saw a proposal "
    "(assisted), or a program (algorithm).",
    "labellings": "How many sets of points there are. One rater on one image in one round is one.",
    "images": "How many images the figures rest on.",
    "with a scale": "How many of the images have a scale, and so count in the figures in mm.",
    "round": "1 is a rater's first labelling of an image, 2 their first repeat, and so on.",
    "minimum": "The best rater's error on an image, averaged over the images.",
    "maximum": "The worst rater's error on an image, averaged over the images.",
    "verdict": "Better or worse only if chance can hardly explain the difference.",
    "difference": "The first's error less the second's on the same images, with its 95% interval. "
    "Below zero, the first is closer to the truth.",
    "equivalent": "Whether the algorithm is shown to be within the margin of the raters.",
    "sd": "Standard deviation: how widely the values scatter about their mean.",
    "median": "The middle value: half are smaller. A few large errors do not move it.",
    "bias": "The part of the error that goes the same way every time.",
    "bias x": "The mean offset from the truth in pixels. Positive is to the right.",
    "bias y": "The mean offset from the truth in pixels. Positive is downwards.",
    "precision": "How much a rater scatters once their bias is taken out. Lower is better.",
    "repeats": "How much a rater scatters when they label the same image again.",
    "radial": "The standard deviation of one labelling, in all directions together.",
    "sd long": "The standard deviation along the direction in which the points scatter most.",
    "sd short": "The standard deviation across the direction in which the points scatter most.",
    "within long": "The scatter of one rater's repeats, along the ellipse's long axis.",
    "within short": "The scatter of one rater's repeats, along the ellipse's short axis.",
    "between": "The scatter that different raters add to that of one rater's repeats.",
    "angle": "The direction of the ellipse's long axis, in degrees clockwise from the right.",
    "set aside": "Points so far from the other raters' that they do not count in the truth.",
    "points set aside": "Points so far from the other raters' that they do not count in the truth.",
    "disputed": "Points on which the raters are split, so that there is no truth until review.",
    "shared images": "Images that another rater labelled too.",
    "repeated": "How many images were labelled more than once.",
    "biased landmarks": "At how many landmarks this rater is off in a way that is hardly chance.",
    "ICC": "Intraclass correlation: the share of the variation that is real difference between "
    "images, and not error. 1 is perfect.",
    "ICC within": "The intraclass correlation of one rater's repeats. 1 is perfect.",
    "shape, R": "Repeatability: the share of the variation in shape that is real difference "
    "between images. 1 is perfect.",
    "shape, ICC(2,1)": "How well different raters agree on shape. 1 is perfect.",
    "centroid size, ICC(2,1)": "How well different raters agree on size. 1 is perfect.",
    "effect": "A source of variation in shape.",
    "df": "Degrees of freedom: how many independent numbers this effect rests on.",
    "SS": "Sum of squares: how much variation this effect accounts for.",
    "MS": "Mean square: the sum of squares for each degree of freedom.",
    "F": "This effect's mean square over that of its error. Near 1, it may be mere noise.",
    "p": "How often chance alone would give so large an F.",
    "permutation p": "How often shuffling the data gave so large an F.",
    "share of variance": "How much of all the variation in shape comes from this effect.",
    "truth's error px": "How far the mean of such a design would be from that of endless raters.",
    "sd within": "How much the value scatters when the same rater measures again.",
    "sd between": "How much the value scatters when another rater measures.",
    "expected sd": "The scatter that the raters' spread at the landmarks predicts.",
    "observed sd": "The scatter that the measured values show.",
    "most from": "The landmark or curve that causes most of this measurement's error.",
    "then from": "The landmark or curve that causes the next most.",
    "share": "Its share of the measurement's error variance.",
    "lower limit": "95% of the differences between the two lie above this and below the upper one.",
    "upper limit": "95% of the differences between the two lie below this and above the lower one.",
    "in 50% ellipse": "How often the truth lies in the algorithm's own 50% ellipse. Ideally 50%.",
    "in 95% ellipse": "How often the truth lies in the algorithm's own 95% ellipse. Ideally 95%.",
    "widen by": "What its ellipses must be multiplied by to hold 95%. Above 1, it is too sure.",
    "size": "Its ellipses' width over that of the raters'. 1 is the same.",
    "axis angle": "Degrees between the long axes of its ellipses and the raters'. Chance is 45.",
    "stretch": "How far its ellipses must be stretched to take the raters' shape. 1 is the same.",
    "a circle's stretch": "The stretch of plain circles, which a useful shape should beat.",
    "keeping": "The mean error of the points that are left when the least confident are given up.",
    "gain": "How much giving up points helps, as a share of the most that it could. 0 is chance.",
    "converged": "The share of fits that ended closer to the truth than they began.",
    "flagged": "The share of fits that said themselves that they had failed.",
    "start px": "The mean distance from the truth before the fit, in pixels.",
}


def explain(term: str) -> str:
    """A plain sentence on a heading, or on its first word; empty if there is none."""
    if limit := re.fullmatch(r"within (\d\S* \w+)", term):
        return f"The share of points within {limit[1]} of the truth. One that is left out fails."
    return _TERMS.get(term) or _TERMS.get(term.partition(" ")[0], "")
