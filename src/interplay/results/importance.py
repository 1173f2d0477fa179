"""How much each feature matters."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from interplay.errors import check_count, unknown
from interplay.results.base import PlotMethod, Result, WithInterval, known_key, per_target
from interplay.results.info import Z_95, Info, Measure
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

    plot = PlotMethod("importance.plot_importance")

    def describe(self, title: str, heading: str, remark: str = "") -> str:
        """The ranking as a short table of text."""
        if self.info.has_output_axis:
            header, table = ("feature", *map(str, self.info.targets)), self.values
        else:
            header, table = ("feature", heading, "std_error"), np.column_stack([self.values, self.std_error])
        rows = [(self.features[j], *table[j]) for j in self.ranking()]
        return describe(f"{title}: {self.label}, on {self.rows}", self.info, header, rows, remark=remark)


@dataclass(frozen=True, eq=False, kw_only=True)
class Importance(Scores, WithInterval):
    """One kind of importance. Larger always means more important.

    Attributes
    ----------
    features : names of features, or of groups.
    values, std_error : shape (features, [output]). The error is that of our own shuffles and samples or, for
        refits, that of the mean over training sets.
    critical_value : the standard errors between `values` and `lower` or `upper`, which span a 95% interval.
    rank_range : for refits, each feature's best and worst rank among them: (features, 2, [output]).
    kind : the `kind` asked for.
    measure : what the values measure; `label` says it in words.
    rows : which rows were used, such as "350 out-of-bag rows".
    """

    critical_value: float = Z_95
    rank_range: np.ndarray | None = per_target(2, default=None)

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
            self,
            features=tuple(features),
            values=self.values[places],
            std_error=self.std_error[places],
            rank_range=None if self.rank_range is None else self.rank_range[places],
        )

    def rank_texts(self) -> list[str]:
        """For refits, each feature's range of ranks, such as "1" or "2 to 4", over all outputs."""
        if self.rank_range is None:
            raise ValueError("One fitted model gives each feature one rank. For their ranges, use refits().")
        ranks = self.by_target.rank_range
        ends = zip(ranks.min(axis=(1, 2)), ranks.max(axis=(1, 2)), strict=True)
        return [f"{best:.0f}" if best == worst else f"{best:.0f} to {worst:.0f}" for best, worst in ends]

    def to_frame(self) -> Any:
        columns = {"importance": self.values, "std_error": self.std_error}
        if self.rank_range is not None:
            columns |= {"lower": self.lower, "upper": self.upper}
            columns |= {"best_rank": self.rank_range[:, 0], "worst_rank": self.rank_range[:, 1]}
        return tidy(self.info, {"feature": self.features}, columns)

    def __repr__(self) -> str:
        if self.rank_range is None or self.info.has_output_axis:
            return self.describe("Importance", "importance")
        header, columns = (
            ("feature", "importance", "lower", "upper", "ranks"),
            (self.values, self.lower, self.upper),
        )
        ranks = self.rank_texts()
        rows = [(self.features[j], *(one[j] for one in columns), ranks[j]) for j in self.ranking()]
        return describe(f"Importance: {self.label}, on {self.rows}", self.info, header, rows)
