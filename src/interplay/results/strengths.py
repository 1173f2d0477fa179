"""H statistics that are a list rather than a matrix."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from interplay.errors import listing
from interplay.results.base import per_target
from interplay.results.importance import Importance, Scores
from interplay.results.tables import tidy


@dataclass(frozen=True, eq=False, kw_only=True)
class Strengths(Scores):
    """H of the whole model ("total"), of each feature with all others ("overall"), or of triples ("three-way").

    Attributes
    ----------
    terms : the features of each entry; `features` has a name for each.
    values, std_error, lower, upper : (terms, [output]) the root of H squared, with its sampling error.
    squared : H squared; when normalised, a share of variance. When sampled it is unbiased, so may be negative.
    """

    terms: tuple[tuple[str, ...], ...]
    lower: np.ndarray = per_target(1)
    upper: np.ndarray = per_target(1)
    squared: np.ndarray = per_target(1)
    normalized: bool

    @property
    def share(self) -> Any:
        """The share of the prediction's variance that the features' own curves leave, ([output]), for the total H."""
        if self.kind != "total" or not self.normalized:
            raise ValueError("share belongs to total_interaction(normalize=True). Use values or squared.")
        return np.maximum(self.squared[0], 0.0)

    def __getitem__(self, term: str | tuple[str, ...]) -> Any:
        wanted = set(map(str, term)) if isinstance(term, tuple | list) else {str(term)}
        for features, value in zip(self.terms, self.values, strict=True):
            if set(features) == wanted:
                return value
        raise KeyError(f"{term!r} was not computed. Choose from {listing(self.terms)}.")

    def as_importance(self) -> Importance:
        """The same numbers as an `Importance`."""
        return Importance(**{field.name: getattr(self, field.name) for field in fields(Scores)})

    def to_frame(self) -> Any:
        suffixes = ["_1", "_2", "_3"] if self.kind == "three-way" else [""]
        keys = {
            f"feature{suffix}": names
            for suffix, names in zip(suffixes, zip(*self.terms, strict=True), strict=True)
        }
        arrays = {name: getattr(self, name) for name in ("std_error", "lower", "upper", "squared")}
        return tidy(self.info, keys, {"h": self.values, **arrays})

    def __repr__(self) -> str:
        if self.kind != "total" or not self.normalized:
            return self.describe("Interaction", "H")
        share = np.array2string(self.share, precision=4)
        return self.describe("Interaction", "H", f"Share of variance that is not additive: {share}")
