"""Exact interventional Shapley values of the sum of the trees, and their pairwise interactions."""

from functools import partial

import numpy as np

from interplay.data.rows import Rows, blocks
from interplay.engines.tree.compile.binned_rows import get_column
from interplay.engines.tree.compile.compiled_model import CompiledModel
from interplay.engines.tree.kernels.boxes import Boxes
from interplay.engines.tree.kernels.patterns import coalition_shares
from interplay.engines.tree.kernels.shapley_walk import MOST_PLAYERS, Sample, tree_shapley
from interplay.engines.tree.kernels.vectors import BLOCK

_CHUNK_CELLS = 1 << 22
_TASK_LEAF_ROWS = 1 << 28
_LEAST_TASKS = 4


def count_cycles(boxes: Boxes, n_rows: int, n_background: int) -> float:
    """Roughly how many processor cycles `raw_values` takes."""
    n_leaves = np.bincount(np.diff(boxes.side_start))[1:]
    size = np.minimum(np.arange(1, len(n_leaves) + 1), 60)
    x, z = (np.minimum(n, 2.0**size) for n in (n_rows, n_background))
    shared = np.clip(np.log2(n_rows + n_background) - 3 - size, 1, 8)  # leaves in a patch
    joins = x * z * (0.1 + 4 * 0.75**size)
    return float(n_leaves @ ((8 * n_rows + 4 * n_background) / shared + joins))


def pairs_on_a_path(boxes: Boxes, player_of: np.ndarray) -> np.ndarray:
    """The players that share a path: (pairs, 2)."""
    from scipy import sparse

    n_players = player_of.max() + 1
    players = player_of[boxes.feature[boxes.sides]]
    on_path = sparse.csr_array(
        (np.ones(len(players), bool), players, boxes.side_start), (len(boxes.end), n_players)
    )
    return np.argwhere(np.triu((on_path.T @ on_path).toarray(), 1))


def raw_values(
    compiled: CompiledModel, rows: Rows, background: Rows, player_of: np.ndarray, given: int
) -> np.ndarray:
    """Shapley values (rows, players, raw scores), or each player's interaction with a `given` one, if not -1."""
    boxes, n_players = compiled.boxes, player_of.max() + 1
    x_bins, z_bins = (compiled.binned.all_bins(part.table) for part in (rows, background))
    weights = background.shares()
    result = np.zeros((len(rows), n_players, compiled.n_raw))
    width = boxes.value.shape[1]
    size = max(BLOCK, _CHUNK_CELLS // (n_players * width) // BLOCK * BLOCK)
    for chunk in blocks(len(rows), size):
        bins, n_rows = x_bins[chunk.start // BLOCK : -(-chunk.stop // BLOCK)], chunk.stop - chunk.start
        if np.array_equal(bins, z_bins):
            sample = Sample(bins, n_rows, 0, weights)
        else:
            sample = Sample(np.concatenate([bins, z_bins]), n_rows, len(bins) * BLOCK, weights)
        tasks = _tasks(boxes, len(sample.bins) * BLOCK)
        work = partial(tree_shapley, boxes, player_of=player_of, given=given, sample=sample)
        for trees, values in zip(tasks, compiled.runner.map(work, tasks, "Shapley values"), strict=True):
            first = boxes.first_output[trees[0]]
            result[chunk, :, first : first + width] += values.transpose(0, 2, 1)
        _add_long_paths(boxes, player_of, given, sample, result[chunk])
    return result


def _tasks(boxes: Boxes, n_rows: int) -> list[np.ndarray]:
    """Batches of trees that add to the same raw scores."""
    outputs, tasks = np.unique(boxes.first_output), []
    n_tasks = -(-max(_LEAST_TASKS, len(boxes.end) * n_rows // _TASK_LEAF_ROWS) // len(outputs))
    for output in outputs:
        trees = np.flatnonzero(boxes.first_output == output)
        tasks += np.array_split(trees, min(n_tasks, len(trees)))
    return tasks


def _add_long_paths(
    boxes: Boxes, player_of: np.ndarray, given: int, sample: Sample, values: np.ndarray
) -> None:
    """The same game in matrices, for the rare leaves with more players than a pattern has bits."""
    for leaf in np.flatnonzero(np.diff(boxes.side_start) > MOST_PLAYERS):
        sides = boxes.sides[boxes.side_start[leaf] : boxes.side_start[leaf + 1]]
        players, place = np.unique(player_of[boxes.feature[sides]], return_inverse=True)
        if len(players) <= MOST_PLAYERS or (given >= 0 and given not in players):
            continue
        missed = np.zeros((len(sample.bins) * BLOCK, len(players)), bool)
        for side, column in zip(sides, place, strict=True):
            edges = boxes.edges[boxes.edge_start[side] : boxes.edge_start[side + 1]]
            bins = get_column(sample.bins, boxes.feature[side], len(missed))
            missed[:, column] |= np.searchsorted(edges, bins, side="right") % 2 == 0
        z, shares = (
            missed[sample.z_start :][: len(sample.z_weights)].astype(np.float64),
            coalition_shares(len(players) + 1),
        )
        others = players != given
        first = boxes.first_output[np.searchsorted(boxes.tree_start, leaf, side="right") - 1]
        for block in blocks(sample.n_x, max(1, _CHUNK_CELLS // len(z))):
            x = missed[block].astype(np.float64)
            weights = (
                (x @ z.T == 0) * sample.z_weights * (1 if given < 0 else z[:, ~others].T - x[:, ~others])
            )
            a, b = z[:, others].sum(axis=1).astype(int), x[:, others].sum(axis=1, keepdims=True).astype(int)
            game = (weights * shares[a - 1, b]) @ z - (weights * shares[a, b - 1]).sum(
                axis=1, keepdims=True
            ) * x
            values[block, players, first : first + boxes.value.shape[1]] += (game * others)[
                ..., None
            ] * boxes.value[leaf]
