"""From the grid options of a query to a grid for each feature."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from interplay.context.context import Context
from interplay.data.axis import Axis
from interplay.data.grids import Grid, covering_nonzero, spaced_points
from interplay.data.profile import Profile
from interplay.engines.base import Change
from interplay.engines.runner import Runner
from interplay.errors import check_count, keyword, unknown
from interplay.models import Ensemble
from interplay.models.tree_nodes import read_trees
from interplay.notes import Note, Topic

PERCENTILES = (0.01, 0.99)
CURVE_LEVELS = 500
SURFACE_LEVELS = 40
CHECKED_LEVELS = 100  # where each level's rows are examined on their own
_RULES = ("auto", "uniform", "quantile", "splits")
_THREADED_ROWS = 20_000
_MOST_POINTS = 1_000_000


@dataclass(frozen=True)
class GridSpec:
    """How to choose grids. `rule` is the user's `grid`: a rule, values, or a dict of either by feature."""

    rule: Any = None
    resolution: int = 50
    percentiles: Any = PERCENTILES
    most_levels: int = CURVE_LEVELS

    def __post_init__(self) -> None:
        if check_count("grid_resolution", self.resolution, least=2) > _MOST_POINTS:
            raise ValueError(
                f"{keyword('grid_resolution')} is {self.resolution:,}; the limit is {_MOST_POINTS:,}."
            )
        ends = self.percentiles
        if np.shape(ends) != (2,) or not 0 <= ends[0] < ends[1] <= 1:
            raise ValueError(
                f"percentiles must be two rising numbers from 0 to 1, such as {PERCENTILES}, not {ends!r}."
            )

    def rules(self, context: Context, features: Sequence[int]) -> dict[int, Any]:
        """Each feature's rule, or its values."""
        if isinstance(self.rule, Mapping):
            given = context.by_feature(self.rule, "grid")
        elif self.rule is None or isinstance(self.rule, str) or len(features) <= 1:
            given = dict.fromkeys(features, self.rule)
        else:
            raise ValueError(
                "With several features, grid must say whose values are whose: grid={'name': values}."
            )
        for rule in given.values():
            if isinstance(rule, str) and rule not in _RULES:
                raise unknown("grid", rule, "a rule", _RULES)
        return {j: "auto" if given.get(j) is None else given[j] for j in features}


@dataclass(frozen=True)
class GridPlan:
    """By feature: the values to give the model, and the axis that results keep of them."""

    grids: dict[int, Grid] = field(default_factory=dict)
    axes: dict[int, Axis] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()

    def of(self, features: Sequence[int]) -> "GridPlan":
        """The plan for those of these features that have a grid."""
        kept = [j for j in features if j in self.grids]
        return GridPlan({j: self.grids[j] for j in kept}, {j: self.axes[j] for j in kept}, self.notes)

    def change(self, *features: int) -> Change:
        """Every combination of these features' slots."""
        return Change.lattice({j: self.grids[j].slots for j in features})


def plan_shared_grids(
    contexts: Mapping[str, Context], features: Mapping[str, Sequence[int]], spec: GridSpec
) -> dict[str, GridPlan]:
    """Give a feature the grid of the first model that takes it or, for splits, the splits of all."""
    plans = {name: plan_grids(context, features[name], spec) for name, context in contexts.items()}
    points: dict[str, np.ndarray] = {}
    for axis in (axis for plan in plans.values() for axis in plan.axes.values()):
        points.setdefault(axis.name, axis.grid)
        if axis.is_stepped:
            points[axis.name] = np.union1d(points[axis.name], axis.grid)
    for name, plan in plans.items():
        if not all(np.array_equal(axis.grid, points[axis.name]) for axis in plan.axes.values()):
            plans[name] = plan_grids(contexts[name], features[name], spec, points)
    return plans


def plan_grids(
    context: Context, features: Sequence[int], spec: GridSpec, settled: Mapping[str, np.ndarray] | None = None
) -> GridPlan:
    """Choose the features' grids from all the rows of X. Points already `settled` replace those of a rule."""
    rules, everyone = spec.rules(context, features), context.every_row

    @cache
    def trees() -> list[Ensemble]:
        cure = "Use 'quantile' or 'uniform'."
        return [read_trees(model, context.rows.table, "grid='splits'", cure) for model in context.models]

    # One pass over the partitions serves all features. In memory, each thread sorts its own.
    known = dict(zip(features, everyone.profiles(features), strict=True)) if everyone.is_distributed else {}

    def plan(j: int) -> tuple[Grid, Axis, list[Note]]:
        rule, profile, notes = rules[j], known.get(j) or next(everyone.profiles([j])), list[Note]()
        is_stepped = False
        if not isinstance(rule, str):
            points = rule
        elif profile.column.has_levels:
            points = commonest_levels(profile, spec.most_levels, notes)
        elif rule == "splits":
            points = np.unique(np.concatenate([split_points(profile, one, j) for one in trees()]))
            is_stepped = True
        else:
            points = spaced_points(profile, rule, spec.resolution, spec.percentiles)
            if rule == "auto" and (context.rows.table.is_sparse or context.rows.table.is_wide):
                points = covering_nonzero(profile, points, spec.resolution, spec.percentiles)
        if settled is not None and isinstance(rule, str):
            points = settled[profile.column.name]
        grid = Grid.of(profile, points)
        note_infinities(profile, notes)
        return grid.slim(), Axis.of(grid, is_stepped), notes

    runner = context.engine.runner if everyone.n_rows >= _THREADED_ROWS else Runner(1)
    planned = dict(zip(features, runner.map(plan, features, "Grids"), strict=True))
    return GridPlan(
        {j: grid for j, (grid, _, _) in planned.items()},
        {j: axis for j, (_, axis, _) in planned.items()},
        tuple(note for _, _, notes in planned.values() for note in notes),
    )


def note_infinities(profile: Profile, notes: list[Note]) -> None:
    share = 1 - profile.missing_share - profile.weights.sum() / profile.total
    if share > 1e-9:
        notes.append(Note(Topic.INFINITE_VALUES, (share,), (profile.column.name,)))


def commonest_levels(profile: Profile, most: int, notes: list[Note]) -> np.ndarray:
    if len(profile.distinct) > most:
        notes.append(Note(Topic.COMMONEST_LEVELS, (len(profile.distinct), most), (profile.column.name,)))
    return profile.commonest(most)


def split_points(profile: Profile, ensemble: Ensemble, feature: int) -> np.ndarray:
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
