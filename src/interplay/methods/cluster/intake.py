"""Bind a model to a Dask frame."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import dask
import numpy as np
import pandas as pd

from interplay.data.intake import as_column, as_weights, column_name
from interplay.engines.predict import PredictEngine
from interplay.engines.runner import Runner
from interplay.methods.cluster.partitions import Partitions, with_levels
from interplay.methods.cluster.remote import Recipe, on_cluster
from interplay.methods.subject import Subject

_SAMPLE_ROWS = 100_000
_SAMPLE_CELLS = 5_000_000


def bind_frame(
    bind: Callable[..., Subject], estimator: Any, frame: Any, y: Any, runner: Runner, rng: Any, **options: Any
) -> Subject:
    """Two passes: one to count the rows and list the levels, and one to fetch the sample."""
    for argument, value in {
        "y": y,
        "sample_weight": options["sample_weight"],
        "offset": options["offset"],
    }.items():
        if value is not None and not all(
            isinstance(name, str) for name in (value if isinstance(value, list) else [value])
        ):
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

    rng = np.random.default_rng(rng)
    seed = int(rng.integers(1 << 63))
    size = min(sum(sizes), _SAMPLE_ROWS, _SAMPLE_CELLS // len(frame.columns))
    positions, starts = (
        np.sort(np.random.default_rng(seed).choice(sum(sizes), size, replace=False)),
        np.cumsum([0, *sizes]),
    )
    wanted = np.split(positions, np.searchsorted(positions, starts[1:-1]))
    pieces = [
        dask.delayed(_take)(part, rows - start, dtypes)
        for part, rows, start in zip(frame.to_delayed(), wanted, starts, strict=False)
        if len(rows)
    ]
    sample = pd.concat(dask.compute(*pieces), ignore_index=True)

    subject = replace(bind(estimator, sample, y, runner=runner, rng=0, **options), seed=seed)
    options["engine"] = subject.engine.name
    # Workers bind the model to a few rows, which is all that the engine needs of X.
    some = sample.iloc[:: 1 + size // 200].assign(**{} if weight is None else {weight: 1.0})
    rebind = Recipe(partial(bind, estimator, some, y, runner=Runner(1, False), rng=0, **options))
    needed = {*subject.names, *(column.name for column in subject.y), weight, options["offset"]}
    frame = frame[[label for label in frame.columns if str(label) in needed]]
    dtypes = {label: dtype for label, dtype in dtypes.items() if label in frame.columns}
    partitions = Partitions(
        frame, dtypes, rebind, y, weight, max(heaviest), sum(n_weighty), positions, runner
    )
    if isinstance(subject.engine, PredictEngine):
        on_cluster(subject.engine, rebind, runner)
    coverage = size / sum(sizes)
    given, rows = (replace(part, coverage=coverage) for part in (subject.given, subject.rows))
    return replace(
        subject, given=given, rows=given if subject.rows is subject.given else rows, partitions=partitions
    )


def _survey(part: pd.DataFrame, weight: str | None) -> tuple[int, int, float, dict[Any, np.ndarray]]:
    """The rows, those of positive weight, the largest weight, and each category column's levels."""
    levels = {label: part[label].cat.categories.to_numpy() for label in part.select_dtypes("category")}
    if weight is None or not len(part):
        return len(part), len(part), float(len(part) > 0), levels
    if (part[weight] != 0).any():
        as_weights(as_column(part[weight], "sample_weight", len(part)))
    return len(part), int((part[weight] > 0).sum()), float(part[weight].max()), levels


def _take(part: pd.DataFrame, rows: np.ndarray, dtypes: dict[Any, Any]) -> pd.DataFrame:
    return with_levels(part.iloc[rows], dtypes)
