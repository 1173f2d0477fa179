"""The way from one raw column to one transformed column, which can be run without the other columns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from interplay.models.feeding import is_sparse


class Block(NamedTuple):
    """Columns (rows, k) on their way through the steps. `stored` marks the entries of a sparse matrix."""

    values: np.ndarray
    stored: np.ndarray | None = None

    @classmethod
    def of(cls, matrix: Any) -> Block:
        if not is_sparse(matrix):
            return cls(np.asarray(matrix))
        rows = matrix.tocsr()
        stored = np.zeros(rows.shape, bool)
        stored[np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr)), rows.indices] = True
        return cls(rows.toarray(), stored)

    def matrix(self, dtype: np.dtype) -> Any:
        """A copy as a step takes it. A stored zero stays stored."""
        if self.stored is None:
            return self.values.astype(dtype)
        from scipy.sparse import csr_matrix

        return csr_matrix((self.values[self.stored], np.nonzero(self.stored)), self.values.shape, dtype)

    def column(self, index: int) -> Block:
        return Block(
            self.values[:, index, None], None if self.stored is None else self.stored[:, index, None]
        )

    def filled(self, absent: float) -> np.ndarray:
        return self.values if self.stored is None else np.where(self.stored, self.values, absent)


Operation = Callable[[Block], Block]


def to_sparse(block: Block) -> Block:
    values = block.values.astype(np.float64) if block.values.dtype == object else block.values
    return Block(values, values != 0)


def to_dense(block: Block) -> Block:
    return Block(block.values)


@dataclass(frozen=True, eq=False)
class Wire:
    """A raw column itself, or one `output` of an `operation` on another wire."""

    column: int
    parent: Wire | None = None
    operation: Operation = to_dense
    output: int = 0
    keeps_values: bool = True  # the raw values arrive as they are, but for filling in missing ones

    def through(self, operation: Operation, output: int = 0, *, keeps_values: bool = False) -> Wire:
        return Wire(self.column, self, operation, output, self.keeps_values and keeps_values)

    def run(self, raw: Block, done: dict[tuple[Wire, Operation], Block]) -> Block:
        """This wire's values. `done` lets the outputs of one operation share a call."""
        if self.parent is None:
            return raw
        key = self.parent, self.operation
        if key not in done:
            done[key] = self.operation(self.parent.run(raw, done))
        return done[key].column(self.output)


UNTRACED = Wire(-1, keeps_values=False)
"""Stands for an output of a step that cannot be followed."""
