"""H from a sample, without bias and with an interval.

Each of M points x gets K background rows z of its own. D = f(x_jk, z) - f(x_j, z) - f(x_k, z) + f(z) is 0
wherever the pair does not interact. The variance over x of the K-means of D, less the mean variance within
an x over K, estimates H squared. It is a mean of M terms, whose spread gives the interval.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from interplay.data.rows import blocks
from interplay.engines.base import Change, Pair
from interplay.methods.subject import Subject
from interplay.models import Output

N_POINTS = 600
_N_BACKGROUND = 8
Z = 1.959964  # standard errors in half a 95% interval
_MOST_ROUNDS = 3
_GROWTH = 4
_EXTRA_PREDICTIONS = 2_000_000
_NEGLIGIBLE = 0.05  # of the prediction's standard deviation
_RARE = 0.03  # share of the sample that carries an interaction
_PAIRS_AT_ONCE = 64


@dataclass(frozen=True)
class Estimate:
    """Squared H and its 95% interval."""

    value: np.ndarray
    lower: np.ndarray
    upper: np.ndarray

    @classmethod
    def exact(cls, value: np.ndarray) -> Estimate:
        return cls(value, value, value)

    @classmethod
    def of_mean(cls, terms: np.ndarray, value: np.ndarray | None = None) -> Estimate:
        """From terms (points, ...). The interval reaches further on the side of their long tail.

        Where few points carry the mean, its variance grows with it, as a Poisson count's does.
        """
        deviations = terms - terms.mean(axis=0)
        value, variance = terms.mean(axis=0) if value is None else value, (deviations**2).mean(axis=0)
        growth = np.divide(
            (deviations**3).mean(axis=0), variance, out=np.zeros_like(variance), where=variance > 0
        )
        shift, error = Z**2 * growth / (2 * len(terms)), Z * np.sqrt(variance / (len(terms) - 1))
        reach = np.hypot(error, shift)
        return cls(value, value - np.maximum(error, reach - shift), value + np.maximum(error, reach + shift))


@dataclass(frozen=True)
class Draws:
    """The mean and the variance over K of some difference, for each point: (points, targets)."""

    mean: np.ndarray
    variance: np.ndarray
    fourth: np.ndarray  # the mean fourth power

    @classmethod
    def of(cls, differences: np.ndarray) -> Draws:
        squares = differences**2
        return cls(
            differences.mean(axis=1), differences.var(axis=1, ddof=1), (squares * squares).mean(axis=1)
        )

    def __add__(self, other: Draws) -> Draws:
        return Draws(
            *(np.concatenate(parts) for parts in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    @property
    def terms(self) -> np.ndarray:
        """Their mean is the variance over the rows of the expected difference."""
        n_points = len(self.mean)
        return (self.mean - self.mean.mean(axis=0)) ** 2 * n_points / (
            n_points - 1
        ) - self.variance / _N_BACKGROUND

    def doubt(self) -> np.ndarray:
        """The range in which H could lie, if it is not told apart from 0 or rests on rare rows; else 0."""
        estimate = Estimate.of_mean(self.terms)
        second, fourth = (
            (self.mean**2 + self.variance * (1 - 1 / _N_BACKGROUND)).mean(axis=0),
            self.fourth.mean(axis=0),
        )
        is_rare = second**2 < _RARE * fourth
        # Three unseen points with differences as large as the rare ones seen.
        unseen = np.divide(3 * fourth, second * len(self.mean), out=np.zeros_like(second), where=is_rare)
        lower, upper = np.sqrt(np.maximum([estimate.lower, estimate.upper + unseen], 0.0))
        return (upper - lower) * (is_rare | (lower == 0))


class Design:
    """Points with their own background rows, and predictions with some features taken from the point."""

    def __init__(self, subject: Subject, output: Output, n_points: int, rng: np.random.Generator) -> None:
        self._subject, self._output = subject, output
        self._points = np.repeat(subject.rows.draw(n_points, rng), _N_BACKGROUND)[:, None]
        self._background = subject.rows.take(subject.rows.draw(len(self._points), rng), None)
        self.base = self.predict([()])[0]
        self.noise = 8 * max(subject.engine.precision, 1e-15) * np.abs(self.base).max(axis=(0, 1))

    def predict(self, subsets: Sequence[Sequence[int]]) -> list[np.ndarray]:
        """(points, K, targets) for each subset."""
        changes = [Change.borrowing(self._subject.rows, subset, self._points) for subset in subsets]
        found = self._subject.engine.individual(self._background, changes, self._output)
        return [predictions.reshape(-1, _N_BACKGROUND, predictions.shape[-1]) for predictions in found]

    def draws(self, differences: np.ndarray) -> Draws:
        """Differences no larger than the model's rounding count as 0."""
        return Draws.of(np.where(np.abs(differences).max(axis=(0, 1)) > self.noise, differences, 0.0))


