"""Read XGBoost's trees from its saved form."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from interplay.data.column import Column
from interplay.models.ensemble import (
    Encoder,
    Ensemble,
    Listed,
    UnreadableModel,
    build_ensemble,
    joined_children,
    require_trees,
    starts,
)
from interplay.models.libraries.xgboost import ubjson

LOGISTIC = ("binary:logistic", "reg:logistic")
LOG_LINK = ("count:poisson", "reg:gamma", "reg:tweedie", "survival:cox", "survival:aft")


@dataclass(frozen=True)
class XGBoostEncoder:
    numbers: Encoder
    missing: float  # the wrapper's stand-in for NaN
    is_categorical: bool

    def __call__(self, column: Column) -> np.ndarray:
        values = self.numbers(column)
        if not np.isnan(self.missing):
            values = np.where(values == float(np.float32(self.missing)), np.nan, values)
        return np.floor(values) if self.is_categorical else values


class SavedBooster:
    """The parts of a saved booster, wherever its version keeps them."""

    def __init__(self, booster: Any) -> None:
        self._learner = ubjson.loads(bytes(booster.save_raw("ubj")))["learner"]
        self._outer = self._learner["gradient_booster"]
        self._model = self._outer.get("gbtree", self._outer)["model"]

    def stored_levels(self, feature: int) -> list[Any] | None:
        """A feature's levels in the order of their codes, text as UTF-8; None if they were not kept."""
        stored = self._model.get("cats", {}).get("enc")
        if not stored or not len(stored[feature]["values"]):
            return None
        values = stored[feature]["values"]
        if "offsets" not in stored[feature]:
            return values.tolist()
        text = values.tobytes()
        return [text[start:stop] for start, stop in pairwise(stored[feature]["offsets"].tolist())]

    def read(self, n_rounds: int, n_raw: int, encoders: Sequence[Encoder]) -> Ensemble:
        """The first `n_rounds` rounds, or all for 0."""
        if self._outer["name"] == "gblinear":
            raise UnreadableModel("the booster is linear (gblinear)")
        n_trees = int(self._model["iteration_indptr"][n_rounds or -1])
        require_trees(n_trees)
        trees = self._model["trees"][:n_trees]
        sizes = np.array([len(tree["left_children"]) for tree in trees])
        left, right = _joined(trees, "left_children", np.int32), _joined(trees, "right_children", np.int32)
        is_leaf = left < 0
        condition = _joined(trees, "split_conditions", np.float32)

        value = _leaf_values(trees, sizes, condition, np.where(is_leaf, right, 0))
        dropout = self._outer.get("weight_drop", self._model.get("weight_drop", ()))
        if len(dropout):
            value *= np.repeat(np.asarray(dropout[:n_trees], np.float64), sizes)[:, None]

        is_categorical = _joined(trees, "split_type", bool) & ~is_leaf
        with np.errstate(over="ignore"):  # x < t is x <= the float before t
            threshold = np.nextafter(condition, np.float32(-np.inf))
        return build_ensemble(
            sizes=sizes,
            first_output=np.asarray(self._model["tree_info"][:n_trees]),
            left=joined_children(left, sizes),
            right=joined_children(np.where(is_leaf, -1, right), sizes),
            feature=_joined(trees, "split_indices", np.int32),
            threshold=threshold,
            missing_left=_joined(trees, "default_left", bool),
            is_categorical=is_categorical,
            listed=_listed(trees, sizes) if is_categorical.any() else None,
            listed_go_left=False,
            value=value,
            intercept=self.intercept(n_raw),
            encoders=encoders,
            cover=_statistic(trees, "sum_hessian", len(left)),
            gain=np.where(is_leaf, 0.0, _statistic(trees, "loss_changes", len(left))),
        )

    def intercept(self, n_raw: int) -> np.ndarray:
        text = self._learner["learner_model_param"]["base_score"]
        base = np.array(text.strip("[]").split(","), dtype=np.float32).astype(np.float64)
        objective = self._learner["objective"]["name"]
        if objective in LOGISTIC:
            base = np.log(base / (1 - base))
        elif objective in LOG_LINK:
            base = np.log(base)
        return np.broadcast_to(base, n_raw).copy()


def _joined(trees: list[dict[str, Any]], field: str, dtype: type) -> np.ndarray:
    return np.concatenate([tree[field] for tree in trees], dtype=dtype, casting="unsafe")


def _statistic(trees: list[dict[str, Any]], field: str, n_nodes: int) -> np.ndarray:
    """Each node's gain or cover; NaN in older versions, which keep none for trees with vector leaves."""
    return _joined(trees, field, np.float64) if field in trees[0] else np.full(n_nodes, np.nan)


def _leaf_values(
    trees: list[dict[str, Any]], sizes: np.ndarray, condition: np.ndarray, leaf_row: np.ndarray
) -> np.ndarray:
    widths = {max(1, int(tree["tree_param"]["size_leaf_vector"])) for tree in trees}
    if len(widths) > 1:
        raise UnreadableModel("some trees have one output and others several")
    width = widths.pop()
    if width == 1:
        return condition.astype(np.float64)[:, None]
    if "leaf_weights" not in trees[0]:
        return _joined(trees, "base_weights", np.float64).reshape(-1, width)
    first_row = np.repeat(starts([len(tree["leaf_weights"]) // width for tree in trees]), sizes)
    return _joined(trees, "leaf_weights", np.float64).reshape(-1, width)[first_row + leaf_row]


def _listed(trees: list[dict[str, Any]], sizes: np.ndarray) -> Listed:
    roots = np.repeat(starts(sizes), [len(tree["categories_nodes"]) for tree in trees])
    splits = roots + _joined(trees, "categories_nodes", np.intp)
    n_listed = _joined(trees, "categories_sizes", np.intp)
    return np.repeat(splits, n_listed), _joined(trees, "categories", np.intp)
