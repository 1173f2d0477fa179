"""H beyond pairs: of three features, of one with all others, and of the whole model."""

from collections.abc import Callable, Sequence
from itertools import chain, combinations
from typing import Any

import numpy as np

from interplay.context import budget
from interplay.context.context import Context
from interplay.context.query import Query
from interplay.data.rows import Rows, blocks
from interplay.engines.base import Change
from interplay.engines.moments import Moments, weighted_sum
from interplay.errors import check_count, check_memory
from interplay.methods.interactions import terms
from interplay.methods.interactions.refitted import also_over_refits
from interplay.methods.interactions.sampling import Estimate, sample_terms
from interplay.results.info import Measure
from interplay.results.strengths import Strengths

_MOST_TRIPLES = 10_000
_HELD_VALUES = 1 << 23

Variances = tuple[np.ndarray, np.ndarray]  # of each term's residual and of its whole, (terms, targets)


@also_over_refits
def total_h(query: Query, normalize: bool) -> Strengths:
    """H of the whole model: what the sum of its features' curves leaves of it."""
    query = query.over(query.rows.at_mean_offset())
    rows, engine, output = query.rows, query.engine, query.output
    everything = tuple(sorted(query.context.used_features))
    singles = [(j,) for j in everything]

    def exact() -> Variances:
        predictions = engine.predict(rows, output)
        size = max(1, _HELD_VALUES // predictions.size) if rows.table.is_wide else len(singles)
        curves = (
            engine.average_at_rows(rows, singles[batch], output) for batch in blocks(len(singles), size)
        )
        rest = predictions - sum(chain.from_iterable(curves))
        return _variances(rows, [rest]), _variances(rows, [predictions])

    named = {("all features",): terms.total(everything)}
    return _strengths(
        query, "total", named, exact if budget.allows_exact_h(query, singles) else None, normalize
    )


@also_over_refits
def overall_h(query: Query, normalize: bool) -> Strengths:
    """H of each feature with all others. One table of ICE curves gives both terms, as its two sets of means."""
    query = query.over(query.rows.at_mean_offset())
    rows, engine, output, features = query.rows, query.engine, query.output, query.features
    shares = rows.shares()
    check_memory(16.0 * len(rows) * len(features), f"H of {len(features):,} features", "Name fewer.")
    distinct = [engine.distinct(rows.table, j) for j in features]
    changes = [
        Change.borrowing(rows, [j], first[None]) for j, (first, _) in zip(features, distinct, strict=True)
    ]

    def exact() -> Variances:
        value_shares = [np.bincount(of_row, shares) for _, of_row in distinct]
        predictions = engine.predict(rows, output)
        rest, curves = [predictions.copy() for _ in features], [0.0] * len(features)

        def reduce(number: int, block: slice, lines: np.ndarray) -> Any:
            rest[number][block] -= np.einsum("v,rvk->rk", value_shares[number], lines)
            return weighted_sum(lines, shares[block])

        for number, part in engine.vary(rows, changes, output, reduce):
            curves[number] += part
        for residual, curve, (_, of_row) in zip(rest, curves, distinct, strict=True):
            residual -= np.asarray(curve)[of_row]
        return _variances(rows, rest), _variances(rows, [predictions])

    everything = tuple(sorted(query.context.used_features))
    named = {(rows.table.names[j],): terms.overall(j, everything) for j in features}
    is_exact = budget.predicts_every_row(query, changes)
    return _strengths(query, "overall", named, exact if is_exact else None, normalize)


def three_way_h(query: Query, listed: list[Any] | None, top: int, normalize: bool) -> Strengths:
    """H of the `listed` triples, or else of all among the query's features or among the `top` of them."""
    query = query.in_memory()
    triples = _triples(query, top) if listed is None else _numbered(query.context, listed)
    return _h_of_triples(query, triples, normalize)


@also_over_refits
def _h_of_triples(query: Query, triples: list[Sequence[int]], normalize: bool) -> Strengths:
    rows = query.rows
    named = {tuple(rows.table.names[j] for j in triple): terms.joint(triple) for triple in triples}
    subsets = list(dict.fromkeys(subset for term in named.values() for subset in term.subsets if subset))

    def exact() -> Variances:
        at_rows = dict(zip(subsets, query.engine.average_at_rows(rows, subsets, query.output), strict=True))

        def variances(sums: list[terms.Sum]) -> np.ndarray:
            return _variances(rows, [sum(factor * at_rows[s] for s, factor in parts if s) for parts in sums])

        return variances([t.residual for t in named.values()]), variances([t.whole for t in named.values()])

    is_exact = budget.allows_exact_h(query, subsets)
    return _strengths(query, "three-way", named, exact if is_exact else None, normalize)


def _numbered(context: Context, listed: list[Any]) -> list[Sequence[int]]:
    triples = [context.columns(triple) for triple in listed]
    if any(len(triple) != 3 for triple in triples):
        raise ValueError(f"Each triple needs three different features, unlike those in {listed!r}.")
    return [[context.feature(name) for name in triple] for triple in triples]


def _triples(query: Query, top: int) -> list[Sequence[int]]:
    numbers = query.features
    if not query.names_features and len(numbers) > check_count("top", top, least=3):
        numbers = [numbers[place] for place in sorted(overall_h(query, False).ranking()[:top])]
    if len(numbers) < 3:
        raise ValueError("Three-way H needs at least three features. For two, use interactions().")
    if (count := len(numbers) * (len(numbers) - 1) * (len(numbers) - 2) // 6) > _MOST_TRIPLES:
        raise ValueError(
            f"{len(numbers)} features make {count:,} triples; the limit is {_MOST_TRIPLES:,}. Name fewer."
        )
    return list(combinations(numbers, 3))


def _variances(rows: Rows, columns: list[Any]) -> np.ndarray:
    return np.array([Moments.of(values, rows.weights_of()).variance for values in columns])


def _strengths(
    query: Query,
    kind: str,
    named: dict[Any, terms.Term],
    exact: Callable[[], Variances] | None,
    normalize: bool,
) -> Strengths:
    if exact is None:
        estimate, query = sample_terms(query, list(named.values()), normalize)
    else:
        residual, whole = exact()
        n_parts = len(next(iter(named.values())).residual)
        rounding = query.engine.rounding(query.rows, query.output) * np.sqrt(n_parts)
        estimate = Estimate.exact(residual, whole if normalize else None, rounding)
    info = query.info(exact=exact is not None)
    return Strengths(
        features=tuple(" : ".join(term) for term in named),
        terms=tuple(named),
        kind=kind,
        measure=Measure(f"normalised {kind} H", "of the {}") if normalize else Measure(f"{kind} H", "({})"),
        normalized=bool(normalize),
        rows=f"{info.n_rows:,} rows" if info.exact else f"a sample of {info.n_rows:,} rows",
        info=info,
        **estimate.roots(),
    )
