"""Breiman's (2001) measure: each tree's error on its own out-of-bag rows, with a feature shuffled among them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from interplay.context.query import Query
from interplay.context.response import class_numbers, observed
from interplay.data.backends.sparse_table import Edits, edited
from interplay.data.rows import blocks, draw
from interplay.engines.moments import weighted_sum
from interplay.errors import check_count, keyword
from interplay.methods.importance.permutation import find_bag
from interplay.results.importance import Importance
from interplay.results.info import Measure

_BATCH_CELLS = 1 << 22

WeightedRise = Callable[[Any, Any], np.ndarray]
"""(places of some rows, a table with as many variants of each) -> rises in error (rows, variants, targets)."""


def oob_importance(query: Query, *, n_repeats: int = 1, scaled: bool = False) -> Importance:
    """The mean over trees of the rise in each one's error. A classifier's `target` counts only that class's rows."""
    context, players, output = query.context, query.players, query.output
    check_count("n_repeats", n_repeats)
    model, rows, bag = context.model, context.rows, find_bag(context, True)
    if bag is None or not context.y or bag.source is None:
        raise ValueError(
            f"{keyword('kind', 'oob')} needs {keyword('y')}, and no step that mixes columns before the trees. "
            f"Use {keyword('kind', 'permutation')}."
        )
    is_per_class = model.is_classifier and query.names_target
    actual = observed(context.y, model, output.targets)[rows.numbers]
    classes = class_numbers(context.y[0], model.targets)[rows.numbers] if model.is_classifier else None
    inputs = bag.inputs(rows.table.build(np.arange(len(rows))))
    player_of = np.full(rows.table.width, -1)
    for number, members in enumerate(players.values()):
        player_of[members] = number
    player_of = player_of[bag.source]  # by column of the inputs
    seeds = context.rng("out of bag").spawn(len(bag.mask))

    def errors(tree: int, unseen: np.ndarray, variants: Any) -> np.ndarray:
        """The tree's error in as many variants of each row: (rows, variants, targets or 1)."""
        raw = bag.member_raw(tree, variants)
        raw = raw.reshape(len(unseen), -1, raw.shape[1])
        if classes is None:
            return (output(raw) - actual[unseen, None]) ** 2
        votes = raw[..., 0] > 0.5 if raw.shape[-1] == 1 else raw.argmax(axis=-1)
        return (votes != classes[unseen, None])[..., None].astype(np.float64)

    def rises(tree: int) -> np.ndarray:
        """The rise in the tree's error, (players, targets or 1); NaN where it has no row to judge by."""
        unseen = np.flatnonzero(bag.mask[tree, rows.numbers])
        if not len(unseen):
            return np.full((len(players), actual.shape[1] if is_per_class or classes is None else 1), np.nan)
        own, weights = inputs[unseen], rows.weights_of(unseen)
        counted = actual[unseen, None] if is_per_class else np.ones((len(unseen), 1, 1))
        intact = errors(tree, unseen, own)
        donors = [
            draw(len(unseen), None if rows.weights is None else weights, len(unseen), seeds[tree])
            for _ in range(n_repeats)
        ]

        def weighted_rise(places: Any, variants: Any) -> np.ndarray:
            rise = (errors(tree, unseen[places], variants) - intact[places]) * counted[places]
            return rise * weights[places, None, None]

        add = _add_dense_rises if isinstance(own, np.ndarray) else _add_sparse_rises
        totals = np.zeros((len(players), max(intact.shape[2], counted.shape[2])))
        for shuffled in donors:
            add(totals, own, shuffled, bag.member_columns(tree), player_of, weighted_rise)
        with np.errstate(invalid="ignore"):
            return totals / (n_repeats * weighted_sum(counted, weights))

    by_tree = np.ma.masked_invalid(
        list(context.engine.runner.map(rises, range(len(bag.mask)), "Out-of-bag rows"))
    )
    values = by_tree.mean(axis=0).filled(np.nan)
    error = np.sqrt(by_tree.var(axis=0) / by_tree.count(axis=0)).filled(np.nan)
    name = "fall in accuracy per tree" if model.is_classifier else "rise in MSE per tree"
    if scaled:
        values, error = values / np.where(error > 0, error, 1.0), np.where(error > 0, 1.0, 0.0)
        name += ", in standard errors"
    info = query.info(exact=False)
    return Importance(
        features=tuple(players),
        values=values,
        std_error=error,
        kind="oob",
        measure=Measure(name),
        rows="each tree's out-of-bag rows",
        info=info.over_all_targets() if model.is_classifier and not is_per_class else info,
    )


def _add_dense_rises(
    totals: np.ndarray,
    own: np.ndarray,
    donors: np.ndarray,
    tested: np.ndarray,
    player_of: np.ndarray,
    rise: WeightedRise,
) -> None:
    """Add each player's rise when its columns come from the donors. Only the `tested` columns can matter."""
    players = np.setdiff1d(player_of[tested], -1)
    for batch in blocks(len(players), max(1, _BATCH_CELLS // own.size)):
        tables = np.repeat(own[:, None], len(players[batch]), axis=1)
        for place, player in enumerate(players[batch]):
            columns = np.flatnonzero(player_of == player)
            tables[:, place, columns] = own[np.ix_(donors, columns)]
        totals[players[batch]] += rise(slice(None), tables.reshape(-1, own.shape[1])).sum(axis=0)


def _add_sparse_rises(
    totals: np.ndarray,
    own: Any,
    donors: np.ndarray,
    tested: np.ndarray,
    player_of: np.ndarray,
    rise: WeightedRise,
) -> None:
    """The same for a CSR matrix, predicting only the rows that a player's shuffle changes."""
    own = own.copy()
    own.data[~np.isin(own.indices, tested)] = 0  # fewer entries make the rows quicker to copy
    own.eliminate_zeros()
    shuffled = own[donors]
    rows, columns = (own != shuffled).nonzero()
    rows, columns = rows[player_of[columns] >= 0], columns[player_of[columns] >= 0]
    keys = rows.astype(np.int64) * len(totals) + player_of[columns]
    variants, variant_of = np.unique(keys, return_inverse=True)
    for batch in blocks(len(variants), max(1, _BATCH_CELLS // (1 + own.nnz // own.shape[0]))):
        places, players = np.divmod(variants[batch], len(totals))
        cells = np.flatnonzero((batch.start <= variant_of) & (variant_of < batch.stop))
        values = np.asarray(shuffled[rows[cells], columns[cells]]).ravel()
        edits = Edits(variant_of[cells] - batch.start, columns[cells], values, values != 0)
        np.add.at(totals, players, rise(places, edited(own[places], edits))[:, 0])
