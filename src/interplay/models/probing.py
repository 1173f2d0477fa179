"""First calls of a model, on a few rows, to learn what it takes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from interplay.data.table import Table
from interplay.models.origin import comes_from, not_fitted


def try_on_rows(estimator: Any, call: Callable[[Any], Any], sample: Table) -> Any:
    """`call` on a copy of the rows, with a hint added to any error."""
    try:
        return call(sample.build(np.arange(len(sample))))
    except Exception as error:
        if comes_from(error, "sklearn", "NotFittedError"):
            raise not_fitted(estimator) from error
        error.add_note(
            "The model raised this on rows of X. Pass X as the model takes it. It must predict any few rows."
        )
        raise


def depends_on_other_rows(estimator: Any) -> ValueError:
    return ValueError(
        f"The predictions of this {type(estimator).__name__} for a row depend on the other rows that it is "
        "called with, as with x - x.mean() or pd.get_dummies. Use constants and levels from the training "
        "data instead."
    )


def require_rows_alone(estimator: Any, predict: Callable[[Any], np.ndarray], sample: Table) -> None:
    """Refuse a model whose prediction for a row depends on the other rows in the call."""
    rows = np.arange(len(sample))
    together = predict(sample.build(rows))

    def alone(row: int) -> np.ndarray:
        try:
            return predict(sample.build(np.array([row, row])))[0]  # twice, as a single row may be squeezed
        except Exception:
            return np.full(together.shape[1], np.inf)

    def differs(found: np.ndarray) -> bool:  # in most rows, as a tie may be broken either way in a few
        return (np.abs(found - together) > 1e-3 * np.abs(together).max()).any(axis=1).mean() > 0.5

    with np.errstate(invalid="ignore"):
        if differs(np.array([alone(row) for row in rows.tolist()])) and not differs(
            predict(sample.build(rows))
        ):
            raise depends_on_other_rows(estimator)
