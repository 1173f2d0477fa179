"""From the grid options of a request to a grid for each feature."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from interplay.context.context import Context
from interplay.data.axis import Axis
from interplay.data.grids import Grid, spaced_points
from interplay.data.profile import Profile
from interplay.engines.runner import Runner
from interplay.errors import check_count, unknown
from interplay.models import Ensemble
from interplay.models.tree_nodes import read_trees

_RULES = ("auto", "uniform", "quantile", "splits")
_THREADED_ROWS = 20_000
_MOST_POINTS = 1_000_000


@dataclass(frozen=True)
class GridPlan:
    grids: dict[int, Grid]
    axes: dict[int, Axis]
    notes: list[str]


def plan_grids(
    context: Context, features: Sequence[int], grid: Any, resolution: int, percentiles: Any, most_levels: int
) -> GridPlan:
    """`grid` is a rule, or a mapping from features to their values or rules."""
    if check_count("grid_resolution", resolution, least=2) > _MOST_POINTS:
        raise ValueError(f"grid_resolution is {resolution:,}; the limit is {_MOST_POINTS:,}.")
    if np.shape(percentiles) != (2,) or not 0 <= percentiles[0] < percentiles[1] <= 1:
        raise ValueError(
            f"percentiles must be two rising numbers from 0 to 1, such as (0.01, 0.99), not {percentiles!r}."
        )
    if isinstance(grid, Mapping):
        rules = {context.feature(key, "grid"): values for key, values in grid.items()}
    elif grid is None or isinstance(grid, str) or len(features) == 1:
        rules = dict.fromkeys(features, grid)
    else:
        raise ValueError(
            "With several features, grid must say whose values are whose: grid={'name': values}."
        )

    for rule in rules.values():
        if isinstance(rule, str) and rule not in _RULES:
            raise unknown("grid", rule, "a rule", _RULES)
    notes: list[str] = []
    trees = cache(lambda: read_trees(context, "grid='splits'", "Use 'quantile' or 'uniform'."))
    spread_out = (
        {} if context.partitions is None else dict(zip(features, context.profiles(features), strict=True))
    )

    def plan(j: int) -> tuple[Grid, Axis]:
        rule = "auto" if rules.get(j) is None else rules[j]
        profile, is_stepped = spread_out.get(j) or next(context.profiles([j])), False
        if not isinstance(rule, str):
            points = rule
        elif profile.column.has_levels:
            points = commonest_levels(profile, most_levels, notes)
        elif rule == "splits":
            points, is_stepped = _split_points(profile, trees(), j), True
        else:
            points = spaced_points(profile, rule, resolution, percentiles)
        grid = Grid.of(profile, points)
        note_infinities(profile, notes)
        return grid.slim(), Axis.of(grid, is_stepped)

    runner = context.engine.runner if context.n_rows >= _THREADED_ROWS else Runner(1)
    grids, axes = zip(*runner.map(plan, features, "Grids"), strict=True)
    return GridPlan(
        dict(zip(features, grids, strict=True)), dict(zip(features, axes, strict=True)), sorted(notes)
    )


def note_infinities(profile: Profile, notes: list[str]) -> None:
    share = 1 - profile.missing_share - profile.weights.sum() / profile.total
    if share > 1e-9:
        notes.append(
            f"{profile.column.name!r} is infinite in {share:.2%} of the rows; its grid spans the others."
        )


def commonest_levels(profile: Profile, most: int, notes: list[str]) -> np.ndarray:
    if len(profile.distinct) > most:
        notes.append(
            f"{profile.column.name!r} has {len(profile.distinct):,} levels; the {most} commonest are used."
        )
    return profile.commonest(most)


def _split_points(profile: Profile, ensemble: Ensemble, feature: int) -> np.ndarray:
    """The data's minimum, then the top of every stretch of its range over which the model is constant."""
    distinct = profile.distinct
    if len(distinct) < 2:
        return distinct
    column, is_split = profile.column, (ensemble.left >= 0) & ~ensemble.is_categorical
    inputs = [feature] if ensemble.source is None else np.flatnonzero(ensemble.source == feature).tolist()
    cuts = [_cuts(ensemble, is_split & (ensemble.feature == i)) for i in inputs]
    # Behind a pipeline the thresholds are in other units, and the data's own values stand in for them.
    candidates = distinct if ensemble.source is not None else _around(cuts[0], profile)
    encoded = ensemble.encoders[feature](column.holding(candidates)).reshape(len(candidates), len(inputs))
    steps = np.zeros(len(candidates) - 1, bool)
    for edges, values in zip(cuts, encoded.T, strict=True):
        steps |= np.diff(np.searchsorted(edges, values) - np.isnan(values) * (len(edges) + 1)) != 0
    return np.union1d(distinct[:1], candidates[np.append(steps, True)])


def _cuts(ensemble: Ensemble, splits: np.ndarray) -> np.ndarray:
    zero = [-1e-30, 0.0] if (splits & ensemble.zero_is_missing).any() else []
    return np.union1d(ensemble.threshold[splits], zero)


def _around(cuts: np.ndarray, profile: Profile) -> np.ndarray:
    """The data's values, and the largest at or below each cut within their range."""
    distinct = profile.distinct
    low, high = distinct[[0, -1]].astype(np.float64)
    inner = cuts[(low <= cuts) & (cuts < high)]
    if profile.is_whole:
        near = np.floor(inner).astype(np.int64)
    else:  # the model may round to float32 first, and so carry a threshold over itself
        single = inner.astype(np.float32)
        near = np.concatenate([inner, single, np.nextafter(single, np.float32(-np.inf))])
    candidates = np.union1d(near.astype(distinct.dtype), distinct)
    return candidates[(distinct[0] <= candidates) & (candidates <= distinct[-1])]
