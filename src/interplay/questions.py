"""Every question that can be put to one model or to several. Each resolves its keywords and calls its method."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any, Concatenate, Generic, Literal, ParamSpec, Protocol, TypeVar, cast, overload

from interplay.context import budget
from interplay.context.bind import on_other_rows, unlike_quantities
from interplay.context.budget import ShapleyEffort
from interplay.context.context import Context
from interplay.context.grid_plan import PERCENTILES, SURFACE_LEVELS, GridSpec
from interplay.context.query import MaxRows, Query, resolve
from interplay.context.shortlist import resolve_shortlisted, shortlist
from interplay.errors import check_choice, listing
from interplay.methods.diagnostics import calibration, contrasts
from interplay.methods.diagnostics.diagnose import diagnose
from interplay.methods.effects import ale, displays
from interplay.methods.effects.curves import IceChoice, dependence_curves
from interplay.methods.effects.surfaces import dependence_surfaces, named_pairs, numbered_pairs
from interplay.methods.importance.kinds import ImportanceKind
from interplay.methods.interactions import higher
from interplay.methods.interactions.pairwise import pairwise_h
from interplay.methods.interactions.vivi import combine, in_one_order
from interplay.methods.selection.features import select_features
from interplay.methods.selection.pairs import select_pairs
from interplay.methods.shapley.explain import rows_to_explain, shapley_values
from interplay.methods.surrogates.additive import distill
from interplay.notes import Note
from interplay.results.calibration import Calibration
from interplay.results.compared import Compared, ComparedShapley
from interplay.results.contrasts import Contrasts
from interplay.results.curves import Curves
from interplay.results.diagnostics import Diagnostics
from interplay.results.importance import Importance
from interplay.results.interactions import Interactions
from interplay.results.selection import PairSelection, Selection
from interplay.results.shapley import Shapley
from interplay.results.strengths import Strengths
from interplay.results.surfaces import Pairs, Surfaces, Zen
from interplay.results.surrogate import Surrogate
from interplay.results.vivi import Vivi

ScaleName = Literal["response", "link"] | None
Percentiles = tuple[float, float]
OneResult = Literal["one result"]
ResultPerModel = Literal["a result for each model"]
Answers = TypeVar("Answers", OneResult, ResultPerModel)
Options = ParamSpec("Options")
Answer = TypeVar("Answer", covariant=True)


class _TypedQuestion(Protocol[Options, Answer]):
    @overload
    def __get__(self, asker: Questions[OneResult], owner: Any) -> Callable[Options, Answer]: ...
    @overload
    def __get__(
        self: _TypedQuestion[Options, Shapley], asker: Questions[ResultPerModel], owner: Any
    ) -> Callable[Options, ComparedShapley]: ...
    @overload
    def __get__(
        self: _TypedQuestion[Options, Contrasts], asker: Questions[ResultPerModel], owner: Any
    ) -> Callable[Options, Any]: ...
    @overload
    def __get__(
        self, asker: Questions[ResultPerModel], owner: Any
    ) -> Callable[Options, Compared[Answer]]: ...


def question(method: Callable[Concatenate[Any, Options], Answer]) -> _TypedQuestion[Options, Answer]:
    """Tell type checkers that a comparison answers with a result for each model. It changes nothing else."""
    return cast(Any, method)


def only_result(results: dict[str, Any]) -> Any:
    """The answer of a single model."""
    [result] = results.values()
    return result


class Questions(Generic[Answers]):
    """Puts each question to some models, by name. `combine` makes one answer of their results."""

    def __init__(self, contexts: Mapping[str, Context], combine: Callable[[dict[str, Any]], Any]) -> None:
        self._contexts, self._combine = dict(contexts), combine
        self._context = next(iter(contexts.values()))

    @property
    def features(self) -> tuple[str, ...]:
        """The columns that the model takes, or that any compared model does, in the order of X."""
        return tuple(dict.fromkeys(name for one in self._contexts.values() for name in one.number_of))

    def _ask(
        self, method: Callable[..., Any], queries: Mapping[str, Query], *arguments: Any, **options: Any
    ) -> Any:
        """Call a method for each model that takes any of the features."""
        asked = {name: query for name, query in queries.items() if query.features}
        return self._combine({name: method(query, *arguments, **options) for name, query in asked.items()})

    def _resolve(self, features: Any = None, **keywords: Any) -> dict[str, Query]:
        return resolve_shortlisted(self._contexts, features, **keywords)

    def _of_whole_model(
        self, scale: ScaleName, target: Any, max_rows: MaxRows, **more: Any
    ) -> dict[str, Query]:
        """Resolve a question in which every feature takes part, however many there are."""
        return resolve(
            self._contexts, scale=scale, default_scale="additive", target=target, max_rows=max_rows, **more
        )

    def _on_own_scale(
        self, features: Any, scale: ScaleName, target: Any, max_rows: MaxRows, **more: Any
    ) -> dict[str, Query]:
        """Resolve a question that defaults to the scale on which the models add up."""
        return self._resolve(
            features, scale=scale, default_scale="additive", target=target, max_rows=max_rows, **more
        )

    def _on_held_out(
        self, X: Any, y: Any, sample_weight: Any, offset: Any, features: Any = None, **keywords: Any
    ) -> dict[str, Query]:
        """Resolve a question about other rows than the Explainer's or, without X, about its own."""
        if X is None and any(given is not None for given in (y, sample_weight, offset)):
            raise ValueError("y, sample_weight and offset belong to X. Pass X too, or leave them out.")
        held_out = {
            name: one if X is None else on_other_rows(one, X, y, sample_weight, offset)
            for name, one in self._contexts.items()
        }
        notes: tuple[Note, ...] = ()
        if features is None:
            features, notes = shortlist(self._contexts, budget.FITTED_SHORTLIST, keywords.get("groups"))
        queries = resolve(held_out, features, **keywords)
        return {name: replace(query, notes=notes) for name, query in queries.items()}

    def _first_query(self, features: Any, **keywords: Any) -> Query:
        """The first model's query, about those of the features that every model takes."""
        first, *others = self._resolve(features, **keywords).values()
        shared = set(first.names).intersection(*(query.names for query in others))
        return first.about([j for j in first.features if first.context.names[j] in shared])

    @question
    def importance(
        self,
        kind: str = "permutation",
        *,
        features: Any = None,
        groups: Any = None,
        loss: Any = None,
        n_repeats: int | None = None,
        scale: ScaleName = None,
        target: Any = None,
        max_rows: MaxRows = "auto",
        **options: Any,
    ) -> Importance:
        """How much each feature matters, in the sense that `kind` names. Larger is always more.

        Parameters
        ----------
        kind : one of these, or the name of a measure that the model carries, such as XGBoost's "cover".

            "permutation": the rise in a loss when the feature is shuffled; without `y`, the root mean square
            change in the prediction. Options: `loss`, `n_repeats` (5), `ratio`, `conditional` (shuffle among
            similar rows) and `out_of_bag` ("auto" uses out-of-bag predictions on a bagged model's training
            rows, because shuffling rows that a model has memorised makes noise look important).

            "drop": for `refits`, the rise in a loss when the model is fitted without the feature, whose work
            others may then take over. Options: `loss`, `ratio`.

            "shapley": the mean absolute Shapley value. Option: `background`.

            "oob": Breiman's rise in each tree's error on its out-of-bag rows. Options: `n_repeats`, `scaled`.

            "impurity": the total gain of the splits; for a forest, per tree. Option: `normalize` for shares.

            "competing": a single tree's gains, with those of the runners-up at each split. Options:
            `n_competitors` (4), `normalize`.

            "pd": how much the partial dependence curve moves. Options: `measure` ("variance" or "slopes"),
            `grid`, `grid_resolution`, `percentiles`.
        groups : a dict from names to lists of features that count as one.
        loss : by default that of the model's task. "rmse", "mse", "mae", "log_loss", "brier", "poisson", "gamma",
            "auc", "pinball", "concordance", "ndcg", a scikit-learn scorer or its name, or a function of
            (y_true, y_pred).
        """
        chosen = ImportanceKind.named(kind, self._contexts)
        options = chosen.accepting(kind, {"loss": loss, "n_repeats": n_repeats, "target": target, **options})
        return self._combine(
            chosen.compute(
                self._contexts,
                features,
                options,
                groups=groups,
                scale=scale,
                target=target,
                max_rows=max_rows,
            )
        )

    @question
    def select(
        self,
        X: Any = None,
        y: Any = None,
        *,
        fdr: float = 0.1,
        loss: Any = None,
        n_repeats: int = 10,
        groups: Any = None,
        sample_weight: Any = None,
        offset: Any = None,
        target: Any = None,
    ) -> Selection:
        """The features that add something given the others, at a false discovery rate of at most `fdr`.

        `X` and `y` must be rows that the model was not fitted to; by default, the Explainer's own. Two copies
        of one feature add nothing given each other, so test such features as `groups`. For simply the top k,
        use `importance().top(k)`.

        Parameters
        ----------
        loss : of the result's `importance`, as a mean over rows: by default Poisson deviance for counts,
            pinball loss for quantiles, and else MSE. The tests do not depend on it.
        n_repeats : how often each feature is resampled given the others.
        """
        queries = self._on_held_out(X, y, sample_weight, offset, target=target, groups=groups)
        return self._ask(select_features, queries, fdr, loss, n_repeats)

    @question
    def select_interactions(
        self,
        X: Any = None,
        y: Any = None,
        *,
        fdr: float = 0.1,
        features: Any = None,
        sample_weight: Any = None,
        offset: Any = None,
        target: Any = None,
    ) -> PairSelection:
        """The pairs whose interaction held-out rows confirm, at a false discovery rate of at most `fdr`.

        `X` and `y` must be rows that the model was not fitted to; by default, the Explainer's own. The 20 pairs
        with the largest H are tested: in log-odds for classes, in logs for counts or a log link, and else in
        the units of `y`.

        Parameters
        ----------
        features : those to pair. The tests still adjust for all.
        """
        queries = self._on_held_out(
            X, y, sample_weight, offset, features=features, default_scale="additive", target=target
        )
        return self._ask(select_pairs, queries, fdr)

    @question
    def interactions(
        self,
        features: Any = None,
        *,
        normalize: bool = False,
        scale: ScaleName = None,
        target: Any = None,
        max_rows: MaxRows = "auto",
    ) -> Interactions:
        """Friedman's H for each pair: the standard deviation over the rows of PD_jk - PD_j - PD_k.

        It is in the units of the prediction. `normalize` divides it by the standard deviation of PD_jk,
        which flatters weak pairs. Dependence between two features inflates their H: see `association`.
        """
        return self._ask(pairwise_h, self._on_own_scale(features, scale, target, max_rows), normalize)

    @question
    def total_interaction(
        self,
        *,
        normalize: bool = True,
        scale: ScaleName = None,
        target: Any = None,
        max_rows: MaxRows = "auto",
    ) -> Strengths:
        """How far the model is from the sum of its partial dependence curves. See the result's `share`."""
        return self._ask(higher.total_h, self._of_whole_model(scale, target, max_rows), normalize)

    @question
    def overall_interactions(
        self,
        features: Any = None,
        *,
        normalize: bool = False,
        scale: ScaleName = None,
        target: Any = None,
        max_rows: MaxRows = "auto",
    ) -> Strengths:
        """For each feature, H with all others together: the standard deviation of f - PD_j - PD_others."""
        return self._ask(higher.overall_h, self._on_own_scale(features, scale, target, max_rows), normalize)

    @question
    def three_way_interactions(
        self,
        features: Any = None,
        *,
        top: int = 5,
        normalize: bool = False,
        scale: ScaleName = None,
        target: Any = None,
        max_rows: MaxRows = "auto",
    ) -> Strengths:
        """H of what three features do together beyond their pairs.

        `features` is a list of triples, or of features to take all triples of. By default those are the `top`
        features by overall H.
        """
        keys = features if features is None or self._context.is_key(features) else list(features)
        triples = keys if isinstance(keys, list) and not all(map(self._context.is_key, keys)) else None
        queries = self._on_own_scale(self.features if triples else keys, scale, target, max_rows)
        return self._ask(higher.three_way_h, queries, triples, top, normalize)

    @question
    def vivi(
        self,
        features: Any = None,
        *,
        importance: str = "permutation",
        loss: Any = None,
        n_repeats: int | None = None,
        normalize: bool = False,
        reorder: bool = True,
        scale: ScaleName = None,
        target: Any = None,
        max_rows: MaxRows = "auto",
    ) -> Vivi:
        """One matrix with `importance` of any kind on the diagonal and `interactions` off it.

        A requested column that the model does not take gets NaN. `reorder` puts strong features first and
        those that interact side by side. Compared models get the first one's order.
        """
        kind = ImportanceKind.named(importance, self._contexts)
        options = kind.accepting(importance, {"loss": loss, "n_repeats": n_repeats})
        asked = None if features is None else self._context.columns(features)
        known = set(self.features)
        taken = asked and ([name for name in asked if name in known] or asked)
        queries = self._on_own_scale(taken, scale, target, max_rows)
        if taken is None and any(query.notes for query in queries.values()):
            taken = list(dict.fromkeys(name for query in queries.values() for name in query.names))
        # A loss compares responses, whatever the scale of H.
        own_scale = None if importance == "permutation" else scale
        diagonals = kind.compute(
            self._contexts, taken, options, scale=own_scale, target=target, max_rows=max_rows
        )
        matrices = {}
        for model, diagonal in diagonals.items():
            lacked = known - set(queries[model].names)
            names = [name for name in asked or queries[model].names if name not in lacked]
            matrix = combine(names, diagonal, pairwise_h(queries[model], normalize))
            matrices[model] = matrix.reorder() if reorder else matrix
        return self._combine(in_one_order(matrices))

    @question
    def partial_dependence(
        self,
        features: Any = None,
        *,
        grid: Any = None,
        grid_resolution: int = 50,
        percentiles: Percentiles = PERCENTILES,
        center: Any = False,
        approx: bool = False,
        by: Any = None,
        by_bins: int | None = None,
        background: Any = None,
        scale: ScaleName = None,
        target: Any = None,
        max_rows: MaxRows = "auto",
    ) -> Curves:
        """The mean prediction with a feature set to each grid value in every row.

        With dependent features this asks the model about rows unlike any real one; `ale` does not.

        Parameters
        ----------
        center : True subtracts the value at the first grid point. A dict such as `{"age": 40}` gives some
            features another centre, anywhere within their grid.
        approx : use one typical row (see `exemplar`) in place of all rows. Fast, and wrong in shape for a
            feature that interacts.
        by : a column of X, or a label for each row, to get a curve for each segment. Numbers with more than
            8 values are cut into 4 quantile bins, or into `by_bins`.
        background : the rows to average over, as a table or a mask over X. It is never sampled.
        """
        spec = GridSpec(grid, grid_resolution, percentiles)
        queries = self._resolve(
            features, grid=spec, background=background, scale=scale, target=target, max_rows=max_rows
        )
        return self._ask(dependence_curves, queries, center=center, approx=approx, by=by, by_bins=by_bins)

    @question
    def ice(
        self,
        features: Any = None,
        *,
        n_curves: int | None = 100,
        rows: Any = None,
        grid: Any = None,
        grid_resolution: int = 50,
        percentiles: Percentiles = PERCENTILES,
        center: Any = False,
        approx: bool = False,
        by: Any = None,
        by_bins: int | None = None,
        background: Any = None,
        scale: ScaleName = None,
        target: Any = None,
        max_rows: MaxRows = "auto",
    ) -> Curves:
        """`partial_dependence`, with some rows' own curves. Curves that are not parallel interact.

        Parameters
        ----------
        n_curves : how many rows to draw at random, in each segment; None for all.
        rows : the positions of the rows, or a mask, in place of a random draw.
        """
        spec = GridSpec(grid, grid_resolution, percentiles)
        queries = self._resolve(
            features, grid=spec, background=background, scale=scale, target=target, max_rows=max_rows
        )
        ice = IceChoice(n_curves, rows)
        return self._ask(
            dependence_curves, queries, center=center, approx=approx, by=by, by_bins=by_bins, ice=ice
        )

    @question
    def ale(
        self,
        features: Any = None,
        *,
        n_bins: int | None = None,
        scale: ScaleName = None,
        target: Any = None,
        max_rows: MaxRows = "auto",
    ) -> Curves:
        """Accumulated local effects: move each row across its own quantile bin only, and add up the changes.

        Curves are centred on the data. `n_bins` defaults to between 10 and 40, more for more distinct values.
        Unordered levels are put in order of similarity. The standard error comes from the spread within bins.
        """
        queries = self._resolve(features, scale=scale, target=target, max_rows=max_rows)
        # The bins come from the rows, so compared models need the same sample.
        return self._ask(ale.ale_curves, budget.on_equal_rows(queries, ale.for_ale), n_bins)

    @question
    def surfaces(
        self,
        pairs: Any = None,
        *,
        method: Literal["pd", "ale"] = "pd",
        grid: Any = None,
        grid_resolution: int = 20,
        percentiles: Percentiles = PERCENTILES,
        n_bins: int | None = None,
        hull: bool = False,
        approx: bool = False,
        background: Any = None,
        scale: ScaleName = None,
        target: Any = None,
        max_rows: MaxRows = "auto",
    ) -> Surfaces:
        """The effect of pairs of features: one pair, a list of them, or all.

        Parameters
        ----------
        method : "pd" gives the mean prediction on a grid. "ale" gives only what the pair adds to the two
            features' own effects, on `n_bins` quantile bins.
        hull : give NaN for combinations that lie outside the data.
        """
        check_choice("method", method, ("pd", "ale"))
        if method == "ale" and (grid is not None or approx or background is not None):
            raise ValueError("ALE takes its bins from the data: use n_bins, not grid, approx or background.")
        if method == "pd" and n_bins is not None:
            raise ValueError("n_bins is for method='ale'. For partial dependence, use grid_resolution.")
        pairs = named_pairs(self._context, pairs)
        features = None if pairs is None else chain.from_iterable(pairs)
        spec = GridSpec(grid, grid_resolution, percentiles, SURFACE_LEVELS) if method == "pd" else None
        queries = self._resolve(
            features,
            most=budget.SURFACE_SHORTLIST,
            grid=spec,
            background=background,
            scale=scale,
            target=target,
            max_rows=max_rows,
        )
        if method == "pd":
            return self._ask(dependence_surfaces, queries, pairs, hull=hull, approx=approx)
        queries = budget.on_equal_rows(
            queries, lambda query: ale.for_ale(query, numbered_pairs(query, pairs))
        )
        return self._ask(ale.ale_surfaces, queries, pairs, n_bins, hull)

    @question
    def pairs(
        self,
        features: Any = None,
        *,
        n_curves: int | None = 30,
        grid: Any = None,
        grid_resolution: int = 20,
        percentiles: Percentiles = PERCENTILES,
        hull: bool = False,
        scale: ScaleName = None,
        target: Any = None,
        max_rows: MaxRows = "auto",
    ) -> Pairs:
        """The pairs matrix: ICE on the diagonal, surfaces above it and the data below.

        By default all features or, of more than 10, the 6 with the strongest curves.
        """
        spec = GridSpec(grid, grid_resolution, percentiles, SURFACE_LEVELS)
        names, notes = displays.matrix_features(self._first_query(features, scale=scale, target=target))
        queries = self._resolve(names, grid=spec, scale=scale, target=target, max_rows=max_rows)
        return self._ask(displays.pairs_matrix, queries, notes, n_curves, hull)

    @question
    def zen(
        self,
        path: Any = None,
        *,
        grid: Any = None,
        grid_resolution: int = 20,
        percentiles: Percentiles = PERCENTILES,
        hull: bool = False,
        scale: ScaleName = None,
        target: Any = None,
        max_rows: MaxRows = "auto",
    ) -> Zen:
        """Surfaces of consecutive features, to be drawn in a zigzag where neighbours share an axis.

        `path` is a list of features, several lists (as from `Vivi.zen_path`), "all", or the result of
        `select_interactions` for its confirmed pairs. By default it runs through the strongest pairs.
        """
        spec = GridSpec(grid, grid_resolution, percentiles, SURFACE_LEVELS)
        among = None if path is None else self.features
        first = self._first_query(among, default_scale="additive", target=target, max_rows=max_rows)
        paths = displays.zen_paths(first, path)
        queries = self._resolve(
            chain.from_iterable(paths), grid=spec, scale=scale, target=target, max_rows=max_rows
        )
        queries = {name: replace(query, notes=first.notes) for name, query in queries.items()}
        return self._ask(displays.zen, queries, paths, hull)

    @question
    def shapley(
        self,
        X: Any = None,
        *,
        rows: Any = None,
        offset: Any = None,
        background: Any = None,
        groups: Any = None,
        interactions: bool = False,
        method: Literal["auto", "enumerate", "sample"] = "auto",
        tolerance: float | None = None,
        budget: int | None = None,
        scale: ScaleName = None,
        target: Any = None,
        max_rows: MaxRows = "auto",
    ) -> Shapley:
        """Each feature's share of the gap between a row's prediction and the background's mean prediction.

        These are interventional Shapley values, the Quantitative Input Influence of Datta et al. (2016).
        They default to the scale on which the model adds up, where they are exact for trees.

        Parameters
        ----------
        X, rows : the rows to explain, as a table or as positions or a mask in the Explainer's. By default
            all of those, or a sample if that would take too long.
        offset : of the rows of `X`, if they are not in a column.
        background : the comparison group, as a table or a mask; by default the data. If given, never cut.
        groups : a dict from names to lists of features that each play as one.
        interactions : also compute each pair's Shapley interaction index.
        method : "auto" reads the trees, or enumerates the coalitions if that is cheap, or else samples.
        tolerance : when sampling, the standard error to reach; by default 0.5% of the predictions' spread.
        budget : when sampling, the most predictions to spend on each row.
        """
        effort = ShapleyEffort(method=method, interactions=interactions, tolerance=tolerance, budget=budget)
        queries = self._of_whole_model(scale, target, max_rows, groups=groups, background=background)
        plans = rows_to_explain(queries, effort, X, rows, offset)
        return self._combine(
            {name: shapley_values(queries[name], plan, effort) for name, plan in plans.items()}
        )

    @question
    def distill(
        self,
        features: Any = None,
        *,
        sparse: bool = False,
        scale: ScaleName = None,
        target: Any = None,
        max_rows: MaxRows = "auto",
    ) -> Surrogate:
        """An additive model of this one's predictions: a non-negative weighted sum of centred PD curves.

        It predicts without the model, and its `fidelity` says how well. `sparse` drops the features that
        cross-validation finds no use for.
        """
        return self._ask(
            distill, self._resolve(features, scale=scale, target=target, max_rows=max_rows), sparse
        )

    @question
    def diagnose(
        self,
        features: Any = None,
        *,
        monotone: Mapping[Any, str | int] | None = None,
        scale: ScaleName = None,
        target: Any = None,
        max_rows: MaxRows = "auto",
    ) -> Diagnostics:
        """Where not to trust the curves: extrapolation, PD against ALE, cliffs, thin levels, monotonicity.

        `monotone` gives features a direction to check: "increasing" or 1, "decreasing" or -1.
        """
        return self._ask(
            diagnose, self._resolve(features, scale=scale, target=target, max_rows=max_rows), monotone
        )

    @question
    def calibration(self, features: Any = None, *, n_bins: int = 10, target: Any = None) -> Calibration:
        """The mean of y against the mean prediction, in each level or quantile bin, and where missing.

        Unlike partial dependence, it changes no row. On the rows that a model was fitted to, it flatters.
        """
        queries = self._resolve(features, target=target, grid=calibration.GRID)
        return self._ask(calibration.calibration, queries, n_bins)

    @question
    def contrasts(
        self,
        features: Any = None,
        *,
        by: Any = None,
        by_bins: int | None = None,
        scale: ScaleName = None,
        target: Any = None,
        max_rows: MaxRows = "auto",
    ) -> Contrasts:
        """The features whose partial dependence has another shape in a segment than elsewhere, ranked.

        `by` is as in `partial_dependence`. By default its own column is not among the features.
        Without `by`, compared models are contrasted with the first. The default scale is the one on which
        the model adds up. A row `differs` if it is large enough to matter and chance does not explain it,
        with 5% false alarms over the whole result.
        """
        if by is None and len(self._contexts) == 1:
            raise TypeError(
                "contrasts needs by: a column of X, or a label for each row, that gives segments."
            )
        notes: tuple[Note, ...] = ()
        if features is None and by is not None and self._context.is_key(by):
            own = self._context.column(by, "by")
            listed, notes = shortlist(self._contexts, budget.SHORTLIST)
            features = [name for name in listed or self.features if name != own] or None
        queries = self._on_own_scale(features, scale, target, max_rows, grid=contrasts.GRID)
        queries = {name: replace(query, notes=query.notes or notes) for name, query in queries.items()}
        if by is None and (unlike := unlike_quantities(self._contexts)):
            raise ValueError(
                f"The models predict different quantities ({listing(unlike)}), so the gap between their curves "
                "means nothing. Compare their importance instead."
            )
        if by is None:
            return contrasts.between_models(queries)
        return self._ask(contrasts.between_segments, queries, by, by_bins, scale, len(queries))
