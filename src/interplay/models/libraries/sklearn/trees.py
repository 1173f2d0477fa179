"""Read scikit-learn's decision trees, the ensembles made of them, and its histogram boosting."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from interplay.data.column import Column
from interplay.models.ensemble import (
    Encoder,
    Ensemble,
    Levels,
    Listed,
    Numbers,
    UnreadableModel,
    build_ensemble,
    gather_fields,
    joined_children,
    places_within,
    set_bits,
    starts,
)
from interplay.models.origin import comes_from, overridden_method
from interplay.models.predictions import class_columns

_BITSET_SPLIT, _HASH_SPLIT = 1, 2
_FIELDS: dict[str, type] = {
    "left_child": np.int32,
    "right_child": np.int32,
    "feature": np.int32,
    "threshold": np.float64,
    "impurity": np.float64,
    "weighted_n_node_samples": np.float64,
    "missing_go_to_left": bool,
}


def is_tree(estimator: Any) -> bool:
    return comes_from(estimator, "sklearn", "BaseDecisionTree")


def is_bagging_of_trees(estimator: Any) -> bool:
    if not comes_from(estimator, "sklearn", "BaggingRegressor", "BaggingClassifier"):
        return False
    member = getattr(
        estimator, "estimator_", estimator.estimator
    )  # a subclass may have wrapped the one given
    return member is None or (is_tree(member) and overridden_method(member, "sklearn") is None)


def node_scores(value: np.ndarray, is_classifier: bool) -> np.ndarray:
    """Raw scores (n_nodes, n_raw) from a tree's (n_nodes, n_outputs, n_classes) values."""
    return class_columns(value[:, 0, :]) if is_classifier else value[:, :, 0]


def read_average(estimator: Any) -> Ensemble:
    """Read one tree, a forest or bagged trees."""
    members = [estimator] if is_tree(estimator) else estimator.estimators_
    features = getattr(estimator, "estimators_features_", None)
    if features is not None and any(getattr(tree, "is_categorical_", None) is not None for tree in members):
        raise UnreadableModel("each of the bagged trees codes the categories in its own way")
    return _read(estimator, members, 1 / len(members), member_features=features)


def read_gradient_boosting(estimator: Any) -> Ensemble:
    start = estimator.init_
    is_constant = comes_from(start, "sklearn", "DummyRegressor", "DummyClassifier") and (
        start.strategy != "stratified"
    )
    if not (is_constant or start == "zero"):
        raise UnreadableModel(f"the boosting starts from a {type(start).__name__}, not from a constant")
    intercept = estimator._raw_predict_init(np.zeros((1, estimator.n_features_in_), np.float32))[0]
    return _read(estimator, estimator.estimators_.ravel(), estimator.learning_rate, intercept)


