"""The values at which a feature is evaluated."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from interplay.data.column import Column
from interplay.data.profile import Profile

_N_FINE = 1001
_FEWEST_QUANTILES = 8


@dataclass(frozen=True)
class Grid:
    """A feature's grid. `slots` holds its points in the feature's dtype, then a missing value if `has_missing`."""

    profile: Profile
    slots: Column
    has_missing: bool

    @classmethod
    def of(cls, profile: Profile, points: Any) -> "Grid":
        """Make a grid of these points. Missing gets a slot if the column has any, or the points hold None."""
        import pandas as pd

        column = profile.column
        given = np.asarray(points, dtype=None if isinstance(points, np.ndarray) else object)
        absent = pd.isna(given)
        slots = column.holding(given[~absent] if given.ndim == 1 else given)
        has_missing = bool(profile.missing_share > 0 or absent.any())
        if not len(slots) and not has_missing:
            raise ValueError(f"The grid of {column.name!r} is empty. Give at least one finite value.")
        return cls(profile, slots.append(column.missing_value()) if has_missing else slots, has_missing)

    def slim(self) -> "Grid":
        """Let go of the column's values, so that the grids of many features take little memory."""
        return Grid(self.profile.summary(1024), self.slots, self.has_missing)

    @property
    def points(self) -> np.ndarray:
        """The values that the model receives, so the values to report."""
        return self.slots.values[: len(self.slots) - self.has_missing]


def is_skewed(values: np.ndarray, weights: np.ndarray) -> bool:
    """Whether a tenth of the span of some sorted, distinct values holds half of their weight.

    The heaviest value does not count: a spike, such as at 0, needs only one point and no room.
    """
    totals = np.cumsum(np.append(0.0, np.where(np.arange(len(values)) == weights.argmax(), 0, weights)))
    ends = np.searchsorted(values, values + (values[-1] / 10 - values[0] / 10), side="right")
    return bool((totals[ends] - totals[:-1]).max() > totals[-1] / 2)


def _skewed_points(profile: Profile, resolution: int, percentiles: tuple[float, float]) -> np.ndarray:
    """Quantiles if the column is skewed, and otherwise none. Finer ones make up for those lost to ties."""
    fine, counts = np.unique(profile.quantiles(np.linspace(*percentiles, _N_FINE)), return_counts=True)
    if len(fine) < _FEWEST_QUANTILES or not is_skewed(fine.astype(np.float64), counts):
        return fine[:0]
    points = np.unique(profile.quantiles(np.linspace(*percentiles, resolution)))
    spare = np.setdiff1d(fine, points)
    count = min(resolution - len(points), len(spare))
    return np.union1d(points, spare[((np.arange(count) + 0.5) * len(spare) / max(count, 1)).astype(int)])


def spaced_points(
    profile: Profile, rule: str, resolution: int, percentiles: tuple[float, float]
) -> np.ndarray:
    """Points of a numeric or date column under the rule "auto", "uniform" or "quantile"."""
    distinct = profile.distinct
    if len(distinct) <= (resolution if rule == "auto" else 1):
        return distinct
    if rule == "quantile":
        points = np.unique(profile.quantiles(np.linspace(*percentiles, resolution)))
        if len(points) > 1:
            return points
    if rule == "auto" and len(points := _skewed_points(profile, resolution, percentiles)):
        return points
    low, high = profile.quantiles(np.array(percentiles))
    if low == high:  # one value fills the percentiles, and the tails are all there is to show
        low, high = distinct[0], distinct[-1]
    if distinct.dtype.kind == "f":
        points = np.linspace(float(low), float(high), resolution)
        return np.unique((np.round(points) if profile.is_whole else points).astype(distinct.dtype))
    step = natural_step(distinct)
    first, last = (int(end.astype(np.int64) if distinct.dtype.kind in "Mm" else end) for end in (low, high))
    ticks = {
        first + round((last - first) // step * share) * step for share in np.linspace(0, 1, resolution)[:-1]
    }
    return np.array(sorted(ticks | {last}), dtype=distinct.dtype)


def covering_nonzero(
    profile: Profile, points: np.ndarray, resolution: int, percentiles: tuple[float, float]
) -> np.ndarray:
    """These points, unless the column is mostly 0 and they miss 0 or half of the rest: then 0 and the rest's range."""
    distinct, weights = profile.distinct, profile.weights
    if distinct.dtype.kind not in "fiu" or len(distinct) <= resolution:
        return points
    others = distinct != 0
    if weights[others].sum() > weights.sum() / 2:
        return points
    is_spanned = others & (points[0] <= distinct) & (distinct <= points[-1])
    if 0 in points and weights[is_spanned].sum() > weights[others].sum() / 2:
        return points
    rest = Profile(profile.column.holding(distinct[others]), weights[others].astype(np.float64))
    return np.union1d(np.zeros(1, distinct.dtype), spaced_points(rest, "auto", resolution - 1, percentiles))


def natural_step(distinct: np.ndarray) -> int:
    """The step that keeps points like the data: dates at midnight stay at midnight."""
    if distinct.dtype.kind not in "Mm":
        return 1
    unit = np.timedelta64(1, np.datetime_data(distinct.dtype)[0])  # type: ignore[call-overload]
    gaps = np.diff(distinct).astype(np.int64)
    steps = (int(np.timedelta64(1, name) // unit) for name in ("D", "h", "m", "s"))
    return next((step for step in steps if step and not (gaps % step).any()), 1)
