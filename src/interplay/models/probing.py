"""First calls of a model, on a few rows, to learn what it takes."""

import warnings
from collections.abc import Callable
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from interplay.data.backends.sparse_table import with_zeros_stored
from interplay.data.table import Table
from interplay.models.origin import comes_from, not_fitted

_MOST_FILLED_ROWS = 1000
_MOST_FILLED_CELLS = 1 << 21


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


def tells_absent_from_zero(predict: Callable[[Any], np.ndarray], table: Table) -> bool:
    """Whether some rows of a sparse table get other predictions once their absent entries are stored as 0.

    XGBoost's do, whatever pipeline, ensemble or function it is hidden in.
    """
    n_rows = min(len(table), _MOST_FILLED_ROWS, 1 + _MOST_FILLED_CELLS // table.width)
    rows = np.linspace(0, len(table) - 1, n_rows).astype(np.intp)
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            given, filled = predict(table.build(rows)), predict(with_zeros_stored(table.build(rows)))
            gaps = np.abs(filled - given)
            return bool(np.isfinite(gaps).all() and gaps.max() > 1e-4 * np.abs(given).max())
    except Exception:  # a model that cannot take a stored 0, as with a logarithm, must never be given one
        return False


def require_no_lost_zeros(predict: Callable[[Any], np.ndarray], table: Table) -> None:
    """Refuse a sparse pandas frame whose stored zeros matter to the model, since pandas drops them from any rows."""
    if not nw.dependencies.is_pandas_dataframe(table.native):
        return
    arrays = (column.array for _, column in table.native.items() if hasattr(column.dtype, "fill_value"))
    if any((array.sp_values == array.fill_value).any() for array in arrays) and not np.allclose(
        predict(table.native.copy()), predict(table.build(np.arange(len(table))[::-1]))[::-1]
    ):
        raise ValueError(
            "X's sparse columns store some zeros, which this model tells from absent entries and pandas does "
            "not keep. Pass X.sparse.to_coo(), with feature_names."
        )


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
