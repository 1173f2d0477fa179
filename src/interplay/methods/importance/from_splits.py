"""Importance from the splits of trees: their gains, and the gains of the splits that they beat."""

from dataclasses import replace

import numpy as np

from interplay.context.query import Query
from interplay.context.response import observed
from interplay.errors import check_count, keyword
from interplay.fitting.splitting import best_split, gain_of
from interplay.models import Ensemble
from interplay.models.ensemble import splits_by_depth
from interplay.models.tree_nodes import Router, node_means, read_trees
from interplay.results.importance import Importance
from interplay.results.info import Measure


def _use(kind: str) -> str:
    return f"Use {keyword('kind', kind)}."


def impurity_importance(query: Query, *, normalize: bool = False) -> Importance:
    """The total gain of each feature's splits; for a forest, per tree."""
    context = query.context
    ensemble = read_trees(context.model, query.rows.table, "Impurity importance", _use("permutation"))
    splits = np.concatenate(
        [np.zeros(0, int), *splits_by_depth(ensemble.roots, ensemble.left, ensemble.right)]
    )
    gains, label = ensemble.gain[splits], "total gain"
    if np.isnan(gains).any():
        gains, label = _gains_from_leaves(ensemble, splits), "total gain, from the leaf values"
    totals = np.bincount(ensemble.column[splits], gains, len(context.names))
    if context.model.tree_kind in ("tree", "forest"):
        totals, label = totals / len(ensemble.roots), f"fall in {context.model.impurity}"
        if len(ensemble.roots) > 1:
            label += " per tree"
    return _summed(query, totals, normalize, "impurity", label)


def _gains_from_leaves(ensemble: Ensemble, splits: np.ndarray) -> np.ndarray:
    """The sum of squares of a tree's output that each split accounts for."""
    means, sides = node_means(ensemble), (ensemble.left[splits], ensemble.right[splits])
    return np.sum(
        [ensemble.cover[side] * ((means[side] - means[splits]) ** 2).sum(axis=1) for side in sides], axis=0
    )


def own_importance(name: str, query: Query, *, normalize: bool = False) -> Importance:
    """A measure that the model itself carries."""
    measures = query.context.model.own_importances()
    if name in ("gain", "cover") and "total_gain" in measures and max(map(len, query.players.values())) > 1:
        raise ValueError(
            f"{name!r} is a mean over splits, so it does not add up over a group. Use 'total_{name}'."
        )
    return _summed(query, measures[name], normalize, name, f"the model's own {name}")


def competing_importance(query: Query, *, n_competitors: int = 4, normalize: bool = False) -> Importance:
    """Each split's own gain, and that of the best split there on each of the next best features."""
    context = query.context
    check_count("n_competitors", n_competitors, least=0)
    if context.model.tree_kind != "tree" or not context.y:
        raise ValueError(
            f"Competing splits need a single decision tree, and its training rows with {keyword('y')}. "
            f"For other models, use {keyword('kind', 'impurity')}."
        )
    rows = query.rows
    if rows.table.is_sparse and rows.table.is_wide:
        raise ValueError(
            f"Competing splits would search all {rows.table.width:,} sparse columns at every node. "
            + _use("impurity")
        )
    ensemble = read_trees(context.model, rows.table, "Importance from competing splits", _use("permutation"))
    targets = observed(context.y, context.model, context.model.targets)[rows.numbers]
    weights = rows.weights_of() / rows.weights_of().mean()
    router, columns, least = Router(ensemble, rows.table), ensemble.column, context.model.least_leaf_rows
    positions = {j: rows.table[j].positions() for j in context.features(None)}
    is_unordered = {j: rows.table[j].has_levels and not rows.table[j].is_ordered for j in positions}
    totals, waiting = np.zeros(len(context.names)), [(ensemble.roots[0], np.arange(len(rows)))]
    while waiting:
        node, here = waiting.pop()
        if ensemble.left[node] < 0 or len(here) < 2:
            continue
        goes_left, data = router.goes_left(node, here), (targets[here], weights[here])
        waiting += [(ensemble.left[node], here[goes_left]), (ensemble.right[node], here[~goes_left])]
        totals[columns[node]] += gain_of(goes_left, *data) if 0 < goes_left.sum() < len(here) else 0.0
        competitors = {
            j: best_split(x[here], is_unordered[j], *data, least)
            for j, x in positions.items()
            if j != columns[node] and n_competitors
        }
        gains = {j: split.gain for j, split in competitors.items() if split}
        # Rounding lets ties go to the earlier column.
        for j in sorted(gains, key=lambda j: -float(f"{gains[j]:.11e}"))[:n_competitors]:
            totals[j] += gains[j]
    found = _summed(query, totals, normalize, "competing", "gain of primary and competing splits")
    return replace(found, rows=f"{len(rows):,} rows of X", info=query.in_memory().info().over_all_targets())


def _summed(query: Query, totals: np.ndarray, normalize: bool, kind: str, name: str) -> Importance:
    values = np.array([[totals[members].sum()] for members in query.players.values()], np.float64)
    if normalize:
        values, name = values / (totals.sum() or 1.0), f"share of {name}"
    return Importance(
        features=tuple(query.players),
        values=values,
        std_error=np.zeros_like(values),
        kind=kind,
        measure=Measure(name),
        rows="the training rows",
        info=replace(query.info(), n_rows=0).over_all_targets(),
    )