def _read(
    estimator: Any,
    members: Sequence[Any],
    tree_weight: float,
    intercept: np.ndarray | None = None,
    member_features: Sequence[np.ndarray] | None = None,
) -> Ensemble:
    # The state holds views of all the node fields; each public attribute would build such a view anew.
    states = [member.tree_.__getstate__() for member in members]
    sizes = np.array([state["node_count"] for state in states])
    nodes = gather_fields([state["nodes"] for state in states], _FIELDS)
    left, right = joined_children(nodes["left_child"], sizes), joined_children(nodes["right_child"], sizes)
    feature, cover = nodes["feature"], nodes["weighted_n_node_samples"]
    if member_features is not None:
        first = np.repeat(starts([len(drawn) for drawn in member_features]), sizes)
        feature = np.concatenate(member_features)[first + np.maximum(feature, 0)]

    values = np.concatenate([state["values"] for state in states])
    value = node_scores(values, hasattr(members[0], "classes_"))
    value *= tree_weight
    if intercept is None:
        intercept = np.zeros(value.shape[1])

    levels = native_levels(estimator)
    is_categorical, listed = _categorical_splits(members, feature, levels) if levels else (None, None)
    return build_ensemble(
        sizes=sizes,
        first_output=np.arange(len(members)) % (len(intercept) // value.shape[1]),
        left=left,
        right=right,
        feature=feature,
        threshold=nodes["threshold"],
        missing_left=nodes["missing_go_to_left"],
        is_categorical=is_categorical,
        listed=listed,
        value=value,
        intercept=intercept,
        encoders=_encoders(estimator.n_features_in_, levels, np.float32),
        cover=cover,
        gain=_gains(nodes["impurity"], cover, left, right),
    )


def _gains(impurity: np.ndarray, cover: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The fall in weighted impurity at each split, and 0 at leaves. Overwrites `impurity`."""
    loss = np.multiply(impurity, cover, out=impurity)
    gain = loss.take(left)
    gain += loss.take(right)
    np.subtract(loss, gain, out=gain)
    gain *= left >= 0
    return gain


def _categorical_splits(
    members: Sequence[Any], feature: np.ndarray, levels: dict[int, list[Any]]
) -> tuple[np.ndarray, Listed]:
    kind = np.concatenate([member.tree_.split_kind for member in members])
    bitsets = np.concatenate([member.tree_._left_cat_bitset for member in members])
    n_levels = np.array([len(levels.get(index, ())) for index in range(max(levels) + 1)])
    nodes = np.flatnonzero(kind > 0)
    splits, codes = _left_levels(kind[nodes], bitsets[nodes], n_levels[feature[nodes]])
    return kind > 0, (nodes[splits], codes)


_HISTOGRAM_FIELDS: dict[str, type] = {
    "left": np.int32,
    "right": np.int32,
    "is_leaf": bool,
    "feature_idx": np.int32,
    "num_threshold": np.float64,
    "missing_go_to_left": bool,
    "is_categorical": bool,
    "bitset_idx": np.int32,
    "value": np.float64,
    "count": np.float64,
    "gain": np.float64,
}


def read_histogram_boosting(estimator: Any) -> Ensemble:
    """Read the trees from private attributes, as there is no public access to them."""
    trees = [tree for iteration in estimator._predictors for tree in iteration]
    sizes = np.array([len(tree.nodes) for tree in trees])
    nodes = gather_fields([tree.nodes for tree in trees], _HISTOGRAM_FIELDS)
    is_leaf = nodes["is_leaf"]
    intercept = np.ravel(estimator._baseline_prediction)

    levels = native_levels(estimator)
    # The trees number the categorical features first, and then the others.
    columns = np.array(
        [*levels, *(index for index in range(estimator.n_features_in_) if index not in levels)]
    )
    is_categorical = nodes["is_categorical"] & ~is_leaf
    splits = np.flatnonzero(is_categorical)
    bitsets = [tree.raw_left_cat_bitsets for tree in trees]
    first_bitset = np.repeat(starts([len(own) for own in bitsets]), sizes)
    rows, codes = set_bits(np.concatenate(bitsets)[first_bitset[splits] + nodes["bitset_idx"][splits]])

    return build_ensemble(
        sizes=sizes,
        first_output=np.arange(len(trees)) % len(intercept),
        left=joined_children(np.where(is_leaf, -1, nodes["left"]), sizes),
        right=joined_children(np.where(is_leaf, -1, nodes["right"]), sizes),
        feature=columns[nodes["feature_idx"]],
        threshold=nodes["num_threshold"],
        missing_left=nodes["missing_go_to_left"],
        is_categorical=is_categorical,
        listed=(splits[rows], codes),
        value=nodes["value"],
        intercept=intercept,
        encoders=_encoders(estimator.n_features_in_, levels, np.float64),
        cover=nodes["count"],
        gain=np.where(is_leaf, 0.0, nodes["gain"]),
    )


@dataclass(frozen=True, eq=False)
class _OrdinalCodes:
    """Codes levels as an OrdinalEncoder does: NaN and unseen levels are missing, but None can be a level."""

    levels: list[Any]

    def __call__(self, column: Column) -> np.ndarray:
        codes = Levels(self.levels)(column)
        if None in self.levels and column.values.dtype.kind == "O":
            is_none = np.array([value is None for value in column.values], dtype=bool)
            codes[is_none] = self.levels.index(None)
        return codes


def native_levels(estimator: Any) -> dict[int, list[Any]]:
    """The levels of each categorical feature, in the order of their codes."""
    if getattr(estimator, "is_categorical_", None) is None:
        return {}
    features = np.flatnonzero(estimator.is_categorical_).tolist()
    step = "encoder" if comes_from(estimator, "sklearn", "BaseHistGradientBoosting") else "categorical"
    categories = estimator._preprocessor.named_transformers_[step].categories_
    return {feature: levels.tolist() for feature, levels in zip(features, categories, strict=True)}


def _encoders(n_features: int, levels: dict[int, list[Any]], dtype: type) -> list[Encoder]:
    return [
        _OrdinalCodes(levels[index]) if index in levels else Numbers(dtype) for index in range(n_features)
    ]


def _left_levels(kind: np.ndarray, bitsets: np.ndarray, n_levels: np.ndarray) -> Listed:
    """The levels that go left at some categorical splits, whose features have `n_levels` levels."""
    plain, hashed = np.flatnonzero(kind == _BITSET_SPLIT), np.flatnonzero(kind == _HASH_SPLIT)
    rows, plain_codes = set_bits(bitsets[plain])
    tried, tried_codes = np.repeat(hashed, n_levels[hashed]), places_within(n_levels[hashed])
    goes_left = _lowbias32(bitsets[tried, 0] ^ tried_codes.astype(np.uint32)) % 2 == 1
    splits = np.concatenate([plain[rows], tried[goes_left]])
    order = np.argsort(splits, kind="stable")
    return splits[order], np.concatenate([plain_codes, tried_codes[goes_left]])[order]


def _lowbias32(words: np.ndarray) -> np.ndarray:
    """Chris Wellons' integer hash, by which extra trees send each level to a random side."""
    words = (words ^ (words >> 16)) * np.uint32(0x7FEB352D)
    words = (words ^ (words >> 15)) * np.uint32(0x846CA68B)
    return words ^ (words >> 16)
