"""An additive stand-in for a model."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from interplay.data.alignment import named_like
from interplay.data.axis import read_off
from interplay.results.base import PlotMethod, Result, per_target, with_target_axis
from interplay.results.curves import Curves
from interplay.results.info import Info
from interplay.results.tables import describe


@dataclass(frozen=True, eq=False, kw_only=True)
class Surrogate(Result):
    """An additive stand-in that predicts without the model: `intercept` plus one curve for each feature.

    Attributes
    ----------
    terms : each feature's centred partial dependence times its weight, on the default grid, to look at.
    curves : the same on a fine grid over the whole range, to predict with.
    fidelity, rmse : R squared and error against the model's predictions, by 5-fold cross-validation.
    """

    terms: Curves
    curves: Curves
    term_weights: dict[str, np.ndarray] = with_target_axis()
    intercept: Any = per_target(0)
    fidelity: Any = per_target(0)
    rmse: Any = per_target(0)
    columns: tuple[tuple[str, ...], tuple[str, ...]]  # of X and of the model, to name an array's columns by
    absent_entry: float = 0.0  # what the model takes an entry left out of a sparse matrix for

    @property
    def weights(self) -> dict[str, Any]:
        """By feature, ([output]); for a category (slots, [output]), as each level has its own."""
        return {name: self.info.as_given(weight) for name, weight in self.term_weights.items()}

    @property
    def info(self) -> Info:
        return self.curves.info

    @property
    def features(self) -> tuple[str, ...]:
        """Those with a weight above 0."""
        return tuple(name for name, weight in self.weights.items() if np.any(weight))

    def predict(self, X: Any) -> np.ndarray:
        """Predict each row of a table, (rows, [output]). Curves are interpolated, and flat beyond their ends.

        An unknown level, or a missing value where the data had none, adds nothing to the intercept.
        """
        table = named_like(X, *self.columns, "X", needed=self.features).reading_absent_as(self.absent_entry)
        total = np.zeros((len(table), len(self.info.targets))) + self.intercept
        for name in self.features:
            total += read_off(self.curves[name].axis, self.curves[name].means[0], table.named(name))
        return self.info.as_given(total)

    def to_frame(self) -> Any:
        return self.terms.to_frame()

    plot = PlotMethod("effects.curves.plot_curves")

    def __repr__(self) -> str:
        rows = [
            (name, np.mean(self.weights[name]), self.terms[name].strength) for name in self.terms.ranked()
        ]
        title = f"Surrogate with fidelity {np.array2string(np.asarray(self.fidelity), precision=3)}"
        return describe(title, self.info, ("feature", "mean weight", "strength"), rows)
