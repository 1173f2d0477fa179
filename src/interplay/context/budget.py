"""How many rows each kind of work may use. Every budget is here, and depends on sizes, never on the clock.

Costs are in the unit of `Engine.cost`: one prediction of a model that is only called.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from interplay.context.query import Query
from interplay.engines.base import Change, SumOfParts
from interplay.errors import check_choice, check_count, keyword

_BUDGET = 2_000_000
_LEAST_SAMPLE = 100

# Work that a sample of this many rows settles well enough, however many there are.
CONTRAST_ROWS = 1000
SURROGATE_ROWS = 20_000
SUPPORT_ROWS = 5000
MONOTONICITY_ROWS = 500
TAIL_ROWS = 200
H_POINTS = 600
_COMMON_ROWS = 300

# How many features of a wide table a question covers when the user names none.
SHORTLIST = 200
SURFACE_SHORTLIST = 10  # for the surfaces of all their pairs
FITTED_SHORTLIST = 50  # where each needs a model of its own, to shuffle it given the others
SAMPLED_PLAYERS = 100  # for Shapley values that are not read from trees
STORED_PLAYERS = 500  # and so many more, if those are all that the explained rows store
_MOST_PAIRED = 5000  # named features

# For the Shapley values of a wide table.
SHAPLEY_CELLS = 1 << 21  # explained rows times players
_BACKGROUND_CELLS = 1 << 25  # background rows times used features
_SAMPLED_BACKGROUND = 1024

_SELECTION_CELLS = 1_000_000  # rows times features
_CANDIDATE_POINTS = 300
_DIRECTION_ROWS = 16

_SHAPLEY_BUDGET = 5_000_000
_MOST_ENUMERATED = 500_000_000  # under max_rows=None
_MOST_PER_ROW = 2_000_000  # in pursuit of a tolerance
_LEAST_EXPLAINED_ROWS = 1000
_PER_DISTRIBUTED_ROW = 10_000
LEAST_DRAWS = 32
BACKGROUND_PARTS = 8


def for_rows(query: Query, affordable: int, least: int = 2) -> Query:
    """The query on as many rows as the user allows or, under "auto", as are affordable."""
    if query.max_rows is None or query.plan.is_fixed:
        return query
    return query.at_most(
        max(affordable, _LEAST_SAMPLE) if query.max_rows == "auto" else max(query.max_rows, least)
    )


def for_predictions(
    query: Query, changes: Sequence[Change], share: float = 1.0, most: float = np.inf
) -> Query:
    """The query on as many rows as a share of the budget can predict these variants of."""
    return for_rows(query, int(min(_affordable_rows(query, changes) * share, most)))


def for_calls(query: Query, n_calls: int) -> Query:
    """The query on as many rows as the model itself can be called on so many times, whatever the engine."""
    return for_rows(query, _BUDGET // n_calls)


def for_averages(query: Query, changes: Sequence[Change], share: float = 1.0) -> Query:
    """As `for_predictions`, where only the means over the rows are wanted."""
    if _has_shortcut(query, [change.features for change in changes]):
        return for_rows(query, query.plan.n_rows)
    return for_predictions(query, changes, share)


def edge_rows(query: Query, changes: Sequence[Change]) -> int:
    """Among how many rows to look for those that jump between two grid points."""
    return int(np.clip(_affordable_rows(query, changes) / 500, _LEAST_SAMPLE, 512))


def on_equal_rows(queries: Mapping[str, Query], planned: Callable[[Query], Query]) -> dict[str, Query]:
    """Compared queries, each cut to the smallest sample that is `planned` for any of them."""
    plans = [(query.plan, planned(query).plan) for query in queries.values()]
    sizes = [cut.n_rows for whole, cut in plans if cut is not whole]
    return {name: query.at_most(min(sizes)) if sizes else query for name, query in queries.items()}


def averages_every_row(query: Query, changes: Sequence[Change]) -> bool:
    """Whether means over all of the query's rows fit the budget, or the user has lifted it."""
    subsets = [change.features for change in changes]
    return query.max_rows is None or _has_shortcut(query, subsets) or _fits(query, changes)


def predicts_every_row(query: Query, changes: Sequence[Change]) -> bool:
    """Whether all the rows in memory may be predicted with these variants."""
    return _fits(query.in_memory(), changes) if query.max_rows == "auto" else _allows_every_row(query)


