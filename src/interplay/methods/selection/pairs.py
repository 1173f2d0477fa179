"""Which of the model's strongest pairs interact in held-out rows, at a stated false discovery rate.

A pair's hypothesis is that, on the scale of the family's link, the mean of the response is a sum of functions
none of which takes both features.
"""

from collections.abc import Iterator
from math import comb

import numpy as np

from interplay.context import budget
from interplay.context.query import Query
from interplay.engines.base import Change, Pair
from interplay.methods.interactions.pairwise import pairwise_h
from interplay.methods.selection.adjustment import Block, Dictionary, Scope, Span
from interplay.methods.selection.held_out import HeldOut
from interplay.methods.selection.responses import Family, Response
from interplay.methods.selection.significance import Alternative, NullFit, p_value, q_values
from interplay.results.importance import Importance
from interplay.results.info import Measure
from interplay.results.selection import PairSelection, Selection

_LEAST_ROWS = 100
_N_CANDIDATES = 20


def select_pairs(query: Query, fdr: float) -> PairSelection:
    """Test the pairs of the query's features that have the largest H on its rows."""
    if len(query.features) < 2:
        raise ValueError("An interaction needs two features, and there is one. For its effect, use select().")
    if query.context.model.task.name == "quantiles":
        raise ValueError(
            "Pairs are tested in the mean of y, which says nothing of a quantile's interactions. "
            "Use a model of the mean, or interactions() for this model's own H."
        )
    held_out = HeldOut.of(query, fdr, _LEAST_ROWS)
    query = held_out.query
    found = pairwise_h(budget.for_candidate_pairs(query), normalize=False)
    strength = np.nan_to_num(found.by_target.values).max(axis=-1)
    first, second = np.triu_indices(len(strength), 1)
    order = np.argsort(-strength[first, second], kind="stable")[:_N_CANDIDATES]
    cells = (first[order], second[order])
    pairs = [(query.features[j], query.features[k]) for j, k in zip(*cells, strict=True)]

    p_values, weights = np.ones(len(pairs)), np.zeros(len(pairs))
    if live := [pair for pair, h in zip(pairs, strength[cells], strict=True) if h > 0]:
        tests = _PairTests(held_out, live)
        p_values[: len(live)] = [tests.p_value(pair) for pair in live]
        # On rows that the model may have seen, its choice of pairs is a search among all of them.
        shares = tests.priors() if held_out.trusts_model else 1 / comb(held_out.n_searched, 2)
        weights[: len(live)] = len(pairs) * shares

    names = tuple((query.context.names[j], query.context.names[k]) for j, k in pairs)
    strongest = np.nan_to_num(found.by_target.values[cells]).argmax(axis=-1)
    importance = Importance(
        features=tuple(" : ".join(pair) for pair in names),
        values=strength[cells],
        std_error=found.by_target.std_error[(*cells, strongest)],
        kind="pairwise",
        measure=Measure("H", "({})"),
        rows=f"{len(query.rows):,} held-out rows",
        info=query.info(*found.info.facts, *held_out.notes, exact=found.info.exact).over_all_targets(),
    )
    tested = Selection(
        importance=importance, p_values=p_values, q_values=q_values(p_values, weights), fdr=float(fdr)
    )
    return PairSelection(pairs=names, tests=tested, scale=held_out.family.scale)


class _PairTests:
    """The work that the tests of some pairs share."""

    def __init__(self, held_out: HeldOut, pairs: list[Pair]) -> None:
        self._held_out, self._pairs = held_out, pairs
        self._dictionary = held_out.dictionary({j: n for n, pair in enumerate(pairs[::-1], 1) for j in pair})
        terms = _model_terms(held_out.query, pairs) if held_out.trusts_model else {}
        self._fits = [
            _PairFit(
                response, {key: term @ contrast for key, term in terms.items()}, self._dictionary, held_out
            )
            for response, contrast in _contrasts(held_out)
            if response.varies
        ]

    def priors(self) -> np.ndarray:
        """Each pair's share of the level: more for those whose interaction in the model no curves can mimic."""
        sizes = np.array([sum(fit.sizes[pair] for fit in self._fits) for pair in self._pairs])
        even = np.full(len(sizes), 1 / len(sizes))
        return 0.25 * even + 0.75 * sizes / sizes.sum() if sizes.any() else even

    def p_value(self, pair: Pair) -> float:
        return p_value([fit.trial(pair) for fit in self._fits], self._dictionary, Scope(joint=False))


