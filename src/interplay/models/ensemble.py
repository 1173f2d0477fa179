"""The one form into which every tree library's model is read, and the steps that the readers share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from interplay.data.column import Column
from interplay.data.table import Table

Encoder = Callable[[Column], np.ndarray]
"""A column as the trees compare it: cast as the library does, then widened to float64.

NaN stands for missing. A categorical column gives whole-number codes; a code may be in no split's list.
"""

Listed = tuple[np.ndarray, np.ndarray]
"""A node and a category code for each entry of the splits' lists, sorted by node and then by code."""

_NODES_IN_CACHE = 8192


class UnreadableModel(ValueError):
    """The model is not a sum of trees that can be read exactly. The message says why."""


def failure_reason(work: str, error: Exception) -> str:
    """Why some work on a model failed, for a note. Another library's message is left out: it may quote data."""
    if isinstance(error, UnreadableModel):
        return str(error).rstrip(".")
    return f"{work} failed ({type(error).__name__})"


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


@dataclass(frozen=True)
class Numbers:
    """The values, rounded to the library's floating-point type."""

    dtype: type

    def __call__(self, column: Column) -> np.ndarray:
        try:
            numbers = column.floats()
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"Column {column.name!r} holds values such as {column.levels[0]!r}, but the model takes "
                "numbers there. Encode the column as it was for fitting."
            ) from error
        with np.errstate(over="ignore"):
            return numbers.astype(self.dtype, copy=False).astype(np.float64, copy=False)


@dataclass(frozen=True, eq=False)
class Levels:
    """Each value's place among the levels seen in fitting. Any other counts as missing."""

    levels: Sequence[Any]

    def __call__(self, column: Column) -> np.ndarray:
        codes = column.codes_in(self.levels)
        return np.where(codes < 0, np.nan, codes)


def holds_labels(column: Column) -> bool:
    """Whether a column is of a category or text type."""
    return column.categories is not None or column.values.dtype.kind in "OUS"


def category_encoder(table: Table, index: int, levels: Sequence[Any] | None, dtype: type) -> Encoder:
    """The encoder of a column that a booster knows by its codes. `levels` are those that it stored, if any."""
    column = table[index]
    if levels is None:
        return Numbers(dtype) if column.categories is None else Levels(column.categories.tolist())
    if holds_labels(column):
        return Levels(levels)
    # The boosters read the numbers in an array as codes. In a frame they are the levels, if they can be.
    is_array = isinstance(table.native, np.ndarray) or table.is_sparse
    are_codes = is_array or any(isinstance(level, str) for level in levels)
    return Numbers(dtype) if are_codes else Levels(levels)


def starts(sizes: np.ndarray | Sequence[int]) -> np.ndarray:
    """Where each of some consecutive runs begins."""
    return np.cumsum(sizes, dtype=np.intp) - np.asarray(sizes, dtype=np.intp)


def places_within(sizes: np.ndarray) -> np.ndarray:
    """0, 1, ... counted afresh within each run."""
    return np.arange(sizes.sum()) - np.repeat(starts(sizes), sizes)


def joined_children(children: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Child numbers within each tree as numbers among all the nodes. Leaves stay negative."""
    joined = np.repeat(starts(sizes).astype(np.int32), sizes)
    joined *= children >= 0
    joined += children
    return joined


def gather_fields(records: Sequence[np.ndarray], dtypes: dict[str, type]) -> dict[str, np.ndarray]:
    """Some fields of one record array per tree, each joined into a plain array.

    Trees are taken in batches that fit the cache, so that a deep forest is fetched from memory only once.
    """
    edges = np.cumsum([0, *map(len, records)])
    fields: dict[str, np.ndarray] = {name: np.empty(edges[-1], dtype) for name, dtype in dtypes.items()}
    firsts = np.unique(edges[:-1] // _NODES_IN_CACHE, return_index=True)[1].tolist()
    for first, stop in zip(firsts, [*firsts[1:], len(records)], strict=True):
        batch = records[first:stop]
        for name, joined in fields.items():
            part = joined[edges[first] : edges[stop]]
            np.concatenate([tree[name] for tree in batch], out=part, casting="unsafe")
    return fields


def set_bits(words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Row and bit number of every bit that is set in rows of 32-bit words, lowest first."""
    as_bytes = np.ascontiguousarray(words, dtype="<u4").view(np.uint8)
    rows, bits = np.nonzero(np.unpackbits(as_bytes, axis=1, bitorder="little"))
    return rows, bits


def splits_by_depth(roots: np.ndarray, left: np.ndarray, right: np.ndarray) -> list[np.ndarray]:
    """The splits that a root leads to, level by level. Pruning may have left others behind."""
    levels, nodes = [], roots
    while len(nodes := nodes[left[nodes] >= 0]):
        levels.append(nodes)
        nodes = np.concatenate([left[nodes], right[nodes]])
    return levels


def require_trees(n_trees: int) -> None:
    if n_trees == 0:
        raise UnreadableModel("the model has no trees")


def build_ensemble(
    *,
    sizes: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    missing_left: np.ndarray,
    value: np.ndarray,
    intercept: np.ndarray,
    encoders: Sequence[Encoder],
    cover: np.ndarray,
    gain: np.ndarray,
    first_output: np.ndarray | None = None,
    zero_is_missing: np.ndarray | None = None,
    is_categorical: np.ndarray | None = None,
    listed: Listed | None = None,
    listed_go_left: bool = True,
) -> Ensemble:
    """An ensemble from trees of these `sizes`, each with its root first.

    Every reader gives the same dtypes, so that kernels are compiled once.
    """
    n_nodes = len(left)
    listing_nodes, codes = listed or (np.empty(0, np.intp), np.empty(0, np.intp))
    listed_start = np.zeros(n_nodes + 1, np.int32)
    if len(codes):
        listed_start[1:] = np.bincount(listing_nodes, minlength=n_nodes).cumsum()

    def typed(array: np.ndarray | None, dtype: type, length: int = n_nodes) -> np.ndarray:
        return np.zeros(length, dtype) if array is None else np.ascontiguousarray(array, dtype)

    return Ensemble(
        roots=typed(starts(sizes), np.int32),
        first_output=typed(first_output, np.int32, len(sizes)),
        left=typed(left, np.int32),
        right=typed(right, np.int32),
        feature=typed(feature, np.int32),
        threshold=typed(threshold, np.float64),
        missing_left=typed(missing_left, bool),
        zero_is_missing=typed(zero_is_missing, bool),
        is_categorical=typed(is_categorical, bool),
        listed_start=listed_start,
        listed=typed(codes, np.int32),
        listed_go_left=listed_go_left,
        value=typed(value.reshape(n_nodes, -1), np.float64),
        intercept=typed(intercept, np.float64),
        encoders=tuple(encoders),
        cover=typed(cover, np.float64),
        gain=typed(gain, np.float64),
    )
