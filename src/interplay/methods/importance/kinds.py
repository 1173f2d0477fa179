"""The kinds of importance, and which of the user's keywords each one takes."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from interplay.context import budget
from interplay.context.context import Context, DefaultScale
from interplay.context.grid_plan import PERCENTILES, GridSpec
from interplay.context.query import MaxRows, Query, resolve
from interplay.context.shortlist import resolve_shortlisted
from interplay.errors import check_choice, keyword, listing, unknown
from interplay.methods.importance.drop import drop_importance
from interplay.methods.importance.from_curves import curve_importance
from interplay.methods.importance.from_splits import competing_importance, impurity_importance, own_importance
from interplay.methods.importance.out_of_bag import oob_importance
from interplay.methods.importance.permutation import permutation_importance
from interplay.methods.over_folds import Variation, critical_value, over_folds, pooled_info
from interplay.methods.shapley.explain import shapley_importance
from interplay.models.ensemble import failure_reason
from interplay.results.importance import Importance

_GRID_DEFAULTS = {"grid": None, "grid_resolution": 50, "percentiles": PERCENTILES}


@dataclass(frozen=True)
class ImportanceKind:
    """A method, whose keyword-only parameters are its own options, and the `shared` keywords that it heeds."""

    method: Callable[..., Importance]
    default_scale: DefaultScale
    shared: tuple[str, ...] = ()
    varies_by: Variation = "model"  # among refits

    @property
    def needs_predictions(self) -> bool:
        """Whether it measures the predictions, rather than the splits."""
        return "target" in self.shared

    @classmethod
    def named(cls, name: str, contexts: Mapping[str, Context]) -> "ImportanceKind":
        if name in _KINDS:
            return _KINDS[name]
        for context in contexts.values():
            try:
                own = context.model.own_importances()
            except Exception as error:
                why = failure_reason("reading the model's own importances", error)
                raise ValueError(
                    f"{keyword('kind', name)} is not available: {why}. Choose from {listing(_KINDS)}."
                ) from error
            if name not in own:
                raise unknown("kind", name, "a kind of importance of this model", [*_KINDS, *own])
        return cls(partial(own_importance, name), "additive")

    def compute(
        self,
        contexts: Mapping[str, Context],
        features: Any,
        options: dict[str, Any],
        *,
        groups: Any = None,
        scale: str | None,
        target: Any,
        max_rows: MaxRows,
    ) -> dict[str, Importance]:
        """This importance for each model that takes any of the features."""
        if scale is not None:
            check_choice("scale", scale, ("response", "link"))
        own = {name: value for name, value in options.items() if name not in self.shared}
        spacing: list[Any] = [options.get(name, default) for name, default in _GRID_DEFAULTS.items()]
        # A grid, or a model to shuffle by, is too much work for each feature of a wide table.
        resolver: Callable[..., dict[str, Query]] = resolve
        if "grid" in self.shared:
            resolver = resolve_shortlisted
        elif options.get("conditional"):
            resolver = partial(resolve_shortlisted, most=budget.FITTED_SHORTLIST)
        queries = resolver(
            contexts,
            features,
            scale=scale if "scale" in self.shared else None,
            default_scale=self.default_scale,
            target=target if "target" in self.shared else None,
            groups=groups,
            grid=GridSpec(*spacing) if "grid" in self.shared else None,
            background=options.get("background"),
            max_rows=max_rows,
        )
        measure = partial(self._of_used, options=own)
        return {
            name: measure(query) if query.context.folds is None else self._over_refits(query, measure)
            for name, query in queries.items()
            if query.features
        }

    def _over_refits(self, query: Query, measure: Callable[[Query], Importance]) -> Importance:
        """The mean of the refits' importances, and the range of each player's ranks."""
        from scipy.stats import rankdata

        found = over_folds(query, measure, lambda one: [one.by_target.values], self.varies_by)
        ranks = rankdata([-one.by_target.values for one in found.results], "min", axis=1)
        whose = "the held-out rows of" if self.needs_predictions else "the training rows of"
        return replace(
            found.results[0],
            values=found.means[0],
            std_error=found.errors[0],
            critical_value=critical_value(query),
            rank_range=np.stack([ranks.min(axis=0), ranks.max(axis=0)], axis=1),
            rows=f"{whose} {len(found.results)} refits",
            info=pooled_info(query, [one.info for one in found.results]),
        )

    def _of_used(self, query: Query, options: dict[str, Any]) -> Importance:
        """Measure only the players that the model uses. The others get the value that means no effect."""
        unused = query.engine.unused
        used = {name: members for name, members in query.players.items() if not unused.issuperset(members)}
        if len(used) == len(query.players) or not used or not self.needs_predictions:
            return self.method(query, **options)
        features = [j for j in query.features if j not in unused]
        grids = query.grids.of(features)
        found = self.method(replace(query, features=features, players=used, grids=grids), **options)
        measured = set(found.features)
        names = tuple(name for name in query.players if name in measured or name not in used)
        values = np.full((len(names), *found.values.shape[1:]), found.measure.null)
        errors, is_measured = np.zeros_like(values), [name in measured for name in names]
        values[is_measured], errors[is_measured] = found.values, found.std_error
        return replace(found, features=names, values=values, std_error=errors)

    def accepting(self, name: str, options: dict[str, Any]) -> dict[str, Any]:
        """The options that were given, or an error if this kind has no use for one."""
        parameters = inspect.signature(self.method).parameters.values()
        accepted = [*self.shared, *(p.name for p in parameters if p.kind is p.KEYWORD_ONLY)]
        given = {option: value for option, value in options.items() if value is not None}
        if strangers := [option for option in given if option not in accepted]:
            raise ValueError(
                f"Importance of kind {name!r} takes no {listing(list(map(keyword, strangers)))}. "
                f"Its options are {listing(list(map(keyword, accepted)))}."
            )
        return given


_KINDS = {
    "permutation": ImportanceKind(permutation_importance, "response", ("scale", "target"), "model and loss"),
    "drop": ImportanceKind(drop_importance, "response", ("target",), "loss"),
    "shapley": ImportanceKind(
        shapley_importance, "additive", ("scale", "target", "background"), "model and rows"
    ),
    "oob": ImportanceKind(oob_importance, "response", ("target",)),
    "impurity": ImportanceKind(impurity_importance, "additive"),
    "competing": ImportanceKind(competing_importance, "additive"),
    "pd": ImportanceKind(
        curve_importance, "response", ("scale", "target", *_GRID_DEFAULTS), "model and rows"
    ),
}
