"""Split rows into labelled segments."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from interplay.data.bins import Bins, quantile_cuts
from interplay.data.column import Column
from interplay.data.intake import as_column, column_name, is_key
from interplay.data.profile import Profile
from interplay.data.rows import Rows
from interplay.data.table import Table
from interplay.errors import check_count, keyword
from interplay.wording import MISSING, as_text, limit_text

_MOST_SEGMENTS = 100
_FEW_VALUES = 8


@dataclass(frozen=True)
class Segments:
    """Labelled groups of rows."""

    name: str
    labels: tuple[Any, ...]
    of_row: np.ndarray  # each row's place in `labels`


def segment(by: Any, n_bins: int | None, rows: Rows, table: Table) -> Segments:
    """Split rows by a column of `table`, or by a label for each. Numbers with many values are binned."""
    if by is None:
        return Segments("", (), np.zeros(len(rows), np.intp))
    is_name = is_key(by, table.names)
    column = table.named(column_name(by, table.names, "by")) if is_name else as_column(by, "by", len(table))
    return segment_column(column.take(rows.numbers), rows.weights, n_bins)


def segment_column(column: Column, weights: np.ndarray | None, n_bins: int | None) -> Segments:
    profile = Profile(column, weights)
    if column.has_levels or len(profile.distinct) <= (_FEW_VALUES if n_bins is None else 1):
        levels = column.levels
        labels, of_row = as_text(levels) if column.kind == "datetime" else levels.tolist(), column.codes
    else:
        labels, of_row = _quantile_bins(
            column, profile, 4 if n_bins is None else check_count("by_bins", n_bins)
        )
    if column.missing.any():
        label = f"({MISSING})" if MISSING in labels else MISSING
        labels, of_row = [*labels, label], np.where(column.missing, len(labels), of_row)
    if len(labels) > _MOST_SEGMENTS:
        raise ValueError(
            f"{keyword('by')} gives {len(labels):,} segments; the limit is {_MOST_SEGMENTS}. Merge the rare levels."
        )
    return Segments("segment" if column.name == "by" else column.name, tuple(labels), of_row)


def _quantile_bins(column: Column, profile: Profile, n_bins: int) -> tuple[list[str], np.ndarray]:
    tops = quantile_cuts(profile, n_bins)
    edges = np.concatenate([profile.distinct[:1], tops])
    if edges.dtype.kind == "f":  # the outer bins take any infinite values
        edges[[0, -1]] = np.nanmin(column.values), np.nanmax(column.values)
    texts = as_text(edges)
    if edges.dtype.kind == "f":  # as few digits as leave every row in its own bin
        following = profile.distinct[np.searchsorted(profile.distinct, tops[:-1], side="right")]
        inner = [limit_text(np.array(pair), pair[0], 3) for pair in zip(tops[:-1], following, strict=True)]
        ends = [(-np.inf, np.nextafter(float(edges[0]), np.inf)), (edges[-1], np.inf)]
        first, last = (
            limit_text(np.array(pair, np.float64), end, 3) if np.isfinite(end) else str(end)
            for pair, end in zip(ends, edges[[0, -1]], strict=True)
        )
        texts = [first, *inner, last]
    labels = [f"{'(' if place else '['}{texts[place]}, {texts[place + 1]}]" for place in range(len(tops))]
    return labels, Bins(tops).place(column)
