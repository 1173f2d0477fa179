"""An additive stand-in for a model."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from interplay.data.alignment import named_like
from interplay.data.axis import Axis
from interplay.data.column import Column
from interplay.results.base import Frozen, Info, describe
from interplay.results.curves import Curves

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Surrogate(Frozen):
    """`intercept` plus one curve for each feature. It predicts without the model.

    Attributes
    ----------
    terms : each feature's centred partial dependence times its weight, on the default grid, to look at.
    curves : the same on a fine grid over the whole range, to predict with.
    weights : by feature, ([output]); for a category (slots, [output]), as each level has its own.
    fidelity, rmse : R squared and error against the model's predictions, by 5-fold cross-validation.
    """

    terms: Curves
    curves: Curves
    weights: dict[str, Any]
    intercept: Any
    fidelity: Any
    rmse: Any
    columns: tuple[
        tuple[str, ...], tuple[str, ...]
    ]  # of X, and those that the model takes, to name arrays by

    @property
    def info(self) -> Info:
        return self.curves.info

    @property
    def features(self) -> tuple[str, ...]:
        """Those with a weight above 0."""
        return tuple(name for name, weight in self.weights.items() if np.any(weight))

    def predict(self, X: Any) -> np.ndarray:
        """(rows, [output]). Curves are interpolated, and flat beyond their ends.

        An unknown level, or a missing value where the data had none, adds nothing to the intercept.
        """
        table = named_like(X, *self.columns, "X", needed=self.features)
        total = np.zeros((len(table), len(self.info.targets))) + self.intercept
        for name in self.features:
            total += read_off(self.curves[name].axis, self.curves[name].means[0], table.named(name))
        return self.info.as_given(total)

    def sel(self, target: Any = None) -> Surrogate:
        index = self.info.select(target)[1]
        scalars = {
            name: np.asarray(getattr(self, name))[index][()] for name in ("intercept", "fidelity", "rmse")
        }
        weights = {name: np.asarray(weight)[index][()] for name, weight in self.weights.items()}
        return replace(
            self, terms=self.terms.sel(target), curves=self.curves.sel(target), weights=weights, **scalars
        )

    def to_frame(self) -> Any:
        return self.terms.to_frame()

    def plot(self, features: Any = None, **options: Any) -> Axes | Figure:
        """The terms that have a weight, with the options of `Curves.plot`."""
        shown = [name for name in self.terms.ranked() if name in self.features] or None
        return self.terms.plot(shown if features is None else features, **options)

    def __repr__(self) -> str:
        rows = [
            (name, np.mean(self.weights[name]), self.terms[name].strength) for name in self.terms.ranked()
        ]
        title = f"Surrogate with fidelity {np.array2string(np.asarray(self.fidelity), precision=3)}"
        return describe(title, self.info, ("feature", "mean weight", "strength"), rows)


def read_off(axis: Axis, curve: np.ndarray, column: Column, outside: Any = 0.0) -> np.ndarray:
    """(rows, k) from a curve (slots, k) whose grid is sorted. Values with no slot get `outside`."""
    size, found = len(axis.grid), np.empty((len(column), curve.shape[1]))
    found[:] = outside
    present = ~column.missing
    if axis.has_levels:
        slots = column.codes_in(axis.grid)
        found[slots >= 0] = curve[slots[slots >= 0]]
    elif size and present.any():
        is_time = axis.grid.dtype.kind in "Mm"
        if column.values.dtype.kind not in (axis.grid.dtype.kind if is_time else "fiub"):
            raise ValueError(
                f"{axis.name!r} held {axis.grid.dtype} values, but here has {column.values[present][0]!r}. Convert it."
            )
        x = (column.values[present].astype(axis.grid.dtype) if is_time else column.values[present]).astype(
            np.float64
        )
        found[present] = np.column_stack(
            [np.interp(x, axis.grid.astype(np.float64), y) for y in curve[:size].T]
        )
    if axis.has_missing:
        found[column.missing] = curve[size]
    return found
