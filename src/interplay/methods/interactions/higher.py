"""H beyond pairs: of three features, of one with all others, and of the whole model."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from interplay.context.context import Context, MaxRows, wants_every_row
from interplay.engines.base import Change
from interplay.engines.moments import Moments, weighted_sum
from interplay.errors import check_count
from interplay.methods.interactions import terms
from interplay.methods.interactions.sampling import Estimate, sample_terms
from interplay.models import Output
from interplay.results.strengths import Strengths

_MOST_TRIPLES = 10_000

Variances = tuple[np.ndarray, np.ndarray]  # of each term's residual and of its whole, (terms, targets)


def total_h(context: Context, output: Output, normalize: bool, max_rows: MaxRows) -> Strengths:
    context = replace(context, rows=context.rows.at_mean_offset())
    rows, engine, singles = context.rows, context.engine, [(j,) for j in range(len(context.names))]

    def exact() -> Variances:
        predictions = engine.predict(rows, output)
        rest = predictions - sum(engine.average_at_rows(rows, singles, output))
        return _variances(context, [rest]), _variances(context, [predictions])

    is_exact = wants_every_row(context, max_rows, lambda: engine.observes_every_row(rows, singles, output))
    named = {("all features",): terms.total(len(singles))}
    return _strengths(context, "total", named, exact if is_exact else None, output, normalize, max_rows)


def overall_h(
    context: Context, features: list[int], output: Output, normalize: bool, max_rows: MaxRows
) -> Strengths:
    """One table of ICE curves gives both of a feature's terms: its means down the rows, and along them."""
    context = replace(context, rows=context.rows.at_mean_offset())
    rows, engine = context.rows, context.engine
    shares = rows.shares()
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
        residuals = [
            r - np.asarray(curve)[of_row]
            for r, curve, (_, of_row) in zip(rest, curves, distinct, strict=True)
        ]
        return _variances(context, residuals), _variances(context, [predictions])

    is_exact = wants_every_row(context, max_rows, lambda: len(rows) <= engine.affordable_rows(changes))
    named = {(context.names[j],): terms.overall(j, len(context.names)) for j in features}
    return _strengths(context, "overall", named, exact if is_exact else None, output, normalize, max_rows)


def three_way_h(
    context: Context, features: Any, top: int, output: Output, normalize: bool, max_rows: MaxRows
) -> Strengths:
    rows, triples = context.rows, _triples(context, features, top, output, max_rows)
    named = {tuple(context.names[j] for j in triple): terms.joint(triple) for triple in triples}
    subsets = list(dict.fromkeys(subset for term in named.values() for subset in term.subsets if subset))

    def exact() -> Variances:
        at_rows = dict(zip(subsets, context.engine.average_at_rows(rows, subsets, output), strict=True))

        def variances(sums: list[terms.Sum]) -> np.ndarray:
            return _variances(
                context, [sum(factor * at_rows[s] for s, factor in parts if s) for parts in sums]
            )

        return variances([t.residual for t in named.values()]), variances([t.whole for t in named.values()])

    is_exact = wants_every_row(
        context, max_rows, lambda: context.engine.observes_every_row(rows, subsets, output)
    )
    return _strengths(context, "three-way", named, exact if is_exact else None, output, normalize, max_rows)


def _triples(
    context: Context, features: Any, top: int, output: Output, max_rows: MaxRows
) -> list[Sequence[int]]:
    """The triples listed, or all among some features, or among those with the largest overall H."""
    if features is not None and not isinstance(features, str) and any(np.ndim(key) for key in features):
        triples = [context.features(triple) for triple in features]
        if any(len(triple) != 3 for triple in triples):
            raise ValueError(f"Each triple needs three different features, unlike those in {features!r}.")
        return list(triples)
    numbers = context.features(features)
    if features is None and len(numbers) > check_count("top", top, least=3):
        strongest = overall_h(context, numbers, output, False, max_rows).ranking()[:top]
        numbers = [numbers[place] for place in sorted(strongest)]
    if len(numbers) < 3:
        raise ValueError("Three-way H needs at least three features. For two, use interactions().")
    if (count := len(numbers) * (len(numbers) - 1) * (len(numbers) - 2) // 6) > _MOST_TRIPLES:
        raise ValueError(
            f"{len(numbers)} features make {count:,} triples; the limit is {_MOST_TRIPLES:,}. Name fewer."
        )
    return list(combinations(numbers, 3))


def _variances(context: Context, columns: list[Any]) -> np.ndarray:
    return np.array([Moments.of(values, context.rows.weights_of()).variance for values in columns])


def _strengths(
    context: Context,
    kind: str,
    named: dict[Any, terms.Term],
    exact: Callable[[], Variances] | None,
    output: Output,
    normalize: bool,
    max_rows: MaxRows,
) -> Strengths:
    size = len(context.rows)
    if exact is None:
        estimate, size = sample_terms(context, list(named.values()), output, normalize, max_rows)
    else:
        residual, whole = exact()
        n_parts = len(next(iter(named.values())).residual)
        rounding = context.engine.rounding(context.rows, output) * np.sqrt(n_parts)
        estimate = Estimate.exact(residual, whole if normalize else None, rounding)
    info = context.info(output, size, exact is not None)
    arrays = {name: info.as_given(values) for name, values in estimate.roots().items()}
    return Strengths(kind=kind, terms=tuple(named), normalized=bool(normalize), info=info, **arrays)
