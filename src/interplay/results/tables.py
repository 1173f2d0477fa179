"""Results as tables: long ones in the user's frame library, and short ones as text."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from markupsafe import Markup

from interplay.data.axis import Axis
from interplay.data.column import Kind
from interplay.results.info import Info
from interplay.wording import as_text

MOST_ROWS_SHOWN = 12
# The classes keep a notebook from reading the dollar signs in names as mathematics.
_TABLE = Markup(
    '<div class="tex2jax_ignore mathjax_ignore"><b>{}</b>'
    '<table style="white-space: pre-wrap"><thead>{}</thead><tbody>{}</tbody></table>{}</div>'
)


def tidy(info: Info, keys: Mapping[str, Any], values: Mapping[str, np.ndarray]) -> Any:
    """A long table in the caller's frame library.

    Each key holds n entries. Each value has shape (n, targets), and several targets get a column.
    """
    n_outputs = len(info.targets)
    columns = {name: np.repeat(np.asarray(key), n_outputs) for name, key in keys.items()}
    if info.has_output_axis:
        n_keys = len(next(iter(keys.values())))
        columns["target"] = np.tile(np.asarray(info.targets), n_keys)
    columns |= {name: np.ravel(value) for name, value in values.items()}
    listed = {name: array.tolist() if array.dtype.kind in "OU" else array for name, array in columns.items()}
    return nw.from_dict(listed, backend=info.library).to_native()  # type: ignore[arg-type]


def value_columns(
    parts: Sequence[tuple[Kind, np.ndarray, np.ndarray]], suffix: str = ""
) -> dict[str, np.ndarray]:
    """Table columns for the (kind, values, missing) of several features, each column of one type.

    `value` holds numbers, and `level` holds as text the categories, dates, and integers too large for floats.
    """
    numbers, texts = [np.zeros(0)], [np.zeros(0, object)]
    for kind, values, missing in parts:
        numbers.append(np.full(len(values), np.nan))
        texts.append(np.full(len(values), None))
        if kind in ("numeric", "integer"):
            numbers[-1][~missing] = values[~missing]
        if kind != "numeric" and (
            kind != "integer" or np.abs(numbers[-1][~missing]).max(initial=0) >= 1 << 53
        ):
            texts[-1][~missing] = as_text(values[~missing])
    return {
        f"value{suffix}": np.concatenate(numbers),
        f"level{suffix}": np.concatenate(texts),
        f"missing{suffix}": np.concatenate([np.zeros(0, bool), *(missing for _, _, missing in parts)]),
    }


def slot_values(axis: Axis, slots: np.ndarray) -> tuple[Kind, np.ndarray, np.ndarray]:
    """The argument of `value_columns` for these slots."""
    padded = np.concatenate([axis.grid, np.zeros(1, axis.grid.dtype)])
    return axis.kind, padded[slots], slots == len(axis.grid)


class Description(str):
    """A result's repr, which also has a form in HTML."""

    html: Markup


def describe(
    title: str,
    info: Info,
    header: Sequence[str],
    rows: Sequence[Sequence[Any]],
    n_rows: int = 0,
    remark: str = "",
) -> Description:
    """A result's repr: a title, the first rows of a table, the notes and any remark.

    A long table need list only its first `MOST_ROWS_SHOWN` rows, if `n_rows` gives its length.
    """
    title = f"{title} ({info.summary()})"
    cells = [list(header), *([_cell(value) for value in row] for row in rows[:MOST_ROWS_SHOWN])]
    widths = [max(len(line[place]) for line in cells) for place in range(len(header))]
    lines = ["  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)) for line in cells]
    n_more = max(n_rows, len(rows)) - MOST_ROWS_SHOWN
    more = [f"... and {n_more:,} more"] if n_more > 0 else []
    notes = [*(f"Note: {note}" for note in info.notes), *filter(None, [remark])]
    description = Description("\n".join([title, *(f"  {line}".rstrip() for line in [*lines, *more]), *notes]))
    head, body = (
        _tagged("tr", [_tagged("th", header)]),
        _tagged("tr", (_tagged("td", row) for row in cells[1:])),
    )
    description.html = _TABLE.format(title, head, body, _tagged("div", [*more, *notes]))
    return description


def _tagged(tag: str, contents: Iterable[Any]) -> Markup:
    return Markup().join(Markup("<{0}>{1}</{0}>").format(tag, content) for content in contents)


def _cell(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float | np.floating) else str(value)
