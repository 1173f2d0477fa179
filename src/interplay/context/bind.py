"""Check what the user passed to the Explainer, and bind it into a Context."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from interplay.context.context import Context
from interplay.context.response import check_response
from interplay.data.column import Column
from interplay.data.intake import as_column, as_offsets, as_table, as_weights, column_name, column_names
from interplay.data.rows import Rows
from interplay.data.table import Table
from interplay.engines import choose_engine
from interplay.engines.runner import Runner
from interplay.models import adapt
from interplay.models.model import sample_rows
from interplay.models.probing import require_rows_alone


class _PerRow:
    """Reads arguments that have a value for each row, and remembers which columns of the table they named."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self.named: set[str] = set()

    def column(self, values: Any, argument: str) -> Column:
        if not isinstance(values, str):
            return as_column(values, argument, len(self._table))
        self.named.add(column_name(values, self._table.names, argument))
        return self._table.named(values)

    def response(self, y: Any) -> tuple[Column, ...]:
        return () if y is None else tuple(self.column(part, "y") for part in _response_parts(y, self._table))

    def weights(self, sample_weight: Any) -> np.ndarray | None:
        return None if sample_weight is None else as_weights(self.column(sample_weight, "sample_weight"))


def bind(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    sample_weight: Any,
    offset: Any,
    feature_names: Sequence[str] | None,
    categorical_features: Any,
    engine: str,
    runner: Runner,
    rng: Any,
) -> Context:
    if nw.dependencies.is_dask_dataframe(X):
        from interplay.context.dask.sampling import bind_frame

        columns = {"sample_weight": sample_weight, "offset": offset, "feature_names": feature_names}
        return bind_frame(
            bind,
            estimator,
            X,
            y,
            runner,
            rng,
            engine=engine,
            categorical_features=categorical_features,
            **columns,
        )
    whole = as_table(X, feature_names)
    if categorical_features is not None:
        whole = whole.declare_categorical(_categorical_names(categorical_features, whole))
    per_row = _PerRow(whole)
    response, weights = per_row.response(y), per_row.weights(sample_weight)
    offsets = None if offset is None else as_offsets(per_row.column(offset, "offset"))
    offered = [name for name in whole.names if name not in per_row.named]
    if not offered:
        raise ValueError("X has no column left for the model. Pass a table that holds its features.")
    model = adapt(estimator, whole.select(offered))
    check_response(response, model)

    whole = whole.declare_categorical(model.categorical)
    given = Rows(
        whole.select(model.columns), weights, None if offsets is None else model.raw_offset(offsets)[:, 0]
    )
    rows = given.weighty()
    seed = int(np.random.default_rng(rng).integers(1 << 63))
    chosen = choose_engine(engine, model, rows, runner)
    if chosen.name == "predict":
        require_rows_alone(model.estimator, model.raw, rows.table.take(sample_rows(rows.table)))
    return Context(
        chosen,
        whole,
        given,
        rows,
        response,
        seed,
        whole.library,
        offset if isinstance(offset, str) else None,
        sample_weight if isinstance(sample_weight, str) else None,
    )


def on_other_rows(context: Context, X: Any, y: Any, sample_weight: Any, offset: Any) -> Context:
    """The same model with other data."""
    if np.ndim(X) != 2:
        raise ValueError("Pass the rows as a table X.")
    given, whole = context.other_rows(X, "X", offset)
    per_row = _PerRow(whole)
    response = per_row.response(y)
    given = given if sample_weight is None else replace(given, weights=per_row.weights(sample_weight))
    check_response(response, context.model)
    return replace(context, whole=whole, given=given, rows=given.weighty(), y=response, partitions=None)


def _categorical_names(keys: Any, table: Table) -> list[str]:
    if np.ndim(keys) == 1 and len(keys) == table.width and np.asarray(keys).dtype == bool:
        return [name for name, chosen in zip(table.names, keys, strict=True) if chosen]
    return column_names(keys, table.names, "categorical_features")


def _response_parts(y: Any, whole: Table) -> list[Any]:
    """The columns of y, each a name in X or a series of values."""
    if (
        isinstance(y, list | tuple)
        and len(y) != len(whole)
        and y
        and all(isinstance(key, str) and key in whole.names for key in y)
    ):
        return list(y)
    if np.ndim(y) != 2:
        return [y]
    table = as_table(y, argument="y")
    return [table[j].native for j in range(table.width)]
