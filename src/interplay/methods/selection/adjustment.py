"""Choose, from many functions of the features, those that a test must adjust for.

The search is forward selection by weighted least squares. It adds a block of columns at a time: a basis of one
feature, the products of two features' bases, or the indicator of a conjunction.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations, islice

import numpy as np

from interplay.methods.selection.bases import Bases, orthonormal, whitening
from interplay.methods.selection.conjunctions import ConjunctionSearch

_MOST_PAIRED = 40
_MOST_STEPS = 60
_N_TRIED = 2  # of the blocks of each kind that look best, at each step
_PROMISING = 0.4  # the share of its price that a rough look at a block must find, for a closer one
_WIDEST_PRODUCT = 64
_LEAST_FITTED_ROWS = 4
_CHANCE_OF_NOISE = 0.2  # that a step adds a block which explains nothing


@dataclass(frozen=True, eq=False)
class Block:
    """Columns that depend on `features` alone."""

    features: frozenset[int]
    columns: np.ndarray
    price: float | None = None  # the gain that it must bring, if not the usual one for its width

    @classmethod
    def of(cls, values: np.ndarray, features: Iterable[int] = ()) -> Block:
        """The block of one column."""
        return cls(frozenset(features), (values - values.mean())[:, None])


@dataclass(frozen=True, eq=False)
class Span:
    """The functions adjusted for: a constant, and whatever was added.

    `basis` is orthonormal once rows are multiplied by `root`, the square root of their weights, and is
    stored that way. So are residuals.
    """

    root: np.ndarray
    basis: np.ndarray
    blocks: tuple[Block, ...] = ()

    @classmethod
    def constant(cls, weights: np.ndarray) -> Span:
        root = np.sqrt(weights / weights.mean())
        return cls(root, (root / np.linalg.norm(root))[:, None])

    @cached_property
    def n_free(self) -> int:
        """The degrees of freedom left."""
        return int(np.count_nonzero(self.root)) - self.basis.shape[1]

    @property
    def room(self) -> int:
        """How many more columns may be added. Half of the rows are kept for the test."""
        return (self.n_free - self.basis.shape[1]) // 2

    def residual(self, values: np.ndarray) -> np.ndarray:
        """What the span leaves of a vector, or of each column of a matrix."""
        weighted = values.T * self.root
        weighted -= (weighted @ self.basis) @ self.basis.T
        return weighted.T

    def fitted(self, values: np.ndarray) -> np.ndarray:
        """The least-squares fit of a vector. Rows without weight keep their value."""
        return values - self.residual(values) / np.where(self.root > 0, self.root, 1.0)

    def standardised(self, residual: np.ndarray) -> np.ndarray:
        """A residual, scaled so that noise gives a standard normal product with any new column of size 1."""
        return self.root * residual * np.sqrt(self.n_free / max(residual @ residual, 1e-300))

    def novel(self, columns: np.ndarray) -> np.ndarray:
        """An orthonormal basis of what the columns add."""
        sizes = np.sqrt(np.einsum("ij,ij->j", columns, columns))
        return orthonormal(self.residual(columns / np.where(sizes > 0, sizes, 1.0)), least=1e-8)

    def plus(self, blocks: Iterable[Block]) -> Span:
        """The span with those of the blocks that there is room for."""
        added, room = list[Block](), self.room
        for block in blocks:
            if block not in (*self.blocks, *added) and block.columns.shape[1] <= room:
                added.append(block)
                room -= block.columns.shape[1]
        if not added:
            return self
        novel = self.novel(np.vstack([block.columns.T for block in added]).T)
        return Span(self.root, np.vstack([self.basis.T, novel.T]).T, (*self.blocks, *added))


@dataclass(frozen=True)
class Scope:
    """Which blocks a search may add: none with a `barred` feature, and none with both of a `barred_pair`."""

    barred: frozenset[int] = frozenset()
    barred_pair: frozenset[int] | None = None
    joint: bool = True  # whether blocks of several features may be added at all
    conjunctions: bool = False

    def allows(self, features: frozenset[int]) -> bool:
        has_pair = self.barred_pair is not None and self.barred_pair <= features
        return not (features & self.barred or has_pair) and (self.joint or len(features) == 1)


class Dictionary:
    """The blocks of some features. Only the first `_MOST_PAIRED` of `ranked` enter blocks of several."""

    def __init__(self, bases: Callable[[int], Bases], ranked: Sequence[int]) -> None:
        from scipy.special import chdtri

        self.bases = bases
        self.singles = [
            Block(frozenset([j]), basis) for j in ranked for basis in bases(j).alone if basis.size
        ]
        self.paired = [j for j in ranked if bases(j).in_pairs[1].size][:_MOST_PAIRED]
        n_rows = len(bases(ranked[0]).bins)
        self._singles = _Stack([block.columns for block in self.singles], n_rows)
        self._factors = _Stack([bases(j).in_pairs[1] for j in self.paired], n_rows)
        self._lines = _Stack([bases(j).in_pairs[0] for j in self.paired], n_rows)
        self._pairs = [(min(pair), max(pair)) for pair in combinations(self.paired, 2)]
        self._is_pair = np.triu(np.ones((len(self.paired),) * 2, bool), 1)
        # For each width, the gain that noise would seldom reach in any block.
        n_blocks = max(len(self.singles) + len(self.paired) ** 2, 1)
        widest = self._singles.widths.max(initial=_WIDEST_PRODUCT)
        self._prices = chdtri(np.arange(widest + 1), _CHANCE_OF_NOISE / n_blocks)
        self.products = lru_cache(32)(self._products)

    def _products(self, first: int, second: int) -> list[Block]:
        """A pair's blocks, from coarse to fine."""
        blocks: list[Block] = []
        for a, b in zip(self.bases(first).in_pairs, self.bases(second).in_pairs, strict=True):
            if a.shape[1] * b.shape[1] > (blocks[-1].columns.shape[1] if blocks else 0):
                columns = (a.T[:, None] * b.T).reshape(-1, len(a)).T
                blocks.append(Block(frozenset([first, second]), columns))
        return blocks

    def likely_pairs(self, span: Span, residual: np.ndarray) -> Iterator[tuple[int, int]]:
        """All pairs, those first whose products seem to explain most of a residual."""
        sums = span.standardised(residual)
        # The bars of one and of nine degrees of freedom are about 12 and 28.
        scores = np.maximum(self._lines.product_gains(sums) / 12, self._factors.product_gains(sums) / 28)
        for place in np.argsort(-scores[self._is_pair], kind="stable").tolist():
            yield self._pairs[place]

    def extend(self, span: Span, target: np.ndarray, scope: Scope) -> Span:
        """Add the best block, for as long as one explains more of the target than noise would."""
        is_open = np.array([scope.allows(block.features) for block in self.singles], bool)
        unexplained = self._singles.sizes(span.root**2) - self._singles.gains(span.root[:, None] * span.basis)
        negligible = 1e-14 * np.sum((span.root * target) ** 2)
        residual, tried = span.residual(target), dict[Block, _Candidate]()
        for _ in range(_MOST_STEPS):
            if residual @ residual <= negligible:
                break
            ladders = self._likely_singles(span, residual, is_open, unexplained)
            ladders += self._likely_joint(span, residual, scope)
            tried = {
                one.block: one for ladder in ladders for one in self._climb(ladder, span, residual, tried)
            }
            ranked = sorted(tried.values(), key=lambda one: one.price - one.statistic)
            best = next(
                (one for one in ranked if one.statistic > one.price and one.is_sound(span, residual)), None
            )
            if best is None:
                break
            width, span = span.basis.shape[1], span.plus([best.block])
            added = span.basis[:, width:]
            residual = residual - added @ (residual @ added)
            unexplained -= self._singles.gains(span.root[:, None] * added)
        return span

    def _likely_singles(
        self, span: Span, residual: np.ndarray, is_open: np.ndarray, unexplained: np.ndarray
    ) -> list[list[Block]]:
        """The blocks of one feature that look best, given the sum of squares that the span leaves of each."""
        widths = self._singles.widths
        gains = self._singles.gains(span.standardised(residual)[:, None])
        scores = gains / np.maximum(unexplained / widths, 0.01) / self._prices[widths]
        places = np.flatnonzero(is_open & (unexplained > 1e-4) & (scores > _PROMISING))
        return [[self.singles[place]] for place in places[np.argsort(-scores[places])[: _N_TRIED + 1]]]

    def _likely_joint(self, span: Span, residual: np.ndarray, scope: Scope) -> list[list[Block]]:
        """The products of the pairs that look best, and the best conjunctions."""
        allowed = (pair for pair in self.likely_pairs(span, residual) if scope.allows(frozenset(pair)))
        ladders = [self.products(*pair) for pair in islice(allowed, _N_TRIED if scope.joint else 0)]
        bins = {j: self.bases(j).bins for j in self.paired if j not in scope.barred}
        if scope.conjunctions and bins:
            search = ConjunctionSearch(bins, span.standardised(residual), span.root**2)
            ladders += [
                [Block(one.features, one.holds[:, None].astype(np.float64), one.price)]
                for one in search.found()
                if scope.allows(one.features)
            ]
        return ladders

    def _climb(
        self, ladder: list[Block], span: Span, residual: np.ndarray, earlier: dict[Block, _Candidate]
    ) -> Iterator[_Candidate]:
        """Fit ever finer blocks. The second always follows the first, which is a straight line and may see nothing."""
        for step, block in enumerate(ladder):
            if block in span.blocks:
                continue
            candidate = earlier.get(block) or _Candidate(block, span.root)
            candidate.fit(span, residual, self._prices)
            yield candidate
            if step > 0 and candidate.statistic < _PROMISING * candidate.price:
                return


