"""Friedman's H of pairs: the standard deviation over the rows of PD_jk - PD_j - PD_k."""

from itertools import combinations
from typing import Any

import numpy as np

from interplay.data.association import association
from interplay.methods.interactions.sampling import Estimate, sample_terms, screen
from interplay.methods.interactions.terms import joint
from interplay.methods.subject import MaxRows, Subject, wants_every_row
from interplay.results.interactions import Interactions

_MOST_SAMPLED_FEATURES = 40


def pairwise_h(
    subject: Subject, features: Any, *, normalize: bool, scale: str | None, target: Any, max_rows: MaxRows
) -> Interactions:
    numbers, rows, notes = subject.features(features), subject.rows, []
    output = subject.output(scale, target, "additive")
    kept = np.arange(len(numbers))
    exact = wants_every_row(
        subject,
        max_rows,
        lambda: subject.engine.observes_every_row(rows, [*zip(numbers), *combinations(numbers, 2)], output),
    )
    if not exact and features is None and len(numbers) > _MOST_SAMPLED_FEATURES:
        kept = np.sort(np.argsort(-screen(subject, numbers, output), kind="stable")[:_MOST_SAMPLED_FEATURES])
        notes.append(
            f"Only the {len(kept)} features that interact most were paired; other pairs are NaN. "
            "Name features to choose them."
        )

    pairs, size = list(combinations([numbers[place] for place in kept], 2)), len(rows)
    if not pairs:
        estimate, exact = Estimate(*np.zeros((3, 0, len(output.targets)))), True
    elif exact:
        residual, whole = subject.engine.pair_variances(rows, pairs, output, joint=normalize)
        estimate = Estimate.exact(
            residual, whole if normalize else None, subject.engine.rounding(rows, output)
        )
    else:
        estimate, size = sample_terms(subject, [joint(pair) for pair in pairs], output, normalize, max_rows)

    def matrix(values: np.ndarray) -> np.ndarray:
        square = np.full((len(numbers), len(numbers), len(output.targets)), np.nan)
        first, second = (kept[places] for places in np.triu_indices(len(kept), 1))
        square[first, second] = square[second, first] = values
        square[np.diag_indices(len(numbers))] = 0.0
        return square if len(output.targets) > 1 else square[..., 0]

    return Interactions(
        features=tuple(subject.names[j] for j in numbers),
        association=np.abs(association(rows, numbers, subject.rng("association"))),
        normalized=bool(normalize),
        info=subject.info(output, size, exact, notes),
        **{name: matrix(values) for name, values in estimate.roots().items()},
    )
