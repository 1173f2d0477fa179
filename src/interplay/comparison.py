"""Ask several models the same question, on one scale and one grid."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np

from interplay.context.context import MaxRows
from interplay.context.grid_plan import GridPlan, plan_grids
from interplay.errors import listing, unknown
from interplay.explainer import Explainer
from interplay.methods.diagnostics import contrasts
from interplay.methods.effects import ale, curves, surfaces
from interplay.methods.shapley.plan import Request, affordable_rows
from interplay.results.compared import Compared, ComparedShapley
from interplay.results.contrasts import Contrasts
from interplay.results.curves import Curves
from interplay.results.importance import Importance
from interplay.results.interactions import Interactions
from interplay.results.surfaces import Surfaces
from interplay.results.vivi import Vivi


def compare(explainers: Mapping[str, Explainer]) -> "Comparison":
    """Several models' explainers behind one door, whose methods give a result for each model, by name.

    Examples
    --------
    >>> X = np.array([[0.0], [1.0]])
    >>> both = compare({"old": Explainer(lambda X: X[:, 0], X), "new": Explainer(lambda X: 3 * X[:, 0], X)})
    >>> both.partial_dependence()["new"]["x0"].values
    array([0., 3.])
    """
    return Comparison(explainers)


class Comparison:
    """Methods take the options of the `Explainer` method of the same name.

    The scale is the response, unless all the models add up on the same link and the method defaults to it.
    Grids, the seed and the frame library are those of the first model. A model that does not take a
    feature has no result for it.
    """

    def __init__(self, explainers: Mapping[str, Explainer]) -> None:
        if not isinstance(explainers, Mapping) or not all(
            isinstance(ex, Explainer) for ex in explainers.values()
        ):
            raise TypeError(
                "compare takes a dict from names to Explainers: compare({'a': Explainer(model, X), ...})."
            )
        if len({str(name) for name in explainers}) < max(2, len(explainers)):
            raise ValueError("compare needs at least two explainers, with different names.")
        self._first = next(iter(explainers.values()))._context
        self.explainers: dict[str, Explainer] = {}
        for name, explainer in explainers.items():
            self.explainers[str(name)] = twin = copy.copy(explainer)
            twin._context = replace(explainer._context, seed=self._first.seed, library=self._first.library)

    def __repr__(self) -> str:
        return "\n".join(f"{name}: {explainer!r}" for name, explainer in self.explainers.items())

    def _shared(self, options: dict[str, Any], default: Literal["response", "additive"]) -> dict[str, Any]:
        """The options with a scale and targets that every model has."""
        contexts = {name: explainer._context for name, explainer in self.explainers.items()}
        scale, target = options.get("scale"), options.get("target")
        outputs = {name: context.output(scale, target, default) for name, context in contexts.items()}
        scales = {(output.scale, output.units) for output in outputs.values()}
        if len(scales) > 1 and scale == "link":
            units = listing([f"{name}: {output.units}" for name, output in outputs.items()])
            raise ValueError(f"The models' links differ ({units}). Use scale='response'.")
        scale = next(iter(scales))[0] if len(scales) == 1 else "response"
        # A plain function's one output has no name, and stands for the others' one target.
        named = {
            name: output.targets for name, output in outputs.items() if output.targets != ("prediction",)
        }
        if (
            len({len(output.targets) for output in outputs.values()}) > 1
            or len({frozenset(t) for t in named.values()}) > 1
        ):
            found = "; ".join(f"{name}: {listing(output.targets)}" for name, output in outputs.items())
            raise ValueError(
                f"The models predict different targets ({found}). Choose a target that all have."
            )
        if len(set(named.values())) > 1:
            target = list(next(iter(named.values())))
        return options | {"scale": scale, "target": target}

    def _own_features(self, features: Any) -> dict[str, list[str] | None]:
        if features is None:
            return dict.fromkeys(self.explainers)
        if isinstance(features, Iterator):
            raise TypeError("features is read once for each model, so give a list, not an iterator.")
        asked = [str(name) for name in np.atleast_1d(features)]
        known = dict.fromkeys(name for explainer in self.explainers.values() for name in explainer.features)
        for name in asked:
            if name not in known:
                raise unknown("features", name, "a feature of any of the models", known)
        own = {
            model: [name for name in asked if name in ex.features] for model, ex in self.explainers.items()
        }
        return {model: names for model, names in own.items() if names}

    def _each(self, features: Any, ask: Callable[[Explainer, Any], Any]) -> Compared[Any]:
        return Compared(
            {name: ask(self.explainers[name], own) for name, own in self._own_features(features).items()}
        )

    def _own_groups(self, options: dict[str, Any], ex: Explainer) -> dict[str, Any]:
        """The options with each group cut down to the features that this model takes."""
        if (groups := options.get("groups")) is None:
            return options
        lacked = {name for one in self.explainers.values() for name in one.features} - set(ex.features)
        named = groups if isinstance(groups, Mapping) else dict(enumerate(groups))
        own = {
            label: kept
            for label, group in named.items()
            if (kept := [key for key in np.atleast_1d(np.array(group, object)) if key not in lacked])
        }
        return options | {"groups": own if named is groups else list(own.values())}

    def _on_one_grid(
        self, features: Any, options: dict[str, Any], resolution: int, most_levels: int
    ) -> Callable[[Explainer], dict[str, Any]]:
        """For a model, the options with each feature's grid as planned by the first model that takes it."""
        options, points = self._shared(options, "response"), dict[str, np.ndarray]()
        rule, spacing = (
            options.get("grid"),
            (options.get("grid_resolution", resolution), options.get("percentiles", (0.01, 0.99))),
        )

        def own(mapping: Any, explainer: Explainer) -> Any:
            if not isinstance(mapping, Mapping):
                return mapping
            self._own_features(list(mapping))
            return {name: value for name, value in mapping.items() if str(name) in explainer.features}

        for name, asked in self._own_features(features).items():
            explainer = self.explainers[name]
            numbers = explainer._context.features(asked)
            for axis in plan_grids(
                explainer._context, numbers, own(rule, explainer), *spacing, most_levels
            ).axes.values():
                if axis.is_stepped and axis.name in points:  # every model's splits
                    points[axis.name] = np.union1d(points[axis.name], axis.grid)
                points.setdefault(axis.name, axis.grid)
        return lambda ex: {key: own(value, ex) for key, value in (options | {"grid": points}).items()}

    def importance(
        self, kind: str = "permutation", *, features: Any = None, **options: Any
    ) -> Compared[Importance]:
        options = self._shared(options, "additive" if kind == "shapley" else "response")
        return self._each(
            features, lambda ex, own: ex.importance(kind, features=own, **self._own_groups(options, ex))
        )

    def interactions(self, features: Any = None, **options: Any) -> Compared[Interactions]:
        options = self._shared(options, "additive")
        return self._each(features, lambda ex, own: ex.interactions(own, **options))

    def vivi(self, features: Any = None, *, reorder: bool = True, **options: Any) -> Compared[Vivi]:
        """The matrices have the first model's order, and its other features after those."""
        options = self._shared(options, "additive")
        found = self._each(features, lambda ex, own: ex.vivi(own, reorder=reorder, **options))
        order = dict.fromkeys(name for matrix in found.values() for name in matrix.features)
        return Compared(
            {model: m.select([name for name in order if name in m.features]) for model, m in found.items()}
        )

    def partial_dependence(self, features: Any = None, **options: Any) -> Compared[Curves]:
        options_of = self._on_one_grid(features, options, 50, curves.MOST_LEVELS)
        return self._each(features, lambda ex, own: ex.partial_dependence(own, **options_of(ex)))

    def ice(self, features: Any = None, **options: Any) -> Compared[Curves]:
        options_of = self._on_one_grid(features, options, 50, curves.MOST_LEVELS)
        return self._each(features, lambda ex, own: ex.ice(own, **options_of(ex)))

    def ale(self, features: Any = None, **options: Any) -> Compared[Curves]:
        """Bins come from each model's own X, so they are the same where that is."""
        options = self._shared(options, "response")
        if options.get("max_rows", "auto") == "auto":
            contexts = (
                (self.explainers[name]._context, own) for name, own in self._own_features(features).items()
            )
            options["max_rows"] = max(
                2, min(ale.affordable_rows(s, [(j,) for j in s.features(own)]) for s, own in contexts)
            )
        return self._each(features, lambda ex, own: ex.ale(own, **options))

    def surfaces(self, pairs: Any = None, **options: Any) -> Compared[Surfaces]:
        """Every model must take the features of the pairs."""
        if options.get("method") == "ale":
            options = self._shared(options, "response")
            return self._each(None, lambda ex, _: ex.surfaces(pairs, **options))
        options_of = self._on_one_grid(
            None if pairs is None else np.ravel(pairs), options, 20, surfaces.MOST_LEVELS
        )
        return self._each(None, lambda ex, _: ex.surfaces(pairs, **options_of(ex)))

    def shapley(self, X: Any = None, **options: Any) -> ComparedShapley:
        """Of the same rows for every model: those of `X`, or of the explainers' tables, by position."""
        options, contexts = (
            self._shared(options, "additive"),
            [ex._context for ex in self.explainers.values()],
        )
        if X is None or np.ndim(X) == 1:
            self._check_same_rows()
        if X is None and options.get("rows") is None:
            request = Request(
                **{key: value for key, value in options.items() if key not in ("scale", "target")}
            )
            size = min(
                affordable_rows(s, request, s.output(options["scale"], options["target"], "additive"))
                for s in contexts
            )
            if size < len(self._first.given):
                # Drawn evenly, because rows that are named keep their weights.
                rows = replace(self._first.rows, weights=None)
                options["rows"] = rows.numbers[rows.pick(size, self._first.rng("rows"))]
        return ComparedShapley({name: ex.shapley(X, **options) for name, ex in self.explainers.items()})

    def contrasts(
        self,
        features: Any = None,
        *,
        scale: str | None = None,
        target: Any = None,
        max_rows: MaxRows = "auto",
    ) -> Contrasts:
        """The features whose partial dependence has another shape than in the first model, with intervals."""
        spacing = (contrasts.RESOLUTION, (0.01, 0.99), contrasts.MOST_LEVELS)
        options_of = self._on_one_grid(features, {"scale": scale, "target": target}, spacing[0], spacing[2])
        asked, sides = self._own_features(features), {}
        for name, explainer in self.explainers.items():
            context, options = explainer._context, options_of(explainer)
            plan = GridPlan({}, {}, [])
            if name in asked:
                plan = plan_grids(context, context.features(asked[name]), options["grid"], *spacing)
            sides[name] = contrasts.Side(
                context, plan, context.output(options["scale"], options["target"], "response")
            )
        return contrasts.between_models(sides, self._on_other_rows() is None, max_rows)

    def report(
        self,
        path: str | PathLike[str],
        *,
        title: str | None = None,
        by: Any = None,
        monotone: Mapping[Any, str | int] | None = None,
        target: Any = None,
        notes: str | Sequence[str] = (),
        max_features: int | None = None,
    ) -> Path:
        """The first model's report, with every model's diagnostics and where the others depart from it."""
        from interplay.report import write_report

        first = next(iter(self.explainers.values()))
        return write_report(
            path,
            first,
            self,
            title=title,
            by=by,
            monotone=monotone,
            target=target,
            notes=notes,
            max_features=max_features,
        )

    def _check_same_rows(self) -> None:
        if (name := self._on_other_rows()) is not None:
            raise ValueError(f"{name!r} has other rows than the first model. Pass the rows to explain as X.")

    def _on_other_rows(self) -> str | None:
        """A model whose rows are not those of the first."""
        first = self._first.whole
        for name, explainer in self.explainers.items():
            other = explainer._context.whole
            shared = [(first.named(c), other[j]) for j, c in enumerate(other.names) if c in first.names]
            # One model may take a column recoded or rescaled, but then not all of them.
            if len(other) != len(first) or (
                shared and not any(np.array_equal(a.codes, b.codes) for a, b in shared)
            ):
                return name
        return None
