"""Choose the rows, the background and the way to Shapley values that fit the budget."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from interplay.data.rows import Rows
from interplay.data.table import Table
from interplay.errors import check_choice, check_count, check_memory
from interplay.methods.shapley.enumeration import MOST_PLAYERS, enumerate_coalitions
from interplay.methods.shapley.game import Game, Solution
from interplay.methods.shapley.sampling import LEAST_DRAWS, draw_cost, sample_orders
from interplay.methods.subject import MaxRows, Subject, row_limit, row_numbers
from interplay.models import Output
from interplay.results.axis import observe_all
from interplay.results.importance import Importance
from interplay.results.shapley import Shapley

if TYPE_CHECKING:
    from interplay.engines.tree.shapley import TreeShapley

_TREE_BUDGET = 4e10  # cycles
_PREDICTION_BUDGET = 5_000_000
_MOST_ENUMERATED = 500_000_000  # predictions under max_rows=None
_MOST_PER_ROW = 2_000_000  # predictions in pursuit of a tolerance
_DEFAULT_TOLERANCE = 0.005  # of the output's standard deviation
_LEAST_ROWS = 1000
_BACKGROUND_PARTS = 8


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


def shapley_values(subject: Subject, request: Request, output: Output) -> Shapley:
    players = subject.players(request.groups)
    player_of = np.empty(len(subject.names), np.int64)
    for number, members in enumerate(players.values()):
        player_of[members] = number
    trees = subject.engine.tree_shapley(output) if request.method == "auto" else None
    rows, whole, notes = _explained_rows(subject, request, output)
    background = subject.background(request.background)[0]
    check_memory(
        40.0 * len(rows) * len(players) * len(output.targets),
        "These Shapley values",
        "Explain fewer rows, with max_rows.",
    )

    n_parts, unsampled = 1, 0.0
    if request.background is None:
        size = _background_size(request, trees, len(rows), len(background), len(players))
        if size < len(background):
            n_parts, unsampled = min(_BACKGROUND_PARTS, size), background.unsampled_share(size)
            notes.append(
                f"The background is a sample of {size - size % n_parts:,} of {len(background):,} rows."
            )
            background = background.take(
                background.draw(size - size % n_parts, subject.rng("background")), None
            )

    tolerance = np.zeros(0) if trees else _tolerance(subject, request, rows, background, output)

    def solve(part: Rows, number: int) -> Solution:
        if trees is not None:
            return _from_trees(trees, rows, part, player_of, output, request.interactions)
        game = Game(subject.engine, rows, part, player_of, output)
        return _from_predictions(game, request, n_parts, tolerance, subject.rng(f"orders {number}"))

    parts = (
        [background]
        if n_parts == 1
        else [background.take(index, None) for index in np.split(np.arange(len(background)), n_parts)]
    )
    solution = _pooled([solve(part, number) for number, part in enumerate(parts)], unsampled)

    totals = solution.values.sum(axis=1)
    if rows.offset is None:  # the values add up exactly, so one prediction gives the base and all the others
        base = subject.engine.predict(rows.take(np.zeros(1, np.intp), None), output)[0] - totals[0]
    else:  # each row is compared with the background at its own offset
        base = subject.engine.predict(rows, output) - totals
    exact = solution.variances is None and not notes
    info = subject.info(
        output, len(rows), exact, (*notes, *solution.notes), request.X is None or request.background is None
    )
    pick = ... if info.has_output_axis else (..., 0)
    names = tuple(players)
    return Shapley(
        names,
        solution.values[pick],
        base[pick][()],
        (
            np.broadcast_to(0.0, solution.values.shape)
            if solution.variances is None
            else np.sqrt(solution.variances)
        )[pick],
        (base + totals)[pick],
        subject.positions(rows.numbers) if whole is subject.whole else rows.numbers,
        np.array(rows.weights_of()),
        observe_all(whole if rows.source is None else whole.take(rows.source)),
        {name: tuple(subject.names[j] for j in members) for name, members in players.items()},
        len(background),
        info,
        () if solution.pairs is None else tuple((names[j], names[k]) for j, k in solution.pairs),
        None if solution.pair_values is None else solution.pair_values[pick],
    )


def affordable_rows(subject: Subject, request: Request, output: Output) -> int:
    """How many rows of X to explain when the request names none."""
    n_rows, n_players = len(subject.given), len(subject.players(request.groups))
    n_background = len(subject.background(request.background)[0])
    trees = subject.engine.tree_shapley(output) if request.method == "auto" else None
    size = n_rows
    if trees is not None:
        passes = 4 if request.interactions else 1
        while size > _LEAST_ROWS and trees.cost(size, n_background) * passes > _TREE_BUDGET:
            size = max(_LEAST_ROWS, size // 2)
    elif n_rows * n_background << min(n_players, 60) > _PREDICTION_BUDGET:
        size = _PREDICTION_BUDGET // (request.budget or 4 * LEAST_DRAWS * draw_cost(n_players))
    return row_limit(request.max_rows, n_rows, size)


def _explained_rows(subject: Subject, request: Request, output: Output) -> tuple[Rows, Table, list[str]]:
    given = subject.given
    if request.X is not None:
        return *subject.other_rows(request.X, "X", request.offset), []
    if request.rows is not None:
        subject.check_rows_in_memory("rows")
        numbers = row_numbers(request.rows, len(given))
        return (
            given.take(numbers, None if given.weights is None else given.weights[numbers]),
            subject.whole,
            [],
        )
    if request.max_rows is None and given.coverage < 1:
        raise ValueError(
            "Shapley values of every row of a Dask frame belong on the cluster. Use shapley_frame()."
        )
    size = affordable_rows(subject, request, output)
    if size == len(given):
        return given, subject.whole, []
    rows = subject.rows.sample(size, subject.rng("rows"))
    return (
        rows,
        subject.whole,
        [f"A sample of {len(rows):,} of {len(given):,} rows is explained; see `rows`."],
    )


def _background_size(
    request: Request, trees: TreeShapley | None, n_rows: int, n_background: int, n_players: int
) -> int:
    size = n_background
    if trees is None:  # sampling needs one draw for each background row, and enumerating many more
        size = _PREDICTION_BUDGET // draw_cost(n_players) if request.method != "enumerate" else size
    elif trees.cost(n_rows, n_background) > _TREE_BUDGET:
        part = -(-n_background // _BACKGROUND_PARTS)
        while part > 32 and trees.cost(n_rows, part) * _BACKGROUND_PARTS > _TREE_BUDGET:
            part //= 2
        if trees.cost(n_rows, part) * _BACKGROUND_PARTS < trees.cost(n_rows, n_background) / 2:
            size = part * _BACKGROUND_PARTS
    return row_limit(request.max_rows, n_background, size)


def _tolerance(
    subject: Subject, request: Request, rows: Rows, background: Rows, output: Output
) -> np.ndarray:
    if request.tolerance is not None:
        return np.full(len(output.targets), request.tolerance)
    some = (part.sample(_LEAST_ROWS, subject.rng("rows")) for part in (rows, background))
    return _DEFAULT_TOLERANCE * np.concatenate([subject.engine.predict(part, output) for part in some]).std(
        axis=0
    )


def _from_trees(
    trees: TreeShapley,
    rows: Rows,
    background: Rows,
    player_of: np.ndarray,
    output: Output,
    interactions: bool,
) -> Solution:
    assert output.linear is not None
    matrix = output.linear[0]

    def solve(given: int = -1) -> np.ndarray:
        raw = trees.values(rows, background, player_of, given)
        return raw * matrix[0] if len(matrix) == 1 else raw @ matrix

    if not interactions:
        return Solution(solve())
    pairs = trees.pairs(player_of)
    check_memory(
        8.0 * len(rows) * len(pairs) * matrix.shape[1],
        f"{len(pairs):,} pairs in {len(rows):,} rows",
        "Explain fewer rows, or use groups.",
    )
    pair_values = np.empty((len(rows), len(pairs), matrix.shape[1]))
    for given in np.unique(pairs[:, 0]):
        mine = pairs[:, 0] == given
        pair_values[:, mine] = solve(int(given))[:, pairs[mine, 1]]
    return Solution(solve(), None, pairs, pair_values)


def _from_predictions(
    game: Game, request: Request, n_parts: int, tolerance: np.ndarray, rng: np.random.Generator
) -> Solution:
    budget = request.budget or (
        _PREDICTION_BUDGET // len(game.rows) if request.tolerance is None else _MOST_PER_ROW
    )
    enumerating = len(game.background) * n_parts << min(game.n_players, 60)
    is_cheap = (
        enumerating <= budget
        if request.tolerance is None
        else enumerating * len(game.rows) <= _PREDICTION_BUDGET
    )
    if request.max_rows is None and request.budget is None and request.tolerance is None:
        is_cheap = enumerating * len(game.rows) <= _MOST_ENUMERATED
    if request.method == "enumerate" or (
        request.method == "auto" and is_cheap and game.n_players <= MOST_PLAYERS
    ):
        return enumerate_coalitions(game, request.interactions)
    if request.interactions:
        raise ValueError(
            "Shapley interactions are never sampled. They need a tree model on its own scale or, with few "
            "features and a small background, method='enumerate'."
        )
    return sample_orders(game, tolerance * np.sqrt(n_parts), budget // n_parts, rng)


def _pooled(parts: list[Solution], unsampled: float) -> Solution:
    """The mean over equal parts of a sampled background, whose spread gives the error."""
    if len(parts) == 1:
        return parts[0]
    values = np.array([part.values for part in parts])
    pair_values = (
        None if parts[0].pairs is None else np.mean([np.asarray(part.pair_values) for part in parts], axis=0)
    )
    # The finite population shrinks the error from sampling rows, but not that from sampling orders.
    of_orders = np.mean([0.0 if part.variances is None else part.variances for part in parts], axis=0)
    variances = (unsampled * values.var(axis=0, ddof=1) + (1 - unsampled) * of_orders) / len(parts)
    return Solution(values.mean(axis=0), variances, parts[0].pairs, pair_values)


def shapley_importance(
    subject: Subject,
    players: dict[str, list[int]],
    *,
    scale: str | None,
    target: Any,
    max_rows: MaxRows,
    background: Any = None,
) -> Importance:
    groups = {name: [subject.names[j] for j in members] for name, members in players.items()}
    request = Request(background=background, groups=groups, max_rows=max_rows)
    found = shapley_values(subject, request, subject.output(scale, target, "additive"))
    unexplained = (
        subject.rows.unsampled_share(len(found.rows)) if len(found.rows) < len(subject.rows) else 0.0
    )
    return found.importance(unexplained).select(list(players))