class _PairFit:
    """One response's fit by curves and pairs. `terms` are the model's, and empty if it is not to be trusted.

    Attributes
    ----------
    sizes : the sum of squares of each pair's term, beyond any curves of its two features.
    """

    def __init__(
        self,
        response: Response,
        terms: dict[tuple[int, ...], np.ndarray],
        dictionary: Dictionary,
        held_out: HeldOut,
    ) -> None:
        self._response, self._dictionary = response, dictionary
        self.sizes: dict[tuple[int, ...], float] = {}
        self._directions: dict[tuple[int, ...], Block] = {}
        for pair, term in terms.items():
            if len(pair) == 2:
                self._add_direction(pair, term)
        curves = [Block.of(term, key) for key, term in terms.items() if len(key) == 1]
        self._start, self._target = response.linearised(dictionary, [*held_out.offsets, *curves])
        # The model's pairs come first, at one column each, so that wide blocks are added only for what they miss.
        full = self._start.plus(self._directions.values())
        for scope in (Scope(joint=False, conjunctions=True), Scope(conjunctions=True)):
            full = dictionary.extend(full, self._target, scope)
        self._blocks = full.blocks

    def trial(self, pair: Pair) -> NullFit:
        """The model's direction against all else that was fitted; or without a model, any products of the pair."""
        scope, direction = Scope(barred_pair=frozenset(pair)), self._directions.get(pair)
        kept = [block for block in self._blocks if scope.allows(block.features)]
        span = self._start.plus([*self._own_curves(pair), *kept])
        # The pair's own blocks may have stood in for those of another pair.
        if set(self._blocks) - {*kept, direction}:
            span = self._dictionary.extend(span, self._target, scope)
        if direction is not None:
            return NullFit(
                self._response, span, self._target, [Alternative(direction.columns, 1.0, signed=True)]
            )
        products = self._dictionary.products(*pair)
        alternatives = [Alternative(block.columns, 1 / len(products)) for block in products]
        return NullFit(self._response, span, self._target, alternatives)

    def _own_curves(self, pair: tuple[int, ...]) -> list[Block]:
        return [Block(frozenset([j]), self._dictionary.bases(j).alone[-1]) for j in pair]

    def _add_direction(self, pair: tuple[int, ...], term: np.ndarray) -> None:
        """Add its smooth parts to the model's term, because the rough part is mostly noise."""
        curves = Span.constant(self._response.weights).plus(self._own_curves(pair))
        smooth = [
            curves.plus([block]).fitted(term) - curves.fitted(term)
            for block in self._dictionary.products(*pair)[:2]
        ]
        self._directions[pair] = Block.of(sum(smooth, term), pair)
        self.sizes[pair] = float(np.sum(curves.residual(term) ** 2))


def _model_terms(query: Query, pairs: list[Pair]) -> dict[tuple[int, ...], np.ndarray]:
    """At each row, (rows, targets): the curve of each of the pairs' features, and each pair's PD_jk - PD_j - PD_k."""
    rows, model = query.rows, query.context.model
    subsets = [*((j,) for j in sorted({j for pair in pairs for j in pair})), *map(tuple, pairs)]
    changes = [Change.borrowing(rows, sorted(subset), np.arange(len(rows))[None]) for subset in subsets]
    output = query.context.output(query.output.scale, list(model.targets), "additive")
    background = budget.for_pair_directions(query, pairs).rows
    terms = dict(zip(subsets, query.engine.average(background, changes, output), strict=True))
    return terms | {(j, k): terms[j, k] - terms[j,] - terms[k,] for j, k in pairs}


def _contrasts(held_out: HeldOut) -> Iterator[tuple[Response, np.ndarray]]:
    """The responses to test, each with the combination of the model's targets that predicts it.

    One class against all the rest has no additive log-odds even if every class's score is additive. Against
    one other class, among the rows of those two, it has.
    """
    actual, weights, each = (
        held_out.actual,
        held_out.query.rows.weights_of(),
        np.eye(held_out.actual.shape[1]),
    )
    if held_out.family is not Family.MULTICLASS:
        for place in held_out.places:
            yield Response(held_out.family, actual[:, place], weights), each[place]
        return
    commonest = np.argsort(-weights @ actual, kind="stable")
    rivals = {place: int(commonest[commonest != place][0]) for place in held_out.places}
    for first, second in sorted({tuple(sorted(classes)) for classes in rivals.items()}):
        own = weights * (actual[:, first] + actual[:, second])
        yield Response(Family.BINARY, actual[:, first], own), each[first] - each[second]
