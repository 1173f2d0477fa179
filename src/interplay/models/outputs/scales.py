"""Arithmetic that turns raw scores into the numbers users see. It runs on millions of values."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

Function = Callable[[np.ndarray], np.ndarray]

PROBABILITY_FLOOR = float(np.finfo(np.float64).eps)


class Affine:
    """`scores @ matrix + constant` along the last axis, skipping whatever would change nothing."""

    def __init__(
        self, matrix: np.ndarray | Sequence[Sequence[float]], constant: Sequence[float] = ()
    ) -> None:
        self.matrix = np.array(matrix, dtype=np.float64)
        n_scores, n_targets = self.matrix.shape
        self.constant = np.array(constant if len(constant) else np.zeros(n_targets), dtype=np.float64)
        self._mixes = bool((np.count_nonzero(self.matrix, axis=0) != 1).any())
        sources = np.abs(self.matrix).argmax(axis=0)
        self._sources = None if np.array_equal(sources, np.arange(n_scores)) else sources
        factors = self.matrix.sum(axis=0)
        self._factors = None if (factors == 1).all() else factors
        self._shifts = bool(self.constant.any())

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        if self._mixes:  # one product of flat arrays is much faster than a stack of small ones
            n_scores, n_targets = self.matrix.shape
            scores = (scores.reshape(-1, n_scores) @ self.matrix).reshape(*scores.shape[:-1], n_targets)
        else:
            if self._sources is not None:
                scores = scores.take(self._sources, axis=-1)
            if self._factors is not None:
                scores = scores * self._factors
        return scores + self.constant if self._shifts else scores


@dataclass(frozen=True, eq=False)
class Scale:
    """`after(affine(before(raw)))`: one column for each target.

    `before` may mix a row's scores; `after` acts on each value alone. So choosing targets only narrows
    `affine`. In `units` and `label`, {target} is a class or output
    and {prediction} names what is predicted.
    """

    units: str
    label: str
    affine: Affine
    before: Function | None = None
    after: Function | None = None

    @property
    def is_linear(self) -> bool:
        return self.before is None and self.after is None

    def narrowed(self, places: list[int]) -> Scale:
        affine = Affine(self.affine.matrix[:, places], self.affine.constant[places].tolist())
        return replace(self, affine=affine)

    def __call__(self, raw: np.ndarray) -> np.ndarray:
        values = self.affine(raw if self.before is None else self.before(raw))
        return values if self.after is None else self.after(values)


def exp(scores: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return np.exp(scores)


def sigmoid(scores: np.ndarray) -> np.ndarray:
    values = np.negative(scores)
    with np.errstate(over="ignore"):
        np.exp(values, out=values)
    values += 1
    return np.reciprocal(values, out=values)


def softmax(scores: np.ndarray) -> np.ndarray:
    # NumPy reduces a short last axis slowly; whole columns at a time are several times faster.
    values = scores - reduce(np.maximum, np.moveaxis(scores, -1, 0))[..., None]
    np.exp(values, out=values)
    values /= reduce(np.add, np.moveaxis(values, -1, 0))[..., None]
    return values


def floored_log(probabilities: np.ndarray) -> np.ndarray:
    values = np.maximum(probabilities, PROBABILITY_FLOOR)
    return np.log(values, out=values)


def logit(probabilities: np.ndarray) -> np.ndarray:
    values = np.maximum(probabilities, PROBABILITY_FLOOR)
    values /= np.maximum(1 - probabilities, PROBABILITY_FLOOR)
    return np.log(values, out=values)


def softplus(scores: np.ndarray) -> np.ndarray:
    return np.logaddexp(0.0, scores)


def signed_square(scores: np.ndarray) -> np.ndarray:
    return scores * np.abs(scores)


def is_positive(scores: np.ndarray) -> np.ndarray:
    return (scores > 0).astype(np.float64)


def is_largest(scores: np.ndarray) -> np.ndarray:
    return (scores.argmax(axis=-1)[..., None] == np.arange(scores.shape[-1])).astype(np.float64)


def mean_and_variance(scores: np.ndarray) -> np.ndarray:
    """From a mean and the log of a standard deviation."""
    return np.stack([scores[..., 0], exp(2 * scores[..., 1])], axis=-1)
