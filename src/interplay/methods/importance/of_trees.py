"""Importance from the splits of trees: their gains, and the gains of the splits that they beat."""

from dataclasses import replace

import numpy as np

from interplay.context.context import Context
from interplay.context.response import observed
from interplay.errors import check_count
from interplay.fitting.splitting import best_split, gain_of
from interplay.models import Ensemble
from interplay.models.ensemble import splits_by_depth
from interplay.models.tree_nodes import Router, node_means, read_trees
from interplay.results.importance import Importance

Players = dict[str, list[int]]
_CURE = "Use kind='permutation'."


def impurity_importance(context: Context, players: Players, *, normalize: bool = False) -> Importance:
    ensemble = read_trees(context, "Impurity importance", _CURE)
    splits = np.concatenate(
        [np.zeros(0, int), *splits_by_depth(ensemble.roots, ensemble.left, ensemble.right)]
    )
    gains, label = ensemble.gain[splits], "total gain"
    if np.isnan(gains).any():
        gains, label = _gains_from_leaves(ensemble, splits), "total gain, from the leaf values"
    totals = np.bincount(ensemble.column[splits], gains, len(context.names))
    if context.model.tree_kind in ("tree", "forest"):
        totals, label = (
            totals / len(ensemble.roots),
            f"fall in {context.model.impurity}{' per tree' * (len(ensemble.roots) > 1)}",
        )
    return _summed(context, players, totals, normalize, "impurity", label)


def _gains_from_leaves(ensemble: Ensemble, splits: np.ndarray) -> np.ndarray:
    """The sum of squares of a tree's output that each split accounts for."""
    means, sides = node_means(ensemble), (ensemble.left[splits], ensemble.right[splits])
    return np.sum(
        [ensemble.cover[side] * ((means[side] - means[splits]) ** 2).sum(axis=1) for side in sides], axis=0
    )


def own_importance(context: Context, players: Players, name: str, *, normalize: bool = False) -> Importance:
    measures = context.model.own_importances()
    if name in ("gain", "cover") and "total_gain" in measures and max(map(len, players.values())) > 1:
        raise ValueError(
            f"{name!r} is a mean over splits, so it does not add up over a group. Use 'total_{name}'."
        )
    return _summed(context, players, measures[name], normalize, name, f"the model's own {name}")


def competing_importance(
    context: Context, players: Players, *, n_competitors: int = 4, normalize: bool = False
) -> Importance:
    """At each split, its own gain and that of the best split on each of the next best features."""
    check_count("n_competitors", n_competitors, least=0)
    if context.model.tree_kind != "tree" or not context.y:
        raise ValueError(
            "Competing splits need a single decision tree, and its training X and y. "
            "For other models, use kind='impurity'."
        )
    ensemble, rows = read_trees(context, "Importance from competing splits", _CURE), context.rows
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
        rivals = {
            j: best_split(x[here], is_unordered[j], *data, least)
            for j, x in positions.items()
            if j != columns[node] and n_competitors
        }
        gains = {j: split.gain for j, split in rivals.items() if split}
        for j in sorted(gains, key=lambda j: -float(f"{gains[j]:.11e}"))[
            :n_competitors
        ]:  # ties go to the earlier column
            totals[j] += gains[j]
    found = _summed(context, players, totals, normalize, "competing", "gain of primary and competing splits")
    return replace(found, rows=f"{len(rows):,} rows of X", info=replace(found.info, n_rows=len(rows)))


def _summed(
    context: Context, players: Players, totals: np.ndarray, normalize: bool, kind: str, label: str
) -> Importance:
    values = np.array([totals[members].sum() for members in players.values()], np.float64)
    if normalize:
        values, label = values / (totals.sum() or 1.0), f"share of {label}"
    info = context.info(context.output(None, None, "additive"), 0, exact=True).over_all_targets()
    return Importance(tuple(players), values, np.zeros_like(values), info, kind, label, "the training rows")
