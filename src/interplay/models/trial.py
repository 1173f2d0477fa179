"""First calls of a model, on a few rows, to learn what it takes."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from interplay.data.table import Table
from interplay.models.feeding import Feed, as_array, feed_by_name, has_text_labels, unchanged
from interplay.models.matching import Match
from interplay.models.origin import comes_from, not_fitted


def try_on_rows(estimator: Any, call: Callable[[Any], Any], sample: Table) -> Any:
    """`call` on a copy of the rows, with a hint added to any error."""
    try:
        return call(sample.build(np.arange(len(sample))))
    except Exception as error:
        if comes_from(error, "sklearn", "NotFittedError"):
            raise not_fitted(estimator) from error
        error.add_note("The model raised this on rows of X. Pass X as the model takes it.")
        raise


def choose_feed(sample: Table, match: Match, width: int | None, call: Callable[[Any], Any]) -> Feed:
    """A model without column names may still need a frame, so an array is only the second choice."""
    if match.model_names is not None:
        return feed_by_name(sample, match.model_names)
    if width is None or not has_text_labels(sample.native):
        return unchanged
    with warnings.catch_warnings():
        warnings.filterwarnings("error", message="X has feature names")
        try:
            call(sample.build(np.arange(len(sample))))
        except Exception:
            return as_array
    return unchanged
