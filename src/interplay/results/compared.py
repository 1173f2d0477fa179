"""The same result for several models."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, Self, TypeVar

import narwhals.stable.v2 as nw
import numpy as np
from markupsafe import escape

from interplay.errors import check_count
from interplay.results.base import Drawing, Keyed, PlotMethod, Result, per_target
from interplay.results.info import Info
from interplay.results.selection import PairSelection
from interplay.results.shapley import Shapley
from interplay.results.tables import describe, tidy

Each = TypeVar("Each", bound=Any)


@dataclass(frozen=True, eq=False)
class Compared(Keyed[str, Each]):
    """A result for each model, by name, all on one scale."""

    results: dict[str, Each]

    @staticmethod
    def of(results: dict[str, Any]) -> Compared[Any]:
        """Hold these results, in a `ComparedShapley` if they are Shapley values."""
        are_shapley = all(isinstance(result, Shapley) for result in results.values())
        return ComparedShapley(results) if are_shapley else Compared(results)

    def _items(self) -> dict[str, Each]:
        return self.results

    @property
    def info(self) -> Info:
        return Info.of_several({name: result.info for name, result in self.items()})

    def sel(self, *target: Any, **choice: Any) -> Self:
        """Each model's result for one target, or one segment."""
        return type(self)({name: result.sel(*target, **choice) for name, result in self.items()})

    def average(self) -> Each:
        """One result that holds the mean over the models. Its errors are those of our sampling, at most."""
        return type(next(iter(self.values()))).mean(self.results)

    def to_frame(self, *arguments: Any, **options: Any) -> Any:
        """The results' tables one below another, with a `model` column. Options are the result's own."""
        frames = [
            nw.from_native(result.to_frame(*arguments, **options)).select(
                nw.lit(name).alias("model"), nw.all()
            )
            for name, result in self.items()
        ]
        return nw.maybe_reset_index(nw.concat(frames, how="diagonal")).to_native()

    @property
    def plot(self) -> Callable[..., Drawing]:
        """Curves share panels, and other results stand side by side. It is called as one result's `plot` is."""
        from interplay.plots.compared import plot_compared

        drawn = {name: one.tests if isinstance(one, PairSelection) else one for name, one in self.items()}

        @wraps(next(iter(self.values())).plot)
        def plot(*arguments: Any, **options: Any) -> Drawing:
            return plot_compared(drawn, *arguments, **options)

        return plot

    def __repr__(self) -> str:
        return "\n\n".join(f"{name}: {result!r}" for name, result in self.items())

    def _repr_html_(self) -> str:
        return "".join(f"<h4>{escape(name)}</h4>{result._repr_html_()}" for name, result in self.items())


@dataclass(frozen=True, eq=False, repr=False)
class ComparedShapley(Compared[Shapley]):
    """Shapley values of the same rows under several models."""

    dependence = PlotMethod("shapley.dependence.plot_dependence")
    plot = dependence

    def differences(
        self, first: str | None = None, second: str | None = None, *, n_rows: int = 10
    ) -> Differences:
        """The rows on which two models (by default the first two) differ most, and the features that cause it."""
        first = next(name for name in self if name != second) if first is None else first
        second = next(name for name in self if name != first) if second is None else second
        a, b = self[first], self[second]
        gaps = np.abs(b.by_target.predictions - a.by_target.predictions).max(axis=1)
        chosen = np.argsort(-gaps, kind="stable")[: check_count("n_rows", n_rows)]
        features = tuple(dict.fromkeys((*a.features, *b.features)))

        def aligned(result: Shapley, array: np.ndarray) -> np.ndarray:
            """A feature that a model does not take has no influence in it."""
            full = np.zeros((len(chosen), len(features), *array.shape[2:]))
            full[:, [features.index(name) for name in result.features]] = array[chosen]
            return full

        return Differences(
            models=(first, second),
            rows=a.rows[chosen],
            predictions=np.stack([a.predictions[chosen], b.predictions[chosen]], axis=1),
            features=features,
            values=aligned(b, b.values) - aligned(a, a.values),
            std_error=np.hypot(aligned(a, a.std_error), aligned(b, b.std_error)),
            base=np.broadcast_to(b.base - a.base, a.predictions.shape)[chosen],
            info=self.info,
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Differences(Result):
    """Where the second of two `models` departs most from the first: `base + values.sum(axis=1)` is `gaps`.

    Attributes
    ----------
    rows : their positions, widest gap first.
    predictions : (rows, 2, [output]).
    values, std_error : (rows, features, [output]) the difference in each feature's Shapley value.
    base : (rows, [output]) the difference between the models' means.
    """

    models: tuple[str, str]
    rows: np.ndarray
    predictions: np.ndarray = per_target(2)
    features: tuple[str, ...]
    values: np.ndarray = per_target(2)
    std_error: np.ndarray = per_target(2)
    base: np.ndarray = per_target(1)
    info: Info

    @property
    def gaps(self) -> np.ndarray:
        return self.predictions[:, 1] - self.predictions[:, 0]

    @property
    def causes(self) -> list[str]:
        """For each row, the feature that adds most to its gap."""
        towards = self.by_target.values * self.info.by_output(self.gaps)[:, None]
        return [self.features[place] for place in towards.sum(axis=2).argmax(axis=1)]

    def to_frame(self) -> Any:
        """A row for each explained row, feature and target."""
        keys = {
            "row": np.repeat(self.rows, len(self.features)),
            "feature": np.tile(self.features, len(self.rows)),
        }
        gaps = np.broadcast_to(self.gaps[:, None], self.values.shape)
        return tidy(self.info, keys, {"gap": gaps, "difference": self.values, "std_error": self.std_error})

    plot = PlotMethod("shapley.differences.plot_differences")

    def __repr__(self) -> str:
        predictions = self.by_target.predictions
        widest = np.abs(self.info.by_output(self.gaps)).argmax(axis=1)
        rows = [(row, *predictions[i, :, widest[i]], self.causes[i]) for i, row in enumerate(self.rows)]
        return describe("Widest differences", self.info, ("row", *self.models, "main cause"), rows)
