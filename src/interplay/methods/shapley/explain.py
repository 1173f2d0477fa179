"""Shapley values by the best way that the engine and the budget allow."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from interplay.context.bind import first_on_other_rows, other_rows
from interplay.context.budget import BACKGROUND_PARTS, ShapleyEffort
from interplay.context.query import Query
from interplay.context.row_plan import RowPlan
from interplay.data.axis import observe
from interplay.data.rows import Rows
from interplay.engines.base import SumOfParts
from interplay.engines.out_of_fold import OutOfFoldEngine
from interplay.errors import check_memory, keyword
from interplay.methods.shapley.enumeration import MOST_PLAYERS, enumerate_coalitions
from interplay.methods.shapley.game import Game, Solution
from interplay.methods.shapley.players import cast_players
from interplay.methods.shapley.sampling import sample_orders
from interplay.models.levels import with_unseen_missing
from interplay.notes import Note, Topic
from interplay.results.importance import Importance
from interplay.results.shapley import Shapley

_DEFAULT_TOLERANCE = 0.005  # of the output's standard deviation
_ROWS_FOR_TOLERANCE = 1000


def rows_to_explain(
    queries: Mapping[str, Query], effort: ShapleyEffort, X: Any = None, rows: Any = None, offset: Any = None
) -> dict[str, RowPlan]:
    """For each model the same rows: a table `X`, some `rows` of its own table, or as many as all can afford."""
    if offset is not None and np.ndim(X) != 2:
        raise ValueError(
            "offset belongs to a table of rows passed as X. The Explainer's own rows have theirs."
        )
    if X is not None and rows is not None:
        raise ValueError("Give the rows to explain as X or as rows, not both.")
    contexts = {name: query.context for name, query in queries.items()}
    if np.ndim(X) != 2 and (stranger := first_on_other_rows(contexts)) is not None:
        raise ValueError(f"{stranger!r} has other rows than the first model. Pass the rows to explain as X.")
    if X is not None:
        return {name: other_rows(context, X, "X", offset) for name, context in contexts.items()}
    plans = {name: context.every_row.over(context.all_rows) for name, context in contexts.items()}
    first = next(iter(contexts.values()))
    if rows is not None:
        numbers = first.every_row.numbers_at(rows)
        return {name: plan.over(plan.rows.subset(numbers)) for name, plan in plans.items()}
    if (fold := first.all_rows.fold) is not None and (fold < 0).any():  # every refit may have seen those
        plans = {name: plan.over(plan.rows.where(fold >= 0)) for name, plan in plans.items()}
    size = min(effort.n_explained(query) for query in queries.values())
    if size >= len(next(iter(plans.values())).rows):
        return plans
    sample = first.rows.sample(size, first.rng("rows"))
    # Each model gives the rows its own weights, less the part that drawing by the first's has already applied.
    drawn_by = sample.weights_of() / first.all_rows.weights_of(sample.numbers)
    for name, plan in plans.items():
        every = contexts[name].all_rows
        plans[name] = replace(
            plan, rows=every.take(sample.numbers, every.weights_of(sample.numbers) * drawn_by)
        )
    return plans


def shapley_values(query: Query, explained: RowPlan, effort: ShapleyEffort) -> Shapley:
    """The values of the query's players in the `explained` rows, against the query's rows as background."""
    rows, notes = explained.rows, []
    query, listed = cast_players(query.in_memory(), rows, effort)
    names = tuple(query.players)
    if rows is not explained.source:
        notes.append(Note(Topic.EXPLAINED_ROWS_SAMPLED, (len(rows), len(explained.source))))
    size = len(rows) * len(listed) * len(query.output.targets)
    check_memory(40.0 * size, "These Shapley values", f"Explain fewer rows, with {keyword('max_rows')}.")
    backgrounds, unsampled = [query.rows], 0.0
    if (size := effort.n_background(query.of_refit(0), len(rows))) < len(query.rows):
        n_parts, unsampled = min(BACKGROUND_PARTS, size), query.rows.unsampled_share(size)
        drawn = query.rows.draw(size - size % n_parts, query.context.rng("background"))
        backgrounds = [query.rows.take(part, None) for part in np.split(drawn, n_parts)]
        notes.append(Note(Topic.BACKGROUND_SAMPLED, (len(drawn), len(query.rows))))

    def solve(asked: Query, own: Rows) -> Solution:
        return _pooled(_solve(asked, own, backgrounds, effort), unsampled)

    solution = solve(query, rows) if query.context.folds is None else _out_of_fold(query, rows, solve)
    totals = solution.values.sum(axis=1)
    if rows.offset is None and query.context.folds is None:
        # The values add up exactly, so one prediction gives the base and all the others.
        base = query.engine.predict(rows.take(np.zeros(1, np.intp), None), query.output)[0] - totals[0]
    else:  # each row is compared with the background at its own offset, and by its own refit
        base = query.engine.predict(rows, query.output) - totals
    is_exact = solution.variances is None
    errors = (
        np.broadcast_to(0.0, solution.values.shape)
        if solution.variances is None
        else np.sqrt(solution.variances)
    )
    members = {name: tuple(rows.table.names[j] for j in own) for name, own in listed.items()}
    alone = [own[0] for own in members.values() if len(own) == 1]
    info = query.info(*notes, *solution.notes, used=[explained, query.plan], exact=is_exact)
    table = explained.table if rows.source is None else explained.table.take(rows.source)
    return Shapley(
        features=tuple(listed),
        values=_with_zeros(solution.values, names, listed),
        std_error=_with_zeros(errors, names, listed),
        bases=base,
        predictions=base + totals,
        rows=explained.positions(rows.numbers),
        weights=np.array(rows.weights_of()),
        data=observe(with_unseen_missing(query.context.model.levels, table), query.context.names, alone),
        members=members,
        n_background=sum(map(len, backgrounds)),
        info=replace(info, n_rows=len(rows)),
        pairs=() if solution.pairs is None else tuple((names[j], names[k]) for j, k in solution.pairs),
        pair_values=solution.pair_values,
    )


def _out_of_fold(query: Query, rows: Rows, solve: Callable[[Query, Rows], Solution]) -> Solution:
    """Each row's values from the refit that did not see it or, for new rows, their mean over all refits."""
    assert isinstance(query.engine, OutOfFoldEngine)
    parts = [
        (places, shares[:, None, None], solve(query.of_refit(number), rows.subset(places)))
        for number, places, shares in query.engine.shares(rows)
    ]
    shape = (len(rows), len(query.players), len(query.output.targets))
    values, errors = np.zeros(shape), np.zeros(shape)
    for places, shares, one in parts:
        values[places] += shares * one.values
        errors[places] += 0.0 if one.variances is None else shares * np.sqrt(one.variances)
    variances = None if all(one.variances is None for *_, one in parts) else errors**2
    notes = tuple(dict.fromkeys(note for *_, one in parts for note in one.notes))
    own_pairs = [one.pairs for *_, one in parts if one.pairs is not None]
    if not own_pairs:
        return Solution(values, variances, notes=notes)
    pairs = np.unique(np.vstack(own_pairs), axis=0)  # the refits' trees need not pair the same features
    column_of = {tuple(pair): column for column, pair in enumerate(pairs)}
    pair_values = np.zeros((len(rows), len(pairs), shape[2]))
    for (places, shares, one), own in zip(parts, own_pairs, strict=True):
        columns = np.array([column_of[tuple(pair)] for pair in own], np.intp)
        pair_values[np.ix_(places, columns)] += shares * one.pair_values
    return Solution(values, variances, pairs, pair_values, notes)


