"""Pairwise interaction strength."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from interplay.errors import check_count
from interplay.results.base import PlotMethod, Result, known_key, per_target
from interplay.results.info import Info
from interplay.results.tables import MOST_ROWS_SHOWN, describe, tidy
from interplay.results.vivi import Vivi


@dataclass(frozen=True, eq=False, kw_only=True)
class Interactions(Result):
    """Friedman's H (the root, not the square) of each pair of features.

    Attributes
    ----------
    values, std_error : shape (features, features, [output]), symmetric, with a zero diagonal.
        NaN marks a pair that was screened out.
    lower, upper : a 95% interval for our own sampling; equal to `values` when exact.
    squared : H squared. When sampled it is unbiased, and so may be negative.
    association : (features, features) dependence in the data, from 0 to 1. Strong dependence inflates H.
    """

    features: tuple[str, ...]
    values: np.ndarray = per_target(2)
    std_error: np.ndarray = per_target(2)
    lower: np.ndarray = per_target(2)
    upper: np.ndarray = per_target(2)
    squared: np.ndarray = per_target(2)
    association: np.ndarray
    normalized: bool
    info: Info
    can_average = True

    def __getitem__(self, pair: tuple[str, str]) -> Any:
        first, second = (self.features.index(known_key(name, self.features)) for name in pair)
        return self.values[first, second]

    @property
    def uncertain(self) -> np.ndarray:
        """Pairs whose sampled H is not told apart from 0."""
        return (self.lower == 0) & (self.upper > 0)

    @property
    def label(self) -> str:
        return f"{'normalised H' if self.normalized else 'H'} ({self.info.output_name})"

    def _ranked_pairs(self) -> tuple[np.ndarray, np.ndarray]:
        first, second = np.triu_indices(len(self.features), 1)
        order = np.argsort(-self.by_target.values[first, second].mean(axis=1), kind="stable")
        return first[order], second[order]

    def top(self, k: int) -> list[tuple[str, str]]:
        """The k strongest pairs."""
        first, second = (places[: check_count("k", k)] for places in self._ranked_pairs())
        return [(self.features[j], self.features[i]) for j, i in zip(first, second, strict=True)]

    def to_frame(self) -> Any:
        """A row for each pair and target, strongest pairs first."""
        pairs, names = self._ranked_pairs(), np.array(self.features)
        keys = {
            "feature_1": names[pairs[0]],
            "feature_2": names[pairs[1]],
            "association": self.association[pairs],
        }
        arrays = {"h": self.values, "std_error": self.std_error, "lower": self.lower, "upper": self.upper}
        return tidy(self.info, keys, {name: array[pairs] for name, array in arrays.items()})

    def as_vivi(self) -> Vivi:
        """The matrix with an unknown diagonal, for its displays and zen paths."""
        values = self.values.copy()
        values[np.diag_indices(len(self.features))] = np.nan
        how = "exact on" if self.info.exact else "sampled from"
        rows = f"held-out rows, as a mean over {self.info.n_refits} refits" if self.info.n_refits else "rows"
        return Vivi(
            values,
            self.features,
            info=self.info,
            std_error=self.std_error,
            association=self.association,
            uncertain=self.uncertain,
            interaction_label=f"Interaction: {self.label}",
            caption=f"H {how} {self.info.n_rows:,} {rows}.",
        )

    plot = PlotMethod("vivi.heatmap.heatmap")

    def __repr__(self) -> str:
        first, second = self._ranked_pairs()
        if self.info.has_output_axis:
            headings, table = list(map(str, self.info.targets)), self.values
        else:
            headings, table = ["H", "std_error"], np.dstack([self.values, self.std_error])
        header = ("first", "second", *headings, "association")
        rows = [
            (self.features[j], self.features[k], *table[j, k], self.association[j, k])
            for j, k in zip(first[:MOST_ROWS_SHOWN], second, strict=False)
        ]
        return describe("Normalised H" if self.normalized else "H", self.info, header, rows, len(first))