def sample_pairs(
    subject: Subject, pairs: list[Pair], output: Output, normalize: bool, n_points: int, adaptive: bool
) -> tuple[Estimate, int]:
    """The estimates (pairs, targets), and the least number of points behind one."""
    rng = subject.rng("interactions")
    design = Design(subject, output, n_points, rng)
    found = _draw_pairs(design, pairs)
    negligible, budget = _NEGLIGIBLE * design.base.std(axis=(0, 1)), _EXTRA_PREDICTIONS
    doubtful, total = pairs, n_points
    for _ in range(_MOST_ROUNDS if adaptive else 0):
        doubt = {pair: (found[pair][0].doubt() / np.maximum(negligible, 1e-300)).max() for pair in doubtful}
        extra = total * (_GROWTH - 1)
        # Each pair may bring two new features.
        affordable = max(0, (budget // (extra * _N_BACKGROUND) - 1) // 3)
        doubtful = sorted((pair for pair in doubtful if doubt[pair] > 1), key=lambda pair: -doubt[pair])[
            :affordable
        ]
        if not doubtful:
            break
        for pair, more in _draw_pairs(Design(subject, output, extra, rng), doubtful).items():
            found[pair] = (found[pair][0] + more[0], found[pair][1] + more[1])
        total += extra
        budget -= extra * _N_BACKGROUND * (1 + len(doubtful) + len({j for pair in doubtful for j in pair}))
    estimates = [estimate_of(*found[pair], normalize) for pair in pairs]
    return stack_estimates(estimates), n_points


def stack_estimates(estimates: Sequence[Estimate]) -> Estimate:
    return Estimate(
        *(np.array([getattr(e, name) for e in estimates]) for name in ("value", "lower", "upper"))
    )


def _draw_pairs(design: Design, pairs: list[Pair]) -> dict[Pair, tuple[Draws, Draws]]:
    features = sorted({j for pair in pairs for j in pair})
    single = dict(zip(features, design.predict([(j,) for j in features]), strict=True))
    return {
        (j, k): (design.draws(both - single[j] - single[k] + design.base), design.draws(both - design.base))
        for batch in blocks(len(pairs), _PAIRS_AT_ONCE)
        for (j, k), both in zip(pairs[batch], design.predict(pairs[batch]), strict=True)
    }


def estimate_of(residual: Draws, joint: Draws, normalize: bool) -> Estimate:
    plain = Estimate.of_mean(residual.terms)
    if not normalize:
        return plain
    # The delta method. Where the joint effect is not positive, the ratio has no upper limit.
    denominator = joint.terms.mean(axis=0)
    known = denominator > 0
    scale = np.divide(1.0, denominator, out=np.zeros_like(denominator), where=known)
    ratio = Estimate.of_mean(
        (residual.terms - plain.value * scale * joint.terms) * scale, plain.value * scale
    )
    unbounded = (Estimate.of_mean(joint.terms).lower <= 0) & (plain.upper > 0)
    return Estimate(
        ratio.value, np.where(plain.lower > 0, ratio.lower, 0.0), np.where(unbounded, np.inf, ratio.upper)
    )


def screen(subject: Subject, features: list[int], output: Output) -> np.ndarray:
    """How much each feature's effect differs between random pairs of rows: 0 if it interacts with nothing."""
    rows, rng = subject.rows, subject.rng("screening")
    sample = rows.take(rows.draw(N_POINTS, rng), None)
    partner = np.arange(N_POINTS) ^ 1
    changes = [Change(), *(Change.borrowing(sample, (j,), partner[:, None]) for j in features)]
    base, *swapped = subject.engine.individual(sample, changes, output)
    effects = (predictions[:, 0] - base for predictions in swapped)
    return np.array([np.mean((effect + effect[partner]) ** 2) for effect in effects])
