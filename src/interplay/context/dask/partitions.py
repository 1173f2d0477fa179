"""Run a function on every partition of a Dask frame, and add up the results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from typing import Any

import dask
import numpy as np
import pandas as pd

from interplay.context.bind import on_other_rows
from interplay.context.context import Context
from interplay.context.dask.workers import Recipe, current_client
from interplay.data.backends.pandas_table import PandasColumn
from interplay.data.column import Column
from interplay.data.profile import Profile
from interplay.data.rows import blocks
from interplay.engines.runner import Runner

_FAN_IN = 8


@dataclass(frozen=True, eq=False, kw_only=True)
class Partitions:
    """The `Population` of a Dask frame."""

    frame: Any
    dtypes: dict[Any, Any]  # of the category columns, with every partition's levels
    recipe: Recipe
    y: Any
    weight: str | None
    heaviest: float
    n_rows: int  # of positive weight
    positions: np.ndarray  # of the sample's rows in the frame
    runner: Runner
    resampled: Callable[[int, int], Context]
    _profiles: dict[str, Profile] = field(default_factory=dict)

    def sum(self, work: Callable[..., Any], *shared: Any) -> Any:
        """The sum of `work(partition, number of the partition, *shared)`, in a fixed order."""
        recipe = dask.delayed(self.recipe, traverse=False)
        job = dask.delayed(
            _Job(self.dtypes, self.y, self.weight, self.heaviest, work, shared), traverse=False
        )
        level = [
            dask.delayed(_run)(job, recipe, part, number)
            for number, part in enumerate(self.frame.to_delayed())
        ]
        watched: list[Any] = []
        while len(level) > 1 or not watched:
            level = [dask.delayed(reduce)(_add, level[part]) for part in blocks(len(level), _FAN_IN)]
            watched = watched or level
        return self._compute(level, watched)[0]

    def profiles(self, columns: Sequence[Column]) -> list[Profile]:
        """Summarise some columns of the sample over all rows, in one pass. Exact quantiles take another each."""
        if new := [column for column in columns if column.name not in self._profiles]:
            summaries = self._of_columns(new, Profile.summary)
            for place, column in enumerate(new):
                self._profiles[column.name] = profile = Profile.merged(
                    [found[place] for found in summaries], column
                )
                if profile.slack:
                    profile.exact_quantiles = partial(
                        self._exact_quantiles, profile.summary(len(profile.distinct)), column
                    )
        return [self._profiles[column.name] for column in columns]

    def _exact_quantiles(self, rough: Profile, column: Column, probabilities: np.ndarray) -> np.ndarray:
        """Find quantiles by fetching only the values between the two that the summary puts around each."""
        margin = rough.slack / rough.weights.sum() + 1e-9
        lows = rough.distinct[
            np.maximum(np.searchsorted(rough.distinct, rough.quantiles(probabilities - margin)) - 1, 0)
        ]
        order = np.argsort(probabilities)
        close_up = partial(_close_up, lows=lows[order], highs=rough.quantiles(probabilities + 1e-9)[order])
        return Profile.merged([found[0] for found in self._of_columns([column], close_up)], column).quantiles(
            probabilities
        )

    def _of_columns(self, columns: Sequence[Column], describe: Callable[..., Profile]) -> list[list[Profile]]:
        """Describe these columns, and read no others, in each partition that has rows."""
        label_of = {str(label): label for label in self.frame.columns}
        labels = {label_of[column.name]: column.declared_categorical for column in columns}
        frame = self.frame[list(labels) if self.weight is None else [*labels, self.weight]]
        work = partial(
            _describe_columns, describe=describe, labels=labels, weight=self.weight, heaviest=self.heaviest
        )
        return [
            found
            for found in self._compute([dask.delayed(work)(part) for part in frame.to_delayed()])
            if found
        ]

    def _compute(self, tasks: list[Any], watched: Sequence[Any] = ()) -> Any:
        """Run the tasks. Progress counts them, and any `watched` ones on which they depend."""
        client = current_client()
        if client is None:
            return dask.compute(*tasks)
        from distributed import as_completed

        futures = client.compute([*tasks, *watched])
        try:
            for _ in self.runner.track(iter(as_completed(futures)), len(futures), "Partitions"):
                pass
            return client.gather(futures[: len(tasks)])
        finally:
            client.cancel(futures)


@dataclass(frozen=True, eq=False)
class _Job:
    """What each partition needs, in one object, because Dask would search plain containers for tasks."""

    dtypes: dict[Any, Any]
    y: Any
    weight: str | None
    heaviest: float
    work: Callable[..., Any]
    shared: tuple[Any, ...]


def as_in_memory(part: pd.DataFrame, dtypes: dict[Any, Any]) -> pd.DataFrame:
    """A partition as pandas would have read the whole."""
    part = part.copy(deep=False)
    for label, dtype in part.dtypes.items():
        # Dask gives text a dtype whose missing value, pd.NA, is not the one that a fitted imputer looks for.
        if isinstance(dtype, pd.StringDtype) and dtype.na_value is pd.NA:
            part[label] = pd.Series(part[label].to_numpy(object, na_value=np.nan), part.index)
    for label, dtype in dtypes.items():
        part[label] = part[label].cat.set_categories(dtype.categories)
    return part


def _counts(part: pd.DataFrame, weight: str | None) -> bool:
    return len(part) > 0 and (weight is None or bool(part[weight].any()))


def _run(job: _Job, recipe: Recipe, part: pd.DataFrame, number: int) -> Any:
    if not _counts(part, job.weight):
        return None
    # A table's own weights would be scaled to its heaviest row, but all partitions need one scale.
    unweighted = replace(recipe.context(), weight_column=None)
    context = on_other_rows(unweighted, as_in_memory(part, job.dtypes), job.y, None, None)
    if job.weight is not None:
        all_rows = replace(context.all_rows, weights=part[job.weight].to_numpy(np.float64) / job.heaviest)
        context = replace(context, all_rows=all_rows, rows=all_rows.without_zero_weights())
    return job.work(context, number, *job.shared)


def _add(first: Any, second: Any) -> Any:
    if first is None or second is None:
        return second if first is None else first
    if isinstance(first, list | tuple):
        return [_add(a, b) for a, b in zip(first, second, strict=True)]
    return first + second


def _describe_columns(
    part: pd.DataFrame,
    describe: Callable[..., Profile],
    labels: dict[Any, bool],
    weight: str | None,
    heaviest: float,
) -> list[Profile]:
    if not _counts(part, weight):
        return []
    weights = np.ones(len(part)) if weight is None else part[weight].to_numpy(np.float64) / heaviest
    return [
        describe(Profile(PandasColumn(str(label), part[label], declared), weights))
        for label, declared in labels.items()
    ]


def _close_up(profile: Profile, lows: np.ndarray, highs: np.ndarray) -> Profile:
    """Running totals that are exact from each low to its high. Other values' weights move up to the next."""
    values, small = profile.distinct, profile.summary(len(profile.distinct))
    if len(values):
        inside = (values >= lows[0]) & (values <= highs[np.searchsorted(lows, values, side="right") - 1])
        small.distinct = np.unique(np.concatenate([lows, values[inside], values[-1:]]))
        totals = np.append(0.0, np.cumsum(profile.weights))[
            np.searchsorted(values, small.distinct, side="right")
        ]
        small.weights = np.diff(totals, prepend=0.0)
    return small