def allows_exact_h(query: Query, subsets: Sequence[Sequence[int]]) -> bool:
    """Whether each subset's partial dependence may be computed at every row's own values."""
    if query.max_rows != "auto":
        return _allows_every_row(query)
    query = query.in_memory()
    if query.engine.parts(query.output) is not None:
        return _has_shortcut(query, subsets)
    changes = []
    for features in subsets:
        changes.append(Change.observed(query.rows, features)[0])
        # Stop early, as listing the combinations of every pair of a large table takes long.
        if len(changes).bit_count() == 1 and not _fits(query, changes):
            return False
    return _fits(query, changes)


def allows_exact_pairs(query: Query, subsets: Sequence[Sequence[int]]) -> bool:
    """As `allows_exact_h`, for pairwise H, which is of all of a Dask frame's rows or else sampled."""
    if query.plan.fits_in_memory or query.engine.parts(query.output) is not None:
        return allows_exact_h(query, subsets)
    if query.max_rows != "auto" and _allows_every_row(query):
        raise ValueError(
            f"Exact H of {query.plan.n_rows:,} rows needs a tree model on its own scale. "
            f"Use {keyword('max_rows', 'auto')}."
        )
    return False


def check_pairs(query: Query) -> None:
    """Refuse a matrix of all pairs of too many features."""
    if (count := len(query.features)) > _MOST_PAIRED:
        raise ValueError(
            f"{count:,} features make {count * (count - 1) // 2:,} pairs; the limit is {_MOST_PAIRED:,} features. "
            "Name fewer, such as importance().top(200), or name none to get the strongest."
        )


def for_sampled_h(query: Query) -> tuple[int, int]:
    """How many points to draw, and how many more predictions to spend on the terms that stay in doubt."""
    return (query.max_rows, 0) if isinstance(query.max_rows, int) else (H_POINTS, _BUDGET)


def for_every_refit(query: Query) -> Query:
    """The query on a few rows that all refits are asked about, to see how the refits themselves differ."""
    return query.over(query.rows.sample(_COMMON_ROWS, query.context.rng("common rows")))


def for_selection(query: Query) -> Query:
    """The query on as many rows as the tests can hold. They need each row at most once, with its own weight."""
    rows = query.rows
    size = _SELECTION_CELLS // min(rows.table.width, SHORTLIST)
    if size >= len(rows):
        return query
    kept = np.sort(query.context.rng("rows").choice(len(rows), size, replace=False))
    return query.over(rows.subset(kept))


def for_candidate_pairs(query: Query) -> Query:
    """The query for an H that only has to rank the pairs."""
    return query if query.engine.parts(query.output) else replace(query, max_rows=_CANDIDATE_POINTS)


def for_pair_directions(query: Query, pairs: Sequence[Sequence[int]]) -> Query:
    """The query on the rows to average over, for partial dependence that only has to point the right way."""
    return query if _has_shortcut(query, pairs) else query.at_most(_DIRECTION_ROWS)


def _allows_every_row(query: Query) -> bool:
    return not isinstance(query.max_rows, int) or query.max_rows >= query.context.every_row.n_rows


def _affordable_rows(query: Query, changes: Sequence[Change]) -> float:
    return _BUDGET // max(query.engine.cost(changes), 1e-3)


def _fits(query: Query, changes: Sequence[Change]) -> bool:
    return query.plan.n_rows <= _affordable_rows(query, changes)


def _has_shortcut(query: Query, subsets: Sequence[Sequence[int]]) -> bool:
    parts = query.engine.parts(query.output)
    return parts is not None and parts.averages_quickly(query.plan.n_rows, subsets)


def draw_cost(n_players: int) -> int:
    """The predictions of one random order of the players, walked forwards and backwards."""
    return 2 * n_players


