"""One typical row."""

from typing import Any

import numpy as np

from interplay.data.column import Column
from interplay.data.intake import as_column, as_table, as_weights, column_names
from interplay.data.profile import Profile
from interplay.data.rows import Rows


def exemplar(X: Any, *, sample_weight: Any = None, categorical_features: Any = None) -> Any:
    """A table of one row, of the same kind and dtypes as `X`, holding each column's median or mode.

    An integer column's median is truncated. Of levels that tie, the first wins. Missing values are skipped.

    Examples
    --------
    >>> exemplar(np.array([[1.0, 10.0], [2.0, 30.0], [9.0, 20.0]]))
    array([[ 2., 20.]])
    """
    table = as_table(X)
    if categorical_features is not None:
        table = table.declare_categorical(
            column_names(categorical_features, table.names, "categorical_features")
        )
    weights = (
        None if sample_weight is None else as_weights(as_column(sample_weight, "sample_weight", len(table)))
    )
    return typical_row(Rows(table, weights)).table.native


def typical_row(rows: Rows) -> Rows:
    table = rows.table
    columns = [_typical(Profile(table[j], rows.weights)) for j in range(table.width)]
    offset = None if rows.offset is None else np.average(rows.offset, weights=rows.weights, keepdims=True)
    return Rows(table.like(table.assemble(columns)), offset=offset)


def _typical(profile: Profile) -> Column:
    column = profile.column
    if not len(profile.distinct):
        return column.take(np.zeros(1, np.intp))
    if column.has_levels:
        return column.holding(profile.commonest(1))
    low, high = profile.quantiles(np.array([0.5, 0.5 + 1e-11]))
    if column.kind == "integer":
        total = int(low) + int(high)
        return column.holding([abs(total) // 2 * (1 if total > 0 else -1)])
    return column.holding(np.array([low + (high - low) / 2]))
