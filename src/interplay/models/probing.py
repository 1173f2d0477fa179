"""First calls of a model, on a few rows, to learn what it takes."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from interplay.data.table import Table
from interplay.models.inputs import (
    ColumnMatch,
    Converter,
    as_array,
    converter_by_name,
    has_text_labels,
    unchanged,
)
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


def require_rows_alone(estimator: Any, predict: Callable[[Any], np.ndarray], sample: Table) -> None:
    """Refuse a model whose prediction for a row depends on the other rows in the call."""
    rows = np.arange(len(sample))
    together = predict(sample.build(rows))

    def differs(found: np.ndarray) -> bool:  # in most rows, as a tie may be broken either way in a few
        return (np.abs(found - together) > 1e-3 * np.abs(together).max()).any(axis=1).mean() > 0.5

    with np.errstate(invalid="ignore"):
        apart = np.concatenate([predict(sample.build(half)) for half in np.array_split(rows, 2)])
        if differs(apart) and not differs(predict(sample.build(rows))):
            raise ValueError(
                f"The predictions of this {type(estimator).__name__} for a row depend on the other rows that "
                "it is called with, as with x - x.mean(). Use constants from the training data instead."
            )


def choose_converter(
    sample: Table, match: ColumnMatch, width: int | None, call: Callable[[Any], Any]
) -> Converter:
    """Find the form of rows that the model takes. Even one without column names may need a frame."""
    if match.model_names is not None:
        return converter_by_name(sample, match.model_names)
    if width is None or not has_text_labels(sample.native):
        return unchanged
    with warnings.catch_warnings():
        warnings.filterwarnings("error", message="X has feature names")
        try:
            call(sample.build(np.arange(len(sample))))
        except Exception:
            return as_array
    return unchanged
