"""Check the tables that a user passes, and bind them to the model: X at first, and other tables later."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from interplay.context.context import Context, Peers
from interplay.context.response import check_response, drop_presumed_task
from interplay.context.row_plan import RowPlan
from interplay.data.alignment import conform, named_like
from interplay.data.column import Column
from interplay.data.intake import (
    as_column,
    as_offsets,
    as_table,
    as_weights,
    column_name,
    column_names,
    is_key,
)
from interplay.data.rows import Rows
from interplay.data.table import Table
from interplay.engines import choose_engine
from interplay.engines.runner import Runner
from interplay.errors import keyword
from interplay.models import Model, Task, adapt
from interplay.models.model import sample_rows
from interplay.models.probing import require_no_lost_zeros, require_rows_alone, tells_absent_from_zero


def _is_label(key: Any, table: Table) -> bool:
    return is_key(key, table.names) and str(key) in table.names


class PerRow:
    """Reads arguments that have a value for each row, and remembers which columns of the table they named."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self.named: set[str] = set()

    def column(self, values: Any, argument: str) -> Column:
        if not (isinstance(values, str) or _is_label(values, self._table)):
            return as_column(values, argument, len(self._table))
        self.named.add(column_name(values, self._table.names, argument))
        return self._table.named(str(values))

    def response(self, y: Any) -> dict[str, Any]:
        """A context's fields for y: its columns, and itself or the columns of the table that it names."""
        parts = [] if y is None else _response_parts(y, self._table)
        columns = tuple(self.column(part, "y") for part in parts)
        if parts and isinstance(parts[0], str):
            y = (
                self._table.select(parts).native
                if len(parts) > 1
                else nw.to_native(columns[0].native, pass_through=True)
            )
        return {"y": columns, "y_as_given": y}

    def groups(self, ids: Any, argument: str) -> np.ndarray | None:
        if ids is None:
            return None
        column = self.column(ids, argument)
        if column.missing.any():
            raise ValueError(
                f"{keyword(argument)} is missing in some rows. Give every row the id of its group."
            )
        return column.codes

    def weights(self, sample_weight: Any) -> np.ndarray | None:
        return None if sample_weight is None else as_weights(self.column(sample_weight, "sample_weight"))


def bind(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    sample_weight: Any,
    offset: Any,
    feature_names: Sequence[str] | None = None,
    categorical_features: Any = None,
    query_groups: Any = None,
    task: Task | None = None,
    engine: str,
    runner: Runner,
    rng: Any,
) -> Context:
    """Bind a model to a table in memory. The arguments are the Explainer's."""
    table = as_table(X, feature_names)
    if categorical_features is not None:
        table = table.declare_categorical(_categorical_names(categorical_features, table))
    per_row = PerRow(table)
    response, weights = per_row.response(y), per_row.weights(sample_weight)
    offsets = None if offset is None else as_offsets(per_row.column(offset, "offset"))
    groups = per_row.groups(query_groups, "query_groups")
    offered = [name for name in table.names if name not in per_row.named]
    if not offered:
        raise ValueError("X has no column left for the model. Pass a table that holds its features.")
    model = adapt(estimator, table.select(offered), task)
    check_response(response["y"], model)
    if _hides_missing_entries(model, table):
        model.absent_entry = np.nan

    table = table.declare_categorical(model.categorical).reading_absent_as(model.absent_entry)
    all_rows = Rows(
        table.select(model.columns), weights, None if offsets is None else model.raw_offset(offsets)[:, 0]
    )
    rows = all_rows.without_zero_weights()
    drop_presumed_task(response["y"], model, rows.table)
    chosen = choose_engine(engine, model, rows, runner)
    if chosen.name == "predict":
        require_rows_alone(model.estimator, model.raw, rows.table.take(sample_rows(rows.table)))
        require_no_lost_zeros(model.raw, all_rows.table)
    return Context(
        engine=chosen,
        table=table,
        all_rows=all_rows,
        rows=rows,
        **response,
        query_groups=groups,
        **seeded(rng),
        library=table.library,
        offset_column=str(offset) if _is_label(offset, table) else None,
        weight_column=str(sample_weight) if _is_label(sample_weight, table) else None,
    )


