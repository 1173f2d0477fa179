"""Read CatBoost's trees from its JSON export."""

from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from interplay.data.table import Table
from interplay.models.assembly import (
    assemble,
    joined_children,
    places_within,
    require_trees,
    splits_by_depth,
    starts,
)
from interplay.models.catboost_levels import Hashes, OneHotCodes, export, level_texts
from interplay.models.encoders import Numbers
from interplay.models.ensemble import Encoder, Ensemble, UnreadableModel


class _Layout(NamedTuple):
    sizes: np.ndarray
    left: np.ndarray
    right: np.ndarray
    splits: list[dict[str, Any]]
    split_of_node: np.ndarray  # place in `splits`; -1 at a leaf
    leaf_values: np.ndarray  # in the order of the nodes
    leaf_weights: np.ndarray


def read_catboost(estimator: Any, table: Table) -> Ensemble:
    if estimator.get_text_feature_indices() or estimator.get_embedding_feature_indices():
        raise UnreadableModel("it has text or embedding features")
    saved = export(estimator)
    features = saved["features_info"]
    if features.get("ctrs"):
        raise UnreadableModel(
            "it splits on target statistics of categories (CTRs), which can mix several columns; "
            "a one_hot_max_size of at least the number of levels avoids them"
        )
    trees = saved.get("oblivious_trees") or saved.get("trees") or []
    require_trees(len(trees))
    layout = _oblivious(trees) if "oblivious_trees" in saved else _nested(trees)

    encoders: list[Encoder] = [Numbers(np.float32)] * table.width
    hashes, one_hot = Hashes(estimator), {}
    for described in features.get("categorical_features", ()):
        place = described["flat_feature_index"]
        encoders[place] = codes = OneHotCodes(hashes, described.get("values", []))
        one_hot[described["feature_index"]] = place, codes
    hashes([text for place, _ in one_hot.values() for text in level_texts(table[place])])  # in one export

    floats = {described["feature_index"]: described for described in features.get("float_features", ())}
    tests = [_test(split, floats, one_hot) for split in layout.splits]
    feature, threshold, missing_left, code = np.array([*tests, (0, 0, 0, -1)])[layout.split_of_node].T

    scale, bias = saved["scale_and_bias"]
    is_leaf = layout.left < 0
    leaf_values = layout.leaf_values.reshape(is_leaf.sum(), -1)
    value = np.zeros((len(is_leaf), leaf_values.shape[1]))
    value[is_leaf] = scale * leaf_values
    return assemble(
        sizes=layout.sizes,
        left=layout.left,
        right=layout.right,
        feature=feature,
        threshold=threshold.astype(np.float32),
        missing_left=missing_left,
        is_categorical=code >= 0,
        listed=(np.flatnonzero(code >= 0), code[code >= 0]),
        listed_go_left=False,
        value=value,
        intercept=np.zeros(value.shape[1]) + (bias or 0),
        encoders=encoders,
        cover=_covers(layout),
        gain=np.full(len(is_leaf), np.nan),
    )


def _test(
    split: dict[str, Any], floats: dict[int, Any], one_hot: dict[int, tuple[int, OneHotCodes]]
) -> tuple[int, float, bool, int]:
    """A split's column, threshold, side for NaN, and the code that it sends right (-1 for a number)."""
    if split["split_type"] == "FloatFeature":
        described = floats[split["float_feature_index"]]
        return (
            described["flat_feature_index"],
            split["border"],
            described["nan_value_treatment"] != "AsTrue",
            -1,
        )
    if split["split_type"] == "OneHotFeature":
        place, codes = one_hot[split["cat_feature_index"]]
        return place, 0.0, True, codes.code(split["value"])
    raise UnreadableModel(f"it has splits of type {split['split_type']}")


def _oblivious(trees: list[dict[str, Any]]) -> _Layout:
    """Full trees in breadth-first order. With the last split at the root, leaves keep CatBoost's order."""
    levels = [(tree["splits"] or [])[::-1] for tree in trees]
    depths = np.array([len(splits) for splits in levels])
    sizes = 2 ** (depths + 1) - 1
    place = places_within(sizes)
    level = np.frexp(place + 1)[1] - 1
    is_leaf = level == np.repeat(depths, sizes)
    return _Layout(
        sizes=sizes,
        left=joined_children(np.where(is_leaf, -1, 2 * place + 1), sizes),
        right=joined_children(np.where(is_leaf, -1, 2 * place + 2), sizes),
        splits=list(chain.from_iterable(levels)),
        split_of_node=np.where(is_leaf, -1, np.repeat(starts(depths), sizes) + level),
        leaf_values=np.concatenate([tree["leaf_values"] for tree in trees]),
        leaf_weights=np.concatenate([tree["leaf_weights"] for tree in trees]),
    )


def _nested(trees: list[dict[str, Any]]) -> _Layout:
    """Trees of any shape, in breadth-first order: the children of a tree's split s are 2s + 1 and 2s + 2."""
    nodes, counts = [], []
    for tree in trees:
        queue = [tree]
        for node in queue:
            if "split" in node:
                queue += node["left"], node["right"]
        nodes += queue
        counts.append(len(queue))
    sizes = np.array(counts)
    is_split = np.array(["split" in node for node in nodes])
    split_of_node = np.where(is_split, is_split.cumsum() - 1, -1)
    split_in_tree = split_of_node - np.repeat(starts(sizes // 2), sizes)
    leaves = [node for node in nodes if "split" not in node]
    return _Layout(
        sizes=sizes,
        left=joined_children(np.where(is_split, 2 * split_in_tree + 1, -1), sizes),
        right=joined_children(np.where(is_split, 2 * split_in_tree + 2, -1), sizes),
        splits=[node["split"] for node in nodes if "split" in node],
        split_of_node=split_of_node,
        leaf_values=np.array([leaf["value"] for leaf in leaves]),
        leaf_weights=np.array([leaf["weight"] for leaf in leaves]),
    )


def _covers(layout: _Layout) -> np.ndarray:
    """CatBoost keeps only the leaves' weights. Add them up, from the deepest splits to the roots."""
    cover = np.zeros(len(layout.left))
    cover[layout.left < 0] = layout.leaf_weights
    for splits in reversed(splits_by_depth(starts(layout.sizes), layout.left, layout.right)):
        cover[splits] = cover[layout.left[splits]] + cover[layout.right[splits]]
    return cover
