"""Check what a model returns, and bring it to one form."""

from typing import Any

import numpy as np

from interplay.data.column import plain_objects
from interplay.errors import keyword


def as_scores(predictions: Any, n_rows: int, n_columns: int | None = None) -> np.ndarray:
    """Predictions as a new, finite float64 array of shape (n_rows, n_columns)."""
    scores = _as_floats(predictions)
    shape = scores.shape
    if n_rows == 1 and scores.ndim < 2 and scores.size == n_columns:  # a single row may come back squeezed
        scores = scores.reshape(1, -1)
    if scores.ndim not in (1, 2) or len(scores) != n_rows or scores.size == 0:
        raise ValueError(
            f"The model returned predictions of shape {shape} for {n_rows} rows: the wrong length or shape. "
            "It must return one value, or one row of values, for each row that it is given."
        )
    if scores.ndim == 1:
        scores = scores[:, None]
    if n_columns is not None and scores.shape[1] != n_columns:
        raise ValueError(
            f"The model returned predictions of shape {shape}, but had {n_columns} for each row before. "
            "It must return the same outputs whatever rows it is given."
        )
    if not np.isfinite(scores).all():
        n_bad = np.count_nonzero(~np.isfinite(scores).all(axis=1))
        raise ValueError(
            f"The model's predictions are NaN or infinite for {n_bad} of {n_rows} rows. It must give a "
            "finite number for any mixture of X's values: impute or drop missing values that it cannot take."
        )
    return scores


def _as_floats(predictions: Any) -> np.ndarray:
    """A copy as floats, because a model may return a view of its input or a buffer that it uses again."""
    try:
        array = np.asarray(predictions)
    except ValueError as error:
        raise ValueError(
            "The model's predictions have no regular shape. Return one value, or equally many, for each row."
        ) from error
    if isinstance(predictions, np.ma.MaskedArray):
        return np.ma.filled(predictions.astype(np.float64), np.nan)
    if array.dtype.kind in "fiub":
        return array.astype(np.float64, order="C")
    if array.dtype.kind == "O" and array.ndim:
        values, missing = plain_objects(array.ravel())
        if values.dtype.kind in "fiub" or missing.all():
            return np.where(missing, np.nan, values).astype(np.float64).reshape(array.shape)
    raise ValueError(
        f"The model's predictions are not numeric: it returned {array.ravel()[:1].tolist()}. Return numbers. "
        f"If they are labels, list them all as {keyword('classes')}, or pass a function that gives probabilities."
    )


def precision_of(predictions: Any) -> float:
    """The spacing, near 1, of the floating-point type in which predictions came."""
    dtype = np.asarray(predictions).dtype
    return float(np.finfo(dtype if dtype.kind == "f" and dtype.itemsize < 8 else np.dtype(np.float64)).eps)


def class_columns(probabilities: np.ndarray) -> np.ndarray:
    """The columns kept as raw scores: of two classes, only the second."""
    return probabilities[:, 1:] if probabilities.shape[1] == 2 else probabilities


def require_classes(classes: Any) -> None:
    if len(classes) == 1 and np.ndim(classes[0]) == 0:
        raise ValueError(f"The model knows only the class {classes[0]}. Fit it to rows of two or more.")


def plain_labels(classes: Any) -> tuple[Any, ...]:
    return tuple(label.item() if isinstance(label, np.generic) else label for label in classes)


def agree(ours: np.ndarray, theirs: np.ndarray, precision: float) -> bool:
    """Whether two sets of predictions differ by no more than rounding."""
    tolerance = 1000 * precision
    return ours.shape == theirs.shape and bool(
        np.allclose(ours, theirs, rtol=tolerance, atol=tolerance * np.abs(theirs).max())
    )


def log_of_mean(predictions: np.ndarray) -> np.ndarray:
    """Undo a log link. A prediction that underflowed to 0 counts as the smallest positive number."""
    with np.errstate(invalid="ignore"):  # a negative one becomes NaN, which `raw` reports
        return np.log(np.where(predictions == 0, np.finfo(np.float64).tiny, predictions))
