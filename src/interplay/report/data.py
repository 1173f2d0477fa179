"""What the sections of a report share. They can ask no model themselves, so all they get has passed `Privacy`."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations, pairwise
from typing import Any

import numpy as np
import pandas as pd

from interplay.context.bind import PerRow, first_on_other_rows, sample_as_whole, unlike_quantities
from interplay.context.budget import SHORTLIST, ShapleyEffort
from interplay.context.context import Context
from interplay.context.query import resolve
from interplay.context.response import observed
from interplay.context.shortlist import shortlist
from interplay.data.axis import Observed
from interplay.data.intake import column_name, is_key
from interplay.data.segments import Segments
from interplay.errors import check_count, keyword
from interplay.methods.diagnostics.monotone import directions
from interplay.methods.interactions.vivi import combine
from interplay.questions import OneResult, Questions, ResultPerModel, only_result
from interplay.report.facts import ModelFacts
from interplay.report.links import Links
from interplay.report.privacy import COLOURS, SURFACE, Influence, Privacy
from interplay.results.compared import Compared, ComparedShapley
from interplay.results.contrasts import Contrasts
from interplay.results.curves import Curves
from interplay.results.importance import Importance
from interplay.results.interactions import Interactions
from interplay.results.shapley import Shapley
from interplay.results.strengths import Strengths
from interplay.results.surfaces import Pairs, Zen
from interplay.results.vivi import Vivi
from interplay.wording import counted, in_words

MOST_CURVES = SHORTLIST
_MOST_TARGETS = 6
_MOST_PANELS = 15
_MOST_POINTS = 1500
_MOST_SEGMENTS_DRAWN = 6
_N_LINES = 30
_SHAPLEY_COST = 1_000_000  # in predictions, beyond which these sizes are used:
_FEW_POINTS, _FEW_BACKGROUND = 500, 64


class ReportData:
    """Checks a report's arguments, and computes its results on first use.

    Attributes
    ----------
    features : those of the first model.
    notices : what was chosen for the reader, to be said at the top.
    """

    def __init__(
        self,
        contexts: Mapping[str, Context],
        *,
        by: Any,
        monotone: Any,
        target: Any,
        max_features: int | None,
        min_rows: int,
    ) -> None:
        if max_features is not None:
            check_count("max_features", max_features)
        n_rows = next(iter(contexts.values())).every_row.n_rows
        # All of the report describes the same rows, so a Dask frame's sample stands for the whole.
        self._contexts = {name: sample_as_whole(context) for name, context in contexts.items()}
        self._context = context = next(iter(self._contexts.values()))
        self._first = Questions[OneResult]({"": context}, only_result)
        self._each = Questions[ResultPerModel](self._contexts, Compared.of)
        self.features, self.is_comparison = self._first.features, len(contexts) > 1
        self.privacy = Privacy(self._contexts, check_count("min_rows", min_rows))
        self._monotone, self._max_features = monotone, max_features
        for query in resolve(self._contexts, target=target).values():
            directions(query, monotone)  # only to check them before any work
        self._segments = None if by is None else _segments(context, by, self.privacy)
        self._target, self.notices = _drawn_targets(context, target, self.privacy)
        if len(context.rows) < n_rows:
            self.notices.append(
                f"This report rests on a sample of {len(context.rows):,} of the Dask frame's {n_rows:,} rows."
            )
        self._listed, notes = shortlist({"": context}, SHORTLIST)
        self.notices += map(str, notes)
        self.info = resolve({"": context}, target=self._target)[""].info()
        self.seed = context.seed_text
        self.is_weighted = context.all_rows.weights is not None
        self.has_offset = context.all_rows.offset is not None
        self.task, self.unlike_quantities = context.model.task, unlike_quantities(contexts)

    def with_progress(self, steps: Collection[Any]) -> Iterator[Any]:
        return self._context.engine.runner.track(iter(steps), len(steps), "report")

    @cached_property
    def models(self) -> list[ModelFacts]:
        return [
            ModelFacts(
                name if self.is_comparison else "", context, self.privacy, self._monotone, self._target
            )
            for name, context in self._contexts.items()
        ]

    @cached_property
    def importance(self) -> Importance:
        return self._first.importance(features=self._listed, target=self._target)

    @cached_property
    def ranked(self) -> list[str]:
        """The features, most important first."""
        return self.importance.top(len(self.features))

    @cached_property
    def interactions(self) -> Interactions:
        return self._first.interactions(target=self._target)

    @cached_property
    def total_interaction(self) -> Strengths:
        return self._first.total_interaction(target=self._target)

    @cached_property
    def vivi(self) -> Vivi:
        vivi = combine(self._listed or self.features, self.importance, self.interactions)
        return vivi.with_confirmed(tested) if (tested := self.models[0].tested_pairs) else vivi

    @cached_property
    def _shapley(self) -> Shapley:
        found = self._first.shapley(**_shapley_rows({"": self._context}, self._target))
        shown = [name for name in found.data if name in self.curve_features]
        return replace(found, data={name: found.data[name] for name in shown})

    @cached_property
    def shapley_importance(self) -> Importance:
        found = self._shapley.importance()
        if (n_background := self._shapley.n_background) < self.info.n_rows:
            rows = f"{found.rows} against a sample of {n_background:,}"
            return replace(found, rows=rows, info=replace(found.info, exact=False))
        return found

    @cached_property
    def curve_features(self) -> list[str]:
        """The features that get a curve, most important first."""
        return self.privacy.showable(self.ranked[:MOST_CURVES])

    @property
    def panel_features(self) -> list[str]:
        """The features that get a full panel."""
        usual = min(_MOST_PANELS, max(4, 24 // len(self.info.targets)))
        return self.curve_features[: self._max_features or usual]

    @cached_property
    def curves(self) -> Curves | None:
        """Partial dependence, with lines for the features that have a full panel."""
        if not (leading := self.panel_features):
            return None
        n_curves = _N_LINES * self.privacy.least
        found = self.privacy.curves(self._first.ice(leading, n_curves=n_curves, **self._on_grids(leading)))
        if rest := self.curve_features[len(leading) :]:
            more = self.privacy.curves(self._first.partial_dependence(rest, **self._on_grids(rest)))
            info = replace(found.info, exact=found.info.exact and more.info.exact)
            found = replace(found, curves=found.curves | more.curves, info=info)
        return found

    def _on_grids(self, features: Sequence[str], **size: Any) -> dict[str, Any]:
        return {"grid": self.privacy.grids(features, **size), "target": self._target}

    def influence(self, name: str) -> tuple[Influence, str | None] | None:
        """A feature's influence with its points grouped by its strongest partner, and that partner."""
        shapley = self._shapley
        if name not in shapley.data:
            return None
        everyone = {"mean influence": (shapley, np.ones(len(shapley.rows), bool))}
        plain = self.privacy.influence(name, everyone, everyone)
        if (partner := shapley.partner(name)) is None:
            return plain, None
        parts = self.privacy.segments(shapley.data[partner], COLOURS)
        groups = {label: (shapley, parts.of_row == place) for place, label in enumerate(parts.labels)}
        coloured = self.privacy.influence(name, everyone, groups)
        # Parting each level by the partner may leave too few rows together for a point.
        n_coloured, n_plain = (sum(map(len, one.points.values())) for one in (coloured, plain))
        return (coloured, partner) if n_coloured >= 0.7 * n_plain else (plain, None)

    @cached_property
    def matrix_features(self) -> list[str]:
        """The features of the pairs matrix."""
        return self.privacy.showable(self.curve_features[:20], SURFACE)[
            : 3 if self.info.has_output_axis else 4
        ]

    @cached_property
    def zen_paths(self) -> list[list[str]]:
        """Paths through the strongest pairs, the confirmed ones first."""
        names = [name for name in self.curve_features if name in self.interactions.features]
        names, n_pairs = self.privacy.showable(names, SURFACE), 3 if self.info.has_output_axis else 6
        if len(names) < 2:
            return []
        vivi = self.vivi.select(names)
        strength = np.nan_to_num(vivi.pair_strength())
        if vivi.confirmed is not None:
            strength += vivi.by_target.confirmed.any(axis=-1) * strength.max()
        strongest = sorted(combinations(range(len(names)), 2), key=lambda pair: -strength[pair])[:n_pairs]
        # Ranks, so that ties cannot let in more pairs.
        ranks = np.zeros_like(strength)
        for rank, (j, k) in enumerate(strongest):
            ranks[j, k] = ranks[k, j] = n_pairs - rank if strength[j, k] > 0 else 0
        return Vivi(ranks, tuple(names)).zen_path(0, connect=False) if ranks.any() else []

    def matrix(self) -> Pairs:
        names = self.matrix_features
        return self.privacy.pairs(self._first.pairs(names, n_curves=1, **self._on_grids(names, size=SURFACE)))

    def zen(self) -> Zen:
        names = [name for path in self.zen_paths for name in path]
        found = self._first.zen(self.zen_paths, **self._on_grids(names, size=SURFACE))
        return replace(found, surfaces=self.privacy.surfaces(found.surfaces))

    @cached_property
    def links(self) -> Links:
        """Where names lead. Every pair that the pairs matrix or the zen plot shows has a panel."""
        panels = [[name] for name in self.curve_features]
        panels += map(list, combinations(self.matrix_features, 2))
        panels += [list(pair) for path in self.zen_paths for pair in pairwise(path)]
        return Links(self._each.features, self.ranked, panels, self.compared_features, self.vivi)

    def segment_contrasts(self) -> Contrasts | None:
        if self._segments is None or not self.curve_features:
            return None
        others = [name for name in self.curve_features if name != self._segments.name] or self.curve_features
        by = self._as_labels(self._segments)
        return self.privacy.contrasts(self._first.contrasts(others, by=by, target=self._target))

    def by_segment(self, names: list[str], contrasts: Contrasts) -> tuple[Curves, dict[str, Influence]]:
        """Some features' curves and influence in each segment. Of many, those that differ least are pooled."""
        segments, shapley = self._segments, self._shapley
        assert segments is not None
        if len(segments.labels) > _MOST_SEGMENTS_DRAWN:
            kept = list(dict.fromkeys(row.group for row in contrasts.rows))[: _MOST_SEGMENTS_DRAWN - 1]
            places = np.array([kept.index(one) if one in kept else len(kept) for one in segments.labels])
            labels = (*kept, f"the other {len(segments.labels) - len(kept)}")
            segments = Segments(segments.name, labels, places[segments.of_row])
        by, scale = self._as_labels(segments), contrasts.info.scale
        curves = self._first.partial_dependence(names, by=by, scale=scale, **self._on_grids(names))  # type: ignore[arg-type]
        groups = {label: (shapley, by.to_numpy()[shapley.rows] == label) for label in segments.labels}
        influences = {
            name: self.privacy.influence(name, groups, groups) for name in names if name in shapley.data
        }
        return self.privacy.curves(curves, segments=segments), influences

    def _as_labels(self, segments: Segments) -> pd.Series:
        codes = np.zeros(len(self._context.all_rows), np.intp)  # rows without weight count in no segment
        codes[self._context.rows.numbers] = segments.of_row
        return pd.Series(pd.Categorical.from_codes(codes, segments.labels), name=segments.name)

    @cached_property
    def compared_features(self) -> list[str]:
        """The features whose curves are drawn for every model."""
        if not self.is_comparison or self.unlike_quantities:
            return []
        others = [
            name for model in self.models for name in model.checked_features if name not in self.features
        ]
        return self.curve_features + self.privacy.showable(dict.fromkeys(others))

    def model_importances(self) -> Mapping[str, Importance]:
        return self._each.importance(target=self._target)

    def model_contrasts(self) -> Contrasts:
        return self.privacy.contrasts(self._each.contrasts(self.compared_features, target=self._target))

    def model_curves(self, scale: Any) -> dict[str, Curves]:
        names = self.compared_features
        found = self._each.partial_dependence(names, scale=scale, **self._on_grids(names))
        return {model: self.privacy.curves(curves, model=model) for model, curves in found.items()}

    @cached_property
    def have_same_rows(self) -> bool:
        return first_on_other_rows(self._contexts) is None

    @cached_property
    def _model_shapley(self) -> ComparedShapley | None:
        if not self.have_same_rows:
            return None
        return self._each.shapley(**_shapley_rows(self._contexts, self._target))

    def model_influence(self, name: str) -> tuple[Influence, Sequence[str]] | None:
        """A feature's influence in each model and the labels of its targets, if the models have the same rows."""
        results = {model: one for model, one in (self._model_shapley or {}).items() if name in one.features}
        groups = {
            model: (one, np.ones(len(one.rows), bool)) for model, one in results.items() if name in one.data
        }
        if not groups:
            return None
        return self.privacy.influence(name, groups, groups), next(iter(results.values())).info.labels