@dataclass(frozen=True, kw_only=True)
class ShapleyEffort:
    """How Shapley values are to be computed, and the sizes that allows. A query's rows are the background."""

    method: Literal["auto", "enumerate", "sample"] = "auto"
    interactions: bool = False
    tolerance: Any = None
    budget: int | None = None

    def __post_init__(self) -> None:
        check_choice("method", self.method, ("auto", "enumerate", "sample"))
        tolerance: Any = self.tolerance
        if tolerance is not None and not (
            np.ndim(tolerance) == 0 and np.isreal(tolerance) and tolerance >= 0
        ):
            raise ValueError(f"tolerance is a standard error in the output's units, so not {tolerance!r}.")
        if self.budget is not None:
            check_count("budget", self.budget)

    def parts(self, query: Query) -> SumOfParts | None:
        """The model's parts, if the values are to come from them."""
        return query.engine.parts(query.output) if self.method == "auto" else None

    def n_players(self, query: Query) -> int:
        """How many players take part. Of a wide table the unused do not, and for sampling the weak are pooled."""
        if not query.rows.table.is_wide:
            return len(query.players)
        count = min(len(query.players), len(query.context.used_features))
        return count if self.parts(query) is not None else min(count, SAMPLED_PLAYERS + 1)

    def n_explained(self, query: Query) -> int:
        """How many rows of X to explain when the user names none."""
        query = query.of_refit(0)
        context, n_background, n_players = query.context, len(query.rows), self.n_players(query)
        size = n_rows = len(context.all_rows)
        if query.max_rows is None and not context.every_row.fits_in_memory:
            raise ValueError(
                "Shapley values of every row of a Dask frame belong on the cluster. Use shapley_frame()."
            )
        if query.max_rows != "auto":
            return min(n_rows, query.max_rows or n_rows)
        if (parts := self.parts(query)) is not None:
            passes = 4 if self.interactions else 1
            while (
                size > _LEAST_EXPLAINED_ROWS
                and parts.shapley_cost(size, n_background) * passes > _SHAPLEY_BUDGET
            ):
                size = max(_LEAST_EXPLAINED_ROWS, size // 2)
        elif n_rows * n_background << min(n_players, 60) > _SHAPLEY_BUDGET:
            size = _SHAPLEY_BUDGET // (self.budget or 4 * LEAST_DRAWS * draw_cost(n_players))
        if query.rows.table.is_wide:
            size = min(size, SHAPLEY_CELLS // (n_players * len(query.output.targets)))
        return min(n_rows, max(size, _LEAST_SAMPLE))

    def n_background(self, query: Query, n_explained: int) -> int:
        """How many of the background's rows to use."""
        size = n_rows = len(query.rows)
        if (parts := self.parts(query)) is None:
            if self.method != "enumerate":  # sampling needs one draw for each background row
                size = _SHAPLEY_BUDGET // draw_cost(len(query.players))
        elif (whole_cost := parts.shapley_cost(n_explained, n_rows)) > _SHAPLEY_BUDGET:
            part = -(-n_rows // BACKGROUND_PARTS)
            while part > 32 and parts.shapley_cost(n_explained, part) * BACKGROUND_PARTS > _SHAPLEY_BUDGET:
                part //= 2
            if parts.shapley_cost(n_explained, part) * BACKGROUND_PARTS < whole_cost / 2:
                size = part * BACKGROUND_PARTS
        if query.rows.table.is_wide:
            size = min(
                size,
                _SAMPLED_BACKGROUND
                if parts is None
                else _BACKGROUND_CELLS // len(query.context.used_features),
            )
        return for_rows(query.in_memory(), size).plan.n_rows

    def per_row(self, n_explained: int) -> int:
        """The most predictions to spend on sampling one row's values."""
        return self.budget or (_SHAPLEY_BUDGET // n_explained if self.tolerance is None else _MOST_PER_ROW)

    def can_enumerate(self, query: Query, n_explained: int, n_background: int) -> bool:
        """Whether predicting every coalition against every background row is affordable."""
        cost = n_background << min(len(query.players), 60)
        if self.tolerance is not None:
            return cost * n_explained <= _SHAPLEY_BUDGET
        if query.max_rows is None and self.budget is None:
            return cost * n_explained <= _MOST_ENUMERATED
        return cost <= self.per_row(n_explained)

    def for_partitions(self, query: Query) -> tuple[int, "ShapleyEffort"]:
        """For explaining all of a Dask frame: the size of its default background, and the effort for each row."""
        budget = self.budget or (_PER_DISTRIBUTED_ROW if self.tolerance is None else None)
        return 100 if self.parts(query) is None else 2000, replace(self, budget=budget)
