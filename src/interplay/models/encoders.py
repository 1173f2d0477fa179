"""Columns as the numbers that trees compare. Each library's reader adds its own rules to these."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from interplay.data.column import Column
from interplay.data.table import Table
from interplay.models.ensemble import Encoder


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
    """For a column that a booster knows by its codes. `levels` are those that it stored, if any."""
    column = table[index]
    if levels is None:
        return Numbers(dtype) if column.categories is None else Levels(column.categories.tolist())
    if holds_labels(column):
        return Levels(levels)
    # The boosters read the numbers in an array as codes. In a frame they are the levels, if they can be.
    are_codes = isinstance(table.native, np.ndarray) or any(isinstance(level, str) for level in levels)
    return Numbers(dtype) if are_codes else Levels(levels)
