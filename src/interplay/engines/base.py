"""The questions that an engine answers. All follow from `vary`; a sum of parts has shortcuts."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any, Protocol, TypeVar

import numpy as np

from interplay.data.column import Column
from interplay.data.rows import Rows
from interplay.data.table import Table
from interplay.engines.moments import Moments, weighted_sum
from interplay.engines.runner import Runner
from interplay.errors import check_memory
from interplay.models.ensemble import Ensemble
from interplay.models.model import Model, OutOfBag
from interplay.models.outputs.output import Output
from interplay.notes import Note

Reduced = TypeVar("Reduced")
Reduce = Callable[[int, slice, np.ndarray], Reduced]
Pair = tuple[int, int]
Mixer = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""(points (n,), others (v,), coalitions (v, players)) -> raw scores (n, v, raw), without offsets.

The first two are row numbers. Variant i of a point takes the features of coalitions[i] from it, and the
rest from the row others[i].
"""


@dataclass(frozen=True, eq=False)
class Change:
    """Variants of each row in which `features[i]` takes the values `values[i][picks[i]]`.

    The picks broadcast to (rows, *shape). A first axis of length 1 gives every row the same variants.
    """

    features: tuple[int, ...] = ()
    values: tuple[Column, ...] = ()
    picks: tuple[np.ndarray, ...] = ()
    is_borrowed: bool = False  # whether the values are whole columns, of rows like those that are changed

    @classmethod
    def lattice(cls, grids: dict[int, Column]) -> Change:
        """Every combination of the grids' values."""
        picks = np.ix_([0], *(np.arange(len(grid)) for grid in grids.values()))[1:]
        return cls(tuple(grids), tuple(grids.values()), picks)

    @classmethod
    def borrowing(cls, rows: Rows, features: Sequence[int], donors: np.ndarray) -> Change:
        """The features take their values together from other rows."""
        return cls(tuple(features), tuple(rows.table[j] for j in features), (donors,) * len(features), True)

    @classmethod
    def observed(cls, rows: Rows, features: Sequence[int]) -> tuple[Change, np.ndarray]:
        """Every combination of the features' values that the rows hold, and which of them each row holds."""
        first, variant_of_row = rows.table.distinct(features)
        return cls.borrowing(rows, features, first[None]), variant_of_row

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return np.broadcast_shapes(*(pick.shape[1:] for pick in self.picks))

    @property
    def size(self) -> int:
        return prod(self.shape)

    def picks_of(self, block: slice | np.ndarray) -> list[np.ndarray]:
        return [pick if len(pick) == 1 else pick[block] for pick in self.picks]


class SumOfParts(Protocol):
    """One output of a model as a sum of parts that the engine has read, such as the leaves of trees.

    Statistics that are linear in the model are then exact on every row, without predicting any.
    """

    def averages_quickly(self, n_rows: int, subsets: Sequence[Sequence[int]]) -> bool:
        """Whether the partial dependence of these sets of features on all these rows needs no budget."""

    def pair_counts(self, rows: Rows) -> list[Any]:
        """The first of H's two passes over the rows. Counts of different rows add up."""

    def pair_moments(self, rows: Rows, counts: list[Any], pairs: Sequence[Pair], joint: bool) -> Moments:
        """The second pass, given all rows' counts: (residual or joint PD, pairs, targets). These add up too."""

    def shapley_cost(self, n_rows: int, n_background: int) -> float:
        """The cost of `shapley_values`, in the unit of `Engine.cost`."""

    def shapley_pairs(self, player_of: np.ndarray) -> np.ndarray:
        """The players that can interact: (pairs, 2)."""

    def shapley_values(
        self, rows: Rows, background: Rows, player_of: np.ndarray, given: int = -1
    ) -> np.ndarray:
        """Exact values (rows, players, targets), or with a `given` player each one's interaction with it."""