def _with_zeros(values: np.ndarray, names: tuple[str, ...], listed: Collection[str]) -> np.ndarray:
    """From the values (rows, names, targets) of those that played to the values of all that are listed."""
    if len(names) == len(listed):
        return values
    played, every = set(names), np.zeros((len(values), len(listed), values.shape[2]))
    every[:, [name in played for name in listed]] = values
    return every


def shapley_importance(query: Query) -> Importance:
    """The mean absolute Shapley value of the query's players, in a game that all features play."""
    owned = {j for members in query.players.values() for j in members}
    others = {query.context.names[j]: [j] for j in query.context.used_features if j not in owned}
    everyone, effort = replace(query, players=query.players | others), ShapleyEffort()
    if query.context.refit is None:
        rows, explained = query.context.rows, rows_to_explain({"": everyone}, effort)[""]
    else:  # one of several refits explains only the rows that it is asked about
        rows, explained = query.rows, query.at_most(effort.n_explained(everyone)).plan
    found = shapley_values(everyone, explained, effort)
    unexplained = rows.unsampled_share(len(found.rows)) if len(found.rows) < len(rows) else 0.0
    listed = set(found.features)
    return found.importance(unexplained).select([name for name in query.players if name in listed])


def _solve(query: Query, rows: Rows, backgrounds: list[Rows], effort: ShapleyEffort) -> list[Solution]:
    """A solution for each part of the background: from the model's parts, by enumeration, or by sampling."""
    player_of = np.zeros(rows.table.width, np.int64)  # an unused feature may count as anyone's
    for number, members in enumerate(query.players.values()):
        player_of[members] = number
    if (parts := effort.parts(query)) is not None:
        size, what = len(backgrounds[0]) * len(query.context.used_features), "This background"
        check_memory(6.0 * size, what, "Use fewer of its rows.")
        pairs = parts.shapley_pairs(player_of) if effort.interactions else None
        if pairs is not None:
            size, what = len(rows) * len(pairs), f"{len(pairs):,} pairs in {len(rows):,} rows"
            check_memory(8.0 * size * len(query.output.targets), what, "Explain fewer rows, or use groups.")
        return [_from_parts(parts, rows, one, player_of, pairs) for one in backgrounds]
    games = (Game(query.engine, rows, one, player_of, query.output) for one in backgrounds)
    is_cheap = effort.can_enumerate(query, len(rows), sum(map(len, backgrounds)))
    if effort.method == "enumerate" or (
        effort.method == "auto" and is_cheap and len(query.players) <= MOST_PLAYERS
    ):
        return [enumerate_coalitions(game, effort.interactions) for game in games]
    if effort.interactions:
        raise ValueError(
            "Shapley interactions are never sampled. They need a tree model on its own scale or, with few "
            "features and a small background, method='enumerate'."
        )
    tolerance = _tolerance(query, rows, effort) * np.sqrt(len(backgrounds))
    per_row = effort.per_row(len(rows)) // len(backgrounds)
    return [
        sample_orders(game, tolerance, per_row, query.context.rng(f"orders {n}"))
        for n, game in enumerate(games)
    ]


