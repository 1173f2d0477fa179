"""How much each feature matters."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from interplay.errors import check_count, unknown
from interplay.results.base import Frozen, Info, describe, tidy

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Importance(Frozen):
    """One kind of importance. Larger always means more important.

    Attributes
    ----------
    features : names of features, or of groups.
    values, std_error : shape (features, [output]). The error is that of our own shuffles and samples.
    kind : the `kind` asked for.
    label : what the values measure, such as "rise in RMSE".
    rows : which rows were used, such as "350 out-of-bag rows".
    """

    features: tuple[str, ...]
    values: np.ndarray
    std_error: np.ndarray
    info: Info
    kind: str
    label: str
    rows: str

    def __getitem__(self, name: str) -> Any:
        if str(name) not in self.features:
            raise KeyError(str(unknown("Importance", name, "in this result", self.features)))
        return self.values[self.features.index(str(name))]

    def ranking(self) -> np.ndarray:
        """Places in `features`, most important first; by the mean if there are several outputs."""
        return np.argsort(-self.info.by_output(self.values).mean(axis=1), kind="stable")

    def top(self, k: int) -> list[str]:
        """The names of the k most important features."""
        return [self.features[place] for place in self.ranking()[: check_count("k", k)]]

    def select(self, features: Sequence[str]) -> Importance:
        """These features, in this order."""
        for name in features:
            if name not in self.features:
                raise unknown("features", name, "a feature of this result", self.features)
        places = [self.features.index(name) for name in features]
        return replace(
            self, features=tuple(features), values=self.values[places], std_error=self.std_error[places]
        )

    def sel(self, target: Any = None) -> Importance:
        info, index = self.info.select(target)
        return replace(self, values=self.values[index], std_error=self.std_error[index], info=info)

    def to_frame(self) -> Any:
        return tidy(
            self.info, {"feature": self.features}, {"importance": self.values, "std_error": self.std_error}
        )

    def plot(self, *others: Importance, **options: Any) -> Axes | Figure:
        """Sorted dots with error bars, beside any others. Options: `plots.importance.plot_importance`."""
        from interplay.plots.importance import plot_importance

        return plot_importance([self, *others], **options)

    def __repr__(self) -> str:
        return self.describe("Importance", "importance")

    def describe(self, title: str, heading: str) -> str:
        values, errors = self.info.by_output(self.values), self.info.by_output(self.std_error)
        several = self.info.has_output_axis
        header = ("feature", *map(str, self.info.targets)) if several else ("feature", heading, "std_error")
        rows = [(self.features[j], *values[j], *(() if several else errors[j])) for j in self.ranking()]
        return describe(f"{title}: {self.label}, on {self.rows}", self.info, header, rows)
