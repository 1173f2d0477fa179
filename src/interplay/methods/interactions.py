"""Friedman's H of pairs: the standard deviation over the rows of PD_jk - PD_j - PD_k."""

from typing import Any

import numpy as np

from interplay.data.association import association
from interplay.engines.base import Pair
from interplay.methods.sampled_h import N_POINTS, Estimate, Z, sample_pairs, screen
from interplay.methods.subject import MaxRows, Subject, row_limit
from interplay.models import Output
from interplay.results.interactions import Interactions

_MOST_SAMPLED_FEATURES = 40


def pairwise_h(
    subject: Subject, features: Any, *, normalize: bool, scale: str | None, target: Any, max_rows: MaxRows
) -> Interactions:
    numbers, rows, notes = subject.features(features), subject.rows, []
    output = subject.output(scale, target, "additive")
    kept = np.arange(len(numbers))
    size = row_limit(max_rows, len(rows), len(rows))
    exact = size == len(rows) and (
        max_rows != "auto"
        or subject.engine.observes_every_row(rows, [*zip(numbers), *_pairs(numbers)], output)
    )
    if not exact and features is None and len(numbers) > _MOST_SAMPLED_FEATURES:
        kept = np.sort(np.argsort(-screen(subject, numbers, output), kind="stable")[:_MOST_SAMPLED_FEATURES])
        notes.append(
            f"Only the {len(kept)} features that interact most were paired; other pairs are NaN. "
            "Name features to choose them."
        )

    pairs = _pairs([numbers[place] for place in kept])
    if not pairs:
        estimate, exact = Estimate.exact(np.zeros((0, len(output.targets)))), True
    elif exact:
        estimate = _exact(subject, pairs, output, normalize)
    else:
        estimate, size = sample_pairs(
            subject, pairs, output, normalize, N_POINTS if max_rows == "auto" else size, max_rows == "auto"
        )

    def matrix(values: np.ndarray) -> np.ndarray:
        square = np.full((len(numbers), len(numbers), len(output.targets)), np.nan)
        first, second = (kept[places] for places in np.triu_indices(len(kept), 1))
        square[first, second] = square[second, first] = values
        square[np.diag_indices(len(numbers))] = 0.0
        return square if len(output.targets) > 1 else square[..., 0]

    h, lower, upper = (
        np.sqrt(np.maximum(square, 0.0)) for square in (estimate.value, estimate.lower, estimate.upper)
    )
    return Interactions(
        tuple(subject.names[j] for j in numbers),
        matrix(h),
        matrix(np.maximum(upper - h, h - lower) / Z),
        matrix(lower),
        matrix(upper),
        matrix(estimate.value),
        association(rows, numbers, subject.rng("association")),
        bool(normalize),
        subject.info(output, min(size, len(rows)), exact, notes),
    )


def _pairs(numbers: list[int]) -> list[Pair]:
    return [(j, k) for place, j in enumerate(numbers) for k in numbers[place + 1 :]]


def _exact(subject: Subject, pairs: list[Pair], output: Output, normalize: bool) -> Estimate:
    residual, joint = subject.engine.pair_variances(subject.rows, pairs, output, joint=normalize)
    residual = np.where(residual > subject.engine.rounding(subject.rows, output) ** 2, residual, 0.0)
    if normalize:
        with np.errstate(divide="ignore"):
            residual = np.divide(residual, joint, out=residual, where=residual > 0)
    return Estimate.exact(residual)
