"""Bring a second table (a background, or rows to explain) into the form of X."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from interplay.data.backends.numpy_table import NumpyTable
from interplay.data.backends.sparse_table import SparseTable
from interplay.data.intake import as_table
from interplay.data.table import Table
from interplay.errors import listing


def named_like(
    other: Any, whole: Sequence[str], taken: Sequence[str], argument: str, needed: Sequence[str] | None = None
) -> Table:
    """Name another table: an array gets the names of X (`whole`), or of the columns that the model takes."""
    table = as_table(other, argument=argument)
    if isinstance(table, NumpyTable | SparseTable):
        for names in (whole, taken):
            if len(names) == table.width:
                return type(table)(table.native, names)
        raise ValueError(
            f"{argument} has {table.width} columns but X has {len(whole)}. Give it the columns of X."
        )
    if absent := [name for name in (taken if needed is None else needed) if name not in table.names]:
        raise ValueError(
            f"{argument} lacks the columns {listing(absent)}. Give it the columns of X, or as an array."
        )
    return table


def conform(other: Table, reference: Table) -> Table:
    """Give a table the reference's container, column order and dtypes, widened where a value would not fit."""
    other = other.select(reference.names)
    if other.is_sparse and reference.is_sparse:
        dtype = np.promote_types(other.native.dtype, reference.native.dtype)
        return reference.like(type(reference.native)(other.native).astype(dtype, copy=False))
    if type(other) is type(reference) and all(other[j].same_type(reference[j]) for j in range(other.width)):
        return other.declare_categorical(reference.categorical)
    columns = [reference[j].converting(other[j]) for j in range(other.width)]
    return reference.like(reference.assemble(columns))


def stack(first: Table, second: Table) -> Table:
    """The rows of both tables, which have the same columns, in dtypes that hold them all."""
    if first.is_sparse:
        from scipy.sparse import vstack

        return first.like(vstack([first.native, second.native], format="csr"))
    below = [first[j].converting(second[j]) for j in range(first.width)]
    return first.like(
        first.assemble([lower.converting(first[j]).append(lower) for j, lower in enumerate(below)])
    )
