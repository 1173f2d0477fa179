"""What the sections of a report share. No other module of the report looks inside a `Context`."""

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from itertools import combinations, pairwise
from typing import Any

import numpy as np
import pandas as pd

from interplay.context.bind import first_on_other_rows, sample_as_whole, unlike_quantities
from interplay.context.budget import SHORTLIST, ShapleyEffort
from interplay.context.context import Context
from interplay.context.query import resolve
from interplay.context.shortlist import shortlist
from interplay.data.segments import segment
from interplay.errors import check_count, keyword
from interplay.methods.diagnostics.monotone import directions
from interplay.methods.interactions.vivi import combine
from interplay.methods.losses.fit import Fit
from interplay.questions import OneResult, Questions, ResultPerModel, only_result
from interplay.report.links import Links
from interplay.report.privacy import Privacy
from interplay.results.compared import Compared, ComparedShapley
from interplay.results.importance import Importance
from interplay.results.interactions import Interactions
from interplay.results.shapley import Shapley
from interplay.results.vivi import Vivi
from interplay.wording import in_words

_MOST_TARGETS = 6
_MOST_PANELS = 15
_MOST_POINTS = 1500


class ModelFacts:
    """One model with its fit and its checks. `name` is empty unless models are compared."""

    def __init__(self, name: str, context: Context, monotone: Any, target: Any) -> None:
        ex, estimator = Questions[OneResult]({name: context}, only_result), context.model.estimator
        self.name, self.engine, self.features = name, context.engine.name, ex.features
        self.kind = type(estimator).__name__
        if hasattr(estimator, "steps"):
            estimator = estimator.steps[-1][1]
            self.kind += f" ending in {type(estimator).__name__}"
        self.package = type(estimator).__module__.partition(".")[0]
        self.n_rows = len(context.rows)
        self.fit = Fit.of(resolve({name: context}, target=target)[name]).measures
        listed = shortlist({name: context}, SHORTLIST)[0] or ex.features
        used = [feature for feature in listed if feature not in context.model.dropped]
        self.diagnostics = ex.diagnose(used, monotone=monotone, target=target)


