"""Read scikit-learn's decision trees and the ensembles made of them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from interplay.models.assembly import Listed, assemble, gather_fields, joined_children, starts
from interplay.models.ensemble import Ensemble, UnreadableModel
from interplay.models.origin import comes_from, overridden_method
from interplay.models.predictions import class_columns
from interplay.models.sklearn_categories import fitted_levels, left_levels, make_encoders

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
    member = estimator.estimator
    return member is None or (is_tree(member) and overridden_method(member, "sklearn") is None)


def node_scores(value: np.ndarray, is_classifier: bool) -> np.ndarray:
    """Raw scores (n_nodes, n_raw) from a tree's (n_nodes, n_outputs, n_classes) values."""
    return class_columns(value[:, 0, :]) if is_classifier else value[:, :, 0]


def read_average(estimator: Any) -> Ensemble:
    """One tree, a forest or bagged trees."""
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

    levels = fitted_levels(estimator, "categorical")
    is_categorical, listed = _categorical_splits(members, feature, levels) if levels else (None, None)
    return assemble(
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
        encoders=make_encoders(estimator.n_features_in_, levels, np.float32),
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
    splits, codes = left_levels(kind[nodes], bitsets[nodes], n_levels[feature[nodes]])
    return kind > 0, (nodes[splits], codes)