class _Candidate:
    """A block that may join a growing span, if its likelihood ratio `statistic` exceeds its `price`."""

    def __init__(self, block: Block, root: np.ndarray) -> None:
        self.block, self._weighted = block, block.columns.T * root
        self._gram = self._weighted @ self._weighted.T  # of what the span leaves
        self._least = 1e-8 * self._gram.diagonal().max()
        self._inside = np.empty((len(self._gram), 0))  # products with the span's basis

    def fit(self, span: Span, residual: np.ndarray, prices: np.ndarray) -> None:
        added = self._weighted @ span.basis[:, self._inside.shape[1] :]
        self._gram -= added @ added.T
        self._inside = np.hstack([self._inside, added])
        to_novel = whitening(self._gram, self._least)
        products, width = self._weighted @ residual @ to_novel, to_novel.shape[1]
        self._coefficients = to_novel @ products
        left = max(1 - products @ products / (residual @ residual), 1e-300)
        self.statistic = -(span.n_free - width / 2) * np.log(left) if len(self._gram) <= span.room else 0.0
        self.price = self.block.price or prices[max(width, 1)]

    def is_sound(self, span: Span, residual: np.ndarray) -> bool:
        """Whether the fit rests on more than a few rows, and is more than unequal variances would explain."""
        fit = self._coefficients @ self._weighted - span.basis @ (self._coefficients @ self._inside)
        by_chance = self.price * np.sum((fit * (residual - fit)) ** 2)
        return bool((fit @ fit) ** 2 > max(_LEAST_FITTED_ROWS * np.sum((fit * fit) ** 2), by_chance))


class _Stack:
    """Orthonormal bases side by side, in single precision, to screen them all in one product."""

    def __init__(self, bases: Sequence[np.ndarray], n_rows: int) -> None:
        self.widths = np.array([basis.shape[1] for basis in bases], np.intp)
        self._columns = np.hstack([np.empty((n_rows, 0)), *bases], dtype=np.float32)
        self._owners = np.repeat(np.eye(len(bases), dtype=np.float32), self.widths, axis=0)

    def sizes(self, weights: np.ndarray) -> np.ndarray:
        """Each basis's weighted sum of squares."""
        return (
            np.einsum("i,ij,ij->j", weights.astype(np.float32), self._columns, self._columns) @ self._owners
        )

    def gains(self, vectors: np.ndarray) -> np.ndarray:
        """Each basis's sum of squared inner products with the columns of `vectors`."""
        return np.sum((vectors.T.astype(np.float32) @ self._columns) ** 2, axis=0) @ self._owners

    def product_gains(self, vector: np.ndarray) -> np.ndarray:
        """As `gains`, for the products of each two bases, which are orthonormal for independent features."""
        inner = (self._columns.T * vector.astype(np.float32)) @ self._columns
        return len(vector) * self._owners.T @ inner**2 @ self._owners
