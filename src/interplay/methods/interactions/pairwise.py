"""Friedman's H of pairs: the standard deviation over the rows of PD_jk - PD_j - PD_k."""

from itertools import combinations
from typing import Any

import numpy as np

from interplay.context import budget
from interplay.context.context import Context
from interplay.context.query import Query
from interplay.data.association import association
from interplay.engines.base import Pair
from interplay.engines.moments import Moments
from interplay.methods.interactions.refitted import also_over_refits
from interplay.methods.interactions.sampling import Estimate, sample_terms, screen
from interplay.methods.interactions.terms import joint
from interplay.models import Output
from interplay.notes import Note, Topic
from interplay.results.interactions import Interactions

_MOST_SAMPLED_FEATURES = 40


@also_over_refits
def pairwise_h(query: Query, normalize: bool) -> Interactions:
    """H of every pair of the query's features: exact if the budget allows, and else sampled."""
    numbers, rows, output, notes = query.features, query.rows, query.output, []
    budget.check_pairs(query)
    kept = np.arange(len(numbers))
    exact = len(numbers) < 2 or budget.allows_exact_pairs(query, [*zip(numbers), *combinations(numbers, 2)])
    if not exact and not query.names_features and len(numbers) > _MOST_SAMPLED_FEATURES:
        kept = np.sort(np.argsort(-screen(query), kind="stable")[:_MOST_SAMPLED_FEATURES])
        notes.append(Note(Topic.PAIRS_SCREENED, (len(kept),)))
    pairs = list(combinations([numbers[place] for place in kept], 2))
    if not pairs:
        estimate = Estimate(*np.zeros((3, 0, len(output.targets))))
    elif exact:
        if query.engine.parts(output) is None:
            residual, whole = query.engine.pair_variances(rows, pairs, output)
        else:
            residual, whole = query.sum(
                _moments, query.sum(_counts, output), pairs, output, normalize
            ).variance
        estimate = Estimate.exact(residual, whole if normalize else None, query.engine.rounding(rows, output))
    else:
        estimate, query = sample_terms(query, [joint(pair) for pair in pairs], normalize)

    def matrix(values: np.ndarray) -> np.ndarray:
        square = np.full((len(numbers), len(numbers), len(output.targets)), np.nan)
        first, second = (kept[places] for places in np.triu_indices(len(kept), 1))
        square[first, second] = square[second, first] = values
        square[np.diag_indices(len(numbers))] = 0.0
        return square

    return Interactions(
        features=query.names,
        association=np.abs(association(rows, numbers, query.context.rng("association"))),
        normalized=bool(normalize),
        info=query.info(*notes, exact=exact),
        **{name: matrix(values) for name, values in estimate.roots().items()},
    )


def _counts(part: Context, _: int, output: Output) -> list[Any]:
    parts = part.engine.parts(output)
    assert parts is not None
    return parts.pair_counts(part.rows)


def _moments(
    part: Context, _: int, counts: list[Any], pairs: list[Pair], output: Output, joint: bool
) -> Moments:
    parts = part.engine.parts(output)
    assert parts is not None
    return parts.pair_moments(part.rows, counts, pairs, joint)
