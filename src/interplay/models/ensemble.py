"""The one form into which every tree library's model is read."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from interplay.data.column import Column

Encoder = Callable[[Column], np.ndarray]
"""A column as the trees compare it: cast as the library does, then widened to float64.

NaN stands for missing. A categorical column gives whole-number codes; a code may be in no split's list.
"""


class UnreadableModel(ValueError):
    """The model is not a sum of trees that can be read exactly. The message says why."""


@dataclass(frozen=True)
class Ensemble:
    """Raw score = `intercept` + the sum over trees of the value of the leaf that a row reaches.

    Node arrays hold every tree, one after another. Nodes that no root leads to are allowed, and ignored.
    At a split, NaN (and 0, where `zero_is_missing`) follows `missing_left`. Any other value goes left when
    it is at most `threshold` or, at a categorical split, when being listed equals `listed_go_left`.
    """

    roots: np.ndarray  # (n_trees,) node of each root, ascending
    first_output: np.ndarray  # (n_trees,) a tree adds to raw scores first_output ... first_output + width - 1
    left: np.ndarray  # (n_nodes,) node of the left child; negative at a leaf
    right: np.ndarray
    feature: np.ndarray  # (n_nodes,) place in the model's columns; anything at a leaf
    threshold: np.ndarray  # (n_nodes,) float64, may be infinite
    missing_left: np.ndarray  # (n_nodes,) bool
    zero_is_missing: np.ndarray  # (n_nodes,) bool
    is_categorical: np.ndarray  # (n_nodes,) bool
    listed_start: np.ndarray  # (n_nodes + 1,) a node lists listed[listed_start[node]:listed_start[node + 1]]
    listed: np.ndarray  # category codes, ascending within a node
    listed_go_left: bool
    value: np.ndarray  # (n_nodes, width) float64, with learning rates and averaging applied; read at leaves
    intercept: np.ndarray  # (n_raw_scores,)
    encoders: tuple[Encoder, ...]  # one for each of the model's columns
    cover: np.ndarray  # (n_nodes,) training weight, as the library counts it
    gain: np.ndarray  # (n_nodes,) fall in the training loss at a split; NaN if the library keeps none
    # Behind a pipeline, `feature` counts the trees' own inputs, and this gives the model's column that feeds
    # each. A column's encoder then returns (rows, inputs that it feeds), those inputs in ascending order.
    source: np.ndarray | None = None

    @property
    def column(self) -> np.ndarray:
        """(n_nodes,) the model's column that decides each split; anything at a leaf."""
        return self.feature if self.source is None else self.source.take(self.feature, mode="clip")
