"""Stretches of a feature's values that a search narrows down to the place where something jumps."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from interplay.data.column import Column
from interplay.data.grids import natural_step
from interplay.data.profile import Profile

_TICKS_PER_SPACING = 1e4
_MOST_TICKS = 1e15  # up to which float64 holds every whole number


@dataclass(frozen=True)
class Brackets:
    """Stretches from `low` to `high`, counted in ticks: days, whole numbers, or the last of some decimals.

    Ticks are values that the column can hold, and a limit such as 0.2 is one of them exactly.
    """

    column: Column
    low: np.ndarray
    high: np.ndarray
    origin: int = 0  # the value of tick 0, and the length of a tick, for integers and dates
    step: int = 1
    decimals: int = 0  # for floats
    listed: np.ndarray | None = None  # the value of each tick, if only these need be tried

    @classmethod
    def between(cls, profile: Profile, low: np.ndarray, high: np.ndarray) -> Brackets:
        """The stretches between these finite values, with ticks much finer than the data's own spacing."""
        column, distinct = profile.column, profile.distinct
        if distinct.dtype.kind != "f":
            origin, step = int(distinct.astype(np.int64)[:1].sum()), natural_step(distinct)
            first, last = (end.astype(np.int64) - origin for end in (low, high))
            return cls(column, first // step, -(-last // step), origin, step)
        low, high = low.astype(np.float64), high.astype(np.float64)
        spacing = np.quantile(np.diff(np.union1d(distinct, [low, high])), 0.1)
        wanted = 0 if profile.is_whole else np.ceil(np.log10(_TICKS_PER_SPACING) - np.log10(spacing))
        possible = np.floor(np.log10(_MOST_TICKS) - np.log10(np.abs([low, high]).max()))
        decimals = int(min(wanted, possible, 300))
        first, last = np.floor(low * 10.0**decimals), np.ceil(high * 10.0**decimals)
        return cls(column, first.astype(np.int64), last.astype(np.int64), decimals=decimals)

    @classmethod
    def among(cls, column: Column, listed: np.ndarray, low: np.ndarray, high: np.ndarray) -> Brackets:
        """The stretches between these values, with a tick for each of some ascending values that include them."""
        return cls(column, np.searchsorted(listed, low), np.searchsorted(listed, high), listed=listed)

    @property
    def is_open(self) -> np.ndarray:
        """Whether a tick is left between the ends."""
        return self.high - self.low > 1

    def values(self, ticks: np.ndarray) -> np.ndarray:
        if self.listed is not None:
            return self.listed[ticks]
        dtype = self.column.values.dtype
        if dtype.kind == "f":
            return (ticks / 10.0**self.decimals).astype(dtype)
        return (self.origin + ticks * self.step).astype(dtype)

    def marks(self, n_parts: int) -> np.ndarray:
        """The ticks that cut each stretch into equal parts, with its ends: (*shape, n_parts + 1)."""
        inner = (self.high - self.low)[..., None] * (np.arange(n_parts) / n_parts)
        return np.concatenate([self.low[..., None] + inner.astype(np.int64), self.high[..., None]], axis=-1)

    def part(self, n_parts: int, chosen: np.ndarray) -> Brackets:
        """One of the parts of each stretch. `chosen` may have more axes than the stretches."""
        marks = np.broadcast_to(self.marks(n_parts), (*chosen.shape, n_parts + 1))
        low, high = (np.take_along_axis(marks, chosen[..., None] + end, -1)[..., 0] for end in (0, 1))
        return replace(self, low=low, high=high)
