"""Describe one tree of a model in the raw columns' names and units."""

from typing import Any

import numpy as np

from interplay.context.context import Context
from interplay.context.query import Query
from interplay.data.brackets import Brackets
from interplay.data.profile import Profile
from interplay.errors import check_count
from interplay.models import Ensemble
from interplay.models.tree_nodes import Router, node_means, read_trees
from interplay.results.info import Measure
from interplay.results.tree import Tree
from interplay.wording import condition_text, limit_text

_MOST_NODES = 4096
_N_PARTS = 256


def describe_tree(query: Query, index: int, max_depth: int) -> Tree:
    """The nodes of one tree, down to a depth."""
    context, output, cure = (
        query.context,
        query.output,
        "Summarise a surface with surfaces(...).rules() instead.",
    )
    trees = read_trees(context.model, query.rows.table, "Drawing a tree", cure)
    check_count("max_depth", max_depth)
    if check_count("index", index, least=0) >= len(trees.roots):
        raise ValueError(f"index is {index}, but the model's trees are numbered 0 to {len(trees.roots) - 1}.")
    router, table, columns = Router(trees, context.rows.table), context.rows.table, trees.column
    found: list[tuple[int, int, int, str]] = []
    waiting = [(trees.roots[index], -1, 0, "", np.ones(len(table), bool))]
    while waiting:
        node, parent, depth, condition, here = waiting.pop()
        found.append((node, parent, depth, condition))
        if len(found) > _MOST_NODES:
            raise ValueError(
                f"The tree has over {_MOST_NODES:,} nodes down to depth {max_depth}. Lower max_depth."
            )
        if trees.left[node] >= 0 and depth < max_depth:
            left = router.goes_left(node)
            for child, side in ((trees.right[node], ~left), (trees.left[node], left)):
                text = _condition(context, trees, router, node, side, here)
                waiting.append((child, len(found) - 1, depth + 1, text, here & side))
    nodes, parents, depths, conditions = zip(*found, strict=True)
    places = np.array(nodes)

    raw = np.zeros((len(places), len(trees.intercept)))
    raw[:, trees.first_output[index] :][:, : trees.value.shape[1]] = node_means(trees)[places]
    info, measure = query.in_memory().info(), Measure("addition", "to {}", is_signed=True)
    if context.model.tree_kind != "boosted":  # a forest's tree is a model of its own
        values, measure = output(raw * len(trees.roots) + trees.intercept), Measure("", "{}")
    elif output.linear is not None:
        values = raw @ output.linear[0]
    else:
        values, info = raw[:, [trees.first_output[index]]], info.over_all_targets()
        measure = Measure("addition to the raw score", is_signed=True)
    is_split = trees.left[places] >= 0
    return Tree(
        parent=np.array(parents),
        depth=np.array(depths),
        condition=conditions,
        feature=tuple(context.names[columns[node]] if trees.left[node] >= 0 else "" for node in nodes),
        share=trees.cover[places] / (trees.cover[places[0]] or 1.0),
        values=values,
        is_cut=is_split & (np.array(depths) == max_depth),
        measure=measure,
        info=info,
    )


def _condition(
    context: Context, trees: Ensemble, router: Router, node: int, side: np.ndarray, here: np.ndarray
) -> str:
    """The values that go this way. Levels are those of the rows that reach the split, if any do."""
    column = context.rows.table[trees.column[node]]
    present = ~column.missing & (here if column.has_levels and here.any() else True)
    _, first = np.unique(column.codes[present], return_index=True)
    rows = np.flatnonzero(present)[first]
    values, chosen, is_missing = column.values[rows], side[rows], here & column.missing
    with_missing = bool((side & is_missing).any())
    if column.has_levels:
        lists_all = with_missing or not is_missing.any()
        return condition_text(column.name, values, chosen, with_missing, None, lists_all=lists_all)
    is_plain = column.kind in ("numeric", "integer") and not trees.is_categorical[node]
    is_plain = is_plain and np.allclose(router.inputs(node)[rows], column.floats()[rows], atol=0)
    cut = float(trees.threshold[node]) if is_plain and not trees.zero_is_missing[node] else np.nan
    if np.isfinite(cut) and len(rows) and chosen.all() == chosen.any():  # X does not reach the threshold
        values = np.concatenate([[-np.inf], values, [np.inf]])
        chosen = (values <= cut) == (chosen[0] == (values[1] <= cut))

    def limit(place: int) -> str:
        neighbours = values[place : place + 2]
        is_known = neighbours[0] <= cut < neighbours[1] if np.isfinite(cut) else False
        if not is_known and np.isfinite(neighbours).all():
            return limit_text(neighbours, _last_before_turn(trees, node, Profile(column), neighbours))
        return limit_text(
            neighbours, (cut if neighbours.dtype.kind == "f" else np.floor(cut)) if is_known else None
        )

    return condition_text(column.name, values, chosen, with_missing, limit)


def _last_before_turn(trees: Ensemble, node: int, profile: Profile, neighbours: np.ndarray) -> Any:
    """The threshold in the column's own units, found by passing values through the steps before the trees."""
    brackets = Brackets.between(profile, neighbours[:1], neighbours[1:])
    while brackets.is_open.any():
        values = brackets.values(brackets.marks(_N_PARTS)[0]).clip(*neighbours)
        column = profile.column.holding(values)
        left = Router(trees, {trees.column[node]: column}).goes_left(node)
        brackets = brackets.part(_N_PARTS, np.argmax(left[1:] != left[0], keepdims=True))
    return max(brackets.values(brackets.low)[0], neighbours[0])
