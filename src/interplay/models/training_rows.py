"""Recognise the rows that a tree model was fitted on, from the training weight that it stores for each node.

Other rows from the same population fill the leaves in shares that differ from the stored ones by sampling
error. The training rows differ by less: not at all, or only by what the library set aside or subsampled. So the
evidence is a chi-squared statistic that is too small, with the overlap between the trees allowed for.
"""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from interplay.data.rows import Rows
from interplay.data.table import Table
from interplay.models.ensemble import Ensemble
from interplay.models.model import Model
from interplay.models.tree_nodes import Router

_MOST_TREES = 40
_MOST_CELLS = 600
_MOST_CELLS_OF_TREE = 200
_LEAST_CELL_ROWS = 2.5
_COVARIANCE_ROWS = 2000
# Limits on the chance that other rows come as close, and on the mismatch as a share of what they would have.
_CERTAIN, _DOUBTFUL = 1e-6, 1e-2
_MOST_MISMATCH = 0.7  # a bootstrap sample of the same rows has 0.5
_TOO_EVEN = 1e-4  # the chance that a sample spreads a column as evenly


@dataclass(frozen=True, eq=False)
class _Partition:
    """One tree's cells: its leaves, with those of few rows merged."""

    cell_of_row: np.ndarray
    covers: np.ndarray
    curvature: np.ndarray  # of the loss at each row when the tree was grown, up to a factor

    @property
    def shares(self) -> np.ndarray:
        return self.covers / self.covers.sum()

    def totals(self, masses: np.ndarray) -> np.ndarray:
        return np.bincount(self.cell_of_row, masses, len(self.covers))


def are_training_rows(model: Model, rows: Rows, classes: np.ndarray | None) -> bool | None:
    """Whether these are, for the most part, the model's training rows; None if that cannot be told.

    `classes` numbers each row's class, for models that weighted their classes.
    """
    try:
        trees = model.read_trees(rows.table)
        partitions = list(_partitions(model, trees, rows))
    except Exception:  # whatever keeps the trees from being read, the engine has reported it
        return None
    if not partitions:
        return None
    # A stratified split gives fresh rows the same shares of the classes.
    n_matched = len(model.targets) - 1 if model.is_classifier else 0
    is_doubtful = False
    options = list(_likely_masses(partitions, rows, classes))
    # Covers that are no counts only suggest how many rows a tree was grown on.
    lightest = min(masses[0].mean() for masses in options) or 1.0
    n_implied = max(partitions[0].covers.sum() / lightest, len(rows) / 4)
    for masses in options:
        for n_trees in {1, len(partitions)}:
            mismatch = _Mismatch(partitions[:n_trees], masses[:n_trees], n_matched)
            if mismatch.chance(mismatch.n_counted) < _CERTAIN:
                tested = _tested_columns(trees, rows.table)
                if not _are_laid_out(tested) or _match_exactly(partitions, masses, tested):
                    return True
                is_doubtful = True
            is_doubtful = is_doubtful or mismatch.chance(min(mismatch.n_counted, n_implied)) < _DOUBTFUL
    return None if is_doubtful else False


def _tested_columns(trees: Ensemble, table: Table) -> Table:
    """The columns on which the first trees split."""
    nodes = slice(trees.roots[_MOST_TREES] if len(trees.roots) > _MOST_TREES else None)
    return table.select([table.names[j] for j in np.unique(trees.column[nodes][trees.left[nodes] >= 0])])


def _are_laid_out(table: Table) -> bool:
    """Whether a column is spread more evenly than a sample would be, as in a calendar, a panel or a design.

    Fresh rows of such a layout also come closer than sampling error allows.
    """
    from scipy.special import chdtr

    for j in range(table.width):
        counts = np.bincount(table.distinct([j])[1])
        if 2 * len(counts) > len(table) and not table[j].has_levels:
            values = table[j].floats()
            counts = np.histogram(values[np.isfinite(values)], 20)[0]
        if len(counts) > 1 and counts.any():
            distance = np.sum((counts - counts.mean()) ** 2 + 1 / 12) / counts.mean()
            if chdtr(len(counts) - 1, distance) < _TOO_EVEN:
                return True
    return False


def _match_exactly(partitions: list[_Partition], masses: list[np.ndarray], table: Table) -> bool:
    """Whether the rows give the very covers, and not because they repeat a design that could be run again."""
    repeats = np.bincount(table.distinct(range(table.width))[1])
    return repeats.min() == 1 and all(
        np.allclose(one.totals(mass), one.covers, rtol=1e-3)
        for one, mass in zip(partitions, masses, strict=True)
    )