def seeded(rng: Any) -> dict[str, Any]:
    """A context's fields for a seed or a generator, which is consumed once."""
    seed = int(np.random.default_rng(rng).integers(1 << 63))
    return {"seed": seed, "seed_text": str(rng) if isinstance(rng, int | np.integer) else f"{seed} (drawn)"}


def as_peers(contexts: Mapping[str, Context]) -> dict[str, Context]:
    """The contexts of compared models, with the first's seed and frame library, and one meaning for each key."""
    first, listed = next(iter(contexts.values())), contexts.values()
    peers = Peers(
        columns=tuple(dict.fromkeys(name for one in listed for name in one.table.names)),
        features=tuple(dict.fromkeys(name for one in listed for name in one.number_of)),
    )
    sample_size = min((len(one.table) for one in listed if not one.every_row.fits_in_memory), default=0)

    def aligned(context: Context) -> Context:
        # The same seed and size draw the same sample of a Dask frame.
        is_alike = context.seed == first.seed and len(context.table) == sample_size
        if context.partitions is not None and not context.every_row.fits_in_memory and not is_alike:
            context = context.partitions.resampled(first.seed, sample_size)
        return replace(
            context, seed=first.seed, seed_text=first.seed_text, library=first.library, peers=peers
        )

    return {name: aligned(context) for name, context in contexts.items()}


def sample_as_whole(context: Context) -> Context:
    """The context in which a Dask frame's sample is taken for all of X."""
    if context.y and context.query_groups is not None:
        context.require_whole_queries()
    all_rows, rows = (replace(part, coverage=1.0) for part in (context.all_rows, context.rows))
    return (
        context
        if context.partitions is None
        else replace(context, all_rows=all_rows, rows=rows, partitions=None)
    )


def first_on_other_rows(contexts: Mapping[str, Context]) -> str | None:
    """The name of a model whose rows are not those of the first, if there is one."""
    first = next(iter(contexts.values())).table
    for name, context in list(contexts.items())[1:]:
        other = context.table
        shared = [
            (first.named(column), other.named(column)) for column in other.names if column in first.names
        ]
        # One model may take a column recoded or rescaled, but then not all of them.
        if len(other) != len(first) or (
            shared and not any(np.array_equal(a.codes, b.codes) for a, b in shared)
        ):
            return name
    return None


def unlike_quantities(contexts: Mapping[str, Context]) -> list[str]:
    """What the models are known to predict if that differs, as a risk does from a time, and else nothing."""
    tasks = [context.model.task for context in contexts.values()]
    known = [task.quantity or "response" for task in tasks if task.name and (task.quantity or task.link)]
    return list(dict.fromkeys(known)) if len(set(known)) > 1 else []


def on_other_rows(context: Context, X: Any, y: Any, sample_weight: Any, offset: Any) -> Context:
    """The same model with other data."""
    if np.ndim(X) != 2:
        raise ValueError("Pass the rows as a table X.")
    plan = other_rows(context, X, "X", offset)
    per_row = PerRow(plan.table)
    response = per_row.response(y)
    all_rows = (
        plan.rows if sample_weight is None else replace(plan.rows, weights=per_row.weights(sample_weight))
    )
    check_response(response["y"], context.model)
    rows = all_rows.without_zero_weights()
    return replace(
        context,
        table=plan.table,
        all_rows=all_rows,
        rows=rows,
        **response,
        query_groups=None,
        partitions=None,
    )


