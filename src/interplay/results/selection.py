"""Features selected at a false discovery rate."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from interplay.results.base import PlotMethod, Result
from interplay.results.importance import Importance
from interplay.results.info import Info
from interplay.results.tables import describe, tidy


@dataclass(frozen=True, eq=False, kw_only=True)
class Selection(Result):
    """Which features add something given the others.

    Attributes
    ----------
    importance : the mean rise in loss under conditional resampling. Its error is that over the rows.
    p_values, q_values : for each feature, before and after the Benjamini-Yekutieli adjustment.
    fdr : the false discovery rate asked for.
    """

    importance: Importance
    p_values: np.ndarray
    q_values: np.ndarray
    fdr: float

    @property
    def features(self) -> tuple[str, ...]:
        """All that were tested."""
        return self.importance.features

    @property
    def info(self) -> Info:
        return self.importance.info

    @property
    def selected(self) -> list[str]:
        """The features whose q-value is within `fdr`, most important first."""
        return [self.features[j] for j in self.importance.ranking() if self.q_values[j] <= self.fdr]

    def to_frame(self) -> Any:
        values = {"importance": self.importance.values, "std_error": self.importance.std_error}
        tests = {"p_value": self.p_values, "q_value": self.q_values, "selected": self.q_values <= self.fdr}
        return tidy(self.info, {"feature": self.features}, values | tests)

    plot = PlotMethod("importance.plot_selection")

    def __repr__(self) -> str:
        values, q = self.importance.values, self.q_values
        rows = [
            (self.features[j], values[j], q[j], "yes" if q[j] <= self.fdr else "no")
            for j in self.importance.ranking()
        ]
        title = (
            f"{len(self.selected)} of {len(self.features)} selected at a false discovery rate of {self.fdr:g}"
        )
        return describe(title, self.info, ("feature", self.importance.label, "q-value", "selected"), rows)
