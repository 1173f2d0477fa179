"""What was asked for, and the rows and background that fit the budget."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from interplay.context.context import Context, MaxRows, row_limit, row_numbers
from interplay.data.rows import Rows
from interplay.data.table import Table
from interplay.errors import check_choice, check_count
from interplay.methods.shapley.sampling import LEAST_DRAWS, draw_cost
from interplay.models import Output

if TYPE_CHECKING:
    from interplay.engines.tree.shapley import TreeShapley

_TREE_BUDGET = 4e10  # cycles
PREDICTION_BUDGET = 5_000_000
LEAST_ROWS = 1000
BACKGROUND_PARTS = 8


@dataclass(frozen=True)
class Request:
    X: Any = None
    rows: Any = None
    background: Any = None
    groups: Any = None
    interactions: bool = False
    method: Literal["auto", "enumerate", "sample"] = "auto"
    tolerance: float | None = None
    budget: int | None = None
    max_rows: MaxRows = "auto"
    offset: Any = None

    def __post_init__(self) -> None:
        check_choice("method", self.method, ("auto", "enumerate", "sample"))
        if self.tolerance is not None and not (
            np.isscalar(self.tolerance) and np.isreal(self.tolerance) and self.tolerance >= 0
        ):
            raise ValueError(
                f"tolerance is a standard error in the output's units, so not {self.tolerance!r}."
            )
        if self.budget is not None:
            check_count("budget", self.budget)
        if self.offset is not None and np.ndim(self.X) != 2:
            raise ValueError(
                "offset belongs to a table of rows passed as X. The Explainer's own rows have theirs."
            )
        if self.X is not None and self.rows is not None:
            raise ValueError("Give the rows to explain as X or as rows, not both.")


def affordable_rows(context: Context, request: Request, output: Output) -> int:
    """How many rows of X to explain when the request names none."""
    n_rows, n_players = len(context.given), len(context.players(request.groups))
    n_background = len(context.background(request.background)[0])
    trees = context.engine.tree_shapley(output) if request.method == "auto" else None
    size = n_rows
    if trees is not None:
        passes = 4 if request.interactions else 1
        while size > LEAST_ROWS and trees.cost(size, n_background) * passes > _TREE_BUDGET:
            size = max(LEAST_ROWS, size // 2)
    elif n_rows * n_background << min(n_players, 60) > PREDICTION_BUDGET:
        size = PREDICTION_BUDGET // (request.budget or 4 * LEAST_DRAWS * draw_cost(n_players))
    return row_limit(request.max_rows, n_rows, size)


def explained_rows(context: Context, request: Request, output: Output) -> tuple[Rows, Table, list[str]]:
    given = context.given
    if request.X is not None:
        return *context.other_rows(request.X, "X", request.offset), []
    if request.rows is not None:
        context.check_rows_in_memory("rows")
        numbers = row_numbers(request.rows, len(given))
        return (
            given.take(numbers, None if given.weights is None else given.weights[numbers]),
            context.whole,
            [],
        )
    if request.max_rows is None and given.coverage < 1:
        raise ValueError(
            "Shapley values of every row of a Dask frame belong on the cluster. Use shapley_frame()."
        )
    size = affordable_rows(context, request, output)
    if size == len(given):
        return given, context.whole, []
    rows = context.rows.sample(size, context.rng("rows"))
    return (
        rows,
        context.whole,
        [f"A sample of {len(rows):,} of {len(given):,} rows is explained; see `rows`."],
    )


def background_size(
    request: Request, trees: TreeShapley | None, n_rows: int, n_background: int, n_players: int
) -> int:
    size = n_background
    if trees is None:  # sampling needs one draw for each background row, and enumerating many more
        size = PREDICTION_BUDGET // draw_cost(n_players) if request.method != "enumerate" else size
    elif trees.cost(n_rows, n_background) > _TREE_BUDGET:
        part = -(-n_background // BACKGROUND_PARTS)
        while part > 32 and trees.cost(n_rows, part) * BACKGROUND_PARTS > _TREE_BUDGET:
            part //= 2
        if trees.cost(n_rows, part) * BACKGROUND_PARTS < trees.cost(n_rows, n_background) / 2:
            size = part * BACKGROUND_PARTS
    return row_limit(request.max_rows, n_background, size)
