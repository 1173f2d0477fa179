"""Breiman's (2001) measure: each tree's error on its own out-of-bag rows, with a feature shuffled among them."""

import numpy as np

from interplay.context.query import Query
from interplay.context.response import class_numbers, observed
from interplay.data.rows import blocks, draw
from interplay.engines.moments import weighted_sum
from interplay.errors import check_count
from interplay.methods.importance.permutation import find_bag
from interplay.results.importance import Importance
from interplay.results.info import Measure

_BATCH_CELLS = 1 << 22


def oob_importance(query: Query, *, n_repeats: int = 1, scaled: bool = False) -> Importance:
    """The mean over trees of the rise in each one's error. A classifier's `target` counts only that class's rows."""
    context, players, output = query.context, query.players, query.output
    check_count("n_repeats", n_repeats)
    model, rows, bag = context.model, context.rows, find_bag(context, True)
    if bag is None or not context.y or bag.source is None:
        raise ValueError(
            "kind='oob' needs y, and no step that mixes columns before the trees. Use kind='permutation'."
        )
    is_per_class = model.is_classifier and query.names_target
    actual = observed(context.y, model, output.targets)[rows.numbers]
    classes = class_numbers(context.y[0], model.targets)[rows.numbers] if model.is_classifier else None
    inputs = bag.inputs(rows.table.build(np.arange(len(rows))))
    fed = [np.flatnonzero(np.isin(bag.source, members)) for members in players.values()]
    seeds = context.rng("out of bag").spawn(len(bag.mask))

    def errors(tree: int, unseen: np.ndarray, tables: np.ndarray) -> np.ndarray:
        """The tree's error in each row of each table: (rows, tables, targets or 1)."""
        raw = bag.member_raw(tree, tables.reshape(-1, inputs.shape[1])).reshape(
            len(unseen), tables.shape[1], -1
        )
        if classes is None:
            return (output(raw) - actual[unseen, None]) ** 2
        votes = raw[..., 0] > 0.5 if raw.shape[-1] == 1 else raw.argmax(axis=-1)
        return (votes != classes[unseen, None])[..., None].astype(np.float64)

    def rises(tree: int) -> np.ndarray:
        """The rise in the tree's error, (players, targets or 1); NaN where it has no row to judge by."""
        unseen = np.flatnonzero(bag.mask[tree, rows.numbers])
        if not len(unseen):
            return np.full((len(fed), actual.shape[1] if is_per_class or classes is None else 1), np.nan)
        own, weights = inputs[unseen], rows.weights_of(unseen)
        counted = actual[unseen, None] if is_per_class else np.ones((len(unseen), 1, 1))
        intact, found = errors(tree, unseen, own[:, None]), []
        donors = [
            draw(len(unseen), None if rows.weights is None else weights, len(unseen), seeds[tree])
            for _ in range(n_repeats)
        ]
        for batch in blocks(len(fed), max(1, _BATCH_CELLS // own.size)):
            total = 0.0
            for shuffled in donors:
                tables = np.repeat(own[:, None], len(fed[batch]), axis=1)
                for place, columns in enumerate(fed[batch]):
                    tables[:, place, columns] = own[np.ix_(shuffled, columns)]
                total += weighted_sum((errors(tree, unseen, tables) - intact) * counted, weights)
            found.append(total)
        with np.errstate(invalid="ignore"):
            return np.concatenate(found) / (n_repeats * weighted_sum(counted, weights))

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
