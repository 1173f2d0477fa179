"""Steps that the tree readers share in building an `Ensemble`."""

from collections.abc import Sequence

import numpy as np

from interplay.models.ensemble import Encoder, Ensemble, UnreadableModel

Listed = tuple[np.ndarray, np.ndarray]
"""A node and a category code for each entry of the splits' lists, sorted by node and then by code."""

_NOTHING_LISTED: Listed = (np.empty(0, np.intp), np.empty(0, np.intp))
_NODES_IN_CACHE = 8192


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


def assemble(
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
    listing_nodes, codes = listed or _NOTHING_LISTED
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
