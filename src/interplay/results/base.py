"""What every result shares: how it was obtained, frozen arrays, output selection and tidy tables."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import narwhals.stable.v2 as nw
import numpy as np

from interplay.errors import unknown

MOST_ROWS_SHOWN = 12

Key = TypeVar("Key")
Item = TypeVar("Item")


@dataclass(frozen=True)
class Info:
    """How a result was obtained.

    Attributes
    ----------
    scale : "response" or "link"
    targets : the class labels or output names. Arrays have a last axis over them only if there are several.
    engine : "tree" or "predict"; empty for a matrix that the user supplied.
    n_rows : the rows used.
    exact : whether nothing was sampled or approximated.
    units : what the model's output is on this scale, such as "probability" or "log-odds".
    labels : an axis label for each target, such as "probability of yes" or "predicted price".
    notes : what else a reader should know, such as why the tree engine was not used.
    library : the frame library of `to_frame`.
    """

    scale: str = "response"
    targets: tuple[Any, ...] = ("prediction",)
    engine: str = ""
    n_rows: int = 0
    exact: bool = True
    units: str = "prediction"
    labels: tuple[str, ...] = ("prediction",)
    notes: tuple[str, ...] = ()
    library: str = "pandas"

    @property
    def has_output_axis(self) -> bool:
        return len(self.targets) > 1

    def select(self, target: Any) -> tuple[Info, Any]:
        """The info of one target, and the index that picks it from an array. None keeps them all."""
        if target is None:
            return self, ...
        if target not in self.targets:
            raise unknown("target", target, "a target of this result", self.targets)
        place = self.targets.index(target)
        chosen = replace(self, targets=(self.targets[place],), labels=(self.labels[place],))
        return chosen, (..., place) if self.has_output_axis else ...

    def select_slice(self, target: Any) -> tuple[Info, slice]:
        """As `select`, for arrays that keep their output axis."""
        chosen = self.select(target)[0]
        first = self.targets.index(chosen.targets[0])
        return chosen, slice(first, first + len(chosen.targets))

    def over_all_targets(self) -> Info:
        """For a statistic that is one number whatever the number of targets."""
        return replace(self, targets=("all",), labels=(self.units,)) if self.has_output_axis else self

    def as_given(self, array: np.ndarray) -> Any:
        """The reverse of `by_output`: without the last axis where there is one target."""
        return array if self.has_output_axis else array[..., 0][()]

    def by_output(self, array: np.ndarray) -> np.ndarray:
        """The array with its output axis, even where there is one target."""
        return array if self.has_output_axis else array[..., None]

    @property
    def output_name(self) -> str:
        """What the numbers are in terms of: the one target's label, or the units of several."""
        return self.units if self.has_output_axis else self.labels[0]

    def summary(self) -> str:
        output = self.output_name
        if not self.engine:
            return output
        rows = f" {self.n_rows:,} rows," if self.n_rows else ""
        return f"{output}; {self.engine} engine,{rows} {'exact' if self.exact else 'estimated'}"


class Frozen:
    """Base of frozen dataclasses whose arrays are read-only too, also after unpickling."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            object.__setattr__(self, name, _read_only(value))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        Frozen.__post_init__(self)


class Keyed(Frozen, Mapping[Key, Item]):
    """A result that reads as a mapping, but is equal only to itself."""

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    @abstractmethod
    def _items(self) -> dict[Key, Item]: ...

    def __getitem__(self, key: Key) -> Item:
        if key not in self._items():
            raise KeyError(str(unknown(type(self).__name__, key, "in this result", self._items())))
        return self._items()[key]

    def __iter__(self) -> Iterator[Key]:
        return iter(self._items())

    def __len__(self) -> int:
        return len(self._items())


def _read_only(value: Any) -> Any:
    """Arrays as views, so that whoever made them keeps their own flags."""
    if isinstance(value, np.ndarray):
        value = value.view()
        value.flags.writeable = False
    elif isinstance(value, dict):
        value = {key: _read_only(part) for key, part in value.items()}
    elif isinstance(value, tuple) and value and isinstance(value[0], np.ndarray):
        value = tuple(map(_read_only, value))
    return value


def tidy(info: Info, keys: Mapping[str, Any], values: Mapping[str, np.ndarray]) -> Any:
    """A long table in the caller's frame library.

    Each key holds n entries. Each value has shape (n,), with the output axis if there is one;
    that axis becomes a `target` column.
    """
    n_outputs = len(info.targets)
    columns = {name: np.repeat(np.asarray(key), n_outputs) for name, key in keys.items()}
    if info.has_output_axis:
        n_keys = len(next(iter(keys.values())))
        columns["target"] = np.tile(np.asarray(info.targets), n_keys)
    columns |= {name: np.ravel(value) for name, value in values.items()}
    listed = {name: array.tolist() if array.dtype.kind in "OU" else array for name, array in columns.items()}
    return nw.from_dict(listed, backend=info.library).to_native()  # type: ignore[arg-type]


def describe(
    title: str, info: Info, header: Sequence[str], rows: Sequence[Sequence[Any]], n_rows: int = 0
) -> str:
    """A result's repr: a title, the first rows of a table, and the notes.

    A long table need list only its first `MOST_ROWS_SHOWN` rows, if `n_rows` gives its length.
    """
    cells = [list(header), *([_cell(value) for value in row] for row in rows[:MOST_ROWS_SHOWN])]
    widths = [max(len(line[place]) for line in cells) for place in range(len(header))]
    lines = ["  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)) for line in cells]
    if (n_more := max(n_rows, len(rows)) - MOST_ROWS_SHOWN) > 0:
        lines.append(f"... and {n_more:,} more")
    body = [f"  {line}".rstrip() for line in lines]
    return "\n".join([f"{title} ({info.summary()})", *body, *(f"Note: {note}" for note in info.notes)])


def _cell(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float | np.floating) else str(value)
