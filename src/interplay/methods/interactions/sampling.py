"""H from a sample, without bias and with an interval.

Each of M points x gets K background rows z of its own. D = f(x_jk, z) - f(x_j, z) - f(x_k, z) + f(z) is 0
wherever the pair does not interact, and other terms have their own D. The variance over x of the K-means of
D, less the mean variance within an x over K, estimates H squared. It is a mean of M values, whose spread
gives the interval.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from interplay.context import budget
from interplay.context.query import Query
from interplay.data.rows import Rows, blocks
from interplay.data.table import WIDE
from interplay.engines.base import Change
from interplay.methods.interactions.terms import Subset, Sum, Term
from interplay.results.info import Z_95

_N_BACKGROUND = 8
_MOST_ROUNDS = 3
_GROWTH = 4
_NEGLIGIBLE = 0.05  # of the prediction's standard deviation
_RARE = 0.03  # share of the sample that carries an interaction
_LONG_TAIL = 5.0  # a sample sees only the start of a tail such as that of rare events' probabilities
_TERMS_AT_ONCE = 64
_SUBSETS_AT_ONCE = WIDE + 2


@dataclass(frozen=True)
class Estimate:
    """Squared H and its 95% interval."""

    value: np.ndarray
    lower: np.ndarray
    upper: np.ndarray

    @classmethod
    def exact(cls, residual: np.ndarray, whole: np.ndarray | None, rounding: np.ndarray) -> Estimate:
        """H from exact variances. A residual within rounding is 0 at any unit of measurement, normalised or not."""
        value = np.where(residual > rounding**2, residual, 0.0)
        if whole is not None:
            with np.errstate(divide="ignore"):
                np.divide(value, whole, out=value, where=value > 0)
        return cls(value, value, value)

    def roots(self) -> dict[str, np.ndarray]:
        """H with its error and interval, by the names of the results' fields."""
        h, lower, upper = (
            np.sqrt(np.maximum(square, 0.0)) for square in (self.value, self.lower, self.upper)
        )
        with np.errstate(invalid="ignore"):
            error = np.where(upper == lower, 0.0, np.maximum(upper - h, h - lower) / Z_95)
        return {"values": h, "std_error": error, "lower": lower, "upper": upper, "squared": self.value}

    @classmethod
    def of_mean(cls, terms: np.ndarray, value: np.ndarray | None = None, tail: float = 1.0) -> Estimate:
        """The mean of terms (points, ...). Its interval reaches further on the side of their long tail.

        Where few points carry the mean, its variance grows with it, as a Poisson count's does, or `tail`
        times as fast.
        """
        deviations = terms - terms.mean(axis=0)
        value, variance = terms.mean(axis=0) if value is None else value, (deviations**2).mean(axis=0)
        growth = np.divide(
            (deviations**3).mean(axis=0), variance, out=np.zeros_like(variance), where=variance > 0
        )
        shift = tail * Z_95**2 * growth / (2 * len(terms))
        error = Z_95 * np.sqrt(variance / (len(terms) - 1))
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
        """A term for each point, whose mean is the variance over the rows of the expected difference."""
        n_points = len(self.mean)
        between = (self.mean - self.mean.mean(axis=0)) ** 2 * n_points / (n_points - 1)
        return between - self.variance / _N_BACKGROUND

    def doubt(self) -> np.ndarray:
        """The range in which H could lie, if it is not told apart from 0 or rests on rare rows; else 0."""
        estimate = Estimate.of_mean(self.terms)
        second = (self.mean**2 + self.variance * (1 - 1 / _N_BACKGROUND)).mean(axis=0)
        fourth = self.fourth.mean(axis=0)
        is_rare = second**2 < _RARE * fourth
        # Three unseen points with differences as large as the rare ones seen.
        unseen = np.divide(3 * fourth, second * len(self.mean), out=np.zeros_like(second), where=is_rare)
        lower, upper = np.sqrt(np.maximum([estimate.lower, estimate.upper + unseen], 0.0))
        return (upper - lower) * (is_rare | (lower == 0))