class Engine(ABC):
    """Predicts a model on variants of rows. It states what work costs, and leaves budgets to its caller."""

    name: str
    trees: Ensemble | None = None  # if it has read them
    unused: frozenset[int] = frozenset()  # of a wide table, the features that are known to have no effect

    def __init__(self, model: Model, runner: Runner, notes: tuple[Note, ...] = ()) -> None:
        self.model = model
        self.runner = runner
        self.notes = notes
        self.precision = model.precision

    @abstractmethod
    def vary(
        self,
        rows: Rows,
        changes: Sequence[Change],
        output: Output,
        reduce: Reduce[Reduced],
        out_of_bag: OutOfBag | None = None,
    ) -> Iterator[tuple[int, Reduced]]:
        """Predict every variant of every row, a bounded block at a time.

        Yields a change's number and `reduce(number, block, predictions)`, for predictions of shape
        (rows in the block, *change.shape, targets). Each change's blocks come in row order.
        With `out_of_bag`, a row is predicted by the members that were fitted without it.
        """

    @abstractmethod
    def cost(self, changes: Sequence[Change]) -> float:
        """The cost of `vary` for one row, where calling a model for one prediction costs 1."""

    @abstractmethod
    def mixer(self, table: Table, player_of: np.ndarray) -> Mixer:
        """Predicts rows that mix two of the table's rows. It may be called from the runner's threads."""

    def parts(self, output: Output) -> SumOfParts | None:
        """The output as a sum of parts, if it is one and this engine has read them."""
        return None

    def distinct(self, table: Table, feature: int) -> tuple[np.ndarray, np.ndarray]:
        """A row for each value of a feature that the model may tell apart, and each row's place among them."""
        return table.distinct([feature])

    def rounding(self, rows: Rows, output: Output) -> np.ndarray:
        """For each target, the size below which a difference of averages is only rounding."""
        some = rows.take(np.linspace(0, len(rows) - 1, 16).astype(np.intp), None)
        return max(self.precision, 1e-14) * np.abs(self.predict(some, output)).max(axis=0)

    def individual(
        self, rows: Rows, changes: Sequence[Change], output: Output, out_of_bag: OutOfBag | None = None
    ) -> list[np.ndarray]:
        """All the predictions of `vary`: (rows, *shape, targets) for each change."""
        size = len(rows) * sum(change.size for change in changes) * len(output.targets)
        check_memory(
            8 * size, "These predictions", "Use fewer rows (max_rows, n_curves), features or grid points."
        )
        results = [np.empty((len(rows), *change.shape, len(output.targets))) for change in changes]

        def keep(number: int, block: slice, predictions: np.ndarray) -> None:
            results[number][block] = predictions

        for _ in self.vary(rows, changes, output, keep, out_of_bag):
            pass
        return results

    def predict(self, rows: Rows, output: Output, out_of_bag: OutOfBag | None = None) -> np.ndarray:
        return self.individual(rows, [Change()], output, out_of_bag)[0]

    def average(self, rows: Rows, changes: Sequence[Change], output: Output) -> list[np.ndarray]:
        """Partial dependence: the weighted mean over the rows of each variant, (*shape, targets)."""
        totals = [np.zeros((*change.shape, len(output.targets))) for change in changes]
        shares = rows.shares()
        for number, total in self.vary(
            rows, changes, output, lambda _, block, predictions: weighted_sum(predictions, shares[block])
        ):
            totals[number] += total
        return totals

    def average_at_rows(
        self, rows: Rows, subsets: Sequence[Sequence[int]], output: Output
    ) -> list[np.ndarray]:
        """Each subset's partial dependence at every row's own values, (rows, targets)."""
        observed = [Change.observed(rows, features) for features in subsets]
        means = self.average(rows, [change for change, _ in observed], output)
        return [mean[variant_of_row] for mean, (_, variant_of_row) in zip(means, observed, strict=True)]

    def pair_variances(self, rows: Rows, pairs: Sequence[Pair], output: Output) -> np.ndarray:
        """Variances over the rows of PD_jk - PD_j - PD_k and of PD_jk: (2, pairs, targets)."""
        features = sorted({j for pair in pairs for j in pair})
        terms = self.average_at_rows(rows, [*((j,) for j in features), *pairs], output)
        main, weights = dict(zip(features, terms, strict=False)), rows.weights_of()
        both = terms[len(features) :]
        residuals = (term - main[j] - main[k] for term, (j, k) in zip(both, pairs, strict=True))
        return np.array(
            [[Moments.of(term, weights).variance for term in found] for found in (residuals, both)]
        )
