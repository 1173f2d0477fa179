"""Each feature's influence on each row."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from interplay.data.axis import Observed
from interplay.errors import unknown
from interplay.fitting.trends import describe_trends, fit_trend, unexplained_after
from interplay.results.base import Drawing, PlotMethod, Result, per_target, with_target_axis
from interplay.results.importance import Importance
from interplay.results.info import Info, Measure
from interplay.results.tables import describe, tidy, value_columns
from interplay.results.trends import Trends

_NOTABLE = 0.1  # of a feature's influence


@dataclass(frozen=True, eq=False, kw_only=True)
class Shapley(Result):
    """Interventional Shapley values: `base + values.sum(axis=1)` is each row's prediction.

    Attributes
    ----------
    features : the players: features, or groups of them (see `members`).
    values, std_error : shape (rows, features, [output]).
    predictions : (rows, [output]).
    rows : the position of each row in the table that it came from.
    weights : of the rows, for summaries.
    data : the rows' values of the features, by name. Another column of X is read only if it is asked for by
        name, and is not saved with the result.
    pairs, pair_values : with `interactions=True`, the pairs that can interact and their whole interaction
        index, (rows, pairs, [output]). Each of the two players' values holds half of it.
    """

    features: tuple[str, ...]
    values: np.ndarray = per_target(2)
    std_error: np.ndarray = per_target(2)
    bases: np.ndarray = with_target_axis()  # (targets,), or with offsets or refits (rows, targets)
    predictions: np.ndarray = per_target(1)
    rows: np.ndarray
    weights: np.ndarray
    data: dict[str, Observed]
    members: dict[str, tuple[str, ...]]
    n_background: int
    info: Info
    pairs: tuple[tuple[str, str], ...] = ()
    pair_values: np.ndarray | None = per_target(2, default=None)
    can_average = True

    @property
    def base(self) -> Any:
        """The background's mean prediction, ([output]); with offsets or refits, (rows, [output])."""
        return self.info.as_given(self.bases)

    def place(self, feature: str) -> int:
        if (feature := str(feature)) not in self.features:
            raise unknown("feature", feature, "a feature of this result", self.features)
        return self.features.index(feature)

    def __getitem__(self, key: str | tuple[str, str]) -> np.ndarray:
        """One feature's values, or one pair's interaction values: (rows, [output])."""
        if not isinstance(key, tuple):
            return self.values[:, self.place(key)]
        if self.pair_values is None:
            raise ValueError("This result has no pair values. Compute it with shapley(interactions=True).")
        pair = tuple(self.features[place] for place in sorted(map(self.place, key)))
        return (
            self.pair_values[:, self.pairs.index(pair)]
            if pair in self.pairs
            else np.zeros_like(self.predictions)
        )

    def observed(self, feature: str) -> Observed | None:
        """A player's values; None for a group of several features."""
        members = self.members[self.features[self.place(feature)]]
        return self.data.get(members[0]) if len(members) == 1 else None

    def importance(self, unexplained_share: float = 0.0) -> Importance:
        """The mean absolute value of each feature.

        If the rows are a sample, `unexplained_share` (1 - sample / population) adds that to the error.
        """
        weights = self.weights if self.weights.any() else None
        sizes = np.abs(self.values)
        mean = np.average(sizes, axis=0, weights=weights)
        # An upper bound: rows share their random draws, so their errors need not average out.
        variance = np.average(self.std_error, axis=0, weights=weights) ** 2
        if unexplained_share:
            variance += sizes.var(axis=0, ddof=1) / len(sizes) * unexplained_share
        return Importance(
            features=self.features,
            values=mean,
            std_error=np.sqrt(variance),
            kind="shapley",
            measure=Measure("mean |Shapley value|", "({})"),
            rows=f"{len(sizes):,} rows",
            info=self.info,
        )

    def trend(self, feature: str) -> np.ndarray:
        """In each row, the part of the feature's value that the feature alone accounts for: (rows, [output])."""
        fitted = fit_trend(self.observed(feature), self.info.by_output(self[feature]), self.weights)
        return self.info.as_given(fitted)

    def trends(self) -> Trends:
        """For each feature: the direction, monotonicity and linearity of its trend, and the spread around it."""
        observed = [self.observed(name) for name in self.features]
        found = describe_trends(observed, self.by_target.values, self.weights)
        return Trends(features=self.features, info=self.info, **found)

    def partner(self, feature: str) -> str | None:
        """The feature that this one interacts with most; None if none accounts for a tenth of its influence.

        Without pair values it is the one that best explains the spread around the trend.
        """
        others = [name for name in self.features if name != feature and self.observed(name) is not None]
        influence = self.info.by_output(self[feature])
        if self.pair_values is not None:
            scores = [np.sqrt(np.mean(self[feature, name] ** 2)) for name in others]
        else:
            rest = influence - self.info.by_output(self.trend(feature))
            candidates = [self.observed(name) for name in others]
            explained = np.mean(rest**2) - unexplained_after(rest, self.observed(feature), candidates)
            scores = list(np.sqrt(np.maximum(explained, 0)))
        floor = max(_NOTABLE * np.sqrt(np.mean(influence**2)), 1e-9 * np.abs(self.values).max())
        return others[int(np.argmax(scores))] if others and max(scores) > floor else None

    def to_frame(self) -> Any:
        """A row for each feature, explained row and target."""
        n_rows = len(self.rows)
        nothing = ("numeric", np.full(n_rows, np.nan), np.zeros(n_rows, bool))
        parts: list[Any] = [
            nothing if o is None else (o.kind, o.values, o.missing) for o in map(self.observed, self.features)
        ]
        keys = {
            "feature": np.repeat(self.features, n_rows),
            "row": np.tile(self.rows, len(self.features)),
            **value_columns(parts),
        }
        return tidy(
            self.info,
            keys,
            {"shapley": self.values.swapaxes(0, 1), "std_error": self.std_error.swapaxes(0, 1)},
        )

    def to_shap(self) -> Any:
        """The same numbers as a `shap.Explanation`. Levels become their numbers, and keep their text for display."""
        try:
            import shap
        except ImportError:
            raise ImportError("to_shap() needs the shap package. Install it with: pip install shap") from None
        numbers = np.full(self.values.shape[:2], np.nan)
        shown = numbers.astype(object)
        for place, observed in enumerate(map(self.observed, self.features)):
            if observed is not None:
                numbers[:, place] = observed.positions
                present = observed.values[~observed.missing]
                shown[~observed.missing, place] = (
                    present.astype(str) if observed.kind == "datetime" else present
                )
        return shap.Explanation(
            np.array(self.values),
            base_values=np.array(np.broadcast_to(self.base, self.predictions.shape)),
            data=numbers,
            display_data=shown,
            feature_names=list(self.features),
            output_names=[str(target) for target in self.info.targets] if self.info.has_output_axis else None,
        )

    dependence = PlotMethod("shapley.dependence.plot_dependence")
    beeswarm = PlotMethod("shapley.beeswarm.plot_beeswarm")

    def bars(
        self,
        *,
        top: int | None = 20,
        style: Literal["dots", "bars"] = "bars",
        caption: bool = True,
        figsize: float | tuple[float, float] | None = None,
        ax: Any = None,
    ) -> Drawing:
        """Mean absolute values, with the options of `Importance.plot`."""
        return self.importance().plot(top=top, style=style, caption=caption, figsize=figsize, ax=ax)

    waterfall = PlotMethod("shapley.waterfall.plot_waterfall")
    plot = beeswarm

    def __repr__(self) -> str:
        found = self.importance()
        sizes, values = found.by_target.values.mean(axis=1), self.values
        rows = [(self.features[j], sizes[j], values[:, j].min(), values[:, j].max()) for j in found.ranking()]
        title = f"Shapley values against {self.n_background:,} background rows"
        return describe(title, self.info, ("feature", "mean absolute", "lowest", "highest"), rows)
