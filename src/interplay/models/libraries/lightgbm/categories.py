"""Which columns own LightGBM's lists of levels. It keeps the lists in the columns' order, but without names."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from interplay.data.column import Column
from interplay.data.table import Table
from interplay.errors import listing
from interplay.models.ensemble import holds_labels
from interplay.models.inputs import InputMismatch
from interplay.models.levels import FittedLevels, UnsettledLevels

_LABELLED = 1e6  # outweighs all other evidence, as LightGBM takes no labels without a list
_TIE = 1e-7


def is_split_by_level(info: str) -> bool:
    """The model's header describes a number by its range, a category by its codes, and an unusable column by none."""
    return info[0] != "[" and info != "none"


def levels_by_place(infos: Sequence[str], stored: list[list[Any]]) -> dict[int, FittedLevels]:
    """The levels that each column may have had, as far as the model alone tells."""
    found: dict[int, FittedLevels] = {}
    for levels, places in zip(stored, _best_places(_possible(infos, stored)), strict=True):
        own = FittedLevels.of(levels, is_placed=len(places) == 1, needs_category=True, unseen_is_missing=True)
        for place in places:
            found[place] = found[place].joined(own) if place in found else own
    return found


def category_columns(infos: Sequence[str], stored: list[list[Any]], table: Table) -> list[int]:
    """The column of each list, by the table's dtypes or else by its values. Empty if X holds only codes."""
    labelled = [index for index in range(table.width) if holds_labels(table[index])]
    if not stored or (not labelled and isinstance(table.native, np.ndarray)):
        return []
    if len(labelled) == len(stored):  # LightGBM's own rule
        return labelled
    scores = _possible(infos, stored)
    for number, place in zip(*np.nonzero(np.isfinite(scores)), strict=True):
        scores[number, place] = _evidence(table[int(place)], infos[place], stored[number])
    best = _best_places(scores)
    if not all(best) or not set(labelled) <= {places[0] for places in best}:
        raise InputMismatch(
            f"The model was fitted on {len(stored)} category columns, but X has {len(labelled)}: "
            f"{listing([table.names[index] for index in labelled])}. Give X the dtypes it had for fitting."
        )
    for levels, places in zip(stored, best, strict=True):
        used = [place for place in places if infos[place] != "none"]
        if used and len(places) > 1 and any(_changes(table[place], levels) for place in used):
            names = [table.names[place] for place in places]
            raise UnsettledLevels(
                f"LightGBM does not record which of {listing(names)} was a category, and their values "
                "do not tell.",
                names[0],
            )
    return [places[0] for places in best]


def _numbers_seen(info: str) -> np.ndarray:
    """The ends of a column's range in fitting, or its codes."""
    return np.array([] if info == "none" else info.strip("[]").split(":"), float)


def _possible(infos: Sequence[str], stored: list[list[Any]]) -> np.ndarray:
    """(lists, columns): 0 where the numbers that LightGBM saw could be a list's codes, and elsewhere -inf."""
    n_codes = np.full(len(infos), np.inf)
    for place, info in enumerate(infos):
        seen = _numbers_seen(info)
        if is_split_by_level(info) or ((seen >= 0) & (seen == np.floor(seen))).all():
            n_codes[place] = seen.max(initial=-1) + 1
    sizes = np.array([len(levels) for levels in stored])
    return np.where(n_codes <= sizes[:, None], 0.0, -np.inf)


def _evidence(column: Column, info: str, levels: list[Any]) -> float:
    """How much better a column's values fit a list of levels than the numbers that LightGBM saw there."""
    known = FittedLevels.of(levels).share_known(column)
    if holds_labels(column):
        return _LABELLED + known
    if not len(column.levels) or any(isinstance(level, str) for level in levels):
        return 0.0  # its numbers would be codes, as they are without a list
    values, seen = column.levels.astype(float), _numbers_seen(info)
    return known - (float(((seen.min() <= values) & (values <= seen.max())).mean()) if len(seen) else 1.0)


def _changes(column: Column, levels: list[Any]) -> bool:
    """Whether a column reaches the trees as other numbers if it owns these levels."""
    are_codes = levels == list(range(len(levels))) or any(isinstance(level, str) for level in levels)
    return holds_labels(column) or not are_codes


def _best_places(scores: np.ndarray) -> list[list[int]]:
    """For each list, the columns that it has in the best ways of giving the lists to columns in order."""

    def totals(rows: np.ndarray) -> np.ndarray:
        """The best total of the lists before each one, if that one goes to each column."""
        before = np.zeros_like(rows)
        for number in range(1, len(rows)):
            reached = np.maximum.accumulate(before[number - 1] + rows[number - 1])
            before[number] = np.append(-np.inf, reached[:-1])
        return before

    through = totals(scores) + scores + totals(scores[::-1, ::-1])[::-1, ::-1]
    return [np.flatnonzero(np.isfinite(row) & (row >= row.max() - _TIE)).tolist() for row in through]
