"""Features, and pairs of them, selected at a false discovery rate."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from interplay.results.base import Drawing, PlotMethod, Result
from interplay.results.importance import Importance
from interplay.results.info import Info
from interplay.results.tables import describe, tidy
from interplay.wording import counted


@dataclass(frozen=True, eq=False, kw_only=True)
class Selection(Result):
    """Which features add something given the others.

    Attributes
    ----------
    importance : the mean rise in loss under conditional resampling. Its error is that over the rows.
        It says how much the model relies on a feature, and the p-values do not come from it.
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


@dataclass(frozen=True, eq=False, kw_only=True)
class PairSelection(Result):
    """Which pairs' interactions held-out rows confirm.

    Attributes
    ----------
    pairs : those tested, largest H first.
    tests : their H, p-values and q-values in the same order, under names such as "area : zone". H is the
        model's on the held-out rows, at its largest over the targets.
    scale : on which the effects of a confirmed pair do not add up: "the units of y", "log-odds" or "logs".
    """

    pairs: tuple[tuple[str, str], ...]
    tests: Selection
    scale: str

    @property
    def info(self) -> Info:
        return self.tests.info

    @property
    def fdr(self) -> float:
        return self.tests.fdr

    @property
    def p_values(self) -> np.ndarray:
        return self.tests.p_values

    @property
    def q_values(self) -> np.ndarray:
        """The p-values after a weighted Benjamini-Yekutieli adjustment."""
        return self.tests.q_values

    @property
    def selected(self) -> list[tuple[str, str]]:
        """The pairs whose q-value is within `fdr`, largest H first."""
        return [pair for pair, q in zip(self.pairs, self.q_values, strict=True) if q <= self.fdr]

    def to_frame(self) -> Any:
        first, second = zip(*self.pairs, strict=True)
        values = {"h": self.tests.importance.values, "p_value": self.p_values, "q_value": self.q_values}
        keys = {"feature_1": first, "feature_2": second}
        return tidy(self.info, keys, values | {"selected": self.q_values <= self.fdr})

    @property
    def plot(self) -> Callable[..., Drawing]:
        """The tested pairs ranked by H, with the confirmed ones marked. Options are those of `Selection.plot`."""
        return self.tests.plot

    def __repr__(self) -> str:
        h, q = self.tests.importance.values, self.q_values
        rows = [
            (*self.pairs[place], h[place], q[place], "yes" if q[place] <= self.fdr else "no")
            for place in np.argsort(q > self.fdr, kind="stable")
        ]
        title = (
            f"{len(self.selected)} of {counted(len(self.pairs), 'pair')} confirmed in {self.scale}, "
            f"at a false discovery rate of {self.fdr:g}"
        )
        return describe(title, self.info, ("first", "second", "H", "q-value", "selected"), rows)