class _Design:
    """Points with their own background rows, and predictions with some features taken from the point."""

    def __init__(self, query: Query, n_points: int, rng: np.random.Generator) -> None:
        self._query, self._everything = query, frozenset(query.context.used_features)
        self._points = np.repeat(query.rows.draw(n_points, rng), _N_BACKGROUND)[:, None]
        self._background = query.rows.take(query.rows.draw(len(self._points), rng), None)
        self.base = self._predict([()])[()]
        self._rounding = 2 * max(query.engine.precision, 1e-15) * np.abs(self.base).max(axis=(0, 1))

    def _predict(self, subsets: Sequence[Subset]) -> dict[Subset, np.ndarray]:
        """For each subset, the predictions (points, K, targets)."""
        query, everything = self._query, self._everything
        most = len(everything) // 2 if query.rows.table.is_wide else len(everything)
        small, large = ([s for s in subsets if (len(s) > most) == is_large] for is_large in (False, True))
        changes = [Change.borrowing(query.rows, subset, self._points) for subset in small]
        found = query.engine.individual(self._background, changes, query.output) if small else []
        if large:  # it is quicker to take the few other features from the background
            own = np.arange(len(self._points))[:, None]
            changes = [
                Change.borrowing(self._background, sorted(everything.difference(s)), own) for s in large
            ]
            found += query.engine.individual(self._point_rows, changes, query.output)
        return {
            s: f.reshape(-1, _N_BACKGROUND, f.shape[-1]) for s, f in zip(small + large, found, strict=True)
        }

    @cached_property
    def _point_rows(self) -> Rows:
        return replace(self._query.rows.take(self._points[:, 0], None), offset=self._background.offset)

    def draw(self, terms: Sequence[Term]) -> dict[Term, tuple[Draws, Draws]]:
        uses = Counter(subset for term in terms for subset in set(term.subsets) if subset)
        shared = {(): self.base, **self._predict([subset for subset, count in uses.items() if count > 1])}
        found: dict[Term, tuple[Draws, Draws]] = {}
        for batch in blocks(len(terms), _TERMS_AT_ONCE):
            own = dict.fromkeys(
                subset for term in terms[batch] for subset in term.subsets if subset not in shared
            )
            known = shared | self._predict(list(own)[:_SUBSETS_AT_ONCE])
            found |= {
                term: (self._draws(term.residual, known), self._draws(term.whole, known))
                for term in terms[batch]
            }
        return found

    def _draws(self, parts: Sum, known: dict[Subset, np.ndarray]) -> Draws:
        """Add up the parts. Differences no larger than the model's rounding count as 0."""
        differences = np.asarray(sum(self._summands(parts, known)))
        is_real = np.abs(differences).max(axis=(0, 1)) > self._rounding * sum(
            abs(factor) for _, factor in parts
        )
        return Draws.of(np.where(is_real, differences, 0.0))

    def _summands(self, parts: Sum, known: dict[Subset, np.ndarray]) -> Iterator[np.ndarray]:
        """Each part's predictions times its factor. Those not yet known are too many to hold at once."""
        for batch in blocks(len(parts), _SUBSETS_AT_ONCE):
            more = self._predict([subset for subset, _ in parts[batch] if subset not in known])
            for subset, factor in parts[batch]:
                yield factor * (more[subset] if subset in more else known[subset])


def sample_terms(query: Query, terms: Sequence[Term], normalize: bool) -> tuple[Estimate, Query]:
    """The estimates (terms, targets), and the query on as many rows as served as points.

    Terms that stay in doubt get more points, as far as the budget goes.
    """
    rng, (n_points, spare) = query.context.rng("interactions"), budget.for_sampled_h(query)
    design = _Design(query, n_points, rng)
    found = design.draw(terms)
    negligible = np.maximum(_NEGLIGIBLE * design.base.std(axis=(0, 1)), 1e-300)
    doubtful, total = list(terms), n_points
    for _ in range(_MOST_ROUNDS):
        doubt = {term: (found[term][0].doubt() / negligible).max() for term in doubtful}
        extra, doubtful, subsets = total * (_GROWTH - 1), [], set[Subset]()
        for term in sorted(doubt, key=lambda term: -doubt[term]):
            if doubt[term] > 1 and len(subsets.union(term.subsets)) * extra * _N_BACKGROUND <= spare:
                doubtful.append(term)
                subsets.update(term.subsets)
        if not doubtful:
            break
        for term, more in _Design(query, extra, rng).draw(doubtful).items():
            found[term] = (found[term][0] + more[0], found[term][1] + more[1])
        total += extra
        spare -= len(subsets) * extra * _N_BACKGROUND
    estimates = [vars(_estimate(*found[term], normalize)).values() for term in terms]
    return Estimate(*map(np.array, zip(*estimates, strict=True))), query.in_memory().at_most(n_points)


def _estimate(residual: Draws, joint: Draws, normalize: bool) -> Estimate:
    plain = Estimate.of_mean(residual.terms, tail=_LONG_TAIL)
    if not normalize:
        return plain
    # The delta method. Where the joint effect is not positive, the ratio has no upper limit.
    denominator = joint.terms.mean(axis=0)
    known = denominator > 0
    scale = np.divide(1.0, denominator, out=np.zeros_like(denominator), where=known)
    ratio = Estimate.of_mean(
        (residual.terms - plain.value * scale * joint.terms) * scale, plain.value * scale, _LONG_TAIL
    )
    unbounded = (Estimate.of_mean(joint.terms).lower <= 0) & (plain.upper > 0)
    return Estimate(
        ratio.value, np.where(plain.lower > 0, ratio.lower, 0.0), np.where(unbounded, np.inf, ratio.upper)
    )


def screen(query: Query) -> np.ndarray:
    """How much each feature's effect differs between random pairs of rows: 0 if it interacts with nothing."""
    rows, rng = query.rows, query.context.rng("screening")
    sample = rows.take(rows.draw(budget.H_POINTS, rng), None)
    partner = np.arange(budget.H_POINTS) ^ 1
    changes = [Change(), *(Change.borrowing(sample, (j,), partner[:, None]) for j in query.features)]
    base, *swapped = query.engine.individual(sample, changes, query.output)
    effects = (predictions[:, 0] - base for predictions in swapped)
    return np.array([np.mean((effect + effect[partner]) ** 2) for effect in effects])
