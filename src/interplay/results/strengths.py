"""H statistics that are a list rather than a matrix."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from interplay.errors import listing
from interplay.results.base import Frozen, Info, tidy
from interplay.results.importance import Importance

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_ARRAYS = ("values", "std_error", "lower", "upper", "squared")


@dataclass(frozen=True, eq=False)
class Strengths(Frozen):
    """H of the whole model ("total"), of each feature with all others ("overall"), or of triples ("three-way").

    Attributes
    ----------
    terms : the features of each entry.
    values, std_error, lower, upper : (terms, [output]) the root of H squared, with its sampling error.
    squared : H squared; when normalised, a share of variance. When sampled it is unbiased, so may be negative.
    """

    kind: str
    terms: tuple[tuple[str, ...], ...]
    values: np.ndarray
    std_error: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    squared: np.ndarray
    normalized: bool
    info: Info

    @property
    def features(self) -> tuple[str, ...]:
        """A name for each term."""
        return tuple(" : ".join(term) for term in self.terms)

    @property
    def share(self) -> Any:
        """Of the total: the share of the prediction's variance that the features' own curves leave, ([output])."""
        if self.kind != "total" or not self.normalized:
            raise ValueError("share belongs to total_interaction(normalize=True). Use values or squared.")
        return np.maximum(self.squared[0], 0.0)

    def __getitem__(self, term: str | tuple[str, ...]) -> Any:
        wanted = {term} if isinstance(term, str) else set(term)
        for features, value in zip(self.terms, self.values, strict=True):
            if set(features) == wanted:
                return value
        raise KeyError(f"{term!r} was not computed. Choose from {listing(self.terms)}.")

    def as_importance(self) -> Importance:
        """The same numbers as an `Importance`, to rank, plot or put on a `Vivi` diagonal."""
        name = self.info.output_name
        label = f"{'normalised ' * self.normalized}{self.kind} H {'of the ' + name if self.normalized else f'({name})'}"
        return Importance(
            self.features,
            self.values,
            self.std_error,
            self.info,
            self.kind,
            label,
            f"{'' if self.info.exact else 'a sample of '}{self.info.n_rows:,} rows",
        )

    def ranking(self) -> np.ndarray:
        return self.as_importance().ranking()

    def sel(self, target: Any = None) -> Strengths:
        info, index = self.info.select(target)
        return replace(self, info=info, **{name: getattr(self, name)[index] for name in _ARRAYS})

    def to_frame(self) -> Any:
        suffixes = ["_1", "_2", "_3"] if self.kind == "three-way" else [""]
        keys = {
            f"feature{suffix}": names
            for suffix, names in zip(suffixes, zip(*self.terms, strict=True), strict=True)
        }
        return tidy(
            self.info, keys, {"h" if name == "values" else name: getattr(self, name) for name in _ARRAYS}
        )

    def plot(self, **options: Any) -> Axes | Figure:
        """Sorted dots with error bars, with the options of `Importance.plot`."""
        return self.as_importance().plot(**options)

    def __repr__(self) -> str:
        text = self.as_importance().describe("Interaction", "H")
        if self.kind != "total" or not self.normalized:
            return text
        return f"{text}\nShare of variance that is not additive: {np.array2string(self.share, precision=4)}"