def _partitions(model: Model, trees: Ensemble, rows: Rows) -> Iterator[_Partition]:
    """The cells of the first trees that split these rows and keep their covers."""
    router, n_cells = Router(trees, rows.table), 0
    raw = np.tile(trees.intercept, (len(rows), 1))
    if rows.offset is not None:
        raw += rows.offset[:, None]
    before_round = raw.copy()
    for root, output in zip(trees.roots[:_MOST_TREES], trees.first_output, strict=False):
        if n_cells >= _MOST_CELLS or not trees.cover[root] > 0:
            return
        if output == 0:
            before_round = raw.copy()
        nodes, place_of_row = _descend(trees, router, int(root), len(rows))
        raw[:, output : output + trees.value.shape[1]] += trees.value[nodes[place_of_row]]
        is_small = trees.cover[nodes] < _LEAST_CELL_ROWS * trees.cover[root] / len(rows)
        merged = np.where(is_small, trees.cover[nodes].argmax(), np.arange(len(nodes)))
        cell = np.unique(merged, return_inverse=True)[1]
        if cell.max() > 0:
            n_cells += int(cell.max())
            covers = np.bincount(cell, trees.cover[nodes])
            yield _Partition(cell[place_of_row], covers, _curvature(model, before_round, output))


def _descend(trees: Ensemble, router: Router, root: int, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Follow a tree's heaviest splits. Returns the nodes reached, and each row's place among them."""
    least = 2 * _LEAST_CELL_ROWS * trees.cover[root] / n_rows
    waiting, reached = [(-trees.cover[root], root, np.arange(n_rows))], list[int]()
    place_of_row = np.empty(n_rows, np.intp)
    while waiting:
        _, node, own = heapq.heappop(waiting)
        is_full = len(waiting) + len(reached) >= _MOST_CELLS_OF_TREE
        if trees.left[node] < 0 or is_full or trees.cover[node] < least:
            place_of_row[own] = len(reached)
            reached.append(node)
            continue
        left = router.goes_left(node, own)
        for child, part in ((trees.left[node], own[left]), (trees.right[node], own[~left])):
            heapq.heappush(waiting, (-trees.cover[child], int(child), part))
    return np.array(reached), place_of_row


def _curvature(model: Model, raw: np.ndarray, output: int) -> np.ndarray:
    """The slope of the prediction in a raw score, which is the second derivative of the usual losses."""
    moved = raw.copy()
    moved[:, output] += 1e-5
    slopes = np.abs(model.head.response(moved) - model.head.response(raw)) / 1e-5
    return slopes[:, output if model.head.n_raw == slopes.shape[1] else -1]


def _likely_masses(
    partitions: list[_Partition], rows: Rows, classes: np.ndarray | None
) -> Iterator[list[np.ndarray]]:
    """What each row may have added to each tree's covers."""
    from scipy.optimize import nnls

    first, weightings = partitions[0], [np.ones(len(rows))]
    if rows.weights is not None:
        weightings.append(rows.weights)
    if classes is not None:
        scale = np.sqrt(first.covers)
        for weights in list(weightings):
            totals = [first.totals(weights * (classes == k)) / scale for k in range(classes.max() + 1)]
            class_weights, _ = nnls(np.transpose(totals), scale)
            weightings.append(weights * class_weights[classes] / (class_weights[classes].mean() or 1.0))
    for weights in weightings:
        yield [weights] * len(partitions)
        if any(np.ptp(one.curvature) > 1e-6 * one.curvature.max() for one in partitions):
            yield [weights * one.curvature for one in partitions]


class _Mismatch:
    """Pearson's distance between the stored shares of some trees' cells and those of our rows.

    Attributes
    ----------
    n_counted : how many rows a tree was grown on if its covers count them, and else infinity.
    """

    def __init__(self, partitions: list[_Partition], masses: list[np.ndarray], n_matched: int) -> None:
        self._n_rows, self._n_matched = len(masses[0]), n_matched
        self._parts = [
            (one, mass / (mass.sum() or np.nan)) for one, mass in zip(partitions, masses, strict=True)
        ]
        self._distance = self._expected = 0.0
        for one, mass in self._parts:
            # A whole count stands for all within a half of it, so even an exact match has some chance.
            self._distance += np.sum(
                ((one.totals(mass) - one.shares) ** 2 + self._n_rows**-2 / 12) / one.shares
            )
            self._expected += np.sum(one.totals(mass**2) * (1 / one.shares - 1))
        total = max(one.covers.sum() for one in partitions)
        are_counts = all(np.ptp(mass) == 0 and not (one.covers % 1).any() for one, mass in self._parts)
        self.n_counted = total if are_counts else np.inf

    def chance(self, n_trained: float) -> float:
        """Chernoff's bound on the chance that other rows come as close, given the size of the training set."""
        ratio = self._distance / (self._expected * (1 + self._n_rows / n_trained))
        if not ratio < _MOST_MISMATCH:
            return 1.0
        some = np.unique(np.linspace(0, self._n_rows - 1, _COVARIANCE_ROWS).astype(np.intp))
        influences = np.hstack(
            [
                (np.eye(len(one.covers))[one.cell_of_row[some]] - one.shares)
                * mass[some, None]
                / one.shares**0.5
                for one, mass in self._parts
            ]
        )
        variances = np.maximum(np.linalg.eigvalsh(influences.T @ influences), 0)
        # Each number that is matched by other means can remove the mismatch along one direction, at worst the widest.
        variances = variances[: max(len(variances) - self._n_matched, 0)] / variances.sum()
        tilts = np.logspace(-1, 7, 80)
        return float(np.exp(np.min(tilts * ratio - np.log1p(2 * np.outer(tilts, variances)).sum(axis=1) / 2)))
