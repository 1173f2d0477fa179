"""Shapley values that stay on the cluster."""

from dataclasses import dataclass, replace
from typing import Any

import dask
import numpy as np
import pandas as pd

from interplay.context.context import Context
from interplay.context.dask.partitions import Partitions, as_in_memory
from interplay.context.dask.workers import Recipe
from interplay.data.rows import Rows
from interplay.methods.shapley.explain import shapley_values
from interplay.methods.shapley.plan import Request
from interplay.models import Output

_BACKGROUND_ROWS = {"tree": 2000, "predict": 100}
_BUDGET = 10_000  # predictions for each row, where values are sampled


@dataclass(frozen=True, eq=False)
class _Job:
    dtypes: dict[Any, Any]
    background: Rows
    request: Request
    output: Output
    seed: int


def shapley_frame(context: Context, request: Request, output: Output) -> Any:
    partitions = context.partitions
    assert isinstance(partitions, Partitions)
    background = context.background(request.background)[0]
    if request.background is None:
        background = background.sample(
            _BACKGROUND_ROWS["tree" if context.engine.tree_shapley(output) else "predict"],
            context.rng("background"),
        )
    budget = request.budget or (_BUDGET if request.tolerance is None else None)
    request = replace(request, background=None, budget=budget, max_rows=None)
    job = _Job(partitions.dtypes, replace(background, coverage=1.0), request, output, context.seed)
    meta = (
        _explain(context.whole.native.iloc[:1], job, partitions.recipe)
        .iloc[:0]
        .set_axis(partitions.frame._meta.index)
    )
    shared = (dask.delayed(value, traverse=False) for value in (job, partitions.recipe))
    return partitions.frame.map_partitions(_explain_or_skip, *shared, dask.delayed(meta), meta=meta)


def _explain_or_skip(part: pd.DataFrame, job: _Job, recipe: Recipe, empty: pd.DataFrame) -> pd.DataFrame:
    return _explain(part, job, recipe) if len(part) else empty


def _explain(part: pd.DataFrame, job: _Job, recipe: Recipe) -> pd.DataFrame:
    """A column for each player, then the base and, if values are sampled, each player's error."""
    context = replace(recipe.context(), rows=job.background, seed=job.seed)
    found = shapley_values(context, replace(job.request, X=as_in_memory(part, job.dtypes)), job.output)
    info = found.info
    arrays = {name: found[name] for name in found.features} | {
        "(base)": np.broadcast_to(found.base, found.predictions.shape)
    }
    if context.engine.tree_shapley(job.output) is None:
        arrays |= {f"{name} (std_error)": found.std_error[:, j] for j, name in enumerate(found.features)}
    columns = {
        f"{name}: {target}" if info.has_output_axis else name: info.by_output(values)[:, k]
        for k, target in enumerate(info.targets)
        for name, values in arrays.items()
    }
    return pd.DataFrame(columns, index=part.index)