def other_rows(context: Context, other: Any, argument: str, offset: Any = None) -> RowPlan:
    """The rows that a user means by another table, or by a mask over X."""
    if np.ndim(other) != 1:
        table = named_like(other, context.table.names, list(context.number_of), argument)
        weights, offsets = (
            _own_weights(context, table, argument),
            _own_offsets(context, table, offset, argument),
        )
        table = table.reading_absent_as(context.model.absent_entry)
        _check_absent_entries(context, table, argument)
        rows = Rows(conform(table, context.rows.table), weights, offsets)
        return RowPlan(rows, rows, table, is_fixed=True)
    context.every_row.check_positions(argument)
    mask, n_rows = np.asarray(other), len(context.all_rows)
    if mask.dtype != bool or len(mask) != n_rows:
        raise ValueError(
            f"{argument} must be a table, or a mask of True and False for the {n_rows} rows of X, "
            f"not {len(mask)} values of dtype {mask.dtype}. For one row, keep two dimensions: X[:1]."
        )
    if not context.all_rows.weights_of(mask).any():
        raise ValueError(f"{argument} selects no row of positive weight. Select at least one.")
    return replace(context.every_row.over(context.all_rows.where(mask)), is_fixed=True)


def _hides_missing_entries(model: Model, table: Table) -> bool:
    """Whether the model tells this table's absent entries from 0, although its adapter does not say so."""
    if not table.is_sparse or np.isnan(model.absent_entry):
        return False
    return tells_absent_from_zero(model.raw, table.select(model.columns))


def _check_absent_entries(context: Context, table: Table, argument: str) -> None:
    """Refuse a dense table beside a sparse one if neither can be put in the other's form without a guess."""
    if not context.table.is_sparse and _hides_missing_entries(context.model, table):
        raise ValueError(
            f"{argument} is sparse, but the Explainer's X is dense, and this model tells an absent entry from "
            "a 0. Give the Explainer a sparse X too."
        )
    if context.table.is_sparse and not table.is_sparse and np.isnan(context.model.absent_entry):
        raise ValueError(
            f"{argument} is dense, but the Explainer's X is sparse, and this model reads an absent entry as "
            f"missing, not as 0. Pass {argument} as a sparse matrix too."
        )


def _own_weights(context: Context, table: Table, argument: str) -> np.ndarray | None:
    """Another table's own weights, if it has a column of the name that X's weights have."""
    if context.weight_column not in table.names:
        return None
    column = table.named(context.weight_column)
    # Rows can be explained whatever they weigh.
    return None if argument == "X" and not column.values.any() else as_weights(column)


def _own_offsets(context: Context, table: Table, given: Any, argument: str) -> np.ndarray | None:
    """Another table's own offsets: those given, or its column of the name that X's offsets have."""
    given = context.offset_column if given is None else given
    if given is None and context.all_rows.offset is not None:
        raise ValueError(
            f"The rows of X have offsets, so those of {argument} need their own. Put them in a column of "
            "both tables and give the Explainer its name: offset='log_exposure'."
        )
    if given is None:
        return None
    column = PerRow(table).column(given, "offset")
    return context.model.raw_offset(as_offsets(column))[:, 0]


def _categorical_names(keys: Any, table: Table) -> list[str]:
    is_mask = not is_key(keys, table.names) and all(isinstance(key, bool | np.bool_) for key in keys)
    if is_mask and len(keys) == table.width:
        return [name for name, chosen in zip(table.names, keys, strict=True) if chosen]
    return column_names(keys, table.names, "categorical_features")


def _response_parts(y: Any, X: Table) -> list[Any]:
    """The columns of y, each a name in X or a series of values."""
    if _is_label(y, X):
        return [y]
    if (
        isinstance(y, list | tuple)
        and len(y) != len(X)
        and y
        and all(isinstance(key, str) and key in X.names for key in y)
    ):
        return list(y)
    if fields := getattr(getattr(y, "dtype", None), "names", None):
        return [y[field] for field in fields]
    if np.ndim(y) != 2:
        return [y]
    table = as_table(y, argument="y")
    return [table[j].values if table.is_sparse else table[j].native for j in range(table.width)]
