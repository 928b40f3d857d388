"""Something true enough to show while a large study's final shapes are being worked out."""

import numpy as np

from annotate.dataset.doubt import Doubt
from annotate.dataset.evidence import gather_evidence
from annotate.dataset.final import decide
from annotate.study.view import Study


def glance(study: Study) -> Doubt:
    """For display alone: the true statuses and columns, one labelling for each mean, no doubt."""
    data = decide(study, gather_evidence(study, protocol=None))
    return Doubt(data, None, np.full(data.state.shape, np.nan), np.zeros_like(data.state))
