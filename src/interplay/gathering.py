"""Ask an explainer everything that a report shows, and keep back what it must not show."""

from __future__ import annotations

import copy
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from interplay.context.context import Context
from interplay.context.response import observed
from interplay.data.bins import is_identifier
from interplay.data.segments import Segments, segment
from interplay.errors import check_count
from interplay.methods.diagnostics.monotone import directions
from interplay.methods.interactions.vivi import combine
from interplay.methods.shapley.plan import Request, affordable_rows
from interplay.results.compared import ComparedShapley
from interplay.results.dossier import Dossier, ModelFacts, ModelStudy, SegmentStudy
from interplay.results.interactions import Interactions
from interplay.results.shapley import Shapley
from interplay.results.vivi import Vivi
from interplay.wording import counted, in_words

if TYPE_CHECKING:
    from interplay.comparison import Comparison
    from interplay.explainer import Explainer

_MOST_TARGETS = 6
_MOST_PANELS = 15
_MOST_POINTS = 1500
_N_CURVES = 40
_MOST_OVERLAID = 4
_MOST_DRAWN_SEGMENTS = 6


def gather(
    ex: Explainer,
    comparison: Comparison | None,
    by: Any,
    monotone: Any,
    target: Any,
    max_features: int | None,
) -> Dossier:
    """`ex` is the first model of the `comparison`, if there is one."""
    n_rows, ex = ex._context.n_rows, _in_memory(ex)
    if comparison:
        comparison = type(comparison)({name: _in_memory(one) for name, one in comparison.explainers.items()})
    explainers = comparison.explainers if comparison else {"": ex}
    context = ex._context
    if max_features is not None:
        check_count("max_features", max_features)
    if comparison:
        target = comparison._shared({"target": target}, "response")["target"]
    declared, segments = _own_directions(explainers, monotone, target), _segments(context, by)
    target, notices = _drawn_targets(context, target)
    if context.n_rows < n_rows:
        notices.append(
            f"This report rests on a sample of {context.n_rows:,} of the Dask frame's {n_rows:,} rows."
        )
    output = context.output(None, target, "response")
    contexts = [one._context for one in explainers.values()]
    used = dict.fromkeys(name for one in contexts for name in one.names if name not in one.model.dropped)
    identifiers = [name for name in used if any(_is_identifier(one, name) for one in contexts)]
    hidden = {name for one in contexts for name in one.names if name not in used} | set(identifiers)
    n_targets = len(output.targets)
    steps = context.engine.runner.track(iter(range(8)), 8, "report")

    def step(result: Any) -> Any:
        next(steps)
        return result

    importance = step(ex.importance(target=target))
    interactions = step(ex.interactions(target=target))
    ranked = [name for name in importance.top(len(ex.features)) if name not in hidden]
    shown = ranked[: max_features or min(_MOST_PANELS, max(4, 24 // n_targets))]
    in_matrix = ranked[: 4 if n_targets == 1 else 3]
    path = _zen_path(interactions, hidden, 6 if n_targets == 1 else 3)
    shapley = step(_without(ex.shapley(rows=_points([context], target), target=target), hidden))
    models = step([_facts(name, one, declared[name], target) for name, one in explainers.items()])
    ice = step(ex.ice(shown, n_curves=_N_CURVES, target=target) if shown else None)
    zen = step(ex.zen(path, target=target) if path else None)
    by_segment = step(segments and _segment_study(ex, by, segments, shapley, hidden, target))
    rivals = step(comparison and _model_study(comparison, hidden, target))
    steps.close()  # type: ignore[attr-defined]
    infos = [importance.info, interactions.info, shapley.info, *(one.diagnostics.info for one in models)]
    return Dossier(
        models=models,
        info=context.info(output, len(context.rows), True),
        seed=ex._seed_text,
        is_weighted=context.given.weights is not None,
        has_offset=context.given.offset is not None,
        has_response=bool(context.y),
        shown=shown,
        identifiers=identifiers,
        notices=notices,
        remarks=_remarks([note for info in infos for note in info.notes], explainers.values()),
        importance=importance,
        interactions=interactions,
        vivi=combine(ex.features, importance, interactions).reorder(),
        total=ex.total_interaction(target=target) if len(ex.features) > 1 else None,
        shapley=shapley,
        ice=ice,
        calibration=ex.calibration(shown, target=target) if shown and context.y else None,
        pairs=ex.pairs(in_matrix, n_curves=20, target=target) if len(in_matrix) > 1 else None,
        zen=zen,
        segments=by_segment,
        rivals=rivals,
    )


def _in_memory(ex: Explainer) -> Explainer:
    """A Dask frame's sample stands for the whole, so that all of the report describes the same rows."""
    if ex._context.partitions is None:
        return ex
    twin, context = copy.copy(ex), ex._context
    given, rows = (replace(part, coverage=1.0) for part in (context.given, context.rows))
    twin._context = replace(context, given=given, rows=rows, partitions=None)
    return twin


def _is_identifier(context: Context, name: str) -> bool:
    return name in context.number_of and is_identifier(context.rows.table[context.number_of[name]])


def _own_directions(explainers: Mapping[str, Explainer], monotone: Any, target: Any) -> dict[str, Any]:
    """For each model, the directions of its own features, checked before any work."""
    taken, found = {name for ex in explainers.values() for name in ex.features}, {}
    for model, ex in explainers.items():
        own, lacked = monotone, taken - set(ex.features)
        if isinstance(monotone, Mapping):
            own = {key: value for key, value in monotone.items() if key not in lacked}
        directions(ex._context, own, ex._context.output(None, target, "response"))
        found[model] = own
    return found


def _segments(context: Context, by: Any) -> Segments | None:
    if by is None:
        return None
    found = segment(by, None, context.rows, context.whole)
    if len(found.labels) < 2:
        raise ValueError("by gives fewer than two segments. Name a column with several values.")
    if len(found.labels) > len(context.rows) / 2:
        raise ValueError("by gives most rows a segment of their own. Name a column with fewer values.")
    return found


def _drawn_targets(context: Context, target: Any) -> tuple[Any, list[str]]:
    """The target to ask for, and what the reader must know of the choice."""
    output, every = context.output(None, target, "response"), context.model.targets
    noun = "classes" if context.model.is_classifier else "outputs"
    if target is None and len(output.targets) > _MOST_TARGETS:
        places = np.arange(_MOST_TARGETS)
        if context.model.is_classifier:
            sample = context.rows.sample(_MOST_POINTS, context.rng("points"))
            means = np.average(context.engine.predict(sample, output), axis=0, weights=sample.weights)
            places = np.sort(np.argsort(-means, kind="stable")[:_MOST_TARGETS])
        target = [every[place] for place in places]
        which = "likeliest" if context.model.is_classifier else "first"
        names = in_words(list(map(str, target)), _MOST_TARGETS)
        return target, [
            f"Of {len(every)} {noun}, the {_MOST_TARGETS} {which} are explained: {names}. "
            "Pass target for others."
        ]
    if len(output.targets) == len(every):
        return target, []
    names = in_words([f"\u201c{label}\u201d" for label in output.targets], len(every))
    return target, [f"Of the model's {len(every)} {noun}, this report explains {names}."]


def _points(contexts: list[Context], target: Any, scale: str | None = None) -> np.ndarray:
    """The rows that get Shapley values, and so a point in the plots."""
    affordable = min(affordable_rows(s, Request(), s.output(scale, target, "additive")) for s in contexts)
    rows = contexts[0].rows
    # Not drawn by weight, because the rows keep their weights.
    size = min(affordable, _MOST_POINTS, len(rows))
    return np.sort(contexts[0].rng("rows").choice(rows.numbers, size, replace=False))


def _without(shapley: Shapley, hidden: Collection[str]) -> Shapley:
    """With only the columns that a plot may colour by or name in a legend."""
    kept = set(shapley.features) - set(hidden)
    return replace(shapley, data={name: column for name, column in shapley.data.items() if name in kept})


def _zen_path(interactions: Interactions, hidden: Collection[str], n_pairs: int) -> list[list[str]]:
    names = [name for name in interactions.features if name not in hidden]
    if len(names) < 2:
        return []
    matrix = interactions.as_vivi().select(names)
    strength = np.nan_to_num(matrix.pair_strength())
    strongest = sorted(combinations(range(len(names)), 2), key=lambda pair: -strength[pair])[:n_pairs]
    # Ranks, so that ties cannot let in more pairs.
    ranks = np.zeros_like(strength)
    for rank, (j, k) in enumerate(strongest):
        ranks[j, k] = ranks[k, j] = (n_pairs - rank) * (strength[j, k] > 0)
    return Vivi(ranks, tuple(names)).zen_path(0, connect=False) if ranks.any() else []


def _facts(name: str, ex: Explainer, monotone: Any, target: Any) -> ModelFacts:
    context, estimator = ex._context, ex._context.model.estimator
    rows, output = context.rows, context.output(None, target, "response")
    predictions = context.engine.predict(rows, output)
    truth = (
        observed(context.y, context.model, output.targets)[rows.numbers]
        if context.y
        else np.nan * predictions
    )
    mean = partial(np.average, axis=0, weights=rows.weights)
    error, variance = mean((truth - predictions) ** 2), mean((truth - mean(truth)) ** 2)
    final = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
    return ModelFacts(
        name,
        type(estimator).__name__ + f" ending in {type(final).__name__}" * (final is not estimator),
        type(final).__module__.partition(".")[0],
        ex.engine,
        len(rows),
        len(ex.features),
        mean(predictions),
        mean(truth),
        np.sqrt(error),
        1 - error / np.where(variance > 0, variance, np.nan),
        ex.diagnose(
            [name for name in ex.features if name not in context.model.dropped],
            monotone=monotone,
            target=target,
        ),
    )


def _segment_study(
    ex: Explainer, by: Any, segments: Segments, shapley: Shapley, hidden: Collection[str], target: Any
) -> SegmentStudy | None:
    import pandas as pd

    rows, names = ex._context.rows, [name for name in ex.features if name not in hidden]
    if not names:
        return None
    contrasts = ex.contrasts([name for name in names if name != segments.name] or names, by=by, target=target)
    labels, codes = [str(label) for label in segments.labels], segments.of_row
    if len(labels) > _MOST_DRAWN_SEGMENTS:  # those that differ most keep a line of their own
        kept = list(dict.fromkeys(row.group for row in contrasts.rows))[: _MOST_DRAWN_SEGMENTS - 1]
        codes = np.array([kept.index(label) if label in kept else len(kept) for label in labels])[codes]
        labels = [*kept, f"the other {len(labels) - len(kept)}"]
    of_row = np.zeros(len(ex._context.given), np.intp)
    of_row[rows.numbers] = codes
    column = pd.Series(pd.Categorical.from_codes(of_row, labels))
    curves = ex.partial_dependence(contrasts.ranked()[:_MOST_OVERLAID], by=column, target=target)
    return SegmentStudy(contrasts, replace(curves, by=segments.name), column.iloc[shapley.rows])


def _model_study(comparison: Comparison, hidden: Collection[str], target: Any) -> ModelStudy | None:
    explainers = comparison.explainers.values()
    names = list(dict.fromkeys(name for ex in explainers for name in ex.features if name not in hidden))
    if not names:
        return None
    contrasts, shapley = comparison.contrasts(names, target=target), None
    features = contrasts.ranked()[:_MOST_OVERLAID]
    if comparison._on_other_rows() is None:
        scale = comparison._shared({"target": target}, "additive")["scale"]
        found = comparison.shapley(
            rows=_points([ex._context for ex in explainers], target, scale), target=target
        )
        shapley = ComparedShapley({name: _without(one, hidden) for name, one in found.items()})
    curves = comparison.partial_dependence(features, target=target)
    return ModelStudy(contrasts, comparison.importance(target=target), features, curves, shapley)


def _remarks(notes: list[str], explainers: Collection[Explainer]) -> list[str]:
    """Even the name of a column that no model takes stays out of the report."""
    taken = {name for ex in explainers for name in ex.features}
    unused = {name for ex in explainers for name in ex._context.whole.names} - taken
    kept = [note for note in dict.fromkeys(notes) if not any(repr(name) in note for name in unused)]
    return kept + [f"The table has {counted(len(unused), 'other column')}, not taken as features."] * bool(
        unused
    )
