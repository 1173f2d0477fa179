"""Shapley values by the best way that the engine and the budget allow."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from interplay.context.context import Context, MaxRows
from interplay.data.axis import observe_all
from interplay.data.rows import Rows
from interplay.errors import check_memory
from interplay.methods.shapley.enumeration import MOST_PLAYERS, enumerate_coalitions
from interplay.methods.shapley.game import Game, Solution
from interplay.methods.shapley.plan import (
    BACKGROUND_PARTS,
    LEAST_ROWS,
    PREDICTION_BUDGET,
    Request,
    background_size,
    explained_rows,
)
from interplay.methods.shapley.sampling import sample_orders
from interplay.models import Output
from interplay.results.importance import Importance
from interplay.results.shapley import Shapley

if TYPE_CHECKING:
    from interplay.engines.tree.shapley import TreeShapley

_MOST_ENUMERATED = 500_000_000  # predictions under max_rows=None
_MOST_PER_ROW = 2_000_000  # predictions in pursuit of a tolerance
_DEFAULT_TOLERANCE = 0.005  # of the output's standard deviation


def shapley_values(context: Context, request: Request, output: Output) -> Shapley:
    players = context.players(request.groups)
    player_of = np.empty(len(context.names), np.int64)
    for number, members in enumerate(players.values()):
        player_of[members] = number
    trees = context.engine.tree_shapley(output) if request.method == "auto" else None
    rows, whole, notes = explained_rows(context, request, output)
    background = context.background(request.background)[0]
    check_memory(
        40.0 * len(rows) * len(players) * len(output.targets),
        "These Shapley values",
        "Explain fewer rows, with max_rows.",
    )

    n_parts, unsampled = 1, 0.0
    if request.background is None:
        size = background_size(request, trees, len(rows), len(background), len(players))
        if size < len(background):
            n_parts, unsampled = min(BACKGROUND_PARTS, size), background.unsampled_share(size)
            notes.append(
                f"The background is a sample of {size - size % n_parts:,} of {len(background):,} rows."
            )
            background = background.take(
                background.draw(size - size % n_parts, context.rng("background")), None
            )

    tolerance = np.zeros(0) if trees else _tolerance(context, request, rows, background, output)

    def solve(part: Rows, number: int) -> Solution:
        if trees is not None:
            return _from_trees(trees, rows, part, player_of, output, request.interactions)
        game = Game(context.engine, rows, part, player_of, output)
        return _from_predictions(game, request, n_parts, tolerance, context.rng(f"orders {number}"))

    parts = (
        [background]
        if n_parts == 1
        else [background.take(index, None) for index in np.split(np.arange(len(background)), n_parts)]
    )
    solution = _pooled([solve(part, number) for number, part in enumerate(parts)], unsampled)

    totals = solution.values.sum(axis=1)
    if rows.offset is None:  # the values add up exactly, so one prediction gives the base and all the others
        base = context.engine.predict(rows.take(np.zeros(1, np.intp), None), output)[0] - totals[0]
    else:  # each row is compared with the background at its own offset
        base = context.engine.predict(rows, output) - totals
    exact = solution.variances is None and not notes
    info = context.info(
        output, len(rows), exact, (*notes, *solution.notes), request.X is None or request.background is None
    )
    names = tuple(players)
    return Shapley(
        names,
        info.as_given(solution.values),
        info.as_given(base),
        info.as_given(
            np.broadcast_to(0.0, solution.values.shape)
            if solution.variances is None
            else np.sqrt(solution.variances)
        ),
        info.as_given(base + totals),
        context.positions(rows.numbers) if whole is context.whole else rows.numbers,
        np.array(rows.weights_of()),
        observe_all(whole if rows.source is None else whole.take(rows.source)),
        {name: tuple(context.names[j] for j in members) for name, members in players.items()},
        len(background),
        info,
        () if solution.pairs is None else tuple((names[j], names[k]) for j, k in solution.pairs),
        None if solution.pair_values is None else info.as_given(solution.pair_values),
    )


def _tolerance(
    context: Context, request: Request, rows: Rows, background: Rows, output: Output
) -> np.ndarray:
    if request.tolerance is not None:
        return np.full(len(output.targets), request.tolerance)
    some = (part.sample(LEAST_ROWS, context.rng("rows")) for part in (rows, background))
    return _DEFAULT_TOLERANCE * np.concatenate([context.engine.predict(part, output) for part in some]).std(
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
        PREDICTION_BUDGET // len(game.rows) if request.tolerance is None else _MOST_PER_ROW
    )
    enumerating = len(game.background) * n_parts << min(game.n_players, 60)
    is_cheap = (
        enumerating <= budget
        if request.tolerance is None
        else enumerating * len(game.rows) <= PREDICTION_BUDGET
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
    context: Context,
    players: dict[str, list[int]],
    *,
    scale: str | None,
    target: Any,
    max_rows: MaxRows,
    background: Any = None,
) -> Importance:
    groups = {name: [context.names[j] for j in members] for name, members in players.items()}
    request = Request(background=background, groups=groups, max_rows=max_rows)
    found = shapley_values(context, request, context.output(scale, target, "additive"))
    unexplained = (
        context.rows.unsampled_share(len(found.rows)) if len(found.rows) < len(context.rows) else 0.0
    )
    return found.importance(unexplained).select(list(players))
