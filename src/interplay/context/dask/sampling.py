"""Bind a model to a Dask frame, by way of a sample that is kept in memory."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import dask
import numpy as np
import pandas as pd

from interplay.context.bind import bind, seeded
from interplay.context.context import Context
from interplay.context.dask.partitions import Partitions, as_in_memory
from interplay.context.dask.workers import Recipe, on_cluster
from interplay.data.intake import as_column, as_weights, column_name
from interplay.engines.predict import PredictEngine
from interplay.engines.runner import Runner

_SAMPLE_ROWS = 100_000
_SAMPLE_CELLS = 5_000_000


def bind_frame(estimator: Any, frame: Any, y: Any, *, runner: Runner, rng: Any, **options: Any) -> Context:
    """Bind in two passes: one counts the rows and lists the levels, and one fetches the sample."""
    per_row = {"y": y} | {name: options[name] for name in ("sample_weight", "offset", "query_groups")}
    for argument, value in per_row.items():
        names = value if isinstance(value, list) else [value]
        if value is not None and not all(isinstance(name, str) for name in names):
            raise TypeError(
                f"With a Dask frame, {argument} must name one of its columns. Add it with X.assign(...)."
            )
    weight = options["sample_weight"]
    if weight is not None:
        column_name(weight, [str(label) for label in frame.columns], "sample_weight")
    sizes, n_weighty, heaviest, levels = zip(
        *dask.compute(*(dask.delayed(_survey)(part, weight) for part in frame.to_delayed())), strict=True
    )
    if not sum(sizes):
        raise ValueError("X is empty (0 rows). Pass at least one row.")
    dtypes = {
        label: pd.CategoricalDtype(
            pd.Index(np.concatenate([found[label] for found in levels])).unique(), frame[label].dtype.ordered
        )
        for label in levels[0]
    }

    def resampled(seed: int, size: int) -> Context:
        # A sample is spent on the rows that count.
        among = weight if size < sum(sizes) and sum(n_weighty) else None
        counts = sizes if among is None else n_weighty
        sample = _draw(frame, sizes, counts, among, dtypes, min(size, sum(counts)), seed)
        positions, sample = sample.index.to_numpy(), sample.reset_index(drop=True)
        context = bind(estimator, sample, y, runner=runner, rng=0, **options)
        # Workers bind the model to a few rows, which is all that the engine needs of X.
        some = sample.iloc[:: 1 + len(sample) // 200].assign(**{} if weight is None else {weight: 1.0})
        settings: dict[str, Any] = options | {
            "engine": context.engine.name,
            "runner": Runner(1, False),
            "rng": 0,
        }
        if context.model.task.name == "clusters":  # a few rows may not show them all
            settings["task"] = replace(options["task"], classes=context.model.targets)
        recipe = Recipe(partial(bind, estimator, some, y, **settings))
        if isinstance(context.engine, PredictEngine):
            on_cluster(context.engine, recipe, runner)
        needed = {*context.names, *(column.name for column in context.y), weight, options["offset"]}
        labels = [label for label in frame.columns if str(label) in needed]
        partitions = Partitions(
            frame=frame[labels],
            dtypes={label: dtype for label, dtype in dtypes.items() if label in labels},
            recipe=recipe,
            y=y,
            weight=weight,
            heaviest=max(heaviest),
            n_rows=sum(n_weighty),
            positions=positions,
            runner=runner,
            resampled=resampled,
        )
        all_rows = replace(context.all_rows, coverage=len(sample) / sum(counts))
        return replace(
            context, all_rows=all_rows, rows=all_rows.without_zero_weights(), partitions=partitions
        )

    seeding = seeded(rng)
    size = min(sum(sizes), _SAMPLE_ROWS, _SAMPLE_CELLS // len(frame.columns))
    return replace(resampled(seeding["seed"], size), **seeding)


def _draw(
    frame: Any,
    sizes: Sequence[int],
    counts: Sequence[int],
    weight: str | None,
    dtypes: dict[Any, Any],
    size: int,
    seed: int,
) -> pd.DataFrame:
    """Draw from the `counts` rows of positive `weight` in each partition. The index gives their positions."""
    firsts = np.cumsum([0, *counts])
    drawn = np.sort(np.random.default_rng(seed).choice(sum(counts), size, replace=False))
    wanted = np.split(drawn, np.searchsorted(drawn, firsts[1:-1]))
    parts = zip(frame.to_delayed(), wanted, firsts, np.cumsum([0, *sizes]), strict=False)
    pieces = [
        dask.delayed(_take)(part, rows - first, start, weight, dtypes)
        for part, rows, first, start in parts
        if len(rows)
    ]
    return pd.concat(dask.compute(*pieces))


def _survey(part: pd.DataFrame, weight: str | None) -> tuple[int, int, float, dict[Any, np.ndarray]]:
    """The rows, those of positive weight, the largest weight, and each category column's levels."""
    levels = {label: part[label].cat.categories.to_numpy() for label in part.select_dtypes("category")}
    if weight is None or not len(part):
        return len(part), len(part), float(len(part) > 0), levels
    if (part[weight] != 0).any():
        as_weights(as_column(part[weight], "sample_weight", len(part)))
    return len(part), int((part[weight] > 0).sum()), float(part[weight].max()), levels


def _take(
    part: pd.DataFrame, rows: np.ndarray, start: int, weight: str | None, dtypes: dict[Any, Any]
) -> pd.DataFrame:
    if weight is not None:
        rows = np.flatnonzero(part[weight] > 0)[rows]
    return as_in_memory(part.iloc[rows], dtypes).set_axis(start + rows)
