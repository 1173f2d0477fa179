"""The trend of a feature's Shapley values along the feature, and what is left around it."""

from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from interplay.results.base import PlotMethod, Result, per_target
from interplay.results.info import Info
from interplay.results.tables import describe, tidy


@dataclass(frozen=True, eq=False, kw_only=True)
class Trends(Result):
    """How each feature's Shapley values change along the feature, in arrays of shape (features, [output]).

    Attributes
    ----------
    direction : "increasing", "decreasing", "mixed" or "flat"; "none" for categories and groups.
    monotonicity, linearity : the share of the trend's variance that the best monotone curve, or the best
        straight line, explains. Missing values are left out. NaN for categories, groups and flat trends.
    strength : the trend's standard deviation.
    spread : the root mean square distance from the trend, which comes from interactions.
    """

    features: tuple[str, ...]
    direction: np.ndarray = per_target(1)
    monotonicity: np.ndarray = per_target(1)
    linearity: np.ndarray = per_target(1)
    strength: np.ndarray = per_target(1)
    spread: np.ndarray = per_target(1)
    info: Info

    def _columns(self) -> dict[str, np.ndarray]:
        return {name: array for name, array in vars(self).items() if isinstance(array, np.ndarray)}

    def to_frame(self) -> Any:
        return tidy(self.info, {"feature": self.features}, self._columns())

    plot = PlotMethod("shapley.trends.plot_trends")

    def __repr__(self) -> str:
        table = nw.from_native(self.to_frame())
        return describe("Trends", self.info, table.columns, table.rows())
