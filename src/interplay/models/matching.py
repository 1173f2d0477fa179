"""Match the columns that a model was fitted on to the columns of a table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np

from interplay.data.table import Table
from interplay.errors import listing
from interplay.notes import Note, Topic


@dataclass(frozen=True)
class Match:
    columns: tuple[str, ...]  # the table's names, in the model's order
    model_names: tuple[str, ...] | None  # what the model calls them, if it was given names
    notes: tuple[Note, ...] = ()


def match_columns(table: Table, names: Any, width: int | None, *, underscores: bool = False) -> Match:
    """By name where both sides have names, and otherwise by position.

    `names` and `width` are None if the model does not know them. `underscores` says that the model
    has replaced the spaces in its names.
    """
    if names is None or not len(names):
        return _by_position(table, None, width)
    names = tuple(str(name) for name in names)
    spelled = {name.replace(" ", "_"): name for name in table.names} if underscores else {}
    spelled |= {name: name for name in table.names}
    absent = [name for name in names if name not in spelled]
    if absent and _are_made_up(names):
        return _by_position(table, None, len(names))
    is_array = isinstance(table.native, np.ndarray)
    if is_array and _are_numbered(table.names, "x") and (absent or len(names) == table.width):
        return _by_position(table, names, len(names))
    if len(absent) == len(names) and _are_numbered(table.names, "(?:column_)?"):
        return _by_position(table, names, len(names))
    if absent:
        raise _absent_columns(absent, [name for name in table.names if name not in names])
    columns = tuple(spelled[name] for name in names)
    taken = set(columns)
    extra = [name for name in table.names if name not in taken]
    notes = (Note(Topic.COLUMNS_LEFT_OUT, columns=tuple(extra)),) if extra else ()
    return Match(columns, names, notes)


def _by_position(table: Table, names: tuple[str, ...] | None, width: int | None) -> Match:
    if width is not None and width != table.width:
        which = "the columns it was fitted on" if names is None else listing(names)
        raise ValueError(
            f"The model takes {width} columns but X has {table.width}, and they cannot be matched by name. "
            f"Pass exactly {which}, in that order."
        )
    return Match(table.names, names)


def _are_made_up(names: Sequence[str]) -> bool:
    """Whether these are the names that CatBoost or LightGBM gives to the columns of an array."""
    return any(
        all(name == f"{prefix}{place}" for place, name in enumerate(names)) for prefix in ("", "Column_")
    )


def _are_numbered(names: Sequence[str], prefix: str) -> bool:
    """Whether the names only count the columns. There is a gap where y was taken out."""
    found = [re.fullmatch(rf"{prefix}(\d+)", name) for name in names]
    numbers = [int(match[1]) for match in found if match]
    return len(numbers) == len(names) and numbers == sorted(numbers)


def _absent_columns(absent: list[str], spare: list[str]) -> ValueError:
    closest = get_close_matches(absent[0], spare, n=1)
    hint = f" Is {closest[0]!r} meant to be {absent[0]!r}?" if closest else ""
    return ValueError(
        f"X lacks {listing(absent)}, which the model was fitted on. "
        f"Add or rename columns so that X has all of the model's.{hint}"
    )