class ReportData:
    """Checks a report's arguments, and computes on first use the results that several sections need.

    Attributes
    ----------
    first, each : answer questions about the first model, and about all models if there are several.
    target : what to pass to them as `target`.
    segments : the segment of each row of X, if there is a `by`.
    notices : what was chosen for the reader, to be said at the top.
    """

    def __init__(
        self,
        contexts: Mapping[str, Context],
        *,
        by: Any,
        monotone: Any,
        target: Any,
        max_features: int | None = None,
    ) -> None:
        if max_features is not None:
            check_count("max_features", max_features)
        n_rows = next(iter(contexts.values())).every_row.n_rows
        # All of the report describes the same rows, so a Dask frame's sample stands for the whole.
        self._contexts = {name: sample_as_whole(context) for name, context in contexts.items()}
        self._context = context = next(iter(self._contexts.values()))
        self.first = Questions[OneResult]({"": context}, only_result)
        self.each = Questions[ResultPerModel](self._contexts, Compared.of) if len(contexts) > 1 else None
        self.by, self._monotone, self._max_features = by, monotone, max_features
        for query in resolve(self._contexts, target=target).values():
            directions(query, monotone)  # only to check them before any work
        self.segments = None if by is None else _segment_of_each_row(context, by)
        self.target, self.notices = _drawn_targets(context, target)
        if len(context.rows) < n_rows:
            self.notices.append(
                f"This report rests on a sample of {len(context.rows):,} of the Dask frame's {n_rows:,} rows."
            )
        self._listed, notes = shortlist({"": context}, SHORTLIST)
        self.notices += map(str, notes)
        self.info = resolve({"": context}, target=self.target)[""].info()
        self.seed = context.seed_text
        self.is_weighted = context.all_rows.weights is not None
        self.has_offset = context.all_rows.offset is not None
        self.task, self.unlike_quantities = context.model.task, unlike_quantities(contexts)
        self.has_response = bool(context.y) and self.task.name not in ("anomaly", "clusters")
        self.privacy = Privacy(
            in_tables={name for one in contexts.values() for name in one.table.names},
            taken=[one.rows.table[j] for one in contexts.values() for j in one.number_of.values()],
            used=[name for one in contexts.values() for name in one.names if name not in one.model.dropped],
        )

    def with_progress(self, steps: Collection[Any]) -> Iterator[Any]:
        return self._context.engine.runner.track(iter(steps), len(steps), "report")

    @cached_property
    def importance(self) -> Importance:
        return self.first.importance(features=self._listed, target=self.target)

    @cached_property
    def interactions(self) -> Interactions:
        return self.first.interactions(target=self.target)

    @cached_property
    def vivi(self) -> Vivi:
        return combine(self._listed or self.first.features, self.importance, self.interactions).reorder()

    @cached_property
    def shapley(self) -> Shapley:
        rows = _plotted_rows({"": self._context}, self.target)
        return self.privacy.without_hidden(self.first.shapley(rows=rows, target=self.target))

    def compared_shapley(self) -> ComparedShapley | None:
        """Every model's Shapley values, if the models have the same rows."""
        if self.each is None or first_on_other_rows(self._contexts) is not None:
            return None
        found = self.each.shapley(rows=_plotted_rows(self._contexts, self.target), target=self.target)
        return ComparedShapley({name: self.privacy.without_hidden(one) for name, one in found.items()})

    @cached_property
    def models(self) -> list[ModelFacts]:
        return [
            ModelFacts(name if self.each else "", context, self._monotone, self.target)
            for name, context in self._contexts.items()
        ]

    def _most_important(self, count: int) -> list[str]:
        return self.privacy.showable(self.importance.top(len(self.first.features)))[:count]

    @property
    def panel_features(self) -> list[str]:
        """The features that get a panel, most important first."""
        usual = min(_MOST_PANELS, max(4, 24 // len(self.info.targets)))
        return self._most_important(self._max_features or usual)

    @property
    def matrix_features(self) -> list[str]:
        """The features of the pairs matrix."""
        return self._most_important(3 if self.info.has_output_axis else 4)

    @cached_property
    def zen_paths(self) -> list[list[str]]:
        """Paths through the strongest pairs."""
        names = self.privacy.showable(self.interactions.features)
        n_pairs = 3 if self.info.has_output_axis else 6
        if len(names) < 2:
            return []
        strength = np.nan_to_num(self.interactions.as_vivi().select(names).pair_strength())
        strongest = sorted(combinations(range(len(names)), 2), key=lambda pair: -strength[pair])[:n_pairs]
        # Ranks, so that ties cannot let in more pairs.
        ranks = np.zeros_like(strength)
        for rank, (j, k) in enumerate(strongest):
            ranks[j, k] = ranks[k, j] = n_pairs - rank if strength[j, k] > 0 else 0
        return Vivi(ranks, tuple(names)).zen_path(0, connect=False) if ranks.any() else []

    @cached_property
    def links(self) -> Links:
        """Where names lead. Every pair that the pairs matrix or the zen plot shows has a panel."""
        panels = [[name] for name in self.panel_features]
        panels += map(list, combinations(self.matrix_features, 2))
        panels += [list(pair) for path in self.zen_paths for pair in pairwise(path)]
        return Links(self.first.features, panels, self.vivi)


def _segment_of_each_row(context: Context, by: Any) -> pd.Series:
    found = segment(by, None, context.rows, context.table)
    if len(found.labels) < 2:
        raise ValueError(f"{keyword('by')} gives fewer than two segments. Name a column with several values.")
    if len(found.labels) > len(context.rows) / 2:
        raise ValueError(
            f"{keyword('by')} gives most rows a segment of their own. Name a column with fewer values."
        )
    codes = np.zeros(len(context.all_rows), np.intp)  # rows without weight count in no segment
    codes[context.rows.numbers] = found.of_row
    return pd.Series(pd.Categorical.from_codes(codes, list(map(str, found.labels))), name=found.name)


def _drawn_targets(context: Context, target: Any) -> tuple[Any, list[str]]:
    """The target to ask for, and what the reader must know of the choice."""
    output, every = context.output(None, target, "response"), context.model.targets
    noun = context.model.task.name if context.model.head.classifies else "outputs"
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
            f"Pass {keyword('target')} for others."
        ]
    if len(output.targets) == len(every):
        return target, []
    names = in_words([f"\u201c{label}\u201d" for label in output.targets], len(every))
    return target, [f"Of the model's {len(every)} {noun}, this report explains {names}."]


def _plotted_rows(contexts: Mapping[str, Context], target: Any) -> np.ndarray:
    """The rows that get Shapley values, and so a point in the plots."""
    queries = list(resolve(contexts, default_scale="additive", target=target).values())
    rows = queries[0].rows
    size = min(_MOST_POINTS, len(rows), *map(ShapleyEffort().n_explained, queries))
    # Not drawn by weight, because the rows keep their weights.
    return np.sort(queries[0].context.rng("rows").choice(rows.numbers, size, replace=False))
