"""Shapley values that stay on the cluster."""

from dataclasses import dataclass, replace
from typing import Any

import dask
import numpy as np
import pandas as pd

from interplay.context.bind import other_rows
from interplay.context.budget import ShapleyEffort
from interplay.context.dask.partitions import Partitions, as_in_memory
from interplay.context.dask.workers import Recipe
from interplay.context.query import Query, resolve
from interplay.data.rows import Rows
from interplay.methods.shapley.explain import shapley_values
from interplay.models import Output


@dataclass(frozen=True, eq=False)
class _ShapleyJob:
    """What each partition needs, without the model or the sample."""

    dtypes: dict[Any, Any]
    background: Rows
    players: dict[str, list[int]]
    output: Output
    effort: ShapleyEffort
    seed: int


def shapley_frame(query: Query, effort: ShapleyEffort) -> Any:
    """The Shapley values of every row of a Dask frame, against the query's rows, as a lazy frame."""
    context, partitions = query.context, query.context.partitions
    assert isinstance(partitions, Partitions)
    size, effort = effort.for_partitions(query)
    background = query.rows if query.plan.is_fixed else query.rows.sample(size, context.rng("background"))
    background = replace(background, coverage=1.0)
    job = _ShapleyJob(partitions.dtypes, background, query.players, query.output, effort, context.seed)
    one_row = _explain(context.table.native.iloc[:1], job, partitions.recipe)
    meta = one_row.iloc[:0].set_axis(partitions.frame._meta.index)
    shared = (dask.delayed(value, traverse=False) for value in (job, partitions.recipe))
    return partitions.frame.map_partitions(_explain, *shared, dask.delayed(meta), meta=meta)


def _explain(part: pd.DataFrame, job: _ShapleyJob, recipe: Recipe, empty: Any = None) -> pd.DataFrame:
    """A column for each player, then the base and, if values are sampled, each player's error."""
    if not len(part):
        return empty
    context = replace(recipe.context(), rows=job.background, seed=job.seed)
    query = replace(resolve({"": context}, max_rows=None)[""], players=job.players, output=job.output)
    # Every partition must give the same columns, so none may leave features out.
    query = replace(query, names_features=True)
    found = shapley_values(query, other_rows(context, as_in_memory(part, job.dtypes), "X"), job.effort)
    info = found.info
    arrays = {name: found[name] for name in found.features} | {
        "(base)": np.broadcast_to(found.base, found.predictions.shape)
    }
    if job.effort.parts(query) is None:
        arrays |= {f"{name} (std_error)": found.std_error[:, j] for j, name in enumerate(found.features)}
    columns = {
        f"{name}: {target}" if info.has_output_axis else name: info.by_output(values)[:, k]
        for k, target in enumerate(info.targets)
        for name, values in arrays.items()
    }
    return pd.DataFrame(columns, index=part.index)