def _segments(context: Context, by: Any, privacy: Privacy) -> Segments:
    is_name = is_key(by, context.table.names) or isinstance(by, str)
    column = PerRow(context.table).column(column_name(by, context.table.names, "by") if is_name else by, "by")
    found = privacy.segments(Observed.of(column.take(context.rows.numbers)))
    if len(found.labels) < 2:
        raise ValueError(
            f"{keyword('by')} gives fewer than two segments of at least {counted(privacy.least, 'row')}. "
            f"Name a column with a few common values, or lower {keyword('min_rows')}."
        )
    return replace(found, name="segment" if found.name == "by" and not is_name else found.name)


def _drawn_targets(context: Context, target: Any, privacy: Privacy) -> tuple[Any, list[str]]:
    """The target to ask for, and what the reader must know of the choice."""
    output, every, model = context.output(None, target, "response"), context.model.targets, context.model
    noun, notices, which = model.task.name if model.head.classifies else "outputs", [], ""
    if target is None and model.is_classifier and len(every) > 1 and (context.y or len(every) > 2):
        counts = _class_counts(context)
        common = privacy.common_classes(every, counts)
        if not common and len(every) > 2:
            raise ValueError(
                f"No class has {privacy.least} rows, so the report could name none. Give more rows, name one "
                f"with {keyword('target')}, or lower {keyword('min_rows')}."
            )
        if common and not set(output.targets) <= set(common):
            target = common
            notices.append(f"Classes of fewer than {privacy.least} rows are neither named nor explained.")
        if len(common) > _MOST_TARGETS:
            which = "commonest"
            target = [every[place] for place in np.sort(np.argsort(-counts, kind="stable")[:_MOST_TARGETS])]
    elif target is None and len(output.targets) > _MOST_TARGETS:
        target, which = list(every[:_MOST_TARGETS]), "first"
    shown = context.output(None, target, "response").targets
    names = in_words([f"\u201c{label}\u201d" for label in shown], len(every))
    if which:
        notices.append(
            f"Of {len(every)} {noun}, the {_MOST_TARGETS} {which} are explained: {names}. "
            f"Pass {keyword('target')} for others."
        )
    elif len(shown) < len(every):
        notices.append(f"Of the model's {len(every)} {noun}, this report explains {names}.")
    return target, notices


