"""Raters' names: following a rater through a renaming."""

from annotate.study.view import Study


def stored_name(study: Study, rater: str) -> str:
    """The name in this rater's records, which no renaming changes. See `present_name`."""
    stored, naming = study._store.ledger.identities.name_to_store(rater)
    if naming:
        study.append(*naming)
    return stored


def present_name(study: Study, stored: str) -> str:
    """What the rater with this `stored_name` is called now."""
    return study._store.ledger.identities.rater(stored)
