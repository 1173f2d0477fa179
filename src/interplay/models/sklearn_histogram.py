"""Read scikit-learn's histogram gradient boosting, which has no public access to its trees."""

from typing import Any

import numpy as np

from interplay.models.assembly import assemble, gather_fields, joined_children, set_bits, starts
from interplay.models.ensemble import Ensemble
from interplay.models.sklearn_categories import fitted_levels, make_encoders

_FIELDS: dict[str, type] = {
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
    trees = [tree for iteration in estimator._predictors for tree in iteration]
    sizes = np.array([len(tree.nodes) for tree in trees])
    nodes = gather_fields([tree.nodes for tree in trees], _FIELDS)
    is_leaf = nodes["is_leaf"]
    intercept = np.ravel(estimator._baseline_prediction)

    levels = fitted_levels(estimator, "encoder")
    # The trees number the categorical features first, and then the others.
    columns = np.array(
        [*levels, *(index for index in range(estimator.n_features_in_) if index not in levels)]
    )
    is_categorical = nodes["is_categorical"] & ~is_leaf
    splits = np.flatnonzero(is_categorical)
    bitsets = [tree.raw_left_cat_bitsets for tree in trees]
    first_bitset = np.repeat(starts([len(own) for own in bitsets]), sizes)
    rows, codes = set_bits(np.concatenate(bitsets)[first_bitset[splits] + nodes["bitset_idx"][splits]])

    return assemble(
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
        encoders=make_encoders(estimator.n_features_in_, levels, np.float64),
        cover=nodes["count"],
        gain=np.where(is_leaf, 0.0, nodes["gain"]),
    )
