"""How much each feature matters."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from interplay.errors import check_count, unknown
from interplay.results.base import Drawing, Result, known_key, per_target
from interplay.results.info import Info, Measure
from interplay.results.tables import describe, tidy


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Scores(Result):
    """A number and its error for each feature, or each set of features: what `Importance` and `Strengths` share."""

    features: tuple[str, ...]
    values: np.ndarray = per_target(1)
    std_error: np.ndarray = per_target(1)
    kind: str
    measure: Measure
    rows: str
    info: Info
    can_average = True

    @property
    def label(self) -> str:
        """What the values measure, such as "rise in RMSE"."""
        return self.measure.label(self.info)

    def ranking(self) -> np.ndarray:
        """Places in `features`, largest value first; by the mean if there are several outputs."""
        return np.argsort(-self.by_target.values.mean(axis=1), kind="stable")

    def top(self, k: int) -> list[str]:
        """The names of the k entries with the largest values."""
        return [self.features[place] for place in self.ranking()[: check_count("k", k)]]

    def plot(self, *others: Scores, **options: Any) -> Drawing:
        """Sorted dots with error bars, beside any others. Options: `plots.importance.plot_importance`."""
        from interplay.plots.importance import plot_importance

        return plot_importance([self, *others], **options)

    def describe(self, title: str, heading: str) -> str:
        """The ranking as a short table of text."""
        if self.info.has_output_axis:
            header, table = ("feature", *map(str, self.info.targets)), self.values
        else:
            header, table = ("feature", heading, "std_error"), np.column_stack([self.values, self.std_error])
        rows = [(self.features[j], *table[j]) for j in self.ranking()]
        return describe(f"{title}: {self.label}, on {self.rows}", self.info, header, rows)


@dataclass(frozen=True, eq=False, kw_only=True)
class Importance(Scores):
    """One kind of importance. Larger always means more important.

    Attributes
    ----------
    features : names of features, or of groups.
    values, std_error : shape (features, [output]). The error is that of our own shuffles and samples.
    kind : the `kind` asked for.
    measure : what the values measure; `label` says it in words.
    rows : which rows were used, such as "350 out-of-bag rows".
    """

    def __getitem__(self, name: str) -> Any:
        return self.values[self.features.index(known_key(name, self.features))]

    def select(self, features: Sequence[str]) -> Importance:
        """These features, in this order."""
        place_of = {name: place for place, name in enumerate(self.features)}
        for name in features:
            if name not in place_of:
                raise unknown("features", name, "a feature of this result", self.features)
        places = [place_of[name] for name in features]
        return replace(
            self, features=tuple(features), values=self.values[places], std_error=self.std_error[places]
        )

    def to_frame(self) -> Any:
        return tidy(
            self.info, {"feature": self.features}, {"importance": self.values, "std_error": self.std_error}
        )

    def __repr__(self) -> str:
        return self.describe("Importance", "importance")
