"""Friedman's H of pairs: the standard deviation over the rows of PD_jk - PD_j - PD_k."""

from itertools import combinations
from typing import Any

import numpy as np

from interplay.context.context import Context, MaxRows, wants_every_row
from interplay.data.association import association
from interplay.engines.base import Pair
from interplay.engines.moments import Moments
from interplay.methods.interactions.sampling import Estimate, sample_terms, screen
from interplay.methods.interactions.terms import joint
from interplay.models import Output
from interplay.results.interactions import Interactions

_MOST_SAMPLED_FEATURES = 40


def pairwise_h(
    context: Context, features: Any, *, normalize: bool, scale: str | None, target: Any, max_rows: MaxRows
) -> Interactions:
    numbers, rows, notes = context.features(features), context.rows, []
    output = context.output(scale, target, "additive")
    kept = np.arange(len(numbers))
    subsets = [*zip(numbers), *combinations(numbers, 2)]
    exact = wants_every_row(
        context, max_rows, lambda: context.engine.observes_every_row(rows, subsets, output)
    )
    in_passes = context.engine.in_two_passes(output) is not None
    if exact and rows.coverage < 1 and not in_passes:
        if max_rows != "auto":
            raise ValueError(
                f"Exact H of {context.n_rows:,} rows needs a tree model on its own scale. Use max_rows='auto'."
            )
        exact = False
    if not exact and features is None and len(numbers) > _MOST_SAMPLED_FEATURES:
        kept = np.sort(np.argsort(-screen(context, numbers, output), kind="stable")[:_MOST_SAMPLED_FEATURES])
        notes.append(
            f"Only the {len(kept)} features that interact most were paired; other pairs are NaN. "
            "Name features to choose them."
        )

    pairs, size = list(combinations([numbers[place] for place in kept], 2)), context.n_rows
    if not pairs:
        estimate, exact = Estimate(*np.zeros((3, 0, len(output.targets)))), True
    elif exact:
        if in_passes:
            residual, whole = context.sum(
                _moments, context.sum(_counts, output), pairs, output, normalize
            ).variance
        else:
            residual, whole = context.engine.pair_variances(rows, pairs, output)
        estimate = Estimate.exact(
            residual, whole if normalize else None, context.engine.rounding(rows, output)
        )
    else:
        estimate, size = sample_terms(context, [joint(pair) for pair in pairs], output, normalize, max_rows)

    def matrix(values: np.ndarray) -> np.ndarray:
        square = np.full((len(numbers), len(numbers), len(output.targets)), np.nan)
        first, second = (kept[places] for places in np.triu_indices(len(kept), 1))
        square[first, second] = square[second, first] = values
        square[np.diag_indices(len(numbers))] = 0.0
        return square if len(output.targets) > 1 else square[..., 0]

    return Interactions(
        features=tuple(context.names[j] for j in numbers),
        association=np.abs(association(rows, numbers, context.rng("association"))),
        normalized=bool(normalize),
        info=context.info(output, size, exact, notes),
        **{name: matrix(values) for name, values in estimate.roots().items()},
    )


def _counts(part: Context, _: int, output: Output) -> list[Any]:
    engine = part.engine.in_two_passes(output)
    assert engine is not None
    return engine.pair_counts(part.rows)


def _moments(
    part: Context, _: int, counts: list[Any], pairs: list[Pair], output: Output, joint: bool
) -> Moments:
    engine = part.engine.in_two_passes(output)
    assert engine is not None
    return engine.pair_moments(part.rows, counts, pairs, output, joint)
