"""Bring a second table (a background, or rows to explain) into the form of X."""

from typing import Any

from interplay.data.intake import as_table
from interplay.data.numpy_table import NumpyTable
from interplay.data.table import Table
from interplay.errors import listing


def named_like(other: Any, whole: Table, taken: Table, argument: str) -> Table:
    """`other` with names: its own, or for an array those of X (`whole`) or of the model's part of X."""
    table = as_table(other, argument=argument)
    if not isinstance(table, NumpyTable) and (
        set(taken.names) <= set(table.names) or not isinstance(whole, NumpyTable)
    ):
        absent = [name for name in taken.names if name not in table.names]
        if absent:
            raise ValueError(f"{argument} lacks the columns {listing(absent)}. Give it the columns of X.")
        return table
    if not isinstance(table, NumpyTable):
        raise ValueError(
            f"X is an array, so pass {argument} as an array too, or name X's columns with feature_names."
        )
    for names in (whole.names, [name for name in whole.names if name in taken.names]):
        if len(names) == table.width:
            return NumpyTable(table.native, names)
    raise ValueError(
        f"{argument} has {table.width} columns but X has {whole.width}. Give it the columns of X."
    )


def conform(other: Table, reference: Table) -> Table:
    """`other` in the reference's container, column order and dtypes, widened where a value would not fit."""
    other = other.select(reference.names)
    if type(other) is type(reference) and all(other[j].same_type(reference[j]) for j in range(other.width)):
        return other.declare_categorical(reference.categorical)
    columns = [reference[j].converting(other[j]) for j in range(other.width)]
    return reference.like(reference.assemble(columns))


def stack(first: Table, second: Table) -> Table:
    """The rows of both tables, which have the same columns, in dtypes that hold them all."""
    below = [first[j].converting(second[j]) for j in range(first.width)]
    return first.like(
        first.assemble([lower.converting(first[j]).append(lower) for j, lower in enumerate(below)])
    )
