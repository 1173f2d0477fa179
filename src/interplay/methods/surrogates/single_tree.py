"""Describe one tree of a model in the raw columns' names and units."""

import numpy as np

from interplay.context.context import Context
from interplay.context.query import Query
from interplay.errors import check_count
from interplay.models import Ensemble
from interplay.models.tree_nodes import Router, node_means, read_trees
from interplay.results.info import Measure
from interplay.results.tree import Tree
from interplay.wording import condition_text

_MOST_NODES = 4096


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
    is_plain = column.kind in ("numeric", "integer") and not trees.is_categorical[node]
    is_plain = is_plain and np.allclose(router.inputs(node)[rows], column.floats()[rows], atol=0)
    cut = float(trees.threshold[node]) if is_plain and not trees.zero_is_missing[node] else None
    has_missing = bool((side & here & column.missing).any())
    return condition_text(column.name, column.has_levels, column.values[rows], side[rows], has_missing, cut)
