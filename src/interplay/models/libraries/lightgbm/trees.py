"""Read LightGBM's trees from its model text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from interplay.data.column import Column
from interplay.models.ensemble import (
    Encoder,
    Ensemble,
    Listed,
    UnreadableModel,
    build_ensemble,
    places_within,
    require_trees,
    set_bits,
    starts,
)

_CATEGORICAL_BIT, _DEFAULT_LEFT_BIT = 1, 2
_MISSING_NONE, _MISSING_ZERO = 0, 1
_ZERO_RADIUS = float(np.float32(1e-35))


@dataclass(frozen=True)
class LightGBMEncoder:
    numbers: Encoder
    is_categorical: bool

    def __call__(self, column: Column) -> np.ndarray:
        values = self.numbers(column)
        return (
            np.trunc(values) if self.is_categorical else np.where(np.abs(values) <= _ZERO_RADIUS, 0.0, values)
        )


def read_header(text: str) -> dict[str, str]:
    """The settings above the trees. A flag has an empty value."""
    header = re.split(r"\nTree=|\nend of trees", text, maxsplit=1)[0]
    return dict(line.partition("=")[::2] for line in header.split("\n"))


class _Fields:
    """The text of each field, collected over the trees so that it is parsed in one call."""

    def __init__(self, text: str) -> None:
        self._lines: dict[str, list[str]] = {}
        for line in text[text.find("\nTree=") : text.find("\nend of trees")].split("\n"):
            name, _, values = line.partition("=")
            self._lines.setdefault(name, []).append(values)

    def __call__(self, name: str, dtype: type) -> np.ndarray:
        text = " ".join(self._lines.get(name, ())).strip()
        return np.fromstring(text, dtype=dtype, sep=" ") if text else np.empty(0, dtype)


def read_lightgbm(text: str, encoders: Sequence[Encoder]) -> Ensemble:
    header, field = read_header(text), _Fields(text)
    n_leaves = field("num_leaves", np.intp)
    require_trees(len(n_leaves))
    if field("is_linear", np.intp).any():
        raise UnreadableModel("its leaves are linear models (linear_tree)")
    n_raw = int(header["num_tree_per_iteration"])

    # Each tree is laid out as its splits, the root first, and then its leaves.
    n_splits, sizes = n_leaves - 1, 2 * n_leaves - 1
    roots = starts(sizes)
    root_of_split, first_leaf = np.repeat(roots, n_splits), np.repeat(roots + n_splits, n_splits)
    splits = root_of_split + places_within(n_splits)
    leaves = np.repeat(roots + n_splits, n_leaves) + places_within(n_leaves)

    def spread(at_splits: np.ndarray, at_leaves: np.ndarray | int = 0) -> np.ndarray:
        nodes = np.empty(sizes.sum(), at_splits.dtype)
        nodes[splits], nodes[leaves] = at_splits, at_leaves
        return nodes

    def children(name: str) -> np.ndarray:
        child = field(name, np.intp)
        return spread(np.where(child < 0, first_leaf + ~child, root_of_split + child), -1)

    threshold, decision = field("threshold", np.float64), field("decision_type", np.intp)
    is_categorical, missing_type = decision & _CATEGORICAL_BIT != 0, decision >> 2
    # Without a rule for missing values, NaN is compared as 0. At a categorical split it always goes right.
    missing_left = np.where(missing_type == _MISSING_NONE, threshold >= 0, decision & _DEFAULT_LEFT_BIT != 0)
    value = field("leaf_value", np.float64)
    if "average_output" in header:
        value /= len(n_leaves) // n_raw

    return build_ensemble(
        sizes=sizes,
        first_output=np.arange(len(sizes)) % n_raw,
        left=children("left_child"),
        right=children("right_child"),
        feature=spread(field("split_feature", np.intp)),
        threshold=spread(threshold),
        missing_left=spread(missing_left & ~is_categorical),
        zero_is_missing=spread((missing_type == _MISSING_ZERO) & ~is_categorical),
        is_categorical=spread(is_categorical),
        listed=_listed(field, splits[is_categorical], threshold[is_categorical].astype(np.intp)),
        value=spread(np.zeros(len(splits)), value),
        intercept=np.zeros(n_raw),
        encoders=encoders,
        cover=spread(field("internal_count", np.intp), field("leaf_count", np.intp)),
        gain=spread(field("split_gain", np.float64)),
    )


def _listed(field: _Fields, splits: np.ndarray, set_in_tree: np.ndarray) -> Listed:
    """The codes that go left. Each categorical split names one of its tree's bitsets, of any length."""
    n_sets = field("num_cat", np.intp)
    n_sets = n_sets[n_sets > 0]
    boundaries = field("cat_boundaries", np.intp)  # n_sets + 1 for each tree
    n_words = np.delete(np.diff(boundaries), starts(n_sets + 1)[1:] - 1)
    split_of_set = np.empty_like(splits)
    split_of_set[np.repeat(starts(n_sets), n_sets) + set_in_tree] = splits
    word, bit = set_bits(field("cat_threshold", np.int64)[:, None])
    nodes = np.repeat(split_of_set, n_words)[word]
    order = np.argsort(nodes, kind="stable")
    return nodes[order], (32 * places_within(n_words)[word] + bit)[order]