def _class_counts(context: Context) -> np.ndarray:
    """The rows of each class or, without a response, how many the model expects."""
    rows, every = context.rows, context.model.targets
    if context.y:
        return observed(context.y, context.model, every)[rows.numbers].sum(axis=0)
    sample = rows.subset(context.rng("points").permutation(len(rows))[:_MOST_POINTS])
    return len(rows) * context.engine.predict(sample, context.output(None, list(every), "response")).mean(
        axis=0
    )


def _shapley_rows(contexts: Mapping[str, Context], target: Any) -> dict[str, Any]:
    """The `rows` that get Shapley values and, for a large forest, a sample as the `background`."""
    queries = list(resolve(contexts, default_scale="additive", target=target).values())
    rows, rng, effort = queries[0].rows, queries[0].context.rng("rows"), ShapleyEffort()
    numbers = rows.numbers if rows.fold is None else rows.numbers[rows.fold >= 0]
    size, background = min(_MOST_POINTS, len(numbers), *map(effort.n_explained, queries)), None
    parts = filter(None, (effort.parts(query.of_refit(0)) for query in queries))
    if len(rows) > _FEW_POINTS and any(one.shapley_cost(size, len(rows)) > _SHAPLEY_COST for one in parts):
        size, background = min(size, _FEW_POINTS), np.zeros(len(queries[0].context.all_rows), bool)
        background[rng.choice(rows.numbers, _FEW_BACKGROUND, replace=False)] = True
    # Neither is drawn by weight, because the rows keep their weights.
    return {
        "rows": np.sort(rng.choice(numbers, size, replace=False)),
        "background": background,
        "target": target,
    }