def _tolerance(query: Query, rows: Rows, effort: ShapleyEffort) -> np.ndarray:
    if effort.tolerance is not None:
        return np.full(len(query.output.targets), effort.tolerance)
    some = (part.sample(_ROWS_FOR_TOLERANCE, query.context.rng("rows")) for part in (rows, query.rows))
    predictions = np.concatenate([query.engine.predict(part, query.output) for part in some])
    return _DEFAULT_TOLERANCE * predictions.std(axis=0)


def _from_parts(
    parts: SumOfParts, rows: Rows, background: Rows, player_of: np.ndarray, pairs: np.ndarray | None
) -> Solution:
    values = parts.shapley_values(rows, background, player_of)
    if pairs is None:
        return Solution(values)
    pair_values = np.empty((len(rows), len(pairs), values.shape[2]))
    for given in np.unique(pairs[:, 0]):
        mine = pairs[:, 0] == given
        pair_values[:, mine] = parts.shapley_values(rows, background, player_of, int(given))[
            :, pairs[mine, 1]
        ]
    return Solution(values, None, pairs, pair_values)


def _pooled(parts: list[Solution], unsampled: float) -> Solution:
    """The mean over equal parts of a sampled background, whose spread gives the error."""
    if len(parts) == 1:
        return parts[0]
    mean = sum(part.values for part in parts) / np.float64(len(parts))
    spread = sum((part.values - mean) ** 2 for part in parts) / (len(parts) - 1)
    pair_values = (
        None if parts[0].pairs is None else np.mean([np.asarray(part.pair_values) for part in parts], axis=0)
    )
    # The finite population shrinks the error from sampling rows, but not that from sampling orders.
    of_orders = np.mean([0.0 if part.variances is None else part.variances for part in parts], axis=0)
    variances = (unsampled * spread + (1 - unsampled) * of_orders) / len(parts)
    return Solution(np.asarray(mean), variances, parts[0].pairs, pair_values)
