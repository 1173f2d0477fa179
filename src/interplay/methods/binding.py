"""Check what the user passed to the Explainer, and bind it into a Subject."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from interplay.data.column import Column
from interplay.data.intake import as_column, as_table, as_weights, column_name, column_names
from interplay.data.rows import Rows
from interplay.data.table import Table
from interplay.engines import choose_engine
from interplay.engines.runner import Runner
from interplay.methods.subject import Subject
from interplay.methods.truth import check_response
from interplay.models import adapt


def bind(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    sample_weight: Any,
    feature_names: Sequence[str] | None,
    categorical_features: Any,
    engine: str,
    runner: Runner,
    rng: Any,
) -> Subject:
    whole = as_table(X, feature_names)
    if categorical_features is not None:
        whole = whole.declare_categorical(_categorical_names(categorical_features, whole))
    set_aside: set[str] = set()

    def per_row(values: Any, argument: str) -> Column:
        if not isinstance(values, str):
            return as_column(values, argument, len(whole))
        set_aside.add(column_name(values, whole.names, argument))
        return whole[whole.names.index(values)]

    response = () if y is None else tuple(per_row(part, "y") for part in _response_parts(y, whole))
    weights = None if sample_weight is None else as_weights(per_row(sample_weight, "sample_weight"))
    offered = [name for name in whole.names if name not in set_aside]
    if not offered:
        raise ValueError("X has no column left for the model. Pass a table that holds its features.")
    model = adapt(estimator, whole.select(offered))
    check_response(response, model)

    whole = whole.declare_categorical(model.categorical)
    given = Rows(whole.select(model.columns), weights)
    rows = given.weighty()
    seed = int(np.random.default_rng(rng).integers(1 << 63))
    return Subject(
        choose_engine(engine, model, rows, runner), whole, given, rows, response, seed, whole.library
    )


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
